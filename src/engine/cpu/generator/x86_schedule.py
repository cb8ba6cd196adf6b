"""Orders a loop's instructions so that both kinds of vector pipe have work all the time.

A butterfly goes through phases of only products, only sums or only shuffles, and each outlasts the
processor's own look ahead. The model is of AMD's Zen 4, which in each cycle starts one 512-bit
product and one sum, or a shuffle in place of either. A store keeps multiply-adds from starting for
two cycles. The latencies have a cycle to spare.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from x86_instructions import Instruction

PRODUCTS, SUMS, EITHER = range(3)
# The pipe, the cycles for which it is held, and the latency.
TIMINGS = {"fused": (PRODUCTS, 1, 5), "mul": (PRODUCTS, 1, 4), "store": (PRODUCTS, 2, 0),
           "add": (SUMS, 1, 4), "shuffle": (EITHER, 1, 4), "logic": (EITHER, 1, 2)}


class Order(NamedTuple):
    code: Sequence[Instruction]
    cycles: int


class Scheduler:
    """Takes whatever can start first among the next `reach` instructions, unless that would leave
    too few registers for those that it overtakes."""

    def __init__(self, code: Sequence[Instruction], registers: int, reach: int) -> None:
        self.code, self.registers, self.reach = code, registers, reach
        makers = {instruction.result: at for at, instruction in enumerate(code)}
        self.needs = [[makers[x] for x in dict.fromkeys(instruction.sources) if x in makers]
                      for instruction in code]
        self.users: list[list[int]] = [[] for _ in code]
        for at, needs in enumerate(self.needs):
            for maker in needs:
                self.users[maker].append(at)
        self.waits_for = [len(needs) for needs in self.needs]
        self.pipes = [TIMINGS[instruction.kind][0] for instruction in code]
        # The registers that each will add to those in use, if it keeps its place.
        self.growth = [bool(self.users[at]) - sum(self.users[x][-1] == at for x in needs)
                       for at, needs in enumerate(self.needs)]
        self.ready, self.rest = [0] * len(code), list(range(len(code)))
        self.pipe_free, self.now, self.in_use = [0, 0], 0, 0

    def growth_now(self, at: int) -> int:
        return bool(self.users[at]) - sum(len(self.users[x]) == 1 for x in self.needs[at])

    def choose(self) -> tuple[int, int]:
        """The next instruction's start, and its place in the code."""
        starts = [max(self.now, free) for free in (*self.pipe_free, min(self.pipe_free))]
        best = None
        level = peak = self.in_use
        for at in self.rest[:self.reach]:
            if self.waits_for[at] == 0:
                rank = max(starts[self.pipes[at]], self.ready[at]), self.pipes[at] == EITHER, at
                if not best or (rank < best
                                and self.growth_now(at) <= max(self.registers - peak, 0)):
                    best = rank
                    if rank[:2] == (starts[EITHER], False):
                        break
            level += self.growth[at]
            peak = max(peak, level)
        assert best
        return best[0], best[2]

    def take(self) -> Instruction:
        self.now, at = self.choose()
        self.rest.remove(at)
        self.in_use += self.growth_now(at)
        for users in (self.users[maker] for maker in self.needs[at]):
            if users[-1] == at and len(users) > 1:
                self.growth[users[-2]] -= 1
            users.remove(at)
        pipe, held, latency = TIMINGS[self.code[at].kind]
        if pipe == EITHER:
            pipe = SUMS if self.pipe_free[SUMS] <= self.pipe_free[PRODUCTS] else PRODUCTS
        self.pipe_free[pipe] = self.now + held
        for user in self.users[at]:
            self.waits_for[user] -= 1
            self.ready[user] = max(self.ready[user], self.now + latency)
        return self.code[at]


def scheduled(code: Sequence[Instruction], registers: int, reach: int) -> Order:
    """Each round lets an instruction move on from where the one before left it."""
    for _ in range(3):
        scheduler = Scheduler(code, registers, reach)
        code = [scheduler.take() for _ in code]
    return Order(code, scheduler.now)


def staggered(turns: Sequence[Sequence[Instruction]], at_once: float) -> list[Instruction]:
    """Interleaves turns of a loop, so that that many are under way."""
    places = {instruction: number + at_once * at / len(turn)
              for number, turn in enumerate(turns) for at, instruction in enumerate(turn)}
    return sorted(places, key=places.__getitem__)


def least_cycles(kinds: Iterable[str]) -> float:
    """What the pipes allow, in any order."""
    count = Counter(kinds)
    return max(sum(count[kind] for kind in TIMINGS if kind != "store") / 2,
               count["fused"] + 2 * count["store"], count["fused"] + count["mul"], count["add"])
