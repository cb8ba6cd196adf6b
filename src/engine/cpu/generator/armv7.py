"""Kernels as armv7 assembly: addressing, loops and the calling convention.

NEON has no offsets in its addresses, but it can add a register to the pointer after an access. So
each access moves its stream's pointer on to the next one, and no instruction computes an address.
"""

from __future__ import annotations

from collections import Counter

from armv7_registers import Access, Body, load_line
from armv7_schedule import schedule
from kernels import CACHE_LINE, OFFSET_AT, Kernel

HEADER = [".syntax unified", ".arch armv7-a", ".fpu neon", ".arm",
          '.section .note.GNU-stack, "", %progbits']
SAMPLE_UNITS = {4: (256, 256, 1, 1)}  # For each number of lanes, as in kernels.h.
PASS = {"table": 0, "count": 4, "blocks": 8, "in": 12, "out": 16, "skip": 20}  # struct Pass
SAVED = {"count": 0, "blocks": 4, "skip": 8}  # At the bottom of the stack frame; moves follow.

UNROLLED_RADICES, TURNS = (4, 8), 4  # One turn's loads then hide behind another's arithmetic.

Move = tuple[str, int, int]  # Whose stride, how many of it, and bytes more.


def set_constant(register: str, value: int) -> list[str]:
    if -256 <= value < 256:
        return [f"mov {register}, #{value}"]
    high = [f"movt {register}, #{value >> 16 & 0xFFFF}"] if value >> 16 else []
    return [f"movw {register}, #{value & 0xFFFF}", *high]


def add_constant(register: str, value: int) -> list[str]:
    return [f"{'add' if value > 0 else 'sub'} {register}, {register}, #{abs(value)}"] * (value != 0)


def compute(register: str, move: Move) -> list[str]:
    """Only for the prologue, where r0 still points to the Pass. Spoils lr."""
    stream, legs, offset = move
    if legs == 0:
        return set_constant(register, offset)
    scaling = [*set_constant("lr", legs), f"mul {register}, {register}, lr"] * (legs != 1)
    return [f"ldr {register}, [r0, #{PASS[stream]}]", *scaling, *add_constant(register, offset)]


