"""Straight-line programs on pairs of vectors, which is all that the back ends have to translate.

A node is two vectors: as a rule the real and the imaginary parts of one complex number per lane.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

Node = int
Lane = TypeVar("Lane")


@dataclass(frozen=True)
class Constant:
    """A positive number that is known now."""

    value: float


@dataclass(frozen=True)
class Scalar:
    """Float `index` of the pass's table, in every lane."""

    index: int


@dataclass(frozen=True)
class Half:
    """The first or the second vector of a node."""

    node: Node
    half: int


Factor = Constant | Scalar | Half


@dataclass(frozen=True)
class Place:
    """`leg` strides, `pairs` pairs and `vectors` vectors beyond the pointer of a stream: in, out,
    table, or offset, which stays on the pair of an OffsetPass."""

    stream: str
    leg: int = 0
    pairs: int = 0
    vectors: int = 0


@dataclass(frozen=True)
class Op:
    """One step. With a and b for its operands, and i for the imaginary unit, `name` is one of:

    add       a + i^turn b
    madd      a + i^turn b factor
    scale     a factor
    shear     a, with i^turn times the factor times its other vector added to its vector `bit`
    max, min  of a and b, in each vector
    norms     (|a|^2, |b|^2), added to the third operand if there is one
    parts     (re a, re b) and (im a, im b)
    load      the pair at a place
    store     a, to a place
    samples   raw samples as floats, from each of one or two places
    columns   four columns of the next rows, with a row in each lane; `pairs` counts the fours
    unzip     the lanes of a and b in which `bit` is 0, and those in which it is 1: see unzipped()
    """

    name: str
    results: tuple[Node, ...]
    operands: tuple[Node, ...]
    places: tuple[Place, ...]
    factor: Factor | None
    turn: int
    bit: int

    def reads(self) -> tuple[Node, ...]:
        return self.operands + ((self.factor.node,) if isinstance(self.factor, Half) else ())


@dataclass
class Program:
    ops: list[Op] = field(default_factory=list)
    nodes: int = 0

    def emit(self, name: str, count: int, *operands: Node, places: tuple[Place, ...] = (),
             factor: Factor | None = None, turn: int = 0, bit: int = 0) -> tuple[Node, ...]:
        """Appends an op that has `count` results."""
        results = tuple(range(self.nodes, self.nodes + count))
        self.nodes += count
        self.ops.append(Op(name, results, operands, places, factor, turn % 4, bit))
        return results

    def add(self, a: Node, b: Node, turn: int = 0) -> Node:
        return self.emit("add", 1, a, b, turn=turn)[0]

    def madd(self, a: Node, b: Node, factor: Factor, turn: int = 0) -> Node:
        return self.emit("madd", 1, a, b, factor=factor, turn=turn)[0]

    def scale(self, a: Node, factor: Factor) -> Node:
        return self.emit("scale", 1, a, factor=factor)[0]

    def shear(self, a: Node, half: int, factor: Factor, negated: bool) -> Node:
        return self.emit("shear", 1, a, factor=factor, turn=2 * negated, bit=half)[0]

    def unzip(self, a: Node, b: Node, bit: int) -> tuple[Node, ...]:
        return self.emit("unzip", 2, a, b, bit=bit)

    def load(self, place: Place) -> Node:
        return self.emit("load", 1, places=(place,))[0]

    def store(self, a: Node, place: Place) -> None:
        self.emit("store", 0, a, places=(place,))


def turned(half: int, turn: int) -> tuple[int, bool]:
    """Which half of b is half `half` of i^turn b, and whether it is negated."""
    return (half + turn) % 2, turn in ((1, 2), (2, 3))[half]


def unzipped(a: Sequence[Lane], b: Sequence[Lane], bit: int, side: int) -> list[Lane]:
    """The lanes whose number has `side` in that bit: a's and then b's. Bits 0 and 1 do this within
    each four lanes."""
    span = 4 if bit < 2 else len(a)
    return [source[lane] for start in range(0, len(a), span) for source in (a, b)
            for lane in range(start, start + span) if lane >> bit & 1 == side]
