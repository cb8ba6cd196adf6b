"""Debian's own SoapySDR modules over stand-ins for the vendors' libraries, and other servers."""

import json
import signal
import struct
import time

import numpy as np
import pytest

from harness import free_endpoint, pipeline
from live_rigs import SHAPE, TONE_DB, SoapyRadio, assert_tone, finish, use_real_module
from rtl_tcp_rig import NO_TUNER, Server


def soapy(device, **keys):
    return {"type": "soapy", "device": device, "sample_rate": "2.4M", **keys}


def run(program, source, **keys):
    return program.call("run", program.write_config(pipeline(source, free_endpoint(), **keys)))


def problems_with_radios(program):
    result = program.call("doctor", "--json", "--opencl-library", program.folder / "none.so")
    findings = json.loads(result.stdout)["sections"]["radios"]
    return {found["id"]: found for found in findings if found.get("fix")}


def test_an_airspy_runs_only_at_a_rate_of_its_own(host):
    use_real_module(host, "airspy", FAKE_RADIO_TONE="434.92e6")
    source = soapy("driver=airspy", center_frequency="433.92M")
    result = run(host, source)
    assert result.returncode == 2 and "it has 2.5 MS/s, 10 MS/s" in result.stderr
    daemon, subscriber = host.launch({**source, "sample_rate": "2.5M"}, **SHAPE)
    assert_tone(subscriber.spectrum(), 434.92e6, TONE_DB - 6.02)
    finish(daemon, subscriber)


def test_a_hackrf_that_is_held_up_leaves_no_ghost_in_a_sweep(host):
    use_real_module(host, "hackrf", FAKE_RADIO_TONE="103.3e6")
    sweep = {"ranges": [{"start": "100M", "stop": "112M"}]}
    source = soapy("driver=hackrf", sample_rate="8M", gain=30)
    daemon, subscriber = host.launch(source, sweep=sweep, **SHAPE)
    subscriber.spectrum()
    for _ in range(25):
        daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(0.04)
        daemon.process.send_signal(signal.SIGCONT)
        time.sleep(0.11)
    subscriber.spectrum()
    finish(daemon, subscriber)
    for spectrum in subscriber.spectra():
        elsewhere = np.abs(spectrum.hz - 103.3e6) > 50 * spectrum["step_hz"]
        assert spectrum.values[elsewhere].max() < TONE_DB - 30
        assert spectrum.values.max() == pytest.approx(TONE_DB, abs=0.2)


@pytest.mark.parametrize(
    "devices", [["driver=rtlsdr,serial=1", "serial = 1, driver=rtlsdr"], [None, None]]
)
def test_check_refuses_one_device_in_two_pipelines(host, devices):
    sources = [{"type": "soapy", "sample_rate": "1M", "center_frequency": "1G"} for _ in devices]
    for source, device in zip(sources, devices):
        source.update({"device": device} if device else {})
    both = [pipeline(it, free_endpoint(), name=name) for it, name in zip(sources, "ab")]
    result = host.call("check", host.write_config(*both))
    assert result.returncode == 2 and "'a' has the same 'device'" in result.stderr


def test_of_two_pipelines_on_one_stick_one_fails_and_the_other_is_right(host):
    use_real_module(host, "rtlsdr", FAKE_RTLSDR_TONE="434.2e6", FAKE_RTLSDR_SERIALS="1,1")
    assert "2 radios have the serial 1" in problems_with_radios(host)["equal_serials"]["text"]
    endpoint = free_endpoint()
    sources = {
        "a": soapy("driver=rtlsdr", center_frequency="433.92M"),
        "b": soapy("driver=rtlsdr,serial=1", center_frequency="434.5M"),
    }
    both = [pipeline(source, endpoint, name=name, **SHAPE) for name, source in sources.items()]
    daemon = host.start(host.write_config(*both))
    daemon.await_log("in use by another pipeline")
    subscriber = host.subscribe(endpoint)
    for _ in range(5):
        assert_tone(subscriber.spectrum(), 434.2e6)
    assert len({spectrum["pipeline"] for spectrum in subscriber.spectra()}) == 1


V4 = {"FAKE_RTLSDR_PRODUCT": "Blog V4", "FAKE_RTLSDR_TUNER": "6", "FAKE_RTLSDR_TONE": "4.1e6"}


