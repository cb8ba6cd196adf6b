"""Counts the instructions that an armv7 program executes under qemu 7.2, in all its threads."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

# The first pattern that matches a function's name gives its job. Shared libraries have no names.
JOBS = {
    "convert, window, first pass": r"neon_first",
    "middle passes": r"neon_middle",
    "last pass, power": r"neon_last",
    "reordering, rest of the engine": r"spectrad3cpu",
    "rest of the program": r"^[^-]",
    "shared libraries": r"",
}


@dataclass
class Profile:
    """The translated blocks of one run, by number."""

    code: dict[int, list[str]] = field(default_factory=dict)
    symbols: dict[int, str] = field(default_factory=dict)
    runs: dict[int, int] = field(default_factory=dict)
    trace: list[int] = field(default_factory=list)

    def totals(self) -> Counter[str]:
        """`instructions`, `float`, `bytes`, and the instructions of each job."""
        total: Counter[str] = Counter()
        for block, times in self.runs.items():
            code = self.code[block]
            job = next(job for job, names in JOBS.items() if re.search(names, self.symbols[block]))
            total[job] += times * len(code)
            total["instructions"] += times * len(code)
            total["float"] += times * sum(map(is_float_arithmetic, code))
            total["bytes"] += times * sum(map(vector_bytes, code))
        return total


def is_float_arithmetic(instruction: str) -> bool:
    return bool(re.match(r"v(add|sub|n?mul|n?ml[as]|fn?m[as]|neg)\w*\.f", instruction))


def vector_bytes(instruction: str) -> int:
    """What a vector load or store moves, so that one wide instruction is not taken for cheap."""
    if not re.match(r"v(ld|st|push|pop)", instruction):
        return 0
    listed = instruction.partition("{")[2].partition("}")[0] or instruction.partition(",")[0]
    if "[" in listed:  # One element for each member of the structure.
        return int(instruction[3]) * int(re.findall(r"\.(\d+)", instruction)[0]) // 8
    return sum(8 if bank == "d" else 4 for bank in re.findall(r"\b([ds])\d+", listed))


class Emulator:
    def __init__(self, sysroot: Path, folder: Path) -> None:
        self.sysroot, self.log = sysroot, folder / "armcount"
        self.plugin = sysroot.with_name("host") / "bench/cpu/libarmcount_plugin.so"

    def prefix(self, trace: range = range(0)) -> list[str]:
        """What goes before the program on a command line."""
        plugin = f"{self.plugin},out={self.log},trace_from={trace.start},trace_length={len(trace)}"
        return ["qemu-arm", "-cpu", "cortex-a15", "-L", str(self.sysroot), "-plugin", plugin]

    def profile(self, run: Callable[[list[str]], object], trace: range = range(0)) -> Profile:
        """`run` is given the prefix, and runs the program to its end."""
        run(self.prefix(trace))
        profile = Profile()
        for line in self.log.read_text().splitlines():
            kind, number, rest = line.split(" ", 2)
            if kind == "code":
                profile.code.setdefault(int(number), []).append(rest.strip())
            elif kind == "symbol":
                profile.symbols[int(number)] = rest or "-"
            elif kind == "runs":
                profile.runs[int(number)] = int(rest)
            else:
                profile.trace.append(int(number))
        return profile
