"""The kernels: a butterfly between the loads and stores of one pass. kernels.h gives their use."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from butterflies import Value, dft, plus_and_minus
from program import Constant, Factor, Half, Node, Place, Program, Scalar

CACHE_LINE = 64
OFFSET_AT = 64  # In struct OffsetPass.
SAMPLE_BYTES = {"cu8": 2, "cs8": 2, "cs16": 4, "cf32": 8}
TOTALS = {"sum": ["add"], "sum_max": ["add", "max"], "sum_max_min": ["add", "max", "min"]}


def uses_shears(lanes: int) -> bool:
    """NEON's multiply-add overwrites what it adds to, so any other twiddle needs a copy."""
    return lanes == 4


class RowTwiddle(NamedTuple):
    """As in kernels.h."""

    cosine_at: int
    sine_at: int
    bin: int
    multiple: int


@dataclass
class Kernel:
    """The body of a loop, and how far each stream's pointer moves in one turn of it."""

    role: str
    radix: int
    lanes: int
    program: Program = field(default_factory=Program)
    advance: dict[str, int] = field(default_factory=dict)  # In bytes.
    has_blocks: bool = False  # Whether an outer loop surrounds that one.
    less_offset: bool = False
    block_table_bytes: int = 0
    prefetch_bytes: int = 0  # How much of the next frame to ask for in each turn.
    weighted: list[int] = field(default_factory=list)  # The legs, in their table's order.
    bins: list[int] = field(default_factory=list)  # In the order in which they are stored.
    squared_gains: list[float] = field(default_factory=list)
    # In place of those three, for a whole row:
    table_floats: int = 0
    row_twiddles: list[RowTwiddle] = field(default_factory=list)
    row_bins: list[tuple[int, float]] = field(default_factory=list)  # With their squared gains.

    @property
    def name(self) -> str:
        return f"{self.role}_{self.radix}" + "_less_offset" * self.less_offset

    @property
    def pair_bytes(self) -> int:
        return 8 * self.lanes

    @property
    def row_pairs(self) -> int:
        """The length of a row of the last pass."""
        return -(-self.radix // self.lanes)

    def outputs(self, legs: WindowedLegs | TwiddledLegs) -> Iterator[Node]:
        start = self.radix // 2 if isinstance(legs, ShearedLegs) else 0
        picks = [(start + n) % self.radix for n in range(self.radix)]
        for index, value in dft(self.program, legs, picks):
            self.bins.append(index)
            self.squared_gains.append((value.pending ** 2).real)
            yield value.node


@dataclass
class WindowedLegs:
    kernel: Kernel

    def fetch(self, *legs: int) -> tuple[tuple[Node, ...], Node]:
        program, weighted = self.kernel.program, self.kernel.weighted
        samples = program.emit("samples", len(legs), places=tuple(Place("in", n) for n in legs))
        if self.kernel.less_offset:
            offset = program.load(Place("offset"))
            samples = tuple(program.add(node, offset, turn=2) for node in samples)
        weights = program.load(Place("table", pairs=len(weighted) // 2))
        weighted += [legs[0], legs[-1]]
        return samples, weights

    def one(self, leg: int) -> Value:
        (a,), weights = self.fetch(leg)
        return Value(self.kernel.program.scale(a, Half(weights, 0)))

    def sum_and_difference(self, first: int, second: int) -> tuple[Value, Value]:
        program = self.kernel.program
        (a, b), weights = self.fetch(first, second)
        a = program.scale(a, Half(weights, 0))
        if self.kernel.lanes == 4 and len(self.kernel.weighted) == 8:
            # The last of four pairs finds armv7's registers full. This frees the weights' sooner.
            return plus_and_minus(program, Value(a), Value(program.scale(b, Half(weights, 1))))
        return (Value(program.madd(a, b, Half(weights, 1))),
                Value(program.madd(a, b, Half(weights, 1), turn=2)))


@dataclass
class TwiddledLegs:
    kernel: Kernel
    columns: dict[int, tuple[Node, ...]] = field(default_factory=dict)

    def fetch(self, leg: int) -> Node:
        program, role = self.kernel.program, self.kernel.role
        if not role.startswith("last"):
            return program.load(leg_place(self.kernel, "in", leg))
        if leg // 4 not in self.columns:
            self.columns[leg // 4] = program.emit("columns", 4, places=(Place("in", 0, leg // 4),))
        return self.columns[leg // 4][leg % 4]

    def has_twiddle(self, leg: int) -> bool:
        return leg > 0 and self.kernel.role != "middle_untwiddled"

    def twiddle(self, leg: int) -> tuple[Factor, Factor]:
        index = len(self.kernel.weighted)
        self.kernel.weighted.append(leg)
        if not self.kernel.role.startswith("last"):
            return Scalar(2 * index), Scalar(2 * index + 1)
        node = self.kernel.program.load(Place("table", pairs=index))
        return Half(node, 0), Half(node, 1)

    def one(self, leg: int) -> Value:
        program, a = self.kernel.program, self.fetch(leg)
        if not self.has_twiddle(leg):
            return Value(a)
        cosine, sine = self.twiddle(leg)
        return Value(program.madd(program.scale(a, cosine), a, sine, turn=1))

    def sum_and_difference(self, first: int, second: int) -> tuple[Value, Value]:
        program, a = self.kernel.program, self.one(first)
        if not self.has_twiddle(second):
            return plus_and_minus(program, a, self.one(second))
        # Six multiply-adds in place of eight operations: a - wb = 2 (a - (a + wb) / 2).
        b = self.fetch(second)
        cosine, sine = self.twiddle(second)
        total = program.madd(program.madd(a.node, b, cosine), b, sine, turn=1)
        return Value(total), Value(program.madd(a.node, total, Constant(0.5), turn=2), 2)


@dataclass
class ShearedLegs(TwiddledLegs):
    """Turns each leg by three shears, in place. Power does not depend on phase, so the middle leg
    can be the one that stays as it is. Those on either side of it then share their factors."""

    factors: dict[int, tuple[Factor, Factor]] = field(default_factory=dict)
    ready: dict[int, Value] = field(default_factory=dict)

    def one(self, leg: int) -> Value:
        if leg not in self.ready:
            # Each shear waits for the one before, so four legs at a time keep the pipe full.
            others = (leg ^ 4, leg ^ 2, leg ^ 6) if self.kernel.radix == 8 else ()
            self.ready = {n: self.turned(n) for n in (leg, *others)}
        return self.ready[leg]

    def turned(self, leg: int) -> Value:
        program, a = self.kernel.program, self.fetch(leg)
        distance = leg - self.kernel.radix // 2
        if distance == 0:
            return Value(a)
        if abs(distance) not in self.factors:
            self.factors[abs(distance)] = self.twiddle(abs(distance))
        tangent, sine = self.factors[abs(distance)]
        for half, factor in ((0, tangent), (1, sine), (0, tangent)):
            a = program.shear(a, half, factor, negated=(half == 0) == (distance > 0))
        return Value(a)

    def sum_and_difference(self, first: int, second: int) -> tuple[Value, Value]:
        return plus_and_minus(self.kernel.program, self.one(first), self.one(second))


def twiddled_legs(kernel: Kernel) -> TwiddledLegs:
    shears = uses_shears(kernel.lanes) and kernel.role != "middle_untwiddled"
    return ShearedLegs(kernel) if shears else TwiddledLegs(kernel)


def leg_place(kernel: Kernel, stream: str, leg: int) -> Place:
    return Place(stream, pairs=leg) if kernel.role == "middle_adjacent" else Place(stream, leg)


def first_pass(sample_format: str, radix: int, lanes: int, less_offset: bool = False) -> Kernel:
    kernel = Kernel(f"first_{sample_format}", radix, lanes, has_blocks=True,
                    less_offset=less_offset)
    for leg, node in enumerate(kernel.outputs(WindowedLegs(kernel))):
        kernel.program.store(node, Place("out", leg))
    kernel.advance = {"in": lanes * SAMPLE_BYTES[sample_format], "out": kernel.pair_bytes,
                      "table": 4 * lanes * len(kernel.weighted)}
    if lanes > 1:  # A frame's legs are too many and too short for a hardware prefetcher.
        kernel.prefetch_bytes = radix * kernel.advance["in"]
    return kernel


def twin_less_offset(kernel: Kernel) -> Kernel | None:
    """The same first pass, but for taking a constant off every sample."""
    kind, _, sample_format = kernel.role.partition("_")
    return first_pass(sample_format, kernel.radix, kernel.lanes, True) if kind == "first" else None


def middle_pass(role: str, radix: int, lanes: int) -> Kernel:
    kernel = Kernel(role, radix, lanes, has_blocks=role != "middle_adjacent")
    for leg, node in enumerate(kernel.outputs(twiddled_legs(kernel))):
        kernel.program.store(node, leg_place(kernel, "out", leg))
    table_bytes = -(-len(kernel.weighted) // 2) * 16
    if kernel.has_blocks:
        kernel.advance = {"in": kernel.pair_bytes, "out": kernel.pair_bytes, "table": 0}
        kernel.block_table_bytes = table_bytes
    else:
        step = radix * kernel.pair_bytes
        kernel.advance = {"in": step, "out": step, "table": table_bytes}
    return kernel


def finish(program: Program, output: str, a: Node, b: Node, places: list[Place]) -> None:
    """Stores two bins, or adds their power to the totals."""
    if output == "spectrum":
        for node, place in zip(program.emit("parts", 2, a, b), places):
            program.store(node, place)
    elif output == "sum":
        program.store(program.emit("norms", 1, a, b, program.load(places[0]))[0], places[0])
    else:
        (power,) = program.emit("norms", 1, a, b)
        for name, place in zip(TOTALS[output], places):
            program.store(program.emit(name, 1, program.load(place), power)[0], place)


def store_bins(program: Program, output: str, nodes: Iterator[Node]) -> int:
    """Returns the pairs that they take."""
    planes, used = 2 if output == "spectrum" else len(TOTALS[output]), 0
    for a in nodes:
        places = [Place("out", pairs=used + plane) for plane in range(planes)]
        finish(program, output, a, next(nodes, a), places)
        used += planes
    return used


def last_pass(output: str, radix: int, lanes: int) -> Kernel:
    kernel = Kernel(f"last_{output}", radix, lanes)
    stored = store_bins(kernel.program, output, kernel.outputs(twiddled_legs(kernel)))
    pairs = {"in": lanes * kernel.row_pairs, "out": stored, "table": len(kernel.weighted)}
    kernel.advance = {stream: count * kernel.pair_bytes for stream, count in pairs.items()}
    return kernel
