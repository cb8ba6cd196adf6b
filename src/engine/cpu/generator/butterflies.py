"""The arithmetic: a small discrete Fourier transform of any length, for every instruction set."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from program import Constant, Node, Program


@dataclass(frozen=True)
class Value:
    """A node times a pending factor, which is real or imaginary.

    Putting the product off until the next addition turns the two into one multiply-add. What is
    still pending at the end is never multiplied in: the engine corrects it once per spectrum.
    """

    node: Node
    pending: complex = 1

    def times(self, factor: complex) -> Value:
        return Value(self.node, self.pending * factor)


class Legs(Protocol):
    """A butterfly's inputs, weighted. They are fetched as late as can be, to spare registers."""

    def one(self, leg: int) -> Value:
        ...

    def sum_and_difference(self, first: int, second: int) -> tuple[Value, Value]:
        ...


Outputs = Iterator[tuple[int, Value]]


def plus(program: Program, a: Value, b: Value) -> Value:
    size, angle = cmath.polar(b.pending / a.pending)
    turn = round(angle / (math.pi / 2))
    if math.isclose(size, 1):
        return Value(program.add(a.node, b.node, turn), a.pending)
    return Value(program.madd(a.node, b.node, Constant(round(size, 12)), turn), a.pending)


def plus_and_minus(program: Program, a: Value, b: Value) -> tuple[Value, Value]:
    total = plus(program, a, b)
    if math.isclose(abs(b.pending), abs(a.pending)):
        return total, plus(program, a, b.times(-1))
    # A multiply-add overwrites what it adds to. This way neither needs a copy of it.
    return total, plus(program, b.times(-2), total)


def rotated(program: Program, a: Value, part: int, whole: int) -> Value:
    """a exp(-2 pi i part / whole), as cos (a + i tan a)."""
    quarters = round(4 * part / whole)
    a = a.times((-1j) ** quarters)
    if 4 * part == quarters * whole:
        return a
    angle = 2 * math.pi * (quarters / 4 - part / whole)
    return plus(program, a, a.times(1j * math.tan(angle))).times(math.cos(angle))


@dataclass(frozen=True)
class Computed:
    """Legs that are the results of an earlier stage of the same butterfly."""

    program: Program
    values: Sequence[Value]

    def one(self, leg: int) -> Value:
        return self.values[leg]

    def sum_and_difference(self, first: int, second: int) -> tuple[Value, Value]:
        return plus_and_minus(self.program, self.values[first], self.values[second])


def odd_prime_dft(program: Program, legs: Legs, picks: Sequence[int]) -> Outputs:
    """Bins k and n - k share their cosine terms, and their sine terms but for the sign."""
    n = len(picks)
    steps = range(1, n // 2 + 1)
    pairs = {m: legs.sum_and_difference(picks[m], picks[n - m]) for m in steps}
    total = first = legs.one(picks[0])
    for m in steps:
        total = plus(program, total, pairs[m][0])
    yield 0, total
    for k in steps:
        even = first
        for m in steps:
            even = plus(program, even, pairs[m][0].times(math.cos(2 * math.pi * k * m / n)))
        odd, *sines = (pairs[m][1].times(math.sin(2 * math.pi * k * m / n)) for m in steps)
        if n > 5:  # Left pending, this sine would make a new constant of each of the others.
            size = abs(odd.pending)
            odd = Value(program.scale(odd.node, Constant(round(size, 12))), odd.pending / size)
        for term in sines:
            odd = plus(program, odd, term)
        yield from zip((k, n - k), plus_and_minus(program, even, odd.times(-1j)))


def composite_dft(program: Program, legs: Legs, picks: Sequence[int], outer: int) -> Outputs:
    """Good and Thomas's split, which needs no rotations, if it applies; else Cooley and Tukey's."""
    n = len(picks)
    inner = n // outer
    coprime = math.gcd(inner, outer) == 1
    starts = [j * inner if coprime else j for j in range(outer)]
    # The even parts come first, so that a transposition can leave the odd legs in memory meanwhile.
    order = (0, 2, 1, 3) if outer == 4 else range(outer)
    parts = {j: dict(dft(program, legs, [picks[(starts[j] + m * outer) % n] for m in range(inner)]))
             for j in order}
    for k in reversed(range(inner)):  # The latest results are the likeliest to be in registers.
        column = [parts[j][k] if coprime else rotated(program, parts[j][k], j * k, n)
                  for j in range(outer)]
        bins = range(k, n, inner)
        for j, value in dft(program, Computed(program, column), range(outer)):
            yield next(b for b in bins if b % outer == j) if coprime else bins[j], value


def dft(program: Program, legs: Legs, picks: Sequence[int]) -> Outputs:
    """Transforms the legs `picks`. Yields each bin with its value as soon as it is known."""
    n = len(picks)
    if n == 1:
        yield 0, legs.one(picks[0])
    elif n == 2:
        yield from enumerate(legs.sum_and_difference(*picks))
    elif outer := next((p for p in (5, 3, 2) if n % p == 0 and n > p), 0):
        yield from composite_dft(program, legs, picks, 4 if n == 16 else outer)
    else:
        yield from odd_prime_dft(program, legs, picks)
