"""Translates a kernel's body to NEON instructions, and allocates the sixteen vector registers.

Slot n is the registers q(2n) and q(2n+1), so that one instruction loads or stores a node. The
first slots hold scalar factors, four to a register, because only q0 to q7 can supply those.
"""

from __future__ import annotations

import struct
from dataclasses import dataclass

from kernels import Kernel
from program import Constant, Half, Node, Op, Place, Scalar, turned

SLOTS = 8
CU8_ZERO = 0x7F807F80  # 127.5, twice, in 16-bit fixed point.

Line = tuple[str, int]  # Four scalars: their stream, and their offset in it.


@dataclass(frozen=True)
class Access:
    """A load or store whose addressing is still to be chosen."""

    text: str
    stream: str
    leg: int
    offset: int
    size: int
    aligned: bool = True


def q(slot: int, half: int) -> str:
    return f"q{2 * slot + half}"


def doubles(first: int, count: int) -> str:
    return "{" + ", ".join(f"d{first + n}" for n in range(count)) + "}"


def word(constant: Constant) -> int:
    return int.from_bytes(struct.pack("<f", constant.value), "little")


def load_line(line: Line, register: int) -> Access:
    return Access(f"vld1.32 {doubles(2 * register, 2)}", line[0], 0, line[1], 16)


