"""Rasters, duty cycles, the peaks of bursts, and a noise floor that moves."""

import numpy as np
import pytest
from pytest import approx

from clip_rigs import CENTER, RATE, START_NS, band_with, events_of, recording
from harness import free_endpoint, pipeline
from operator_rigs import BAND
from oracle import encode, noise, tone
from sweep_rigs import BackloggedServer, ranges

CHANNEL = {"name": "one", "center_frequency": CENTER + 40e3, "bandwidth": "50k"}


def run(program, samples, interval, detect=None, traces=("mean",), size=256, rate=RATE, **fft):
    return program.run_to_end(
        recording(program, samples, "cf32", rate),
        fft={"size": size, **fft},
        spectrum={"interval": interval, "traces": list(traces)},
        detect=detect or {},
    )


def with_chirps(seconds, period_s, length_s, db):
    """Each burst sweeps over 40 kHz again and again, as LoRa does."""
    samples = noise(round(seconds * RATE), -50)
    time_s = np.arange(round(length_s * RATE)) / RATE
    hz = 20e3 + 40e3 * (time_s / 8.192e-3 % 1)
    chirp = 10 ** (db / 20) * np.exp(2j * np.pi * np.cumsum(hz) / RATE)
    starts = np.arange(0, seconds, period_s)
    for start_s in starts + np.random.default_rng(1).uniform(0.1, 0.3, len(starts)):
        samples[round(start_s * RATE) :][: len(chirp)] += chirp
    return samples


@pytest.mark.parametrize(
    "interval, db, overlap",
    [("10ms", -20, 0.5), ("10ms", -42, 0.5), ("5ms", -30, 0), ("0.2ms", -20, 0.75)],
)
def test_a_chirp_that_is_on_the_air_098_percent_reads_so(host, interval, db, overlap):
    samples = with_chirps(16, 4, 0.0392, db)
    last = run(host, samples, interval, {"channels": [CHANNEL]}, overlap=overlap).seen[-1]
    (channel,) = last["channels"]
    assert channel["duty_cycle"] == approx(0.0098, abs=0.0003)
    assert channel["occupancy"] > channel["duty_cycle"] or interval == "0.2ms"


def test_all_transmitters_count_whatever_their_levels(host):
    bursts = [(1, 0.105, 30e3, -20), (1.105, 0.108, 50e3, -40), (2.003, 0.287, 40e3, -30)]
    always = {"name": "always", "center_frequency": CENTER - 60e3, "bandwidth": "10k"}
    never = {"name": "never", "center_frequency": CENTER - 20e3, "bandwidth": "10k"}
    samples = band_with(4, *bursts, (0, 4, -60e3, -25))
    last = run(host, samples, "20ms", {"channels": [CHANNEL, always, never]}).seen[-1]
    on_air_s = 0.5 - 3 * 2.5e-3  # Less the soft edges.
    assert [each["duty_cycle"] for each in last["channels"]] == approx(
        [on_air_s / 4, 1, 0], abs=0.002
    )


def test_bursts_of_under_three_spectra_have_no_duty_cycle(host):
    last = run(host, with_chirps(4, 1, 0.04, -20), "30ms", {"channels": [CHANNEL]}).seen[-1]
    assert last["channels"][0]["duty_cycle"] is None and last["channels"][0]["occupancy"] > 0.04
    assert "shorten 'spectrum.interval'" in host.daemons[-1].log


@pytest.mark.parametrize(
    "length_s, period_s, traces",
    [(0.02, 0.13, ["mean"]), (0.05, 0.17, ["mean"]), (0.004, 0.09, ["mean", "max"])],
)
def test_short_bursts_in_neighbouring_spectra_are_no_long_one(host, length_s, period_s, traces):
    bursts = [(start, length_s, 40e3, -25) for start in np.arange(0.5, 5.9, period_s)]
    subscriber = run(host, band_with(6, *bursts), "100ms", {"channels": [CHANNEL]}, traces)
    assert subscriber.seen[-1]["channels"][0]["duty_cycle"] is None
    assert "shorten 'spectrum.interval'" in host.daemons[-1].log


def test_a_raster_names_each_channel_by_its_centre(host):
    raster = {"name": "pmr", "first": CENTER - 100e3, "last": CENTER + 100e3, "step": "12.5k"}
    wide = {**raster, "name": "wide", "first": CENTER, "last": CENTER, "bandwidth": "100k"}
    samples = band_with(1.2, (0, 1.2, 25e3, -20))
    channels = run(host, samples, "50ms", {"channels": [raster, wide]}).seen[-1]["channels"]
    assert [each["name"] for each in channels[:2]] == ["pmr 433.82 MHz", "pmr 433.8325 MHz"]
    busy = {each["name"]: each["power_db"] for each in channels if each["occupancy"] > 0}
    assert busy == approx({"pmr 433.945 MHz": -20, "wide 433.92 MHz": -20}, abs=0.05)
    assert len(channels) == 18 and channels[0]["power_db"] == approx(-63.01, abs=0.2)


@pytest.mark.parametrize(
    "keys, words",
    [
        ({}, "channels            760"),
        ({"step": "8.333k", "last": "136.9917M"}, "channels            2280"),
        ({"step": 0.001}, "the limit is 4096"),
        ({"step": "1k"}, "18976 channels, and the limit is 4096"),
        ({"last": "136.99M"}, "the nearest centre is 137 MHz"),
        ({"last": "100M"}, "is below 'first'"),
        ({"start": "100M"}, "a raster has"),
    ],
)
def test_a_raster_is_checked(host, keys, words):
    raster = {"name": "air", "first": "118M", "last": "136.975M", "step": "25k", **keys}
    config = host.write_config(pipeline(BAND, free_endpoint(), detect={"channels": [raster]}))
    done = host.call("check", config)
    assert words in (done.stderr if done.returncode == 2 else done.stdout)


