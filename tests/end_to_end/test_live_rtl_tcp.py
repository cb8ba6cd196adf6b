"""The real rtl_tcp, over a stand-in for librtlsdr."""

import signal
import time

import pytest

from harness import free_endpoint, pipeline, wait_until
from live_rigs import (
    SHAPE,
    assert_gap_is_reported,
    assert_tone,
    await_outage,
    finish,
    spectrum_after,
)


def test_every_setting_arrives_and_no_sample_of_the_old_tuning_is_used(host, server):
    source = server.source(
        gain=20,
        ppm=-12,
        bias_tee=True,
        digital_agc=False,
        direct_sampling="off",
        offset_tuning=False,
        rtl_crystal="28.8M",
        tuner_crystal="16M",
        if_gains={1: -3, 6: 9},
    )
    daemon, subscriber = host.launch(source, **SHAPE)
    subscriber.status("waiting_for_source")
    server.start()
    first = subscriber.spectrum()
    assert first["first_sample"] == 2 * 131_072 + 120_000
    assert_tone(first, 434.2e6)
    assert " ".join(server.calls()) == (
        "test_mode=0 direct_sampling=0 rtl_crystal=28800000 tuner_crystal=16000000 ppm=-12 "
        "rate=2400000 frequency=433920000 manual_gain=1 gain=197 "
        "if_gain_1=-30 if_gain_6=90 digital_agc=0 bias_tee=1"
    )
    assert "gain 19.7 dB" in daemon.log
    assert finish(daemon, subscriber)["samples_discarded"] >= first["first_sample"]


@pytest.mark.parametrize(
    "keys, calls",
    [({"gain": "Auto"}, ["manual_gain=0"]), ({"gain_index": 3}, ["manual_gain=1", "gain=27"])],
)
def test_other_ways_to_set_the_gain(host, server, keys, calls):
    server.start()
    daemon, subscriber = host.launch(server.source(settle=0, **keys), **SHAPE)
    subscriber.spectrum()
    wait_until(lambda: len(server.calls()) >= 3 + len(calls), "the settings")
    assert server.calls()[3:] == calls
    finish(daemon, subscriber)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "stalls"])
def test_a_server_that_fails_is_awaited_and_set_up_again(host, server, how):
    server.start()
    daemon, subscriber = host.launch(server.source(gain=30), **SHAPE)
    subscriber.spectrum()
    setup = server.calls()
    failed_ns = time.time_ns()
    server.process.send_signal(how)
    told_ns = await_outage(subscriber, failed_ns)["time_ns"]

    server.kill()
    server.start()
    after = spectrum_after(subscriber, told_ns)
    assert_tone(after, 434.2e6)
    assert_gap_is_reported(subscriber, after)
    assert server.calls() == setup
    finish(daemon, subscriber)


def test_a_rate_that_the_stick_refuses_is_warned_of(host, server):
    server.start()
    daemon, _ = host.launch(server.source(sample_rate="800k"), **SHAPE)
    daemon.await_log("an RTL stick cannot sample at 800 kS/s")


@pytest.mark.parametrize("center", [2_150_000_000, 2**32 - 1])
def test_frequencies_that_need_all_32_bits(armv7, server, center):
    server.start(tone=center + 200e3)
    source = server.source(sample_rate="1M", center_frequency=center)
    daemon, subscriber = armv7.launch(source, fft={**SHAPE["fft"], "overlap": 0})
    assert_tone(subscriber.spectrum(), center + 200e3)
    assert f"frequency={center}" in server.calls()
    assert "cannot tune to" in daemon.log
    finish(daemon, subscriber)


def test_a_frequency_beyond_32_bits_is_refused(each_build, server):
    source = server.source(center_frequency=2**32)
    result = each_build.call("check", each_build.write_config(pipeline(source, free_endpoint())))
    assert result.returncode == 2
    assert "'center_frequency' asks rtl_tcp for 4294967296 Hz" in result.stderr
