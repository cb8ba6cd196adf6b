"""Counts the down-converter's armv7 instructions beside VOLK's and liquid-dsp's."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from armcount import Emulator
from runs import record

TONE_HZ, TONE_AMPLITUDE = 2.4e6 * 32_001 / (1 << 18), 0.4  # What `record` writes.
MOST_INSTRUCTIONS = 14

# The way, the rate and the span.
CASES = {
    "2 kHz: spectrad": ("spectrad", 2560, 2000),
    "2 kHz: VOLK, as Debian builds it": ("volk", 2560, 2000),
    "2 kHz: VOLK's NEON kernels": ("volk-neon", 2560, 2000),
    "2 kHz: liquid-dsp": ("liquid", 2560, 2000),
    "25 kHz: spectrad": ("spectrad", 32_000, 25_000),
    "250 kS/s: spectrad": ("spectrad", 250_000, 200_000),
    "250 kS/s: liquid-dsp": ("liquid", 250_000, 200_000),
    "1 MS/s: spectrad": ("spectrad", 1_000_000, 800_000),
    "1 MS/s: liquid-dsp": ("liquid", 1_000_000, 800_000),
}


def per_sample(emulator: Emulator, run: Callable[[list[str], int], None],
               samples: int) -> dict[str, float]:
    """The difference between two runs, which takes away the start and the end."""
    short = emulator.profile(lambda prefix: run(prefix, samples)).totals()
    long = emulator.profile(lambda prefix: run(prefix, 4 * samples)).totals()
    return {name: (total - short[name]) / (3 * samples) for name, total in long.items()}


def count(emulator: Emulator, program: Path, folder: Path, way: str, rate_hz: float,
          span_hz: float) -> dict[str, float]:
    """A down-converter alone. Each run must have found the tone."""
    def run(prefix: list[str], samples: int) -> None:
        arguments = (program, way, record(folder, "cu8", samples).path, TONE_HZ - span_hz / 10,
                     rate_hz, span_hz)
        # VOLK prints lines of its own first.
        level = float(subprocess.check_output([*prefix, *map(str, arguments)]).split()[-1])
        if abs(level - TONE_AMPLITUDE) > 0.01 + 0.2 * (rate_hz / 2.4e6) ** 0.5:  # With its noise.
            raise RuntimeError(f"{way} read the tone as {level} at {rate_hz} S/s")

    return per_sample(emulator, run, 1 << 17)


def count_daemon(emulator: Emulator, daemon: Path, folder: Path, zoom: bool) -> dict[str, float]:
    """The default job over a file, with or without a 2 kHz zoom beside it."""
    def run(prefix: list[str], samples: int) -> None:
        source = {"type": "file", "path": str(record(folder, "cu8", samples).path),
                  "format": "cu8", "sample_rate": "2.4M"}
        close = {"name": "close", "fft": {"size": 256},
                 "source": {"from": "wide", "center_frequency": TONE_HZ, "span": "2k"}}
        pipelines = [{"name": "wide", "source": source}, *([close] if zoom else [])]
        config = folder / "zoom.yaml"
        config.write_text(json.dumps({"compute": {"backend": "cpu", "threads": 1},
                                      "pipelines": pipelines}))
        log = subprocess.run([*prefix, str(daemon), "run", str(config)], stderr=subprocess.PIPE,
                             text=True, check=True).stderr
        if len(re.findall(r"finished: [1-9]\d* spectra", log)) != len(pipelines):
            raise RuntimeError(f"a pipeline gave no spectra: {log}")

    return per_sample(emulator, run, 1 << 20)


def down_conversion_rows(emulator: Emulator, daemon: Path, folder: Path,
                         verdict: Callable[[str, bool], str]) -> Iterator[Sequence[object]]:
    yield "Span or rate: way", "Instructions", "Float", "Vector bytes", "Target"
    alone, zoomed = (count_daemon(emulator, daemon, folder, zoom) for zoom in (False, True))
    added = {name: zoomed[name] - alone[name] for name in ("instructions", "float", "bytes")}
    yield ("2 kHz: what a zoom adds to the daemon", added["instructions"], added["float"],
           round(added["bytes"]),
           verdict(f"at most {MOST_INSTRUCTIONS}", added["instructions"] <= MOST_INSTRUCTIONS))
    for name, case in CASES.items():
        counts = count(emulator, daemon.parent / "bench/cpu/down_conversion", folder, *case)
        yield name, counts["instructions"], counts["float"], round(counts["bytes"]), ""
