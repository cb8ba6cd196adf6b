"""Usage: generate.py plain|avx2|avx512|neon64|neon32 FOLDER

Writes kernels_TARGET.cpp into the folder, and for avx2, avx512 and neon32 also kernels_TARGET.S.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path

import armv7
import cpp
import x86
from catalogue import all_kernels
from kernels import Kernel, twin_less_offset, uses_shears

# The name of each target's KernelSet, its lanes, and what writes its assembly, if it has any.
TARGETS = {"plain": ("plain", 1, None), "avx2": ("avx2", 8, x86), "avx512": ("avx512", 16, x86),
           "neon64": ("neon", 4, None), "neon32": ("neon", 4, armv7)}
NOTICE = "// Written by src/engine/cpu/generator. Do not edit."


def braced(values: Iterable[object]) -> str:
    parts = (braced(value) if isinstance(value, tuple) else str(value) for value in values)
    return "{" + ", ".join(parts) + "}"


def whole_row(kernel: Kernel) -> list[str]:
    """Every kernel of that radix has the same."""
    name = f"row_{kernel.radix}"
    return [f"constexpr WholeRow::Twiddle {name}_twiddles[] = {braced(kernel.row_twiddles)};",
            f"constexpr WholeRow::Output {name}_outputs[] = {braced(kernel.row_bins)};",
            f"constexpr WholeRow {name}{{{kernel.table_floats}, {name}_twiddles, {name}_outputs}};"]


def description(kernel: Kernel, symbol: str, twin_symbol: str, cost: int) -> str:
    fields = (f"Role::{kernel.role}", kernel.radix, cost, symbol, twin_symbol, len(kernel.weighted),
              braced(kernel.weighted), braced(kernel.bins), braced(kernel.squared_gains),
              f"&row_{kernel.radix}" if kernel.row_bins else "nullptr")
    return f"    {braced(fields)},"


def main(target: str, folder: Path) -> None:
    name, lanes, assembler = TARGETS[target]
    functions: list[str] = []
    assembly: list[str] = []

    def write(kernel: Kernel) -> tuple[str, int]:
        """Gives its symbol and its cost."""
        if not assembler:
            lines, cost = cpp.function(kernel)
            functions.extend(lines)
            return kernel.name, cost
        symbol = f"spectrad_{name}_{kernel.name}"
        lines, cost = assembler.function(kernel, symbol)
        assembly.extend(lines)
        functions.append(f'extern "C" KernelFunction {symbol};')
        return symbol, cost

    rows, table = {}, []
    for kernel in all_kernels(lanes):
        symbol, cost = write(kernel)
        twin = twin_less_offset(kernel)
        if kernel.row_bins:
            rows[kernel.radix] = "\n".join(whole_row(kernel))
        table.append(description(kernel, symbol, write(twin)[0] if twin else "nullptr", cost))
    header = "kernels.h" if assembler else f"lanes_{target}.h"
    units = braced(assembler.SAMPLE_UNITS[lanes]) if assembler else f"{target}::sample_units"
    shears = str(uses_shears(lanes)).lower()
    source = [
        NOTICE, f'#include "engine/cpu/{header}"', f"namespace spectrad::cpu::{target} {{",
        *functions, *rows.values(), "constexpr Kernel kernels[] = {", *table, "};", "}",
        f"constinit const spectrad::cpu::KernelSet spectrad::cpu::{name}_kernels{{",
        f'    "{name}", {lanes}, {units}, {target}::kernels, {shears}}};', ""]
    (folder / f"kernels_{target}.cpp").write_text("\n".join(source))
    if assembler:
        text = "\n".join([NOTICE, *assembler.HEADER, *assembly])
        (folder / f"kernels_{target}.S").write_text(text)


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
