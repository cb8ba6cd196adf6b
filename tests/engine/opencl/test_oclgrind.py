"""The kernels under Oclgrind."""

import os
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.full

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = ROOT / "build/host/tests/engine/opencl"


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
