"""Kernels as C++, over the few functions that a lanes_*.h header defines."""

from __future__ import annotations

from collections.abc import Iterator

from kernels import CACHE_LINE, OFFSET_AT, Kernel
from program import Constant, Op, Place, Scalar, turned

# Roughly the instructions for each result or store, so that the planner can rank radices.
COSTS = {"shear": 1, "samples": 6, "columns": 8, "norms": 4, "load": 3, "store": 3}


def vector(node: int, half: int) -> str:
    return f"{'ri'[half]}{node}"


def address(kernel: Kernel, place: Place) -> str:
    legs = f" + {place.leg} * {place.stream}_stride" if place.leg else ""
    return f"{place.stream}{legs} + {place.pairs * kernel.pair_bytes}"


def factor_of(op: Op) -> str:
    if isinstance(op.factor, Constant):
        return f"splat({op.factor.value!r}F)"
    if isinstance(op.factor, Scalar):
        return f"scalar{op.factor.index}"
    assert op.factor
    return vector(op.factor.node, op.factor.half)


def expression(kernel: Kernel, op: Op, result: int, half: int) -> str:
    if op.name == "load":
        return f"load({address(kernel, op.places[0])} + {4 * kernel.lanes * half})"
    if op.name == "parts":
        return vector(op.operands[half], result)
    if op.name == "norms":
        re, im = (vector(op.operands[half], part) for part in (0, 1))
        if len(op.operands) == 2:
            return f"madd(mul({re}, {re}), {im}, {im})"
        return f"madd(madd({vector(op.operands[2], half)}, {re}, {re}), {im}, {im})"
    a = vector(op.operands[0], half)
    if op.name == "scale":
        return f"mul({a}, {factor_of(op)})"
    if op.name == "shear":
        verb, across = "msub" if op.turn else "madd", vector(op.operands[0], 1 - half)
        return f"{verb}({a}, {across}, {factor_of(op)})" if half == op.bit else a
    other, negated = turned(half, op.turn)
    b = vector(op.operands[1], other)
    if op.name == "madd":
        return f"{'msub' if negated else 'madd'}({a}, {b}, {factor_of(op)})"
    return f"{'sub' if negated else op.name}({a}, {b})"


def statements(kernel: Kernel, op: Op) -> Iterator[str]:
    if isinstance(op.factor, Scalar) and op is next(x for x in kernel.program.ops
                                                    if x.factor == op.factor):
        yield f"const Vector {factor_of(op)} = broadcast(table + {4 * op.factor.index});"
    if op.name == "store":
        for half in (0, 1):
            where = f"{address(kernel, op.places[0])} + {4 * kernel.lanes * half}"
            yield f"store({where}, {vector(op.operands[0], half)});"
    elif op.name == "samples":
        reader = kernel.role.replace("first", "read")
        for node, place in zip(op.results, op.places):
            yield f"const auto [r{node}, i{node}] = {reader}({address(kernel, place)});"
    elif op.name == "columns":
        pairs = 4 * op.places[0].pairs // kernel.lanes
        for half in (0, 1):
            names = ", ".join(vector(node, half) for node in op.results)
            offset = pairs * kernel.pair_bytes + 4 * half * kernel.lanes
            row_bytes = kernel.row_pairs * kernel.pair_bytes
            call = f"columns(in + {offset}, {row_bytes})"
            yield f"[[maybe_unused]] const auto [{names}] = {call};"
    else:
        for result, node in enumerate(op.results):
            for half in (0, 1):
                value = expression(kernel, op, result, half)
                yield f"[[maybe_unused]] const Vector {vector(node, half)} = {value};"


def function(kernel: Kernel) -> tuple[list[str], int]:
    """The lines of the function, and the cost of one turn of its loop."""
    if kernel.lanes > 4:
        raise ValueError("kernels in C++ have at most four lanes")
    loop = ["for (auto count = turns; count > 0; --count) {"]
    loop += [f"    __builtin_prefetch(ahead + {at}, 0, 2);"
             for at in range(0, kernel.prefetch_bytes, CACHE_LINE)]
    # Left to itself, the compiler works out every leg's offset beforehand, and spills them all.
    loop += ['    asm("" : "+r"(in_stride), "+r"(out_stride));']
    loop += [f"    ahead += {kernel.prefetch_bytes};"]
    loop += [f"    {line}" for op in kernel.program.ops for line in statements(kernel, op)]
    loop += [f"    {stream} += {step};" for stream, step in kernel.advance.items()] + ["}"]
    if kernel.has_blocks:
        loop += ["in += skip;", f"table += {kernel.block_table_bytes};"]
        loop += ["out += skip;"] if kernel.role.startswith("middle") else []
        loop = ["for (auto blocks = pass->blocks; blocks > 0; --blocks) {",
                *(f"    {line}" for line in loop), "}"]
    lines = [
        "[[gnu::flatten]]",
        f"static void {kernel.name}(const Pass* pass, const std::byte* in, std::byte* out) {{",
        "    const auto* table = reinterpret_cast<const std::byte*>(pass->table);",
        *[f"    const auto* offset = reinterpret_cast<const std::byte*>(pass) + {OFFSET_AT};"]
        * kernel.less_offset,
        "    const auto turns = pass->count;",
        "    [[maybe_unused]] std::ptrdiff_t in_stride = pass->in_stride,",
        "        out_stride = pass->out_stride, skip = pass->skip;",
        f"    [[maybe_unused]] auto* ahead = in + {kernel.radix} * in_stride;",
        *(f"    {line}" for line in loop), "}", ""]
    return lines, sum(COSTS.get(op.name, 2) * max(len(op.results), 1) for op in kernel.program.ops)
