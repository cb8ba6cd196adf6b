"""The kernels under two outside tools: Mesa's compiler for the Mali-T760, and Oclgrind."""

import importlib.util
import os
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.full

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = ROOT / "build/host/tests/engine/opencl"

spec = importlib.util.spec_from_file_location("midgard", ROOT / "bench/gpu/midgard.py")
midgard = importlib.util.module_from_spec(spec)
spec.loader.exec_module(midgard)


def test_bundles_per_sample_at_2048():
    found = midgard.measure(PROGRAMS / "print_kernels", 2048, "cu8", 2048, "mean")
    assert found.spills_and_fills == 0
    # Five passes cannot take fewer than 5, and 22 leaves Mesa a tenth to vary.
    assert 5 < found.bundles_per_sample <= 22


# Between them: every kind of pass, radix, source, sink and format, unrolled and looped.
@pytest.mark.parametrize(
    "size, sample_format, hop, traces",
    [
        (16, "cs8", 16, "mean,max"),
        (4096, "cs16", 4096, "mean"),
        (1024, "cf32", 511, "mean,max,min"),
        (30_030, "cs16", 15_015, "mean,max,min"),
        (1009, "cu8", 1009, "mean,min"),
        (1_048_576, "cu8", 524_288, "mean"),
    ],
)
def test_no_spill_and_nothing_unhandled(size, sample_format, hop, traces):
    found = midgard.measure(PROGRAMS / "print_kernels", size, sample_format, hop, traces)
    assert found.registers > 0
    assert found.spills_and_fills == 0


def test_a_loop_counts_once_for_each_trip():
    looped = ["FADD", "FMUL\nbrx.reserved.cond.always -8 -> alu/4", "BARRIER"]
    bundles = ["MOV", "BARRIER", *looped, "FADD", "BARRIER", "ADD\nbrx.cond.always -90 -> ldst"]
    assert midgard.bundles_per_frame(bundles, [4, 4]) == 3 * 4 + 2 + 1


def test_an_operation_that_midgard_lacks_is_caught(tmp_path):
    source = tmp_path / "fused.cl"
    source.write_text("kernel void k(global float* x) { x[0] = fma(x[1], x[2], x[3]); }")
    with pytest.raises(RuntimeError, match="Unhandled"):
        midgard.compile_for_t760(source)


def under_oclgrind(cases, folder, *options):
    """The test program's outcome, and all that Oclgrind complained of."""
    log = folder / "oclgrind.log"
    checks = ["--data-races", "--uniform-writes", "--check-api", "--log", log]
    done = subprocess.run(
        ["oclgrind", *checks, *options, PROGRAMS / "opencl_engine_test", cases],
        env={**os.environ, "SPECTRAD_TEST_OPENCL": "/usr/lib/oclgrind/liboclgrind-rt.so"},
        capture_output=True,
        text=True,
        timeout=3000,
    )
    # Misuse of the API is reported on stderr, and all else in the log.
    return done, done.stderr + log.read_text()


def test_oclgrind_finds_no_race_bad_access_or_misuse(tmp_path):
    done, complaints = under_oclgrind("[simulator]", tmp_path)
    assert complaints == ""
    assert done.returncode == 0 and "All tests passed" in done.stdout, done.stdout


def test_oclgrind_would_see_a_missing_barrier(tmp_path):
    without_barriers = ["--build-options", "-Dbarrier=mem_fence"]
    _, complaints = under_oclgrind("a frame comes apart*", tmp_path, *without_barriers)
    assert "data race" in complaints
