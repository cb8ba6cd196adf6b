"""Measures the whole daemon on the CPU engine beside the FFTW chain, and prints Markdown tables.

bench/cpu/run builds the programs and starts this. The exit status is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import platform
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path
from statistics import median

from armcount import JOBS, Emulator
from cycle_model import cycles_per_instruction
from down_conversion import down_conversion_rows
from real_time import count_in_real_time
from runs import Chain, counts_per_sample, record, require_agreement, run_daemon, run_fftw

BUILD = Path(__file__).resolve().parents[2] / "build"
HOST = BUILD / "host/spectrad", BUILD / "host/bench/cpu/fftw_chain"
ARMV7 = BUILD / "armv7/spectrad", BUILD / "armv7/bench/cpu/fftw_chain"
SIZES = [1 << n for n in range(8, 17)] + [1000, 1920, 2400, 220_000]
ODD_SIZES = [1001, 2187, 3125, 15_015]
TIMED_SAMPLES = 1 << 28
VARIANTS = {
    "cu8": Chain(2048),
    "cs8": Chain(2048, "cs8"),
    "cs16": Chain(2048, "cs16"),
    "cf32": Chain(2048, "cf32"),
    "cu8, 50% overlap": Chain(2048, overlap=0.5),
    "cu8, mean and max": Chain(2048, traces=("mean", "max")),
    "cu8, mean, max and min": Chain(2048, traces=("mean", "max", "min")),
    "cu8, N=2053 (prime)": Chain(2053),
}
# A chain, the one whose count is taken off it, and the most that may be left.
WORK = {
    "What `remove_dc` adds": (Chain(2048, remove_dc=True), Chain(2048), 3),
    "Real input (`rs16`), whole chain": (Chain(2048, "rs16"), None, 12),
    "What a sweep adds": (Chain(2048, "cs16", source="sweep"),
                          Chain(2048, "cs16", source="band"), 3),
    "The demo's source": (Chain(2048, "cs16", source="band"), Chain(2048, "cs16"), 40),
    "The default job: 50% overlap": (Chain(2048, overlap=0.5), None, 28),
}
THREADED = {
    "N=2048": Chain(2048),
    "N=2048, 87.5% overlap, mean of 4096": Chain(2048, overlap=0.875, frames_in_mean=4096),
    "N=65,536, 87.5% overlap": Chain(65_536, overlap=0.875),
    "N=2048, `plain`": Chain(2048, instruction_set="plain"),
}

Rows = Iterator[Sequence[object]]


def is_power_of_two(size: int) -> bool:
    return size & (size - 1) == 0


class Bench:
    """Each table is a method that yields its heading and then its rows."""

    def __init__(self, folder: Path, sizes: list[int] | None, repeats: int) -> None:
        self.folder, self.sizes, self.repeats = folder, sizes, repeats
        self.missed = False
        self.counts = cache(
            lambda program, chain: counts_per_sample(self.emulator, program, chain, folder))

    @cached_property
    def emulator(self) -> Emulator:
        return Emulator(BUILD / "sysroot-armv7", self.folder)

    def verdict(self, target: str, met: bool) -> str:
        self.missed |= not met
        return f"{target}: {'met' if met else 'MISSED'}"

    def armv7(self) -> Rows:
        """armv7, per sample"""
        yield "N", "Instructions", "Float", "Vector bytes", "FFTW chain", "Ratio", "Target"
        for size in self.sizes or SIZES:
            ours, peer = (self.counts(program, Chain(size)) for program in ARMV7)
            frame = record(self.folder, "cu8", size)
            require_agreement(Chain(size), [
                run([*self.emulator.prefix(), program], Chain(size), frame)
                for run, program in zip((run_daemon, run_fftw), ARMV7)])
            ratio = ours["instructions"] / peer["instructions"]
            limit = 0.7 if is_power_of_two(size) else 1.0
            yield (size, ours["instructions"], ours["float"], round(ours["bytes"]),
                   peer["instructions"], ratio, self.verdict(f"at most {limit}", ratio <= limit))

    def jobs(self) -> Rows:
        """armv7, N=2048, per sample"""
        yield "", "spectrad", "FFTW chain", "Target"
        ours, peer = (self.counts(program, Chain(2048)) for program in ARMV7)
        for name, limit in (("instructions", 16), ("float", 9.4), ("bytes", 120)):
            yield name, ours[name], peer[name], self.verdict(f"under {limit}", ours[name] < limit)
        for job in JOBS:
            yield f"instructions: {job}", ours.get(job, 0.0), "", ""

    def work(self) -> Rows:
        """armv7, N=2048, instructions per input sample"""
        yield "Work", "Instructions", "Target"
        for name, (chain, without, limit) in WORK.items():
            count = self.counts(ARMV7[0], chain)["instructions"]
            count -= self.counts(ARMV7[0], without)["instructions"] if without else 0
            yield name, count, self.verdict(f"at most {limit}", count <= limit)

    def alarms(self) -> Rows:
        """armv7, the default job at 2.4 MS/s, instructions per input sample"""
        yield "Job", "Instructions", "Added", "Target"
        plain = Chain(2048, overlap=0.5, frames_in_mean=234)
        before, after = (count_in_real_time(self.emulator, ARMV7[0], chain, self.folder)
                         for chain in (plain, replace(plain, watchful=True)))
        yield "Spectra alone", before, "", ""
        yield ("With detection, 1,000 channels and 256 alarms", after, f"{after / before - 1:.1%}",
               self.verdict("under 5%", after < 1.05 * before))

    def cycles(self) -> Rows:
        """armv7, N=2048, cycles per sample in llvm-mca's models"""
        yield "Model", "spectrad", "FFTW chain", "Ratio"
        chain = Chain(2048)
        recording = record(self.folder, "cu8", 1 << 22)
        runs: list[Callable[[list[str]], object]] = [
            lambda prefix: run_daemon([*prefix, ARMV7[0]], chain, recording),
            lambda prefix: run_fftw([*prefix, ARMV7[1]], chain, recording)]
        traced = []
        for program, run in zip(ARMV7, runs):
            count = self.counts(program, chain)["instructions"]
            start = int(0.7 * count * recording.samples)
            four_frames = range(start, start + int(4 * chain.size * count))
            traced.append((count, self.emulator.profile(run, four_frames)))
        for model in ("cortex-a9", "cortex-a57", "swift"):
            ours, peer = (count * cycles_per_instruction(trace, model) for count, trace in traced)
            yield model, ours, peer, ours / peer

    def zoom(self) -> Rows:
        """armv7, down-conversion of 2.4 MS/s cu8, per input sample"""
        return down_conversion_rows(self.emulator, ARMV7[0], self.folder, self.verdict)

    def host(self) -> Rows:
        """This machine, Msamples per CPU-second"""
        sets = ["auto"] + ["avx2"] * ("avx512bw" in Path("/proc/cpuinfo").read_text())
        headings = (x for name in sets for x in (f"`{name}`", "Ratio", "Median round"))
        yield "N", "FFTW chain", *headings, "Target"
        recording = record(self.folder, "cu8", TIMED_SAMPLES)
        for size in self.sizes or SIZES + ODD_SIZES:
            rounds = [[run_fftw(HOST[1:], Chain(size), recording),
                       *(run_daemon(HOST[:1], Chain(size, instruction_set=name), recording)
                         for name in sets)] for _ in range(self.repeats)]
            require_agreement(Chain(size), rounds[0])
            peer, *ours = (recording.samples / min(x.cpu_s for x in side) for side in zip(*rounds))
            limit = 1.5 if is_power_of_two(size) else 1.0
            cells = (x for side, rate in enumerate(ours, 1) for x in (
                round(rate / 1e6), rate / peer,
                median(runs[0].cpu_s / runs[side].cpu_s for runs in rounds)))
            yield (size, round(peer / 1e6), *cells,
                   self.verdict(f"`auto` at least {limit}", ours[0] / peer >= limit))

    def variants(self) -> Rows:
        """N=2048, per sample of input"""
        yield ("Job", "Msamples per CPU-second", "Time over cu8's, median round",
               "armv7 instructions", "Float", "Vector bytes")
        recordings = [record(self.folder, x.format, TIMED_SAMPLES) for x in VARIANTS.values()]
        rounds = [[run_daemon(HOST[:1], chain, recording).cpu_s
                   for chain, recording in zip(VARIANTS.values(), recordings)]
                  for _ in range(self.repeats)]
        for (name, chain), times in zip(VARIANTS.items(), zip(*rounds)):
            counts = self.counts(ARMV7[0], chain)
            yield (name, round(TIMED_SAMPLES / min(times) / 1e6),
                   median(cpu_s / runs[0] for cpu_s, runs in zip(times, rounds)),
                   counts["instructions"], counts["float"], round(counts["bytes"]))

    def threads(self) -> Rows:
        """Msamples per second of wall clock, from the first spectrum to the last"""
        yield "Job", "One thread", "Cores busy", "Two threads", "Cores busy", "Ratio", "Target"
        for name, chain in THREADED.items():
            recording = record(self.folder, "cu8", TIMED_SAMPLES * chain.hop // chain.size)
            rounds = [[run_daemon(HOST[:1], replace(chain, threads=n), recording) for n in (1, 2)]
                      for _ in range(self.repeats)]
            one, two = (min(side, key=attrgetter("streaming_s")) for side in zip(*rounds))
            samples = recording.samples - chain.average * chain.hop
            cells = (x for run in (one, two)
                     for x in (round(samples / run.streaming_s / 1e6), run.cpu_s / run.streaming_s))
            ratio = one.streaming_s / two.streaming_s
            if one.cpu_s < 0.9 * one.streaming_s:
                target = self.verdict("void, since the machine is busy", False)
            else:
                target = self.verdict("at least 1.5", ratio >= 1.5) if chain == Chain(2048) else ""
            yield name, *cells, ratio, target

    def memory(self) -> Rows:
        """Peak resident memory, N=2048"""
        yield "Samples in the file", "MiB", "Target"
        report = self.folder / "resident"
        for samples in (TIMED_SAMPLES // 10, TIMED_SAMPLES):
            command: list[str | Path] = ["time", "-f", "%M", "-o", report, HOST[0]]
            run_daemon(command, Chain(2048), record(self.folder, "cu8", samples))
            mebibytes = int(report.read_text()) / 1024
            yield f"{samples:,}", mebibytes, self.verdict("under 15", mebibytes < 15)


def print_table(table: Callable[[], Rows]) -> None:
    print(f"\n{table.__doc__}\n")
    for number, row in enumerate(table()):
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")


def main() -> int:
    tables = ["host", "threads", "memory"]
    if platform.machine() == "x86_64":
        tables += ["jobs", "work", "alarms", "armv7", "variants", "cycles", "zoom"]
    parser = argparse.ArgumentParser(prog="bench/cpu/run", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=tables, default=tables)
    parser.add_argument("--sizes", nargs="+", type=int, help="for the tables host and armv7")
    parser.add_argument("--repeats", type=int, default=15, help="a timing is the best of these")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="spectrad-bench-") as folder:
        bench = Bench(Path(folder), arguments.sizes, arguments.repeats)
        for name in arguments.only:
            print_table(getattr(bench, name))
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
