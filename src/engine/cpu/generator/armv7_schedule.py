"""Orders a loop's instructions so that independent ones fill each other's latency.

The Cortex-A17 looks only a short way ahead. The timings are those of GCC's model of it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from armv7_registers import Access

# The pipe and the latency.
TIMINGS = {"vadd": ("float", 6), "vsub": ("float", 6), "vmax": ("float", 6), "vmin": ("float", 6),
           "vmul": ("float", 5), "vmla": ("float", 9), "vmls": ("float", 9), "vcvt": ("float", 6),
           "vld1": ("memory", 6), "vld2": ("memory", 7), "vst1": ("memory", 1)}
ISSUE_CYCLES = 2
# A core that takes a vector each cycle has twice as many to fill a latency with.
MARGIN = 2
OTHER_TIMING = "integer", 4


@dataclass
class Instruction:
    pipe: str
    latency: int
    reads: set[str]
    writes: set[str]


def halves(register: str) -> set[str]:
    number = int(register[1:])
    return {f"d{2 * number}", f"d{2 * number + 1}"} if register[0] == "q" else {register}


def parse(code: str | Access) -> Instruction:
    text = code if isinstance(code, str) else code.text
    verb = re.split(r"[. ]", text)[0]
    operands = [halves(register) for register in re.findall(r"\b[qd]\d+", text)]
    written = len(operands) if verb in ("vld1", "vld2", "vtrn", "vswp") else int(verb != "vst1")
    also_read = verb in ("vmla", "vmls", "vbic", "vtrn", "vswp")
    reads = set().union(*operands[0 if also_read else written:])
    writes = set().union(*operands[:written])
    if isinstance(code, Access):
        writes.add(code.stream)  # Keeps each stream in order, and so its steps few.
    return Instruction(*TIMINGS.get(verb, OTHER_TIMING), reads, writes)


def followers_of(instructions: list[Instruction]) -> list[dict[int, int]]:
    """For each instruction, the later ones that must follow it, and by how many cycles."""
    followers: list[dict[int, int]] = [{} for _ in instructions]
    writer: dict[str, int] = {}
    users: dict[str, list[int]] = {}  # Since each register was last written, that one included.
    for at, instruction in enumerate(instructions):
        for name in instruction.writes:
            for earlier in users.pop(name, ()):
                followers[earlier].setdefault(at, 0)
        for name in instruction.reads & writer.keys():
            followers[writer[name]][at] = MARGIN * instructions[writer[name]].latency
        for name in instruction.reads | instruction.writes:
            users.setdefault(name, []).append(at)
        writer |= dict.fromkeys(instruction.writes, at)
    return followers


def schedule(code: list[str | Access]) -> list[int]:
    """The new order. Takes whatever can start first; among equals, the head of the longest
    chain."""
    instructions = [parse(line) for line in code]
    followers = followers_of(instructions)
    chain, waits_for, ready = [0] * len(code), [0] * len(code), [0] * len(code)
    for at in reversed(range(len(code))):
        for later, cycles in followers[at].items():
            chain[at] = max(chain[at], cycles + chain[later])
            waits_for[later] += 1
    candidates = {at for at, count in enumerate(waits_for) if count == 0}
    pipe_free = {"float": 0, "memory": 0, "integer": 0}
    order, now = [], 0
    while candidates:
        now, _, at = min((max(now, ready[at], pipe_free[instructions[at].pipe]), -chain[at], at)
                         for at in candidates)
        candidates.remove(at)
        order.append(at)
        pipe_free[instructions[at].pipe] = now + ISSUE_CYCLES
        for later, cycles in followers[at].items():
            ready[later] = max(ready[later], now + cycles)
            waits_for[later] -= 1
            if waits_for[later] == 0:
                candidates.add(later)
    return order
