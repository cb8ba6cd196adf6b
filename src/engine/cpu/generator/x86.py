"""Kernels as x86-64 assembly: addressing, loops and the calling convention."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from kernels import CACHE_LINE, OFFSET_AT, Kernel
from x86_instructions import MASKS, SAMPLE_UNITS, Address, Translation
from x86_registers import Allocation
from x86_schedule import least_cycles, scheduled, staggered

__all__ = ["HEADER", "SAMPLE_UNITS", "function"]

HEADER = ["#include <cet.h>", ".intel_syntax noprefix",
          '.section .note.GNU-stack, "", @progbits']
PASS = {"table": 0, "count": 8, "blocks": 12, "in": 16, "out": 20, "skip": 24}  # struct Pass
SAVED = ["rbx", "r12", "r13", "r14"]


@dataclass
class Stream:
    """The registers that reach 16 legs. `side` points to one of the first four."""

    pointer: str
    stride: str
    three_strides: str
    side: str
    side_leg: int = 0

    def reach(self, leg: int, lines: list[str]) -> str:
        """The address of a leg, after any instruction that this appends to `lines`."""
        strides = {0: "", 3: f" + {self.three_strides}", 6: f" + {self.three_strides} * 2",
                   12: f" + {self.three_strides} * 4"}
        strides |= {n: f" + {self.stride} * {n}" for n in (1, 2, 4, 8)}
        if leg in strides:
            return self.pointer + strides[leg]
        if leg - self.side_leg not in strides:
            self.side_leg = leg % 4
            lines.append(f"lea {self.side}, [{self.pointer}{strides[self.side_leg]}]")
        return self.side + strides[leg - self.side_leg]


@dataclass(frozen=True)
class Body:
    """Some turns of a kernel's loop."""

    turns: int
    allocation: Allocation
    cycles: float  # For each turn.


def best_body(translation: Translation, turns: int) -> Body:
    """Tries a few overlaps of the turns, and distances that an instruction may move."""
    kernel, each = translation.kernel, [translation.turn(number) for number in range(turns)]
    registers = 2 * kernel.lanes

    def body(at_once: float, reach: int) -> Body:
        order = scheduled(staggered(each, at_once), registers - 1, reach)
        allocation = Allocation(order.code, kernel.lanes, kernel.role.startswith("middle"))
        # The processor's own reordering closes some of the gaps.
        cycles = (order.cycles + least_cycles(line.kind for line in allocation.lines)) / 2
        spills = allocation.spill_bytes / (4 * kernel.lanes)
        return Body(turns, allocation, (cycles + 2 * spills) / turns)

    overlaps = (1, 1.3, 2) if turns > 1 else (1,)
    return min((body(at_once, reach) for at_once in overlaps for reach in (80, 160)),
               key=lambda x: x.cycles)