def test_a_bursts_peak_comes_from_the_max_trace(each_build):
    hz = 41 * RATE / 256
    samples = band_with(3, (0.53, 0.02, hz, -20), (1.53, 0.02, hz, -20), (0, 3, -hz, -40))
    subscriber = run(each_build, samples, "100ms", traces=["mean", "max"])
    found = [(m["peak_db"], m["unit"], m["intermittent"]) for m in events_of(subscriber, "signal")]
    assert found == [(approx(-20, abs=0.1), "dBFS", False)] * 2 + [
        (approx(-40, abs=1), "dBFS", False)
    ]


class BurstyServer(BackloggedServer):
    """Its tone is on for a fortieth of the time."""

    def buffer_at(self, center_hz):
        samples = noise(self.BUFFER, -40)
        on = self.BUFFER // 40 if abs(self.tone_hz - center_hz) < self.RATE / 2 else 0
        samples[:on] += tone(on, (self.tone_hz - center_hz) / self.RATE, -15)
        return encode(samples, "cu8")


@pytest.mark.parametrize("interval", ["400ms", "1.2s"])
def test_a_sweep_tells_bursts_from_a_weak_carrier(host, interval):
    source = {**BurstyServer(100.5e6).source(), "tunes": True, "gain": 20, "remove_dc": False}
    daemon, subscriber = host.launch(
        source,
        sweep=ranges(("100M", "101.5M")),
        fft={"size": 1024, "window": "flat-top"},
        spectrum={"interval": interval},
        detect={},
    )
    found = subscriber.until(lambda message: message.header.get("kind") == "signal_started")
    assert found["center_hz"] == approx(100.5e6, abs=2e3)
    assert (found["peak_db"], found["intermittent"]) == (approx(-15, abs=0.3), True)
    assert subscriber.spectra("max") == [] and subscriber.spectra()[-1].values.max() < -27


def band_limited(count, db, share):
    """Noise of that density over the lowest share of the band."""
    bins = np.fft.fft(noise(count, db, seed=2))
    return np.fft.ifft(bins * (np.fft.fftfreq(count) < share - 0.5))


def changes(subscriber):
    found = events_of(subscriber, "floor_changed")
    return [((event["time_ns"] - START_NS) / 1e9, event["change_db"]) for event in found]


def test_bursts_are_found_on_a_floor_that_has_risen(host):
    places = np.random.default_rng(1).uniform(-115e3, 40e3, 20)
    # They are 15 dB over the new floor in their bins.
    bursts = [(3 + 0.5 * at, 0.2, hz, -51) for at, hz in enumerate(places)]
    samples = band_with(16, *bursts)
    samples[2 * RATE : 14 * RATE] += band_limited(12 * RATE, -38.3, 0.7)
    empty = {"name": "empty", "center_frequency": CENTER + 46e3, "bandwidth": "3k"}
    subscriber = run(host, samples, "100ms", {"channels": [empty]}, size=1024)
    (channel,) = subscriber.seen[-1]["channels"]
    assert channel["occupancy"] == approx(0.75, abs=0.02) and channel["duty_cycle"] < 0.05
    signals = events_of(subscriber, "signal")
    narrow = [signal["center_hz"] - CENTER for signal in signals if signal["bandwidth_hz"] < 5e3]
    assert narrow == approx(places, abs=300)
    (wide,) = [signal for signal in signals if signal["bandwidth_hz"] >= 5e3]
    assert wide["duration_s"] == approx(12, abs=0.2)
    assert changes(subscriber) == [approx((2, 12), abs=0.5), approx((14, -12), abs=0.5)]


def test_a_jammer_changes_the_floor_and_a_click_does_not(host):
    samples = band_with(6)
    samples[RATE] = 100
    samples[2 * RATE + 5000 : 4 * RATE] += noise(2 * RATE - 5000, -30, seed=1)
    subscriber = run(host, samples, "100ms", size=1024)
    assert changes(subscriber) == [approx((2, 20), abs=0.3), approx((4, -20), abs=0.3)]
    last = subscriber.seen[-1]
    assert last["noise_floor_db"] == approx(-50 + 10 * np.log10(1.5 / 1024), abs=0.3)


@pytest.mark.parametrize("minutes", [2, pytest.param(60, marks=pytest.mark.full)])
def test_noise_raises_nothing(host, minutes):
    rate, random = 48_000, np.random.default_rng(1)
    source = recording(host, np.zeros(1), "cs8", rate)
    with open(source["path"], "wb") as file:
        for _ in range(minutes):
            np.round(random.standard_normal(120 * rate, np.float32) * 8).astype("i1").tofile(file)
    table = ["--format", "cs8", "--rate", rate, "--center", CENTER, "--size", 256, "--end", "20s"]
    assert host.call("analyze", source["path"], *table, "-o", host.folder / "q.csv").returncode == 0
    raster = {"name": "c", "first": CENTER - 20e3, "last": CENTER + 20e3, "step": "1k"}
    alarms = [
        {"name": "above", "above": -18},
        {"name": "below", "below": -24},
        {"name": "over", "reference": "q.csv", "over": 6},
    ]
    keys = {"fft": {"size": 256}, "detect": {"channels": [raster]}, "alarms": alarms}
    subscriber = host.run_to_end(source, **keys)
    assert [m.header for m in subscriber.seen if m.kind == "event"] == []
    last = subscriber.seen[-1]
    assert last["spectra"] > 590 * minutes and {c["duty_cycle"] for c in last["channels"]} == {0}
