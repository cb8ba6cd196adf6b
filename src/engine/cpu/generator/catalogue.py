"""Which kernels there are."""

from __future__ import annotations

from collections.abc import Iterator

from kernels import SAMPLE_BYTES, TOTALS, Kernel, first_pass, last_pass, middle_pass
from whole_rows import whole_row_pass

# For each number of lanes, the radices within each length of whole row.
WHOLE_ROWS: dict[int, list[tuple[int, ...]]] = {8: [(4, 4, 2)], 16: [(4, 4, 4), (8, 4, 4)]}


def all_kernels(lanes: int) -> Iterator[Kernel]:
    """Enough for every size made of primes up to 13, and more where that saves a pass or lanes."""
    common = [2, 3, 4, 5, 8] + [16] * (lanes == 16)
    for sample_format in SAMPLE_BYTES:
        yield from (first_pass(sample_format, radix, lanes) for radix in (1, *common))
    yield from (middle_pass("middle", radix, lanes) for radix in (*common, 7, 11, 13))
    if lanes > 1:
        yield from (middle_pass("middle_adjacent", radix, lanes) for radix in common)
        yield from (middle_pass("middle_untwiddled", radix, lanes) for radix in (4, 8))
    row_lengths = [3, 4, 5, 7, 11, 13] + [15] * (lanes > 1) + [6, 8] * (lanes >= 8)
    row_lengths += [9, 16] * (lanes == 16)
    for output in TOTALS:
        yield from (last_pass(output, radix, lanes) for radix in row_lengths)
        yield from (whole_row_pass(output, row, lanes) for row in WHOLE_ROWS.get(lanes, ()))
    yield last_pass("spectrum", max(4, lanes), lanes)