class Body:
    """`code` is one turn of the loop. The lines in `resident` are loaded outside it."""

    def __init__(self, kernel: Kernel, scalar_slots: int) -> None:
        self.kernel = kernel
        self.ops = kernel.program.ops
        self.code: list[str | Access] = []
        self.free = list(range(scalar_slots, SLOTS))
        self.slots: dict[Node, int] = {}
        self.spilled: dict[Node, int] = {}
        self.spill_count = 0
        self.pool = [CU8_ZERO] * 2 if kernel.role == "first_cu8" else []
        words = (word(op.factor) for op in self.ops if isinstance(op.factor, Constant))
        self.pool += dict.fromkeys(words)
        self.resident = self.choose_resident(2 * scalar_slots)
        # The other scalar registers and what they hold, the longest unused first.
        self.cached: dict[int, Line | None] = dict.fromkeys(
            range(len(self.resident), 2 * scalar_slots))
        for self.now, op in enumerate(self.ops):
            self.translate(op)

    def choose_resident(self, registers: int) -> list[Line]:
        pool = [("pool", at) for at in range(0, 4 * len(self.pool), 16)]
        table = [("table", at) for at in range(0, self.kernel.block_table_bytes, 16)]
        if self.kernel.has_blocks and len(pool + table) <= registers:
            return pool + table
        return pool if len(pool) < registers else []

    def scalar(self, stream: str, index: int) -> str:
        line = stream, index // 4 * 16
        if line in self.resident:
            register = self.resident.index(line)
        else:
            register = next((r for r, held in self.cached.items() if held == line), -1)
            if register < 0:
                register = next(iter(self.cached))
                self.code.append(load_line(line, register))
            del self.cached[register]
            self.cached[register] = line
        return f"d{2 * register + index % 4 // 2}[{index % 2}]"

    def factor(self, op: Op) -> str:
        if isinstance(op.factor, Constant):
            return self.scalar("pool", self.pool.index(word(op.factor)))
        if isinstance(op.factor, Scalar):
            return self.scalar("table", op.factor.index)
        assert isinstance(op.factor, Half)
        return q(self.slots[op.factor.node], op.factor.half)

    def next_use(self, node: Node) -> int | None:
        later = range(self.now + 1, len(self.ops))
        return next((at for at in later if node in self.ops[at].reads()), None)

    def move(self, verb: str, slot: int, place: Place) -> None:
        text = f"{verb}.32 {doubles(4 * slot, 4)}"
        self.code.append(Access(text, place.stream, place.leg, 32 * place.pairs, 32))

    def take_slot(self) -> int:
        """A free slot, or else that of the node which is needed last (Belady's rule)."""
        if self.free:
            return self.free.pop(0)
        op = self.ops[self.now]
        others = [node for node in self.slots if node not in op.reads() + op.results]
        victim = max(others, key=lambda node: self.next_use(node) or 0)
        if victim not in self.spilled:
            self.spilled[victim] = min(set(range(self.spill_count + 1)) - {*self.spilled.values()})
            self.spill_count = max(self.spill_count, self.spilled[victim] + 1)
            self.move("vst1", self.slots[victim], Place("stack", pairs=self.spilled[victim]))
        return self.slots.pop(victim)

    def define(self, node: Node, *overwritable: Node) -> int:
        """The slot for a result: that of an operand which is not needed again, if there is one."""
        dead = [old for old in overwritable if self.next_use(old) is None]
        self.slots[node] = self.slots.pop(dead[0]) if dead else self.take_slot()
        return self.slots[node]

    def translate(self, op: Op) -> None:
        for node in op.reads():
            if node not in self.slots:
                self.move("vld1", self.define(node), Place("stack", pairs=self.spilled[node]))
        if op.name == "load":
            self.move("vld1", self.define(op.results[0]), op.places[0])
        elif op.name == "store":
            self.move("vst1", self.slots[op.operands[0]], op.places[0])
        else:
            special = {"samples": self.samples, "columns": self.columns, "norms": self.norms,
                       "parts": self.parts, "scale": self.scale, "shear": self.shear}
            special.get(op.name, self.combine)(op)
        for node in op.reads() + op.results:
            if self.next_use(node) is None:
                self.spilled.pop(node, None)
                if node in self.slots:
                    self.free.append(self.slots.pop(node))

    def scale(self, op: Op) -> None:
        a, factor = self.slots[op.operands[0]], self.factor(op)
        to = self.define(op.results[0], op.operands[0])
        self.code += [f"vmul.f32 {q(to, half)}, {q(a, half)}, {factor}" for half in (0, 1)]

    def shear(self, op: Op) -> None:
        factor = self.factor(op)
        to = self.slots[op.results[0]] = self.slots.pop(op.operands[0])
        verb = "vmls" if op.turn else "vmla"
        self.code.append(f"{verb}.f32 {q(to, op.bit)}, {q(to, 1 - op.bit)}, {factor}")

    def combine(self, op: Op) -> None:
        a, b = (self.slots[node] for node in op.operands)
        factor = self.factor(op) if op.factor else ""
        # An odd turn reads each half of b after the other half of the result is written.
        overwritable = op.operands[:1] if factor or op.turn % 2 else op.operands
        to = self.define(op.results[0], *(overwritable if a != b else ()))
        if factor and to != a:
            self.code += [f"vmov {q(to, half)}, {q(a, half)}" for half in (0, 1)]
        for half in (0, 1):
            other, negated = turned(half, op.turn)
            if factor:
                verb = "vmls" if negated else "vmla"
                self.code.append(f"{verb}.f32 {q(to, half)}, {q(b, other)}, {factor}")
            else:
                verb = "vsub" if negated else f"v{op.name}"
                self.code.append(f"{verb}.f32 {q(to, half)}, {q(a, half)}, {q(b, other)}")

    def norms(self, op: Op) -> None:
        sources = [self.slots[node] for node in op.operands[:2]]
        to = self.define(op.results[0], *op.operands[2:])
        for part in (0, 1):
            verb = "vmla" if part or op.operands[2:] else "vmul"
            self.code += [f"{verb}.f32 {q(to, half)}, {q(source, part)}, {q(source, part)}"
                          for half, source in enumerate(sources)]

    def parts(self, op: Op) -> None:
        a, b = (self.define(new, old) for new, old in zip(op.results, op.operands))
        self.code.append(f"vswp {q(a, 1)}, {q(b, 0)}")

    def columns(self, op: Op) -> None:
        a, b, c, d = rows = [self.define(node) for node in op.results]
        for row, slot in enumerate(rows):
            pairs = row * self.kernel.row_pairs + op.places[0].pairs
            self.move("vld1", slot, Place("in", pairs=pairs))
        self.code += [f"vtrn.32 {q(x, half)}, {q(y, half)}"
                      for x, y in ((a, b), (c, d)) for half in (0, 1)]
        self.code += [f"vswp d{4 * x + 2 * half + 1}, d{4 * y + 2 * half}"
                      for x, y in ((a, c), (b, d)) for half in (0, 1)]

    def samples(self, op: Op) -> None:
        slots = [self.define(node) for node in op.results]
        role, shared = self.kernel.role, 4 * slots[-1]
        for n, (slot, place) in enumerate(zip(slots, op.places)):
            text = {"first_cf32": f"vld2.32 {doubles(4 * slot, 4)}",
                    "first_cs16": f"vld2.16 {{d{4 * slot}, d{4 * slot + 2}}}",
                    }.get(role, f"vld1.8 {{d{shared + 2 + n}}}")
            self.code.append(Access(text, "in", place.leg, 0, self.kernel.advance["in"], False))
        if role == "first_cf32":
            return
        if role != "first_cs16":  # Both legs at once: each byte becomes the top of 16 bits.
            self.code += [f"vshl.i16 {q(slots[-1], 0)}, {q(slots[-1], 1)}, #8",
                          f"vbic.i16 {q(slots[-1], 1)}, #0xff"]
        zero = self.scalar("pool", 0).removesuffix("[0]") if role == "first_cu8" else ""
        for n, slot in enumerate(slots):
            for half in (0, 1):
                source = f"d{(4 * slot if role == 'first_cs16' else shared + n) + 2 * half}"
                self.code.append(f"vsubl.u16 {q(slot, half)}, {source}, {zero}" if zero
                                 else f"vmovl.s16 {q(slot, half)}, {source}")
        self.code += [f"vcvt.f32.s32 {q(slot, half)}, {q(slot, half)}"
                      for slot in slots for half in (0, 1)]
