#!/usr/bin/python3
"""Plots a pipeline's spectrum and its max hold with matplotlib, live or into a file."""

import argparse
import itertools
import sys
import time
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import spectrad


def draw(figure: Any, sweep: spectrad.Sweep, hold: list[NDArray[np.float32]]) -> None:
    """A panel for each range. A pipeline that does not sweep has one."""
    first = sweep.ranges[0]
    figure.clear()
    panels = figure.subplots(1, len(sweep.ranges), sharey=True, squeeze=False)[0]
    for panel, spectrum, held in zip(panels, sweep.ranges, hold):
        panel.plot(spectrum.hz / 1e6, held, color="tab:orange", linewidth=0.7, label="max hold")
        panel.plot(spectrum.hz / 1e6, spectrum.db, linewidth=0.7, label=first.trace)
        panel.ticklabel_format(useOffset=False)
        panel.set_xlabel("Frequency (MHz)")
        panel.margins(x=0)
        panel.grid(alpha=0.3)
    panels[0].set_ylabel(f"Level ({first.unit})")
    panels[-1].legend(loc="upper right")
    title = f"{first.pipeline} on {first.node}, {sweep.time:%Y-%m-%d %H:%M:%S} UTC"
    figure.suptitle(title.replace("$", r"\$"))  # Else matplotlib reads a name as a formula.


def plot(subscriber: spectrad.Subscriber, save: str | None, count: int, timeout: float) -> None:
    figure = plt.figure(figsize=(10, 5), constrained_layout=True)
    topic, axes, draw_at = None, None, 0.0
    hold: list[NDArray[np.float32]] = []
    sweeps = (each for each in subscriber.sweeps(timeout) if topic in (None, each.ranges[0].topic))
    for sweep in itertools.islice(sweeps, count if save else None):
        topic = sweep.ranges[0].topic  # Of several pipelines, stay with the first that is heard.
        if sweep.missed or sweep.restarted:
            print(f"missed {sweep.missed}, restarted: {sweep.restarted}", file=sys.stderr)
        before, axes = axes, [(each.start_hz, each.step_hz, each.bins) for each in sweep.ranges]
        if axes != before:  # A retune starts the hold afresh.
            hold = [each.db for each in sweep.ranges]
        hold = [np.maximum(held, each.db) for held, each in zip(hold, sweep.ranges)]
        # Drawing is slower than spectra can come, so those in between only feed the hold.
        if not save and time.monotonic() > draw_at:
            draw(figure, sweep, hold)
            plt.pause(0.05)
            if not plt.fignum_exists(figure.number):
                return
            draw_at = time.monotonic() + 0.1
    draw(figure, sweep, hold)
    figure.savefig(save)
    print(f"peak {sweep.db.max():.1f} at {sweep.hz[sweep.db.argmax()] / 1e6:.3f} MHz")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("endpoint", nargs="?", default="tcp://127.0.0.1:5555")
    parser.add_argument("--pipeline")
    parser.add_argument("--trace")
    parser.add_argument("--save", metavar="FILE", help="write a picture instead of showing one")
    parser.add_argument("--count", type=int, default=20, help="spectra to hold before saving")
    parser.add_argument("--timeout", type=float, default=60, help="seconds to wait for each")
    given = parser.parse_args()
    if given.count < 1:
        parser.error("--count must be at least 1")
    try:
        with spectrad.Subscriber(given.endpoint, pipeline=given.pipeline, trace=given.trace) as s:
            plot(s, given.save, given.count, given.timeout)
    except (spectrad.Error, ValueError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
