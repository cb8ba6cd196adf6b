"""What `detect` adds to the whole daemon's CPU time, at N=2048 with a mean of 64.

Runs with and without it take turns over one file, so that both meet the same machine.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy
import zmq

from ports import free_endpoint

PROGRAM = Path(__file__).resolve().parents[2] / "build/host/spectrad"
RATE, SIZE, AVERAGE, SPECTRA, LIMIT = 2_400_000, 2048, 64, 4096, 1.10
SAMPLES_IN_SPECTRUM = AVERAGE * SIZE // 2
CHANNELS = [{"name": str(i), "center_frequency": 250e3 * i + 50e3, "bandwidth": 25e3}
            for i in range(-4, 4)]


@dataclass(frozen=True)
class Outcome:
    cpu_s: float
    signals: int


def record(path: Path, busy: bool) -> None:
    """Noise; if busy, with three carriers, an FM station and a burst every 0.9 s."""
    spectra = 32
    n = numpy.arange(spectra * SAMPLES_IN_SPECTRUM)
    signal = numpy.random.default_rng(1).normal(0, 0.03, 2 * len(n)).view(complex)
    turn = 2j * numpy.pi * n / 65_536
    if busy:
        signal += sum(0.05 * numpy.exp(turn * place) for place in (-25_003, 1400, 8195))
        signal += 0.2 * numpy.exp(turn * -12_000 + 75j * numpy.sin(turn.imag * 27))
        signal += 0.05 * numpy.exp(turn * 20_011) * (n < 5.5 * SAMPLES_IN_SPECTRUM)
    stored = (signal.view(float) * 128 + 128).astype("u1").tobytes()
    with path.open("wb") as file:
        for _ in range(SPECTRA // spectra):
            file.write(stored)


def run(path: Path, detect: object) -> Outcome:
    """Runs the daemon to the file's end, beside a subscriber to all that it says."""
    endpoint, config = free_endpoint(), path.with_suffix(".yaml")
    config.write_text(json.dumps({
        "compute": {"backend": "cpu", "threads": 1},
        "pipelines": [{
            "name": "bench",
            "source": {"type": "file", "path": str(path), "format": "cu8", "sample_rate": RATE},
            "fft": {"size": SIZE},
            "spectrum": {"average": AVERAGE},
            "detect": detect,
            "outputs": [{"type": "zmq", "bind": endpoint, "lossless": True}],
        }],
    }))
    with subprocess.Popen([PROGRAM, "run", config], stderr=subprocess.DEVNULL) as daemon:
        try:
            last = last_status(endpoint)
        except zmq.Again:
            daemon.kill()
            raise
        _, status, usage = os.wait4(daemon.pid, 0)
    if status != 0 or last["spectra"] != SPECTRA:
        raise RuntimeError(f"the daemon failed: {last}")
    return Outcome(usage.ru_utime + usage.ru_stime, last.get("signals", 0))


def last_status(endpoint: str) -> dict[str, int]:
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.setsockopt(zmq.RECONNECT_IVL, 5)
        subscriber.setsockopt(zmq.RCVTIMEO, 600_000)
        subscriber.setsockopt(zmq.SUBSCRIBE, b"")
        subscriber.connect(endpoint)
        while True:
            topic, header, _ = subscriber.recv_multipart()
            if topic.startswith(b"status/"):
                status = json.loads(header)
                if status["state"] in ("finished", "failed"):
                    return dict(status)


def compare(name: str, path: Path, detect: object, rounds: int) -> float:
    """Prints a row, and returns the median of the rounds' ratios."""
    pairs = [(run(path, False), run(path, detect)) for _ in range(rounds)]
    ratios = [detecting.cpu_s / plain.cpu_s for plain, detecting in pairs]
    low, ratio, high = statistics.quantiles(ratios)
    plain_us, detecting_us = (
        statistics.median(each.cpu_s for each in side) / SPECTRA * 1e6 for side in zip(*pairs))
    print(f"| {name} | {pairs[0][1].signals} | {plain_us:.1f} | {detecting_us:.1f} "
          f"| {ratio - 1:+.1%} | {low - 1:+.1%} to {high - 1:+.1%} |", flush=True)
    return ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = max(2, parser.parse_args().rounds)
    print("| Band | Signals | CPU us a spectrum, without | with | Added, median | quartiles |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "band.cu8"
        record(path, busy=False)
        ratios = [compare("noise", path, True, rounds)]
        record(path, busy=True)
        ratios.append(compare("busy", path, True, rounds))
        ratios.append(compare("busy, 8 channels", path, {"channels": CHANNELS}, rounds))
    return 0 if max(ratios) < LIMIT else 1


if __name__ == "__main__":
    sys.exit(main())
