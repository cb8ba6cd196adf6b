#!/usr/bin/python3
"""Compiles the Mali's kernels with Mesa's T760 compiler, and prints their statistics.

Nothing is executed. A bundle is one instruction word for one of the core's pipes. To count them
per sample, the disassembly of a one-stage kernel is cut at its barriers. What precedes the first
runs once a piece and is left out; then comes one part for each pass, and the frame loop's end.
A part that holds a loop counts in full for every trip of that loop, and both arms of a branch
count, so the figure errs high.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUMMARY = re.compile(r"SHADER-DB: .* (\d+) bundles, .* (\d+) registers, .* (\d+):(\d+) spills")
BACKWARD_BRANCH = re.compile(r"^br\S* -\d+", re.MULTILINE)


@dataclass
class Statistics:
    """Of all the stages of one job."""

    stages: int = 0
    registers: int = 0
    spills_and_fills: int = 0
    bundles_per_sample: float | None = None


def compile_for_t760(source: Path) -> str:
    """Mesa's output. Raises if it fails, or meets an operation that it cannot compile."""
    done = subprocess.run(
        [ROOT / "scripts/midgard-stats", source, "-cl-std=CL1.2"],
        env={**os.environ, "MIDGARD_MESA_DEBUG": "shaders:shaderdb"},
        capture_output=True,
        text=True,
    )
    if done.returncode != 0 or not SUMMARY.search(done.stdout):
        complaints = [line for line in done.stdout.splitlines() if "Unhandled" in line]
        raise RuntimeError(f"{source.name}: {complaints or done.stdout[-2000:] + done.stderr}")
    return done.stdout


def last_disassembly(output: str) -> list[str]:
    """The bundles of the last shader that Mesa printed, checked against its own count."""
    summary = list(SUMMARY.finditer(output))[-1]
    paragraphs = output[: summary.start()].strip().split("\n\n")
    last_block = max(at for at, text in enumerate(paragraphs) if "} from {" in text)
    bundles = paragraphs[last_block + 1 :]
    if len(bundles) != int(summary[1]):
        raise RuntimeError(f"found {len(bundles)} bundles where Mesa counts {summary[1]}")
    return bundles


def bundles_per_frame(bundles: list[str], trips: list[int]) -> int:
    """For one work-item. `trips` has an entry for each pass."""
    cuts = [at + 1 for at, bundle in enumerate(bundles) if bundle.startswith("BARRIER")]
    if len(cuts) != len(trips) + 1:
        raise RuntimeError(f"{len(cuts)} barriers do not fit {len(trips)} passes")
    total = len(bundles) - cuts[-1]
    for start, end, count in zip(cuts, cuts[1:], trips):
        looped = any(BACKWARD_BRANCH.search(bundle) for bundle in bundles[start:end])
        total += (end - start) * (count if looped else 1)
    return total


def defined(source: str, name: str) -> list[int]:
    return [int(value) for value in re.findall(rf"^#define {name} (\d+)$", source, re.MULTILINE)]


def measure(printer: Path, size: int, sample_format: str, hop: int, traces: str) -> Statistics:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([printer, str(size), sample_format, str(hop), traces, folder], check=True)
        files = sorted(Path(folder).glob("*.cl"))
        result = Statistics(stages=len(files))
        for file in files:
            output = compile_for_t760(file)
            for _, registers, spills, fills in SUMMARY.findall(output):
                result.registers = max(result.registers, int(registers))
                result.spills_and_fills += int(spills) + int(fills)
            if len(files) == 1:
                source = file.read_text()
                bundles = bundles_per_frame(last_disassembly(output), defined(source, "TRIPS"))
                result.bundles_per_sample = bundles * defined(source, "ITEMS")[0] / size
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "jobs", nargs="+", metavar="SIZE[:FORMAT[:TRACES[:HOP]]]", help="such as 2048:cs16:mean,max"
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build/host", help="with tests built")
    options = parser.parse_args()
    print("| Job | Kernels | Registers | Spills and fills | Bundles per sample |")
    print("|---|---|---|---|---|")
    spilled = False
    for job in options.jobs:
        given = job.split(":")
        size, sample_format, traces, hop = given + ["cu8", "mean", given[0]][len(given) - 1 :]
        tool = options.build / "tests/engine/opencl/print_kernels"
        found = measure(tool, int(size), sample_format, int(hop), traces)
        bundles = f"{found.bundles_per_sample:.1f}" if found.bundles_per_sample else ""
        cells = [job, found.stages, found.registers, found.spills_and_fills, bundles]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
        spilled |= found.spills_and_fills > 0
    return int(spilled)


if __name__ == "__main__":
    sys.exit(main())
