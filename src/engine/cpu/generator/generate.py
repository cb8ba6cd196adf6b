"""Usage: generate.py plain|avx2|avx512|neon64|neon32 FOLDER

Writes kernels_TARGET.cpp into the folder, and for neon32 also kernels_neon32.S.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path

import armv7
import cpp
from kernels import Kernel, all_kernels

# The name of each target's KernelSet, and its lanes.
TARGETS = {"plain": ("plain", 1), "avx2": ("avx2", 8), "avx512": ("avx512", 16),
           "neon64": ("neon", 4), "neon32": ("neon", 4)}
NOTICE = "// Written by src/engine/cpu/generator. Do not edit."


def description(kernel: Kernel, symbol: str, cost: int) -> str:
    def braced(values: Iterable[float]) -> str:
        return "{" + ", ".join(map(repr, values)) + "}"

    return (f"    {{Role::{kernel.role}, {kernel.radix}, {cost}, {symbol}, {len(kernel.weighted)}, "
            f"{braced(kernel.weighted)}, {braced(kernel.bins)}, {braced(kernel.squared_gains)}}},")


def main(target: str, folder: Path) -> None:
    name, lanes = TARGETS[target]
    functions, assembly, table = [], [NOTICE, *armv7.HEADER], []
    for kernel in all_kernels(lanes):
        if target == "neon32":
            symbol = f"spectrad_neon_{kernel.name}"
            lines, cost = armv7.function(kernel, symbol)
            assembly += lines
            functions.append(f'extern "C" KernelFunction {symbol};')
        else:
            symbol = kernel.name
            lines, cost = cpp.function(kernel)
            functions += lines
        table.append(description(kernel, symbol, cost))
    source = [
        NOTICE, f'#include "engine/cpu/lanes_{target}.h"', f"namespace spectrad::cpu::{target} {{",
        *functions, "constexpr Kernel kernels[] = {", *table, "};", "}",
        f"constinit const spectrad::cpu::KernelSet spectrad::cpu::{name}_kernels{{",
        f'    "{name}", {lanes}, {target}::sample_units, {target}::kernels}};', ""]
    (folder / f"kernels_{target}.cpp").write_text("\n".join(source))
    if target == "neon32":
        (folder / "kernels_neon32.S").write_text("\n".join(assembly))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
