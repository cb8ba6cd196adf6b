"""The kernels as Mesa compiles them for the T760, executed: their results and their cost."""

import pytest

from bundles import DRIVERS, Batch, execute, per_sample

pytestmark = [pytest.mark.full, pytest.mark.armv7]
each_driver = pytest.mark.parametrize("driver", DRIVERS)

FEW = 1 << 14
MOST_BUNDLES_IN_DISPATCH = 25_000_000  # As in transform.h.


def assert_no_spill(jobs):
    assert [job for job in jobs if job.spill_accesses] == []


def assert_few_spills(driver, jobs):
    """Rusticl's wider addresses do not fit beside the larger kernels."""
    if driver.startswith("gles"):
        assert_no_spill(jobs)
    assert all(job.spill_accesses < 0.1 * job.bundles for job in jobs)


@each_driver
@pytest.mark.parametrize("size", [16, 1000, 2048, 4099, 65_536, 220_000])
def test_every_format_matches_the_oracle(driver, size):
    formats = ("cu8", "cs8", "cs16", "cf32")
    jobs = execute(driver, *(Batch(size, it, "mean,max", 0.5, FEW) for it in formats))
    assert_few_spills(driver, jobs)


@each_driver
def test_so_do_the_other_kinds_of_pass_and_odd_hops(driver):
    jobs = execute(
        driver,
        Batch(4096, "cu8", "mean,max,min", 0.5, FEW),
        Batch(1024, "cs8", "mean,min", 0.501, FEW),
        Batch(1000, "cu8", "mean", 0.499, FEW),
        Batch(2744, "cs16", "mean,max", 0, FEW),
        Batch(143, "cu8", "mean,max,min", 0, FEW),
        Batch(30_030, "cs16", "mean,max,min", 0.5, FEW),
    )
    assert_few_spills(driver, jobs)


@each_driver
@pytest.mark.parametrize("changes", ["offsets", "offsets,shift"])
def test_so_do_frames_less_an_offset_and_shifted(driver, changes):
    jobs = execute(
        driver,
        Batch(2048, "cu8", "mean", 0.5, FEW, changes),
        Batch(1000, "cs16", "mean,max", 0, FEW, changes),
        Batch(67, "cf32", "mean", 0, FEW, changes),
    )
    # With the shift, Debian 12's compiler spills in up to 13% of the bundles.
    most = 0.135 if (driver, changes) == ("gles-12", "offsets,shift") else 0.1
    assert all(job.spill_accesses < most * job.bundles for job in jobs)


@each_driver
@pytest.mark.parametrize("size, most", [(2048, 18), (1000, 30), (2400, 30)])
def test_bundles_per_sample(driver, size, most):
    jobs = execute(driver, Batch(size))
    assert_no_spill(jobs)
    # Four passes cannot take fewer than 8. Rusticl has no uniform blocks.
    assert 8 < per_sample(Batch(size), jobs) <= (most if "gles" in driver else max(most, 21))


@pytest.mark.parametrize("size", [2197, 1009, 371_293, 1_048_576])
def test_no_dispatch_comes_near_panfrosts_time_limit(size):
    jobs = execute("gles-12", Batch(size, "cs8", "mean,max,min", 0.499))
    assert sum(job.bundles for job in jobs) > MOST_BUNDLES_IN_DISPATCH
    assert max(job.bundles for job in jobs) <= MOST_BUNDLES_IN_DISPATCH
