"""The armv7 daemon's instruction count is the same on any machine, so a test can hold it."""

import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "bench"), str(ROOT / "bench/cpu")]

from armcount import Emulator  # noqa: E402
from runs import Chain, counts_per_sample  # noqa: E402

# At N=2048, from `bench/cpu/run --only jobs`. Lower it when the code gets faster.
INSTRUCTIONS_PER_SAMPLE = 14.05


@pytest.mark.armv7
def test_armv7_instruction_count_holds(tmp_path):
    emulator = Emulator(ROOT / "build/sysroot-armv7", tmp_path)
    counts = counts_per_sample(emulator, ROOT / "build/armv7/spectrad", Chain(2048), tmp_path)
    assert counts["instructions"] == pytest.approx(INSTRUCTIONS_PER_SAMPLE, rel=0.02), counts
    assert counts["float"] < 9.4
    assert counts["bytes"] < 120
