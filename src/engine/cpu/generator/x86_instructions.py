"""Translates a kernel's program into AVX2 or AVX-512 instructions on values that have no register
yet."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kernels import Kernel
from program import Constant, Factor, Op, Place, Scalar, turned

# For each SampleFormat, the float that the readers below make of a step of 1.
SAMPLE_UNITS = {8: (1, 1 << 24, 1 << 16, 1), 16: (1, 1 << 16, 1 << 16, 1)}
MASKS = {"k1": 0x2222222222222222, "k2": 0x55555555}  # Each lane's second byte; its lower half.


@dataclass(frozen=True)
class Address:
    """`leg` strides and `offset` bytes beyond a stream's pointer, the constants or the stack."""

    stream: str
    leg: int
    offset: int
    scalar: bool = False  # One float, for every lane.


@dataclass(eq=False)
class Value:
    """One vector. `home` is where memory has it, if anywhere."""

    home: Address | None = None


@dataclass(frozen=True)
class Form:
    """One way to write an instruction. {to} is its result and {0}, {1}, ... are its sources."""

    text: str
    from_memory: int | None  # The source that need not be in a register.
    overwrites: int | None = None  # The source whose register becomes the result's.


@dataclass(eq=False)
class Instruction:
    """`kind` is fused, mul, add, shuffle, logic or store."""

    kind: str
    forms: Sequence[Form]
    sources: tuple[Value, ...]
    address: Address | None = None  # {at}, which cannot come from a register or go to one.
    result: Value = field(default_factory=Value)


def fused(a: Value, b: Value, c: Value, negated: bool = False) -> Instruction:
    """a + b c, or a - b c. Any of the three can be overwritten, and either other one in memory."""
    name = "vfnmadd" if negated else "vfmadd"
    orders = [(231, 0, 1, 2), (231, 0, 2, 1), (132, 1, 0, 2), (213, 1, 2, 0), (132, 2, 0, 1),
              (213, 2, 1, 0)]
    forms = [Form(f"{name}{order}ps {{to}}, {{{middle}}}, {{{last}}}", last, first)
             for order, first, middle, last in orders]
    return Instruction("fused", forms, (a, b, c))


def binary(kind: str, name: str, a: Value, b: Value, suffix: str = "") -> Instruction:
    forms = [Form(f"{name} {{to}}, {{0}}, {{1}}{suffix}", 1)]
    if name in ("vaddps", "vmulps", "vandps"):
        forms.append(Form(f"{name} {{to}}, {{1}}, {{0}}", 0))
    return Instruction(kind, forms, (a, b))


def without_unused(code: Sequence[Instruction]) -> list[Instruction]:
    used: set[Value] = set()
    for instruction in reversed(code):
        if instruction.kind == "store" or instruction.result in used:
            used |= {instruction.result, *instruction.sources}
    return [instruction for instruction in code if instruction.result in used]


