"""The Python client's `average`, and its reading of shaped streams."""

import numpy as np
import pytest
import spectrad

import oracle
from harness import PATIENCE_S, file_source, free_endpoint, pipeline
from stand_in import StandIn


def received(host, *each_ones_fields, kind="spectra"):
    publisher = StandIn(host)
    with spectrad.Subscriber(publisher.endpoint) as subscriber:
        publisher.await_subscriptions()
        for sequence, fields in enumerate(each_ones_fields):
            publisher.spectrum(sequence, **fields)
        publisher.status("finished")
        return list(getattr(subscriber, kind)(PATIENCE_S, until_end=True))


def test_a_whole_runs_average_is_that_of_all_its_frames(host):
    count = 128 * 24  # 23 frames, so that the last spectrum is short.
    data = oracle.encode(oracle.noise(count, -20) * np.linspace(0.01, 1, count), "cf32")
    (host.folder / "a.cf32").write_bytes(data)
    powers = oracle.frame_powers(oracle.decode(data, "cf32"), 1e6, 256)
    endpoint, rules = free_endpoint(), {"mean": np.mean, "max": np.max, "min": np.min}
    shape = {"fft": {"size": 256}, "spectrum": {"average": 10, "traces": list(rules)}}
    config = pipeline(file_source("a.cf32", "cf32"), endpoint, lossless=True, **shape)
    host.start(host.write_config(config))
    with spectrad.Subscriber(endpoint) as subscriber:
        spectra = list(subscriber.spectra(PATIENCE_S, until_end=True))
    for trace, rule in rules.items():
        whole = spectrad.average(each for each in spectra if each.trace == trace)
        assert (whole.frames, whole.duration_s) == (23, pytest.approx(23 * 128e-6))
        oracle.assert_close(whole.db, rule(powers, axis=0), powers.max())
    assert spectra[0].frames == spectra[0].header["frames"] == 10


def test_sweeps_are_averaged_range_by_range(host):
    def part(sweep, index, level, frames):
        place = {"sweep": sweep, "range": index, "ranges": 2, "start_hz": 1e8 * (index + 1)}
        return {**place, "values": [level], "frames": frames}

    parts = part(0, 0, 0, 1), part(0, 1, -50, 1), part(1, 0, -200, 9), part(1, 1, -50, 9)
    whole = spectrad.average(received(host, *parts, kind="sweeps"))
    assert list(whole.hz) == [1e8, 2e8] and list(whole.db) == pytest.approx([-10, -50])


@pytest.mark.parametrize(
    "name, value",
    [("start_hz", 1e6), ("step_hz", 5), ("unit", "dBm"), ("trace", "max"), ("gain_db", 20)],
)
def test_spectra_that_do_not_belong_together_are_refused(host, name, value):
    with pytest.raises(ValueError, match=name):
        spectrad.average(received(host, {}, {name: value}))


def test_calibrated_spectra_may_differ_in_gain_but_there_must_be_some(host):
    spectra = received(host, {"unit": "dBm", "gain_db": 10}, {"unit": "dBm", "gain_db": 20})
    assert spectrad.average(spectra).db == pytest.approx(spectra[0].db)
    with pytest.raises(ValueError, match="no spectra"):
        spectrad.average([])


def test_it_reads_a_shaped_stream(host):
    endpoint = free_endpoint()
    source = {"type": "simulated", "sample_rate": "100k", "center_frequency": "100M"}
    config = pipeline({**source, "realtime": False, "duration": 1}, endpoint, lossless=True)
    config["outputs"][0].update(interval="10s", bins=100, dtype="u8")
    host.start(host.write_config(config))
    with spectrad.Subscriber(endpoint) as subscriber:
        (one,) = subscriber.spectra(PATIENCE_S, until_end=True)
    assert (one.bins, one.joined_bins, one.db.dtype) == (98, 21, np.float32)
    assert one.db.max() == pytest.approx(-20, abs=0.4)
    assert one.hz[one.db.argmax()] == pytest.approx(100e6 + 100e3 / 8, abs=one.step_hz / 2)