def loop(kernel: Kernel, body: Body, pool: str) -> Iterator[str]:
    """rcx is the table, eax has the turns that are left, and r14 is in the next frame."""
    streams = {"in": Stream("rsi", "r8", "r10", "rbx"), "out": Stream("rdx", "r9", "r11", "r12")}
    bases = {"table": "rcx", "stack": "rsp", "pool": f"rip + {pool}",
             "offset": f"rdi + {OFFSET_AT}"}
    lines, ahead = body.allocation.lines, body.turns * kernel.prefetch_bytes
    prefetches = {len(lines) * at // ahead: at for at in range(0, ahead, CACHE_LINE)}

    def written(address: Address, before: list[str]) -> str:
        base = bases.get(address.stream) or streams[address.stream].reach(address.leg, before)
        return f"[{base} + {address.offset}]"

    yield from (f"cmp eax, {body.turns}", "jl 3f", "2:")
    for number, line in enumerate(lines):
        before = [f"prefetcht1 [r14 + {prefetches[number]}]"] if number in prefetches else []
        text = line.text.replace("{at}", written(line.address, before) if line.address else "")
        yield from (*before, text)
    steps = {"r14": kernel.prefetch_bytes, "rsi": kernel.advance["in"],
             "rdx": kernel.advance["out"], "rcx": kernel.advance["table"], "eax": -1}
    yield from (f"add {register}, {body.turns * step}" for register, step in steps.items() if step)
    yield from (f"cmp eax, {body.turns}", "jge 2b", "3:")


def prologue(kernel: Kernel, spill_bytes: int) -> list[str]:
    lines = ["_CET_ENDBR", "push rbp", ".cfi_def_cfa rsp, 16", ".cfi_offset rbp, -16",
             "mov rbp, rsp", ".cfi_def_cfa_register rbp"]
    for number, register in enumerate(SAVED if kernel.has_blocks else ()):
        lines += [f"push {register}", f".cfi_offset {register}, {-24 - 8 * number}"]
    lines += [f"sub rsp, {spill_bytes}", "and rsp, -64"] * (spill_bytes > 0)
    lines += [f"mov rcx, [rdi + {PASS['table']}]"]
    if kernel.has_blocks:
        lines += [f"movsxd r8, dword ptr [rdi + {PASS['in']}]", "lea r10, [r8 + r8 * 2]",
                  f"movsxd r9, dword ptr [rdi + {PASS['out']}]", "lea r11, [r9 + r9 * 2]",
                  f"mov r13d, [rdi + {PASS['blocks']}]"]
    if kernel.prefetch_bytes:
        lines += [f"imul r14, r8, {kernel.radix}", "add r14, rsi"]
    if kernel.role == "first_cu8" and kernel.lanes == 16:
        for register, bits in MASKS.items():
            lines += [f"movabs rax, {bits:#x}", f"kmovq {register}, rax"]
    return [*lines, "1:", f"mov eax, [rdi + {PASS['count']}]"]


def epilogue(kernel: Kernel) -> list[str]:
    lines = []
    if kernel.has_blocks:
        lines += [f"movsxd rax, dword ptr [rdi + {PASS['skip']}]", "add rsi, rax"]
        lines += ["add rdx, rax"] if kernel.role.startswith("middle") else []
        lines += [f"add rcx, {kernel.block_table_bytes}", "dec r13d", "jnz 1b"]
        lines += [f"mov {register}, [rbp - {8 + 8 * n}]" for n, register in enumerate(SAVED)]
    return [*lines, "vzeroupper", "leave", ".cfi_def_cfa rsp, 8", "ret"]


def turns_at_a_time(kernel: Kernel) -> int:
    """In a first pass or a whole row, one turn's shuffles can hide behind another's products.
    Radix 16 is left alone: with that much code beside the rows', Zen 5 loses a fifth."""
    is_short_first = kernel.role.startswith("first") and kernel.radix in (4, 8)
    return 4 if (is_short_first and not kernel.less_offset) or kernel.row_bins else 1


def function(kernel: Kernel, symbol: str) -> tuple[list[str], int]:
    """The lines of the function, and the cost of one turn of its loop."""
    transposes = any(op.name == "columns" for op in kernel.program.ops)
    translations = [Translation(kernel, order) for order in (False, True)[:1 + transposes]]
    single, translation = min(((best_body(x, 1), x) for x in translations),
                              key=lambda choice: choice[0].cycles)
    turns = turns_at_a_time(kernel)
    bodies = [best_body(translation, turns), single] if turns > 1 else [single]
    pool = f".L{symbol}_pool"
    return [
        f'.section .rodata.{symbol}, "a"', ".p2align 6", f"{pool}:",
        *(".long " + ", ".join(map(hex, words)) for words in translation.pool),
        f'.section .text.{symbol}, "ax", @progbits', ".p2align 6", f".global {symbol}",
        f".hidden {symbol}", f".type {symbol}, @function", f"{symbol}:", ".cfi_startproc",
        *prologue(kernel, max(body.allocation.spill_bytes for body in bodies)),
        *(line for body in bodies for line in loop(kernel, body, pool)), *epilogue(kernel),
        ".cfi_endproc", f".size {symbol}, . - {symbol}", ""], round(2 * bodies[0].cycles)