def test_a_blog_v4_is_refused_under_a_library_that_does_not_know_it(host):
    use_real_module(host, "rtlsdr", **V4)
    result = run(host, soapy("driver=rtlsdr", center_frequency="100M"))
    assert result.returncode == 1 and "install librtlsdr 2.0" in result.stderr
    assert "librtlsdr 2.0" in problems_with_radios(host)["old_librtlsdr"]["fix"]


def test_a_blog_v4_sweeps_short_wave_under_one_that_does(host):
    use_real_module(host, "rtlsdr", "rtlsdr/libfake_rtlsdr_2.so", **V4)
    assert "old_librtlsdr" not in problems_with_radios(host)
    sweep = {"ranges": [{"start": "3M", "stop": "6M"}]}
    daemon, subscriber = host.launch(soapy("driver=rtlsdr", gain=20), sweep=sweep, **SHAPE)
    assert_tone(subscriber.spectrum(), 4.1e6)
    assert "outside the range" not in daemon.log
    finish(daemon, subscriber)


@pytest.mark.parametrize("kind", ["soapy", "rtl_tcp"])
def test_a_radio_needs_a_frequency_or_a_sweep(host, kind):
    config = host.write_config(pipeline({"type": kind, "sample_rate": "1M"}, free_endpoint()))
    result = host.call("check", config)
    assert result.returncode == 2 and "set 'center_frequency', or a 'sweep'" in result.stderr


def test_a_radio_that_blocks_and_silently_loses_samples_keeps_sweeping(host):
    radio = SoapyRadio(host, tone=100.33e6, key="PlutoSDR", blocking="yes", keeps=0.6)
    source = {"type": "soapy", "device": radio.device, "sample_rate": "1M"}
    sweep = {"ranges": [{"start": "100M", "stop": "100.9M"}]}
    daemon, subscriber = host.launch(source, sweep=sweep, **SHAPE)
    for _ in range(6):
        assert subscriber.spectrum().values.max() == pytest.approx(TONE_DB, abs=0.1)
    daemon.stop()
    # A busy machine makes a true backlog now and then, so the shortest sweep counts.
    assert min(np.diff([sweep["first_sample"] for sweep in subscriber.spectra()])) < 750_000


def rsp_tcp(sample_format):
    block = b"RSP0" + struct.pack(">5I", 1, 0x81, 0, 255, sample_format) + bytes(21)
    return Server(b"RTL0" + struct.pack(">II", 5, 28), block[:2], block[2:30], block[30:])


def hfp_tcp(bits):
    return Server(b"HFP0001" + bytes([ord("0") + bits]) + struct.pack(">I", 1))


def test_the_block_of_rsp_tcp_is_skipped_and_its_automatic_gain_turned_off(host):
    server = rsp_tcp(1)
    daemon, subscriber = host.launch(server.source(gain=20), **SHAPE)
    assert_tone(subscriber.spectrum(), 100.05e6)
    subscriber.until(lambda _: server.commands[-3:] == [(0x22, 0), (3, 1), (4, 200)])
    finish(daemon, subscriber)


@pytest.mark.parametrize("make, argument", [(rsp_tcp, 2), (hfp_tcp, 16)])
def test_a_server_of_16_bit_samples_is_refused(host, make, argument):
    result = run(host, make(argument).source())
    assert result.returncode == 1 and "sends 16-bit samples" in result.stderr


def test_hfp_tcp_is_accepted(host):
    daemon, subscriber = host.launch(hfp_tcp(8).source(), **SHAPE)
    assert_tone(subscriber.spectrum(), 100.05e6)
    finish(daemon, subscriber)


def test_a_server_with_no_tuner_is_refused(host):
    result = run(host, Server(NO_TUNER).source())
    assert result.returncode == 2 and "Set 'tunes: true'" in result.stderr


@pytest.mark.parametrize("tunes", [True, False])
def test_unless_the_config_says_whether_it_tunes(host, tunes):
    server = Server(NO_TUNER)
    daemon, subscriber = host.launch(server.source(tunes=tunes), **SHAPE)
    assert_tone(subscriber.spectrum(), 100.05e6)
    finish(daemon, subscriber)
    assert server.commands == ([(7, 0), (2, 250_000), (1, 100_000_000)] if tunes else [])