class Translation:
    """`code` has the instructions, and `pool` the words of each constant vector.

    A transposition goes by the lower bits of the column first if `low_bits_first`. That suits a
    butterfly which starts with its even legs, and wastes shuffles on a short row.
    """

    def __init__(self, kernel: Kernel, low_bits_first: bool) -> None:
        self.kernel, self.lanes = kernel, kernel.lanes
        self.code: list[Instruction] = []
        self.moved: dict[str, int] = {}
        self.pool: dict[tuple[int, ...], Value] = {}
        self.vectors: dict[tuple[int, int], Value] = {}
        self.columns: dict[int, int] = {}
        self.shuffled: dict[tuple[Value, Value, int, int], Value] = {}
        self.homes: dict[Address, Value] = {}
        # The bit of the column that each stage takes out of the lanes, and that of the row it adds.
        within, across = [(0, 0), (1, 1)], [(3, 2), (2, 3)] if self.lanes == 16 else [(2, 2)]
        self.stages = within + across if low_bits_first else across + within

    def turn(self, number: int) -> list[Instruction]:
        """The instructions of one turn of the loop, with the pointers as they were at turn 0."""
        self.code = []
        self.moved = {stream: number * step for stream, step in self.kernel.advance.items()}
        for op in self.kernel.program.ops:
            self.translate(op)
        return without_unused(self.code)

    def emit(self, instruction: Instruction) -> Value:
        self.code.append(instruction)
        return instruction.result

    def unary(self, kind: str, text: str, a: Value) -> Value:
        return self.emit(Instruction(kind, [Form(text, None)], (a,)))

    def read(self, text: str, address: Address, *sources: Value) -> Value:
        return self.emit(Instruction("shuffle", [Form(text, None)], sources, address))

    def address(self, place: Place, half: int = 0) -> Address:
        vectors = 2 * place.pairs + place.vectors + half
        moved = self.moved.get(place.stream, 0)
        return Address(place.stream, place.leg, 4 * self.lanes * vectors + moved)

    def at(self, address: Address) -> Value:
        return self.homes.setdefault(address, Value(address))

    def words(self, *words: int) -> Value:
        vector = words * (self.lanes // len(words))
        return self.pool.setdefault(vector, Value(Address("pool", 0, 4 * len(vector)
                                                          * len(self.pool))))

    def number(self, value: float) -> Value:
        return self.words(*struct.unpack("<I", struct.pack("<f", value)))

    def vector(self, node: int, half: int) -> Value:
        if node not in self.columns:
            return self.vectors[node, half]
        return self.column(self.columns[node], half, 0, len(self.stages))

    def factor(self, factor: Factor | None) -> Value:
        if isinstance(factor, Constant):
            return self.number(factor.value)
        if isinstance(factor, Scalar):
            return self.at(Address("table", 0, 4 * factor.index + self.moved["table"], scalar=True))
        assert factor
        return self.vector(factor.node, factor.half)

    def unzip(self, a: Value, b: Value, bit: int, side: int) -> Value:
        if (a, b, bit, side) not in self.shuffled:
            name, choices = "vshufps", ((0x88, 0xDD), (0x44, 0xEE))[bit % 2]
            if bit >= 2:
                name, choices = ("vshuff32x4", choices) if self.lanes == 16 else (
                    "vperm2f128", (0x20, 0x31))
            self.shuffled[a, b, bit, side] = self.emit(
                binary("shuffle", name, a, b, f", {choices[side]}"))
        return self.shuffled[a, b, bit, side]

    def column(self, column: int, half: int, row: int, stages: int) -> Value:
        """What the first `stages` of a transposition make of `row` and the rows it is joined to."""
        if stages == 0:
            pairs = row * self.kernel.row_pairs + column // self.lanes
            return self.at(self.address(Place("in", pairs=pairs), half))
        bit, row_bit = self.stages[stages - 1]
        a, b = (self.column(column, half, row | side << row_bit, stages - 1) for side in (0, 1))
        lane_bit = 0 if bit == 1 else bit  # The stage before has moved it down.
        wanted = self.unzip(a, b, lane_bit, column >> bit & 1)
        if stages > 1:  # Done now, the other side frees both registers.
            self.unzip(a, b, lane_bit, ~column >> bit & 1)
        return wanted

    def upper_and_lower_halves(self, both: Value) -> tuple[Value, Value]:
        """Each lane has I in its lower 16 bits, and Q in its upper."""
        return (self.as_float(self.unary("shuffle", "vpslld {to}, {0}, 16", both)),
                self.as_float(self.emit(binary("logic", "vandps", both, self.words(0xFFFF0000)))))

    def as_float(self, whole: Value) -> Value:
        return self.unary("add", "vcvtdq2ps {to}, {0}", whole)

    def spread(self, source: Value, low: int, high: int, step: int) -> Value:
        """Shuffles bytes by the patterns `low` and `high` in the two halves of a 256-bit register,
        with `step` more in each lane than in the one before."""
        pattern = self.words(*((low if lane < 4 else high) + lane * step for lane in range(8)))
        return self.emit(binary("shuffle", "vpshufb", source, pattern))

    def less_zero_level(self, part: Value) -> Value:
        """The bytes 00 v 00 47 are the float 32768 + v."""
        return self.emit(binary("add", "vsubps", part, self.number(32768 + 127.5)))

    def samples_avx512(self, sample_format: str, at: Address) -> Sequence[Value]:
        if sample_format == "cu8":
            both = self.read("vpmovzxwd {to}, ymmword ptr {at}", at)
            im = self.emit(Instruction("logic", [Form("vpblendmb {to}{{k1}}, {0}, {1}", None)],
                                       (self.words(0x47000000), both)))
            centred = self.less_zero_level(im)
            re = self.emit(Instruction("shuffle", [Form("vpsllw {to}{{k2}}, {1}, 8", None, 0)],
                                       (im, both)))
            return self.less_zero_level(re), centred
        if sample_format == "cs8":
            return self.upper_and_lower_halves(self.read("vpmovsxbw {to}, ymmword ptr {at}", at))
        sources = self.at(at), self.at(replace(at, offset=at.offset + 64))
        forms = [Form("vpermi2ps {to}, {1}, {2}", 2, 0), Form("vpermt2ps {to}, {0}, {2}", 2, 1)]
        patterns = (self.words(*range(half, 32, 2)) for half in (0, 1))
        return [self.emit(Instruction("shuffle", forms, (x, *sources))) for x in patterns]

    def samples_avx2(self, sample_format: str, at: Address) -> Sequence[Value]:
        def twice(offset: int) -> Value:
            return self.read("vbroadcasti128 {to}, xmmword ptr {at}",
                             replace(at, offset=at.offset + offset))

        if sample_format == "cu8":
            # Each half of the register needs only four of the samples, so the 47 and the zeros can
            # take the place of the others.
            both = self.emit(binary("logic", "vpblendd", twice(0), self.words(0x47), ", 0x3C"))
            return [self.less_zero_level(self.spread(both, 0x08090009 + q, 0x00010001 + q, 0x200))
                    for q in (0, 0x100)]
        if sample_format == "cs8":
            both = twice(0)
            return [self.as_float(self.spread(both, pattern, pattern, 0x02000000))
                    for pattern in (0x00808080, 0x01808080)]
        a, b = (self.read("vinsertf128 {to}, {0}, xmmword ptr {at}, 1",
                          replace(at, offset=at.offset + offset + 32), twice(offset))
                for offset in (0, 16))
        return [self.unzip(a, b, 0, side) for side in (0, 1)]

    def samples(self, place: Place) -> Sequence[Value]:
        sample_format, at = self.kernel.role.removeprefix("first_"), self.address(place)
        if sample_format == "cs16":
            return self.upper_and_lower_halves(self.at(at))
        return (self.samples_avx512 if self.lanes == 16 else self.samples_avx2)(sample_format, at)

    def arithmetic(self, op: Op, result: int, half: int) -> Value:
        if op.name == "load":
            return self.at(self.address(op.places[0], half))
        if op.name == "parts":
            return self.vector(op.operands[half], result)
        if op.name == "unzip":
            a, b = (self.vector(node, half) for node in op.operands)
            return self.unzip(a, b, op.bit, result)
        if op.name == "norms":
            re, im = (self.vector(op.operands[half], part) for part in (0, 1))
            first = (binary("mul", "vmulps", re, re) if len(op.operands) == 2
                     else fused(self.vector(op.operands[2], half), re, re))
            return self.emit(fused(self.emit(first), im, im))
        a = self.vector(op.operands[0], half)
        if op.name == "scale":
            return self.emit(binary("mul", "vmulps", a, self.factor(op.factor)))
        other, negated = turned(half, op.turn)
        b = self.vector(op.operands[1], other)
        if op.name == "madd":
            return self.emit(fused(a, b, self.factor(op.factor), negated))
        return self.emit(binary("add", f"v{'sub' if negated else op.name}ps", a, b))

    def translate(self, op: Op) -> None:
        if op.name == "store":
            for half in (0, 1):
                self.emit(Instruction("store", [Form("vmovaps {at}, {0}", None)],
                                      (self.vector(op.operands[0], half),),
                                      self.address(op.places[0], half)))
        elif op.name == "samples":
            for node, place in zip(op.results, op.places):
                self.vectors[node, 0], self.vectors[node, 1] = self.samples(place)
        elif op.name == "columns":  # Each is shuffled only when it is needed, to spare registers.
            for number, node in enumerate(op.results):
                self.columns[node] = 4 * op.places[0].pairs + number
        else:
            for result, node in enumerate(op.results):
                for half in (0, 1):
                    self.vectors[node, half] = self.arithmetic(op, result, half)
