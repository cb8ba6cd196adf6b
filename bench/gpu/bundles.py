#!/usr/bin/python3
"""Executes Mesa's machine code for the Mali-T760, and counts the bundles that one batch takes.

A batch is 2^19 points, with a mean of 64 frames. Every kernel counts, the one that joins the rows
too, and the spectra must match the oracle. Needs the host and armv7 builds with their tests.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/panfrost"))

from rig import Job, Rig  # noqa: E402

RUN_BATCH = ROOT / "build/armv7/tests/engine/gpu/run_batch"
DRIVERS = {"gles-13": ("gles", 13), "gles-12": ("gles", 12), "opencl-13": ("opencl", 13)}


@dataclass(frozen=True)
class Batch:
    size: int
    sample_format: str = "cu8"
    traces: str = "mean"
    overlap: float = 0
    points: int = 1 << 19
    changes: str = ""  # "offsets", as for remove_dc, or "offsets,shift", as for a sweep.

    @classmethod
    def parse(cls, text: str) -> "Batch":
        given = text.split(":")
        size, sample_format, traces, overlap = given + ["cu8", "mean", "0"][len(given) - 1 :]
        return cls(int(size), sample_format, traces, float(overlap))

    @property
    def hop(self) -> int:
        return self.size - int(self.size * self.overlap)

    @property
    def frames(self) -> int:
        return max(2, self.points // self.size)

    def __str__(self) -> str:
        job = f"{self.size} {self.sample_format} {self.hop} {self.traces} {self.frames} 64"
        return f"{job} {self.changes}".rstrip()


def execute(driver: str, *batches: Batch) -> list[Job]:
    """The GPU's jobs. Raises if any fails, or if a spectrum is wrong."""
    api, release = DRIVERS[driver]
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(release, Path(folder))
        command = [*rig.prefix, str(RUN_BATCH), api, *map(str, batches)]
        done = subprocess.run(
            command, env=os.environ | rig.environment, capture_output=True, text=True
        )
        # Mesa says "Unhandled" of an operation that it cannot compile, and carries on.
        if done.returncode != 0 or "Unhandled" in done.stdout + done.stderr:
            raise RuntimeError(done.stdout + done.stderr)
        return rig.check()


def per_sample(batch: Batch, jobs: list[Job]) -> float:
    return sum(job.bundles for job in jobs) / (batch.frames * batch.hop)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", metavar="SIZE[:FORMAT[:TRACES[:OVERLAP]]]")
    parser.add_argument("--driver", choices=DRIVERS, action="append", help="default: all")
    options = parser.parse_args()
    drivers = options.driver or list(DRIVERS)
    print(f"| Job | {' | '.join(drivers)} | Registers | Spills | Longest dispatch, millions |")
    print("|---" * (len(drivers) + 4) + "|")
    spilled = False
    for text in options.jobs:
        batch = Batch.parse(text)
        runs = [execute(driver, batch) for driver in drivers]
        jobs = [job for run in runs for job in run]
        spills = sum(job.spill_accesses for job in jobs)
        cells = [
            text,
            *(f"{per_sample(batch, run):.1f}" for run in runs),
            str(max(job.work_registers for job in jobs)),
            str(spills),
            f"{max(job.bundles for job in jobs) / 1e6:.1f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
        spilled |= spills > 0
    return int(spilled)


if __name__ == "__main__":
    sys.exit(main())
