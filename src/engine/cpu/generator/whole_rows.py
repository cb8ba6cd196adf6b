"""A last pass that takes one long row through several passes without leaving the registers.

Each pass works between registers. Before the next, its outputs trade lanes until the legs of that
one lie in different registers too.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from butterflies import dft
from kernels import Kernel, RowTwiddle, TwiddledLegs, store_bins
from program import Factor, Half, Node, Place, Scalar, unzipped


@dataclass(frozen=True)
class Block:
    """The part of a row that will make up its bin `first_bin`, and those at even steps from it."""

    first_bin: int
    squared_gain: float


@dataclass(frozen=True)
class Register:
    node: Node
    blocks: Sequence[Block]  # The one that each lane belongs to.


@dataclass
class RowLegs(TwiddledLegs):
    """Legs of `length` numbers, which are in `registers`, or else still in memory."""

    length: int = 0
    registers: Sequence[Register] = field(default_factory=list)

    def fetch(self, leg: int) -> Node:
        if self.registers:
            return self.registers[leg].node
        return self.kernel.program.load(Place("in", pairs=leg))

    def twiddle(self, leg: int) -> tuple[Factor, Factor]:
        kernel, lanes = self.kernel, self.kernel.lanes
        at = kernel.table_floats
        if not self.registers:
            kernel.row_twiddles.append(RowTwiddle(at, at + 1, 0, leg * self.length))
            kernel.table_floats += 2
            return Scalar(at), Scalar(at + 1)
        at += -at % lanes
        kernel.row_twiddles += [
            RowTwiddle(at + lane, at + lanes + lane, block.first_bin, leg * self.length)
            for lane, block in enumerate(self.registers[leg].blocks)]
        kernel.table_floats = at + 2 * lanes
        node = kernel.program.load(Place("table", vectors=at // lanes))
        return Half(node, 0), Half(node, 1)


def as_legs(kernel: Kernel, registers: list[Register], length: int) -> list[Register]:
    """Cuts blocks of `length` lanes into as many legs as there are registers."""
    if len(registers) == 1:
        return registers
    bit = length.bit_length() - 2
    halves: tuple[list[Register], list[Register]] = [], []
    for a, b in zip(registers[::2], registers[1::2]):
        for side, node in enumerate(kernel.program.unzip(a.node, b.node, bit)):
            halves[side].append(Register(node, unzipped(a.blocks, b.blocks, bit, side)))
    return [leg for half in halves for leg in as_legs(kernel, half, length // 2)]


def transformed(kernel: Kernel, legs: list[Register], radices: Sequence[int]) -> Iterator[Register]:
    """Yields the finished bins, each as soon as it is known."""
    radix, *later = radices
    length = math.prod(later)
    blocks = legs[0].blocks if legs else [Block(0, 1)] * kernel.lanes
    step = kernel.radix // (radix * length)
    outputs = (
        Register(value.node, [Block(block.first_bin + index * step,
                                    block.squared_gain * abs(value.pending) ** 2)
                              for block in blocks])
        for index, value in dft(kernel.program, RowLegs(kernel, {}, length, legs), range(radix)))
    if not later:
        yield from outputs
        return
    while group := list(islice(outputs, later[0])):
        yield from transformed(kernel, as_legs(kernel, group, length), later)


def whole_row_pass(output: str, radices: Sequence[int], lanes: int) -> Kernel:
    """The radices after the first must multiply to `lanes`, and none may exceed the one before."""
    kernel = Kernel(f"last_{output}", math.prod(radices), lanes)

    def nodes() -> Iterator[Node]:
        for register in transformed(kernel, [], radices):
            kernel.row_bins += [(block.first_bin, block.squared_gain) for block in register.blocks]
            yield register.node

    stored = store_bins(kernel.program, output, nodes())
    kernel.advance = {"in": kernel.row_pairs * kernel.pair_bytes, "out": stored * kernel.pair_bytes,
                      "table": 4 * kernel.table_floats}
    return kernel
