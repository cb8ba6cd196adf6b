"""Times `spectrad analyze` and scipy's welch on one cu8 file, and compares their answers."""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.signal
from numpy.typing import NDArray

BUILD = Path(__file__).resolve().parents[2] / "build"
RATE, SIZE, HOP = 2.4e6, 2048, 1024
PIECE_BYTES = 16 << 20
LEAST_RATIO, MOST_MIB, MOST_ERROR_DB = 10, 64, 0.01


@dataclass
class Run:
    wall_s: float
    cpu_s: float
    mean_db: NDArray[np.float64]
    peak_mib: float = 0


def write_recording(path: Path, pieces: int) -> None:
    """A tone in noise. The file is left in the page cache, for both contestants."""
    count = PIECE_BYTES // 2
    samples = np.random.default_rng(0).normal(0, 12, 2 * count).view(np.complex128)
    samples += 30 * np.exp(2j * np.pi * 0.1234 * np.arange(count))
    piece = np.clip(np.round(samples.view(np.float64) + 127.5), 0, 255).astype(np.uint8)
    with open(path, "wb") as file:
        for _ in range(pieces):
            piece.tofile(file)


def run_analyze(path: Path, *flags: str) -> Run:
    table, picture = path.with_suffix(".npy"), path.with_suffix(".png")
    command = ["time", "-f", "%U %S %M", str(BUILD / "host/spectrad"), "analyze", str(path)]
    command += ["--rate", str(RATE), *flags, "-o", str(table), str(picture)]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    wall_s = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(done.stderr)
    user_s, system_s, peak_kib = map(float, done.stderr.split()[-3:])
    return Run(wall_s, user_s + system_s, np.load(table)["mean_dbfs"], peak_kib / 1024)


def run_scipy(path: Path) -> Run:
    """In float32, its faster form. Pieces overlap by a hop, so that it sees the same frames."""
    start, start_cpu = time.perf_counter(), time.process_time()
    total, frames = np.zeros(SIZE), 0
    for offset in range(0, path.stat().st_size, PIECE_BYTES):
        stored = np.fromfile(path, np.uint8, PIECE_BYTES + 2 * (SIZE - HOP), offset=offset)
        samples = ((stored.astype(np.float32) - 127.5) / 128).view(np.complex64)
        _, power = scipy.signal.welch(
            samples, RATE, "hann", SIZE, detrend=False, return_onesided=False, scaling="spectrum"
        )
        count = (len(samples) - SIZE) // HOP + 1
        total += power * count
        frames += count
    mean_db = 10 * np.log10(np.fft.fftshift(total) / frames)
    return Run(time.perf_counter() - start, time.process_time() - start_cpu, mean_db)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=1024, help="the file's size (default 1024)")
    pieces = max(1, (parser.parse_args().mib << 20) // PIECE_BYTES)
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        path = Path(folder) / "recording.cu8"
        write_recording(path, pieces)
        ours = {
            "analyze": run_analyze(path),
            "analyze --backend cpu --threads 1": run_analyze(path, "--backend=cpu", "--threads=1"),
        }
        peer = run_scipy(path)

    print(f"{pieces * PIECE_BYTES >> 20} MiB of cu8, size {SIZE}, Hann, overlap 0.5.")
    print("analyze also takes the maximum and draws the picture.\n")
    print("| | Wall, s | CPU, s | Times scipy's speed | Peak, MiB | Worst difference, dB |")
    print("|---|---|---|---|---|---|")
    print(f"| scipy {scipy.__version__} welch | {peer.wall_s:.2f} | {peer.cpu_s:.2f} | 1 | | |")
    missed = []
    for name, run in ours.items():
        ratio, error_db = peer.wall_s / run.wall_s, np.abs(run.mean_db - peer.mean_db).max()
        print(
            f"| {name} | {run.wall_s:.2f} | {run.cpu_s:.2f} | {ratio:.1f} | {run.peak_mib:.1f} "
            f"| {error_db:.5f} |"
        )
        if ratio < LEAST_RATIO or run.peak_mib > MOST_MIB or error_db > MOST_ERROR_DB:
            missed.append(name)
    verdict = "missed by " + "; ".join(missed) if missed else "met"
    print(f"\n{LEAST_RATIO} times the speed, in {MOST_MIB} MiB, to {MOST_ERROR_DB} dB: {verdict}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
