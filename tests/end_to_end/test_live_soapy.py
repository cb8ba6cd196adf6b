"""The real SoapySDR library, with a module that stands in for a radio."""

import json
import time
from pathlib import Path

import pytest

from harness import assert_accounted, free_endpoint, pipeline, wait_until
from live_rigs import (
    SHAPE,
    SoapyRadio,
    assert_gap_is_reported,
    assert_tone,
    await_outage,
    cpu_seconds,
    finish,
    spectrum_after,
    use_soapy_modules,
)


@pytest.mark.parametrize(
    "driver",
    [
        {"native": "CS8", "scale": 128},
        {"native": "CS16", "scale": 2048},
        {"native": "CS12", "scale": 2048, "offers": "CF32"},
    ],
    ids=lambda driver: driver["native"],
)
def test_levels_follow_the_full_scale_and_the_axis_what_the_radio_accepted(host, driver):
    source = SoapyRadio(host, **driver).source(sample_rate=250_300, center_frequency=100_000_040)
    daemon, subscriber = host.launch(source, **SHAPE)
    spectrum = subscriber.spectrum()
    assert (spectrum["sample_rate_hz"], spectrum["center_hz"]) == (250e3, 100e6)
    assert_tone(spectrum, 100.05e6)
    assert "samples at 250 kS/s, not at 250.3 kS/s" in daemon.log
    finish(daemon, subscriber)


@pytest.mark.parametrize("tone", [2.15e9, 4.3e9, 5.8e9])
def test_frequencies_beyond_32_bits(armv7, tone):
    radio = SoapyRadio(armv7, tone=tone)
    daemon, subscriber = armv7.launch(radio.source(center_frequency=tone - 50e3), **SHAPE)
    spectrum = subscriber.spectrum()
    assert spectrum["center_hz"] == tone - 50e3
    assert_tone(spectrum, tone)
    assert f"frequency={tone - 50e3:.0f}" in radio.calls()
    finish(daemon, subscriber)


def test_dc_removal_follows_a_format_that_was_not_foreseen(host):
    source = SoapyRadio(host, native="CS8", scale=128).source(remove_dc=True)
    daemon, subscriber = host.launch(source, **SHAPE)
    assert_tone(subscriber.spectrum(), 100.05e6)
    finish(daemon, subscriber)


def test_a_converter_moves_the_tuning_but_not_the_axis(host):
    radio = SoapyRadio(host, tone=132.05e6)
    source = radio.source(center_frequency="7M", frequency_offset="-125M")
    daemon, subscriber = host.launch(source, **SHAPE)
    assert_tone(subscriber.spectrum(), 7.05e6)
    assert "frequency=132000000" in radio.calls()
    finish(daemon, subscriber)


def test_an_overflow_is_exact_loss_and_no_frame_spans_it(host):
    radio = SoapyRadio(host, loss="overflow", lose_at=100_000, lose=54_321)
    daemon, subscriber = host.launch(radio.source(), **SHAPE)
    after = subscriber.until(lambda m: m.kind == "spectrum" and m["first_sample"] > 100_000)
    assert (after["first_sample"], after["lost_samples"]) == (154_321, 54_321)
    assert finish(daemon, subscriber)["samples_lost"] == 54_321


@pytest.mark.parametrize("fault", ["absent", "error", "stall", "instant"])
def test_a_failing_radio_is_awaited_idly_and_set_up_again(host, fault):
    radio = SoapyRadio(host)
    source = radio.source(
        gain="20 dB",
        ppm=3,
        bias_tee=True,
        channel=1,
        antenna="LNAW",
        bandwidth="200k",
        gains={"LNA": 16},
        settings={"direct_samp": 2},
        stream_args={"buffers": 30},
    )
    daemon, subscriber = host.launch(source, **SHAPE)
    subscriber.spectrum()
    setup = radio.calls()
    assert " ".join(setup) == (
        "direct_samp=2 biastee=true antenna=LNAW ppm=3 rate=250000 bandwidth=200000 "
        "frequency=100000000 agc=0 gain=20 LNA=16 channel=1 buffers=30 stream=1"
    )

    lines, cpu = len(daemon.log.splitlines()), cpu_seconds(daemon)
    failed_ns = radio.fail(fault)
    await_outage(subscriber, failed_ns)
    wait_until(lambda: time.time_ns() > failed_ns + 3e9, "some retries")
    assert cpu_seconds(daemon) - cpu < 0.3
    assert len(daemon.log.splitlines()) - lines <= 7, daemon.log

    radio.mend()
    after = spectrum_after(subscriber, failed_ns + 1e9)
    assert after["time_ns"] == pytest.approx(time.time_ns(), abs=2e9)
    assert_tone(after, 100.05e6)
    assert_gap_is_reported(subscriber, after)
    assert radio.calls() == setup
    assert (radio.folder / "calls").read_text().count("open=1") > 1
    finish(daemon, subscriber)


