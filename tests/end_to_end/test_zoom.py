"""A narrow part of another pipeline's band."""

import json
import math
import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
from pytest import approx

from harness import assert_accounted, file_source, free_endpoint, pipeline
from live_rigs import SHAPE, SoapyRadio, assert_tone
from operator_rigs import Controller, Service, next_spectrum
from oracle import assert_close, decode, encode, frame_powers, noise, tone
from pictures import SMALL, Picture, analyze, refusal

START, START_NS = "2026-03-01T12:00:00Z", 1_772_366_400 * 10**9
FLAT = {"size": 64, "window": "flat-top"}


def zoom_of(center, span):
    return {"from": "wide", "center_frequency": center, "span": span}


def run_both(program, source, zoom, wide_keys=None, **keys):
    """Runs a file to its end, and gives the subscribers of the whole band and of the zoom."""
    endpoints = free_endpoint(), free_endpoint()
    wide_keys = {"fft": {"window": "flat-top", "overlap": 0}, **(wide_keys or {})}
    config = program.write_config(
        pipeline(source, endpoints[0], name="wide", lossless=True, **wide_keys),
        pipeline(zoom, endpoints[1], name="close", lossless=True, **keys),
    )
    daemon = program.start(config)
    subscribers = [program.subscribe(endpoint) for endpoint in endpoints]
    for subscriber in subscribers:
        last = subscriber.status("finished", "failed")
        assert last["state"] == "finished", daemon.log
        assert_accounted(last)
    assert daemon.wait() == 0
    return subscribers


def recorded(program, samples, sample_format="cf32", rate=100_000, **keys):
    path = program.folder / "band.bin"
    path.write_bytes(encode(samples, sample_format))
    return file_source(path, sample_format, rate, **{"center_frequency": "100M", **keys})


def sigmf(program, samples, captures):
    (program.folder / "in.sigmf-data").write_bytes(encode(samples, "cs16"))
    top = {"core:datatype": "ci16_le", "core:version": "1.2.0", "core:sample_rate": 1e5}
    captures = [{f"core:{key}": value for key, value in one.items()} for one in captures]
    path = program.folder / "in.sigmf-meta"
    path.write_text(json.dumps({"global": top, "captures": captures, "annotations": []}))
    return {"type": "file", "path": str(path)}


def level_at(spectrum, hz):
    return spectrum.values[np.argmin(np.abs(spectrum.hz - hz))]


def test_tones_5_hz_apart_are_read_and_nothing_folds_in(host):
    rate, center = 2_400_000, -450_000
    inside = {-1000: -30, -5: -20, 0: -26, 5: -23, 1000: -40}
    # Beside the span, and where each of the stages would fold them onto it.
    outside = [1100, -1200, 1560, -1561, 2560 + 333, 5172 - 77, 20_690 - 990, -41_379 + 500]
    outside += [-center, 1_200_000]
    bins = np.zeros(rate, complex)
    for hz, db in {**inside, **dict.fromkeys(outside, -14)}.items():
        bins[center + hz] = 10 ** (db / 20)
    second = np.fft.ifft(bins, norm="forward")
    source = recorded(host, np.concatenate([second, second[:50_000]]), rate=rate)
    zoom = zoom_of(100e6 + center, "2k")
    spectrum, *_ = run_both(host, source, zoom, fft={"bin_width": 1})[1].spectra()

    assert (spectrum["sample_rate_hz"], spectrum["fft_size"]) == (2560, 2560)
    assert spectrum["center_hz"] == 100e6 + center
    offsets = spectrum.hz - spectrum["center_hz"]
    assert list(offsets) == list(range(-1000, 1001))
    for hz, db in inside.items():
        assert spectrum.values[hz + 1000] == approx(db, abs=0.02)
    away = np.abs(offsets[:, None] - list(inside)).min(axis=1) > 1
    assert spectrum.values[away].max() < -104


def down_converted(samples, cycles_per_sample, ratio):
    """By scipy, with a filter far steeper than the program's."""
    mixed = samples * tone(len(samples), -cycles_per_sample)
    if ratio == 1:
        return mixed
    steps = ratio.denominator
    taps = scipy.signal.firwin(80 * steps + 1, 1 / steps, window=("kaiser", 13))
    return scipy.signal.resample_poly(mixed, ratio.numerator, steps, window=taps)


