"""Levels in dBm: measuring them, applying them, and refusing to where they would be wrong."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from harness import file_source, free_endpoint, pipeline
from live_rigs import finish
from operator_rigs import Controller, Service, next_spectrum
from sweep_rigs import BandRadio, next_sweep, ranges

# Written by the first release that had calibration files. Every later one must read it.
VERSION_1 = Path(__file__).with_name("calibration_version_1.json")
WINDOWS = ["rectangular", "hann", "hamming", "blackman", "blackman-harris", "flat-top", "kaiser"]
BRIEF = {"spectrum": {"interval": "20ms"}}


def config_of(program, source, **keys):
    return program.write_config(pipeline(source, free_endpoint(), **keys))


def calibrate(program, what, source, *flags, status=0):
    """Adds to levels.json, and returns what it printed."""
    config = config_of(program, source, calibration={"file": "levels.json"})
    done = program.call("calibrate", what, config, *flags)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def tone_flags(hz, dbm):
    return "--frequency", hz, "--level", dbm, "--duration", "0.2s"


def recording(program, name, tones=(), samples=100_000, noise=1e-4, envelope=1):
    """At 1 MS/s round 100 MHz. Each tone is a distance from there, and an amplitude."""
    x = np.random.default_rng(1).normal(0, noise, 2 * samples).view(complex)
    for hz, amplitude in tones:
        x += envelope * amplitude * np.exp(2j * np.pi * hz / 1e6 * np.arange(samples))
    x.astype("<c8").tofile(program.folder / name)
    return file_source(program.folder / name, "cf32", center_frequency="100M")


def refusal(program, source, calibration, **keys):
    done = program.call("check", config_of(program, source, calibration=calibration, **keys))
    assert done.returncode == 2, done.stdout
    return done.stderr


@pytest.mark.parametrize(
    "sizes",
    [(16, 1001), pytest.param((64, 255, 2048, 4096, 65536, 1 << 20), marks=pytest.mark.full)],
)
def test_a_calibrated_tone_is_right_for_every_window_and_size(host, sizes):
    # The generator's tone falls between two bins of the measurement.
    known = recording(host, "known", [(123_456, 0.1)])
    calibrate(host, "tone", known, *tone_flags("100.123456M", "-47 dBm"))
    worst = 0
    for size in sizes:
        source = recording(host, "other", [(-(size // 5) * 1e6 / size, 0.01)], max(2 * size, 9999))
        endpoints = [free_endpoint() for _ in WINDOWS]
        keys = {"calibration": {"file": "levels.json"}, "lossless": True}
        pipelines = [
            pipeline(source, endpoint, name=window, **keys, fft={"size": size, "window": window})
            for window, endpoint in zip(WINDOWS, endpoints)
        ]
        pipelines[-1]["fft"]["beta"] = 8.6
        daemon = host.start(host.write_config(*pipelines))
        for subscriber in [host.subscribe(endpoint) for endpoint in endpoints]:
            spectrum = subscriber.spectrum()
            assert spectrum["unit"] == "dBm"
            worst = max(worst, abs(spectrum.values[size // 2 - size // 5] + 67))
        assert daemon.wait() == 0
    print(f"worst error: {worst:.4f} dB")
    assert worst < 0.1


def test_a_radio_is_calibrated_for_sweeps_and_for_retunes(host):
    # The radio reads 30 dB high at a gain of 20 dB. The tones are measured on the filter's slope.
    radio = BandRadio(host)
    for gain in (20, 30):
        source = radio.source(gain=gain, center_frequency="100M")
        radio.hear({100.95e6: -30})
        words = calibrate(host, "tone", source, *tone_flags("100.95M", -60))
        assert f"offset is -{gain + 8}." in words
        radio.hear({})
        calibrate(host, "baseline", source, "--duration", "1.5s")
    radio.hear({104e6: -30})
    calibrate(host, "tone", radio.source(), *tone_flags("104M", -60))

    tones = [100.2e6, 101.665e6, 102.5e6, 104.99e6]
    radio.hear(dict.fromkeys(tones, -25))
    keys = {"calibration": {"file": "levels.json"}, "fft": {"bin_width": "1k"}, **BRIEF}
    daemon, subscriber = host.launch(radio.source(), sweep=ranges(("100M", "105M")), **keys)
    (spectrum,) = next_sweep(subscriber)
    finish(daemon, subscriber)
    # So short a baseline is noisy, but without one they would be over 1 dB out.
    assert list(spectrum.values[np.isin(spectrum.hz, tones)]) == pytest.approx([-55] * 4, abs=0.2)

    radio.hear({101e6: -25})
    address, endpoint = f"ipc://{host.folder}/control", free_endpoint()
    source = radio.source(center_frequency="100.5M")
    service = Service(host, pipeline(source, endpoint, **keys), control={"bind": address})
    subscriber, client = host.subscribe(endpoint), Controller(host, address)
    subscriber.spectrum()
    for fields, cause in [
        ({"gain": "auto"}, "cannot be automatic"),
        ({"gain": 25}, "no baseline for a gain of 25 dB; its gains are: 20 dB, 30 dB"),
        ({"center_hz": 200e6}, "does not reach 200 MHz"),
        ({"center_hz": 104e6, "gain": 30}, "at a gain of 30 dB its entries cover 98.55 MHz to"),
    ]:
        reply = client.ask("tune", **fields)
        assert reply["code"] == "invalid" and cause in reply["error"]
    for fields in ({"gain": 30}, {"center_hz": 101.8e6}, {"gain": 20}):
        assert client.ask("tune", **fields)["ok"]
        next_spectrum(subscriber, "test")
    finish(service.daemon, subscriber)
    for spectrum in subscriber.spectra():
        assert spectrum.values.max() == pytest.approx(-55, abs=0.25)


def test_a_calibration_behind_an_inverting_converter(host):
    radio = BandRadio(host, {1149.05e6: -30})
    source = radio.source(center_frequency="4000M", frequency_offset="5150M", inverted=True)
    calibrate(host, "tone", source, *tone_flags("4000.95M", -60))
    radio.hear({})
    calibrate(host, "baseline", source, "--duration", "1.5s")
    radio.hear({1149.8e6: -25, 1150.95e6: -25})
    keys = {"calibration": {"file": "levels.json"}, "fft": {"bin_width": "1k"}, **BRIEF}
    spectrum = host.launch(source, **keys)[1].spectrum()
    at_tones = np.isin(spectrum.hz, [4000.2e6, 3999.05e6])
    assert list(spectrum.values[at_tones]) == pytest.approx([-55, -55], abs=0.25)


def test_an_offset_gives_densities_too(host):
    source = recording(host, "noise", noise=0.01)
    keys = {"calibration": {"offset": "-40 dB"}, "spectrum": {"scale": "density"}}
    spectrum = host.run_to_end(source, **keys).spectra()[0]
    assert spectrum["unit"] == "dBm/Hz"
    assert np.mean(10 ** (spectrum.values / 10.0)) == pytest.approx(2e-4 / 1e6 / 1e4, rel=0.02)


def test_a_version_1_file_still_gives_its_levels(each_build):
    shutil.copy(VERSION_1, each_build.folder / "levels.json")
    source = recording(each_build, "tones", [(125_000, 0.1), (-437_500, 0.1)], samples=4096)
    spectrum = each_build.run_to_end(source, calibration={"file": "levels.json"}).spectra()[0]
    # It was made from a tone of -50 dBm that read -20 dBFS, and noise 3 dB down at the edges.
    assert spectrum["unit"] == "dBm"
    assert list(spectrum.values[[1280, 128]]) == pytest.approx([-50, -47], abs=0.1)


def edited(change):
    def edit(text):
        document = json.loads(text)
        del document["crc32"]
        change(document)
        return json.dumps(document)

    return edit


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda text: "", "is damaged: it is empty"),
        (lambda text: text[:-200], "is damaged: it is not whole JSON"),
        (lambda text: text.replace('"offset_db":-', '"offset_db":'), "its checksum is wrong"),
        (lambda text: text.replace("crc32", "crc33"), "'crc33' does not belong"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "format version 2"),
        (lambda text: "[" * 100_000, "nested too deeply"),
        (lambda text: "{}", "not one that 'spectrad calibrate' wrote"),
        (edited(lambda d: d.pop("entries")), "'entries' is missing"),
        (edited(lambda d: d["entries"].append(d["entries"][0])), "two entries"),
        (edited(lambda d: d["baselines"][0]["shape_db"].append(None)), "must be a number"),
        (edited(lambda d: d["settings"].update(type="udp")), "'type' was 'udp', and is 'file'"),
    ],
)
def test_a_file_that_will_not_do_is_refused_and_left_alone(host, damage, cause):
    path, text = host.folder / "levels.json", damage(VERSION_1.read_text())
    path.write_text(text)
    source = recording(host, "tone", [(125_000, 0.1)], samples=8192)
    words = refusal(host, source, {"file": "levels.json"})
    assert cause in words and "levels.json" in words and "config0.yaml:" in words
    assert cause in calibrate(host, "tone", source, *tone_flags("100.125M", -50), status=2)
    assert path.read_text() == text


def test_other_settings_and_automatic_gain_are_refused(host):
    radio = BandRadio(host, {100e6: -30})
    file, tuned = {"file": "levels.json"}, {"center_frequency": "100M"}
    assert "cannot be read: No such file" in refusal(host, radio.source(**tuned), file)
    calibrate(host, "tone", radio.source(), *tone_flags("100M", -60))
    tunings = radio.tunings()
    for change, cause in [
        ({"gain": "auto"}, "'gain' is auto"),
        ({"device": radio.device + ",digital_agc=true"}, "'digital_agc' is on"),
        ({"gain": 21}, "no entry for a gain of 21 dB"),
        ({"sample_rate": "2M"}, "'sample_rate' was '2400000', and is '2000000'"),
        ({"bias_tee": True}, "'bias_tee' was not set"),
        ({"gains": {"LNA": 8}}, "'gains.lna' was not set"),
        ({"center_frequency": "433M"}, "does not reach 433 MHz"),
    ]:
        assert cause in refusal(host, radio.source(**{**tuned, **change}), file)
    assert "not reach 108 MHz" in refusal(host, radio.source(), file, sweep=ranges(("99M", "108M")))
    table = [{"frequency": "100M", "offset": 1}]
    assert "keep to one" in refusal(host, radio.source(**tuned), {**file, "table": table})
    assert "two entries" in refusal(host, radio.source(**tuned), {"table": table * 2})
    server = {"type": "rtl_tcp", "sample_rate": "2.4M", **tuned}
    assert "set 'gain' in dB" in refusal(host, server, {"offset": 1})
    server.update(gain=9, digital_agc=True)
    assert "'digital_agc' is on" in refusal(host, server, {"offset": 1})
    assert radio.tunings() == tunings

    shutil.copy(VERSION_1, host.folder / "levels.json")
    source = {**recording(host, "noise", samples=4096), "sample_rate": "2M"}
    assert "made at 1 MS/s, but the source gives 2 MS/s" in refusal(host, source, file)


def test_a_measurement_that_would_mislead_writes_nothing(host):
    tone, fading = tone_flags("100.2M", -50), np.linspace(1, 0.5, 100_000)
    comb = [(hz, 0.001) for hz in range(200_000, 240_000, 2000)]
    for what, signal, flags, cause in [
        ("tone", {}, tone, "there is no tone"),
        ("tone", {"tones": [(211_000, 0.1)]}, tone, "there is no tone"),
        ("tone", {"tones": [(200_000, 1)]}, tone, "clipped"),
        ("tone", {"tones": [(200_000, 0.1)], "envelope": fading}, tone, "not steady"),
        ("tone", {}, tone_flags("101M", -50), "cannot be measured with the source at 100 MHz"),
        ("tone", {}, tone[:2], "its --level"),
        ("baseline", {}, (), "too few for a steady baseline"),
        ("baseline", {"samples": 1_100_000, "noise": 0}, (), "gives no noise"),
        ("baseline", {"samples": 1_100_000, "tones": comb}, (), "stands out near 100.2"),
    ]:
        assert cause in calibrate(host, what, recording(host, "heard", **signal), *flags, status=2)
    radio = BandRadio(host)
    radio.fail("absent")
    assert "nothing was measured" in calibrate(host, "tone", radio.source(), *tone, status=1)
    assert not list(host.folder.glob("*.json")) and not list(host.folder.glob(".*"))