class Function:
    """r0 counts the turns of the loop, and lr is for passing use."""

    def __init__(self, body: Body) -> None:
        self.body, self.kernel = body, body.kernel
        self.streams: dict[str, list[int]] = {}
        self.accesses = {at: x for at, x in enumerate(body.code) if isinstance(x, Access)}
        for at, access in self.accesses.items():
            self.streams.setdefault(access.stream, []).append(at)
        spare = [f"r{n}" for n in range(4, 13)]
        self.pointers = {"in": "r1", "out": "r2", "table": "r3"}
        self.pointers |= {name: spare.pop(0) for name in ("stack", "pool", "offset")
                          if name in self.streams}
        self.ahead = spare.pop(0) if self.kernel.prefetch_bytes else ""
        self.moves = {at: self.move_between(at, after) for order in self.streams.values()
                      for at, after in zip(order, order[1:] + order[:1])}
        wanted = Counter(move for at, move in self.moves.items()
                         if move[1:] not in ((0, 0), (0, self.accesses[at].size)))
        ranked = [move for move, _ in wanted.most_common()]
        self.in_register = dict(zip(ranked, spare))
        crowded_out = [move for move in ranked[len(spare):] if move[1]]
        self.on_stack = {move: 4 * (len(SAVED) + n) for n, move in enumerate(crowded_out)}
        self.spills_at = (4 * (len(SAVED) + len(self.on_stack)) + 15) // 16 * 16
        self.frame = self.spills_at + 32 * (body.spill_count + 1)

    def move_between(self, at: int, after: int) -> Move:
        here, there = self.accesses[at], self.accesses[after]
        legs = there.leg - here.leg
        wrap = self.kernel.advance.get(here.stream, 0) if after <= at else 0
        stride = "in" if self.kernel.role.startswith("middle") else here.stream
        return stride if legs else "", legs, there.offset - here.offset + wrap

    def instruction(self, at: int) -> list[str]:
        access = self.body.code[at]
        if isinstance(access, str):
            return [access]
        pointer, move = self.pointers[access.stream], self.moves[at]
        text = f"{access.text}, [{pointer}{':128' if access.aligned else ''}]"
        if move[1:] == (0, access.size):
            return [f"{text}!"]
        if move in self.in_register:
            return [f"{text}, {self.in_register[move]}"]
        if move in self.on_stack:
            return [f"ldr lr, [sp, #{self.on_stack[move]}]", f"{text}, lr"]
        return [text, *add_constant(pointer, move[2])]

    def turns(self, count: int) -> list[str]:
        """So many turns of the loop, scheduled as one."""
        ahead, code = count * self.kernel.prefetch_bytes, self.body.code
        lines = [line for at in schedule(code * count) for line in self.instruction(at % len(code))]
        for at in reversed(range(0, ahead, CACHE_LINE)):
            lines.insert(len(lines) * at // ahead, f"pld [{self.ahead}, #{at}]")
        return lines + add_constant(self.ahead, ahead)

    def loops(self) -> list[str]:
        single = ["3:", *self.turns(1), "subs r0, r0, #1", "bne 3b"]
        if self.kernel.radix not in UNROLLED_RADICES:
            return single
        return [f"subs r0, r0, #{TURNS}", "blt 4f", "2:", *self.turns(TURNS),
                f"subs r0, r0, #{TURNS}", "bge 2b", "4:", f"adds r0, r0, #{TURNS}", "beq 5f",
                *single, "5:"]

    def resident_loads(self, stream: str, pointer: str) -> list[str]:
        return [f"{load_line(line, register).text}, [{pointer}:128]!"
                for register, line in enumerate(self.body.resident) if line[0] == stream]

    def prologue(self) -> list[str]:
        lines = ["push {r4-r11, lr}", "vpush {d8-d15}", f"sub sp, sp, #{self.frame}"]
        lines += [f"ldr r3, [r0, #{PASS['table']}]"]
        if loads := self.resident_loads("pool", "lr"):
            lines += ["adr lr, 0b", *loads]
        if pool := self.pointers.get("pool"):
            lines += [f"adr {pool}, 0b"]
        if offset := self.pointers.get("offset"):
            lines += [f"add {offset}, r0, #{OFFSET_AT}"]
        if stack := self.pointers.get("stack"):
            lines += [f"add {stack}, sp, #{self.spills_at + 31}", f"bic {stack}, {stack}, #31"]
        if self.ahead:
            lines += compute(self.ahead, ("in", self.kernel.radix, 0))
            lines += [f"add {self.ahead}, {self.ahead}, r1"]
        for stream, order in self.streams.items():
            first, pointer = self.accesses[order[0]], self.pointers[stream]
            if first.leg or first.offset:
                lines += compute("r12", (stream, first.leg, first.offset))
                lines += [f"add {pointer}, {pointer}, r12"]
        for move, at in self.on_stack.items():
            lines += [*compute("r12", move), f"str r12, [sp, #{at}]"]
        for move, register in self.in_register.items():
            lines += compute(register, move)
        for name, at in SAVED.items() if self.kernel.has_blocks else ():
            lines += [f"ldr lr, [r0, #{PASS[name]}]", f"str lr, [sp, #{at}]"]
        return [*lines, f"ldr r0, [r0, #{PASS['count']}]"]

    def end_of_block(self) -> list[str]:
        lines = [f"ldr lr, [sp, #{SAVED['skip']}]", "add r1, r1, lr"]
        lines += ["add r2, r2, lr"] if self.kernel.role.startswith("middle") else []
        lines += add_constant("r3", self.kernel.block_table_bytes * ("table" in self.streams))
        return [*lines, f"ldr lr, [sp, #{SAVED['blocks']}]", f"ldr r0, [sp, #{SAVED['count']}]",
                "subs lr, lr, #1", f"str lr, [sp, #{SAVED['blocks']}]", "bne 1b"]

    def lines(self, symbol: str) -> list[str]:
        return [
            f'.section .text.{symbol}, "ax", %progbits', ".balign 16", "0:",
            *(f".word {word:#x}" for word in self.body.pool), ".balign 16",
            f".global {symbol}", f".hidden {symbol}", f".type {symbol}, %function", f"{symbol}:",
            *self.prologue(), "1:", *self.resident_loads("table", "r3"), *self.loops(),
            *(self.end_of_block() if self.kernel.has_blocks else []),
            f"add sp, sp, #{self.frame}", "vpop {d8-d15}", "pop {r4-r11, pc}",
            f".size {symbol}, . - {symbol}", ""]


def function(kernel: Kernel, symbol: str) -> tuple[list[str], int]:
    """The lines of the function, and the instructions in one turn of its loop."""
    body = min((Body(kernel, scalar_slots) for scalar_slots in (1, 2)), key=lambda x: len(x.code))
    best = Function(body)
    return best.lines(symbol), len(best.turns(1)) + 2