CONVERTER = {"frequency_offset": "-40M"}
INVERTER = {"frequency_offset": "130M", "inverted": True}


@pytest.mark.parametrize(
    "span, size, conditioning",
    [
        (500, 64, {}),
        (500, 75, {"swap_iq": True, **CONVERTER}),
        (12_500, 500, INVERTER),
        (85_000, 256, {"swap_iq": True, **INVERTER}),
    ],
)
def test_spectra_and_times_equal_scipy_across_a_gap(each_build, span, size, conditioning):
    # It fades in and out, so that a frame which is a little early or late has other levels.
    count, gap, above = 150_000, slice(61_234, 70_001), 3_456.5
    band = tone(count, (above + 0.3 * span) / 1e5, -12) + noise(count, -20)
    band = decode(encode(band * np.cos(np.arange(count) / 3000), "cs16"), "cs16")
    inverted = conditioning.get("inverted", False)
    mirrored = conditioning.get("swap_iq", False) != inverted
    first = {"sample_start": 0, "global_index": 0, "datetime": START}
    captures = [first, {"sample_start": gap.start, "global_index": gap.stop}]
    source = sigmf(each_build, np.delete(band.conj() if mirrored else band, gap), captures)
    source |= {"center_frequency": "100M", **conditioning}
    keys = {"fft": {"size": size}, "spectrum": {"average": 8}}
    wide, close = run_both(each_build, source, zoom_of(100e6 + above, span), **keys)

    rate = min(span * 32 // 25, 100_000)
    exact = down_converted(band, above / 1e5, Fraction(rate, 100_000))
    side, hop = math.ceil(span / 2 / rate * size), size - size // 2
    assert len(close.spectra()) >= 3
    for m in close.spectra():
        assert m["sample_rate_hz"] == rate
        assert m.hz == approx(100e6 + above + np.arange(-side, side + 1) * rate / size, abs=1e-4)
        assert abs(m["time_ns"] - START_NS - m["first_sample"] * 10**9 // rate) <= 3
        samples = exact[m["first_sample"] :][: size + (m["frames"] - 1) * hop]
        powers = frame_powers(samples, rate, size)
        kept = powers.mean(axis=0)[size // 2 - side : size // 2 + side + 1]
        assert_close(m.values, kept, powers.max())
    (lost,) = [m["lost_samples"] for m in wide.spectra() if m["lost_samples"]]
    losses = [m["lost_samples"] for m in close.spectra() if m["lost_samples"]]
    assert losses == [math.ceil(lost * rate / 1e5)]


@pytest.mark.parametrize("converter, hz", [({}, 100.02e6), (INVERTER, 99.98e6)])
@pytest.mark.parametrize("scale", ["power", "density"])
def test_real_samples_have_the_levels_of_the_whole(host, converter, hz, scale):
    values = tone(200_000, 0.201, -6).real + noise(200_000, -30).real
    (host.folder / "real").write_bytes(np.round(values * 32768).astype("<i2").tobytes())
    source = file_source(
        host.folder / "real", "rs16", 100_000, center_frequency="100M", **converter
    )
    keys = {"spectrum": {"scale": scale, "interval": "10s"}}
    both = run_both(host, source, zoom_of(hz, "5k"), keys, fft=FLAT, **keys)
    (wide,), (close,) = (subscriber.spectra() for subscriber in both)
    if scale == "power":
        assert close.values.max() == approx(wide.values.max(), abs=0.03)
        assert close.hz[close.values.argmax()] == hz + (-100 if converter else 100)
    else:
        assert np.median(close.values) == approx(np.median(wide.values), abs=0.3)


@pytest.mark.parametrize("swap_iq", [False, True])
def test_remove_dc_takes_out_the_radios_centre_and_not_the_zooms(host, swap_iq):
    band = 0.1 + 0.05j + tone(200_000, 0.003, -20) + noise(200_000, -70)
    source = recorded(host, band.conj() if swap_iq else band, remove_dc=True, swap_iq=swap_iq)
    close = run_both(host, source, zoom_of("100.0003M", "2k"), fft={"bin_width": 5})[1]
    for spectrum in close.spectra():
        assert level_at(spectrum, 100.0003e6) == approx(-20, abs=0.05)
        assert level_at(spectrum, 100e6) < -80
    assert len(close.spectra()) > 10


@pytest.mark.parametrize("wild", [1e3, 1e5, 1e20])
def test_a_wild_sample_spoils_only_its_own_frames_of_a_zoom(host, wild):
    band = 0.02 + tone(150_000, 0.005, -10) + noise(150_000, -70)
    band[50_000] = wild
    source = recorded(host, band, remove_dc=True)
    keys = {"fft": {"size": 64}, "spectrum": {"average": 4}}
    spectra = run_both(host, source, zoom_of("100M", "2k"), **keys)[1].spectra()
    later = [level_at(each, 100e6) for each in spectra if each["first_sample"] > 0.6 * 2560]
    assert len(later) > 10 and max(later) < -80


def test_a_calibration_holds_by_the_place_in_the_radios_band(host):
    levels = shutil.copy(Path(__file__).with_name("calibration_version_1.json"), host.folder)
    source = recorded(host, tone(100_000, -0.45, -20), rate=1_000_000)
    keys = {"calibration": {"file": levels}}
    wide, close = run_both(host, source, zoom_of("99.55M", "10k"), keys, fft=FLAT)
    expected = wide.spectra()[0].values.max()
    assert abs(expected + 50) > 1, "the baseline must count here"
    assert close.spectra()[0]["unit"] == "dBm"
    assert close.spectra()[0].values.max() == approx(expected, abs=0.05)


def test_a_carrier_on_the_zooms_centre_is_a_signal_and_the_radios_spike_is_none(host):
    source = recorded(host, 0.01 + tone(300_000, 0.005, -40) + noise(300_000, -40))
    keys = {"fft": {"size": 256}, "spectrum": {"average": 4}, "detect": {"threshold": 15}}
    close = run_both(host, source, zoom_of("100.0005M", "2k"), **keys)[1]
    signals = [m for m in close.seen if m.header.get("kind") == "signal"]
    assert [m["center_hz"] for m in signals] == approx([100.0005e6], abs=5)


def test_a_recording_that_leaves_the_zoom_gives_nothing_meanwhile(host):
    places = enumerate([100e6, 101e6, 100.02e6])
    captures = [{"sample_start": 50_000 * n, "frequency": hz} for n, hz in places]
    captures[0]["datetime"] = START
    band = np.concatenate([tone(100_000, 0.1, -6), tone(50_000, -0.1, -6)])
    close = run_both(host, sigmf(host, band, captures), zoom_of("100.01M", "2k"), fft=FLAT)[1]
    for spectrum in close.spectra():
        assert_tone(spectrum, 100.01e6, -6)
        assert spectrum["lost_samples"] == 0
    assert {(m["time_ns"] - START_NS) // 500_000_000 for m in close.spectra()} == {0, 2}


def test_tuning_moves_the_zoom_and_it_waits_for_a_radio_that_has_left(host):
    radio, endpoint, control = SoapyRadio(host), free_endpoint(), free_endpoint()
    service = Service(
        host,
        pipeline(radio.source(), endpoint, name="wide", **SHAPE),
        pipeline(zoom_of("100.049M", "5k"), endpoint, name="close", fft=FLAT),
        control={"bind": control},
    )
    subscriber, client = host.subscribe(endpoint), Controller(host, control)

    def status():
        return client.ask("status")["pipelines"][1]

    def assert_at(hz, tuning):
        spectrum = subscriber.until(
            lambda m: m.kind == "spectrum" and (m["pipeline"], m["tuning"]) == ("close", tuning)
        )
        assert (spectrum["center_hz"], status()["center_hz"]) == (hz, hz)
        assert (status()["tuning"], status()["sample_rate_hz"]) == (tuning, 6400)
        assert_tone(spectrum, 100.05e6)

    assert_at(100.049e6, 0)
    flags = "--endpoint", control, "--pipeline", "close", "--frequency", "100.0512M"
    assert host.call("ctl", "tune", *flags).stdout.startswith("close: 100.0512 MHz")
    assert_at(100.0512e6, 1)
    assert next_spectrum(subscriber, "wide")["center_hz"] == 100e6
    refused = client.ask("tune", pipeline="close", center_hz=100.124e6)
    assert refused["code"] == "invalid" and "99.875 MHz to 100.125 MHz" in refused["error"]

    assert client.ask("tune", pipeline="wide", center_hz=101e6)["ok"]
    waiting = subscriber.until(lambda m: m.kind == "status" and m["state"] == "waiting_for_source")
    assert waiting["pipeline"] == "close"
    assert "100.0512 MHz" in waiting["reason"] and "100.875 MHz to 101.125 MHz" in waiting["reason"]
    assert client.ask("tune", pipeline="wide", center_hz=100.1e6)["ok"]
    assert_at(100.0512e6, 3)
    assert status()["state"] == "running"

    assert client.ask("tune", pipeline="wide", center_hz=101e6)["ok"]
    assert client.ask("tune", pipeline="close", center_hz=101.01e6)["tuning"] == 5
    assert subscriber.until(lambda m: m.kind == "spectrum" and m["tuning"] == 5)["bins"] == 51
    service.daemon.stop()


def check(program, zoom, **keys):
    source = {"type": "simulated", "sample_rate": "2.4M", "center_frequency": "100M"}
    pipelines = {"name": "wide", "source": source}, {"name": "close", "source": zoom, **keys}
    return program.call("check", program.write_config(*pipelines))


def test_check_describes_a_zoom_whose_bins_are_at_most_bin_width_apart(host):
    done = check(host, zoom_of("100.3M", "2k"), fft={"bin_width": 0.7})
    assert (done.returncode, done.stderr) == (0, "")
    assert "2 kHz around 100.3 MHz, at 2.56 kS/s, in frames of 1.436 s" in done.stdout
    assert f"{2560 / 3675:.10g} Hz" in done.stdout  # 3,658 would do, but is a slow size.


@pytest.mark.parametrize(
    "zoom, cause",
    [
        ({"from": "wide", "span": "2k"}, "needs a 'center_frequency'"),
        ({"from": "wide", "center_frequency": "100M"}, "needs a 'span'"),
        (zoom_of("100M", 0), "'span' must be"),
        (zoom_of("101.1995M", "2k"), "outside the source's band, 98.8 MHz to 101.2 MHz"),
        (zoom_of("100M", "3M"), "outside the source's band"),
    ],
)
def test_a_zoom_that_cannot_be_is_refused(host, zoom, cause):
    done = check(host, zoom)
    assert done.returncode == 2 and cause in done.stderr, done.stderr


def test_analyze_zooms(host):
    band = tone(400_000, 0.1234, -20) * (np.arange(400_000) > 200_000) + noise(400_000, -30)
    sigmf(host, band, [{"sample_start": 0, "frequency": 100e6}])
    flags = "in.sigmf-meta", "--zoom", "100.012M:1k", "--bin-width", "10"
    analyze(host, *flags, "-o", "a.npy", "a.png", "--waterfall", "rows.npy", *SMALL)
    table, rows = np.load(host.folder / "a.npy"), np.load(host.folder / "rows.npy")
    assert table["frequency_hz"] == approx(100.012e6 + np.arange(-500, 501, 10), abs=1e-3)
    first = round(rows["time_s"][0] * 1280)
    exact = down_converted(band, 0.12, Fraction(1280, 100_000))[first:]
    powers = frame_powers(exact, 1280, 128)[: len(rows), 14:115]
    assert_close(table["mean_dbfs"], powers.mean(axis=0), powers.max())
    picture = Picture(host.folder / "a.png")
    assert not picture.gaps().any()
    bright = picture.bright()
    down, across = (np.mean(at) / size for at, size in zip(np.nonzero(bright), bright.shape))
    assert (down, across) == approx((0.75, 0.837), abs=0.02)

    for zoom, cause in [
        ("100.05M:1k", "outside the source's band, 99.95 MHz to 100.05 MHz"),
        ("100M", "such as 143.05M:2k"),
        ("100M:0", "at least 1 Hz"),
        ("100M:100", "is shorter than one frame: it has 512 samples"),
    ]:
        assert cause in refusal(host, "in.sigmf-meta", "--zoom", zoom, "-o", "b.npy")
