"""Counts the down-converter's armv7 instructions beside VOLK's and liquid-dsp's."""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from armcount import Emulator
from runs import record

TONE_HZ, TONE_AMPLITUDE = 2.4e6 * 32_001 / (1 << 18), 0.4  # What `record` writes.
SHORT, LONG = 1 << 17, 1 << 19
MOST_INSTRUCTIONS = 14

# The way, the rate and the span. The first has the target.
CASES = {
    "2 kHz: spectrad": ("spectrad", 2560, 2000),
    "2 kHz: VOLK, as Debian builds it": ("volk", 2560, 2000),
    "2 kHz: VOLK's NEON kernels": ("volk-neon", 2560, 2000),
    "2 kHz: liquid-dsp": ("liquid", 2560, 2000),
    "25 kHz: spectrad": ("spectrad", 32_000, 25_000),
    "250 kS/s: spectrad": ("spectrad", 250_000, 200_000),
    "250 kS/s: liquid-dsp": ("liquid", 250_000, 200_000),
    "1 MS/s: spectrad": ("spectrad", 1_000_000, 800_000),
    "1 MS/s: liquid-dsp": ("liquid", 1_000_000, 800_000),
}


def count(emulator: Emulator, program: Path, folder: Path, way: str, rate_hz: float,
          span_hz: float) -> dict[str, float]:
    """The difference between two runs, per input sample. Each must have found the tone."""
    def run(prefix: list[str], samples: int) -> None:
        arguments = (program, way, record(folder, "cu8", samples).path, TONE_HZ - span_hz / 10,
                     rate_hz, span_hz)
        # VOLK prints lines of its own first.
        level = float(subprocess.check_output([*prefix, *map(str, arguments)]).split()[-1])
        if abs(level - TONE_AMPLITUDE) > 0.01 + 0.2 * (rate_hz / 2.4e6) ** 0.5:  # With its noise.
            raise RuntimeError(f"{way} read the tone as {level} at {rate_hz} S/s")

    short = emulator.profile(lambda prefix: run(prefix, SHORT)).totals()
    long = emulator.profile(lambda prefix: run(prefix, LONG)).totals()
    return {name: (total - short[name]) / (LONG - SHORT) for name, total in long.items()}


def down_conversion_rows(emulator: Emulator, program: Path, folder: Path,
                         verdict: Callable[[str, bool], str]) -> Iterator[Sequence[object]]:
    yield "Span or rate: way", "Instructions", "Float", "Vector bytes", "Target"
    for number, (name, case) in enumerate(CASES.items()):
        counts = count(emulator, program, folder, *case)
        met = counts["instructions"] <= MOST_INSTRUCTIONS
        yield (name, counts["instructions"], counts["float"], round(counts["bytes"]),
               verdict(f"at most {MOST_INSTRUCTIONS}", met) if number == 0 else "")