def test_a_radio_that_is_absent_at_the_start_is_awaited(host):
    radio = SoapyRadio(host)
    radio.fail("absent")
    daemon, subscriber = host.launch(radio.source(), **SHAPE)
    status = subscriber.until(lambda m: "no fake radio is plugged in" in (m["reason"] or ""))
    assert status["state"] == "waiting_for_source"
    radio.mend()
    spectrum = subscriber.spectrum()
    assert (spectrum["first_sample"], spectrum["lost_samples"]) == (0, 0)
    finish(daemon, subscriber)


def test_a_missing_module_is_named_and_found_once_it_is_installed(host):
    radio = SoapyRadio(host)
    module = Path(host.env["SOAPY_SDR_PLUGIN_PATH"])
    host.env["SOAPY_SDR_PLUGIN_PATH"] = str(host.folder / "later")
    daemon, subscriber = host.launch(radio.source(), **SHAPE)
    daemon.await_log("no SoapySDR module for it is installed")
    (host.folder / "later").symlink_to(module)
    assert_tone(subscriber.spectrum(), 100.05e6)
    finish(daemon, subscriber)


@pytest.mark.parametrize("when", ["opening", "reading"])
def test_a_driver_that_never_returns_holds_up_neither_others_nor_shutdown(host, when):
    stuck, sound = SoapyRadio(host, "stuck"), SoapyRadio(host, "sound")
    endpoint = free_endpoint()
    config = host.write_config(
        pipeline(stuck.source(), endpoint, name="stuck", **SHAPE),
        pipeline(sound.source(), endpoint, name="sound", **SHAPE),
    )
    if when == "opening":
        stuck.fail("hang")
    daemon = host.start(config)
    of_stuck, of_sound = (
        host.subscribe(endpoint, [f"spectrum/{name}/", f"status/{name}/"])
        for name in ("stuck", "sound")
    )
    if when == "reading":
        of_stuck.spectrum()
        await_outage(of_stuck, stuck.fail("hang"))
    else:
        assert of_stuck.status()["state"] == "waiting_for_source"
    assert_tone(spectrum_after(of_sound, time.time_ns()), 100.05e6)
    finish(daemon, of_sound)
    assert_accounted(of_stuck.status("finished", "failed"))


def test_a_name_that_the_radio_lacks_stops_the_start(host):
    config = host.write_config(pipeline(SoapyRadio(host).source(antenna="TX"), free_endpoint()))
    result = host.call("run", config)
    assert result.returncode == 2
    assert "no antenna 'TX'; it has RX, LNAW" in result.stderr


def test_soapy_is_loaded_only_by_a_running_pipeline_that_uses_it(host):
    radio = SoapyRadio(host)
    config = host.write_config(pipeline(radio.source(), free_endpoint()))
    assert host.call("check", config).returncode == 0
    assert not (radio.folder / "calls").exists()

    for source, loaded in [({"type": "simulated"}, False), (radio.source(), True)]:
        daemon, subscriber = host.launch(source)
        subscriber.spectrum()
        assert ("libSoapySDR" in Path(f"/proc/{daemon.process.pid}/maps").read_text()) == loaded
        finish(daemon, subscriber)


def doctor_on_radios(program):
    result = program.call("doctor", "--json", "--opencl-library", program.folder / "none.so")
    assert result.returncode == 0, result.stderr
    return {found["id"]: found for found in json.loads(result.stdout)["sections"]["radios"]}


def test_doctor_lists_a_radio_with_its_device_string(each_build):
    assert doctor_on_radios(each_build)["soapy_drivers"]["text"] == "SoapySDR has no modules"
    use_soapy_modules(each_build, "radio")
    radio = doctor_on_radios(each_build)["radio"]
    assert radio["text"] == 'Fake radio; use device: "driver=fake,serial=0001"'


@pytest.mark.parametrize(
    "how, words", [("crash", "crashed"), pytest.param("hang", "hung", marks=pytest.mark.full)]
)
def test_a_broken_module_is_named_by_doctor_and_hides_no_other(host, how, words):
    radio = SoapyRadio(host)
    use_soapy_modules(host, "broken", "radio")
    host.env["FAKE_SOAPY_BROKEN"] = how
    findings = doctor_on_radios(host)
    assert f"libfake_soapy_broken.so {words}" in findings["broken_soapy_module"]["text"]
    assert "Fake radio" in findings["radio"]["text"]

    daemon, subscriber = host.launch(radio.source(), **SHAPE)
    assert_tone(subscriber.spectrum(), 100.05e6)
    finish(daemon, subscriber)


def test_doctor_names_a_module_that_does_not_load(host):
    (host.folder / "libjunk.so").write_text("junk")
    host.env["SOAPY_SDR_PLUGIN_PATH"] = str(host.folder)
    assert "libjunk.so cannot be loaded" in doctor_on_radios(host)["broken_soapy_module"]["text"]
