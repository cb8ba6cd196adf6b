"""Retuning a running radio."""

import signal
import time

import numpy as np
import pytest

from harness import free_endpoint, pipeline, wait_until
from live_rigs import SHAPE, RtlTcpServer, SoapyRadio, assert_tone, finish
from operator_rigs import Controller, Service, frozen_thread, next_spectrum


class Tunable(Service):
    def __init__(self, program, source):
        self.address, endpoint = f"ipc://{program.folder}/control", free_endpoint()
        super().__init__(
            program, pipeline(source, endpoint, **SHAPE), control={"bind": self.address}
        )
        self.subscriber = program.subscribe(endpoint)
        self.subscriber.spectrum()
        self.client = Controller(program, self.address)

    def tune(self, **fields):
        reply = self.client.ask("tune", **fields)
        assert reply["ok"], reply
        assert next_spectrum(self.subscriber, "test")["center_hz"] == reply["center_hz"]
        return reply

    def finish(self, tone_hz):
        """In every spectrum the tone is where it truly is, and nowhere else."""
        last = finish(self.daemon, self.subscriber)
        for spectrum in self.subscriber.spectra():
            elsewhere = np.abs(spectrum.hz - tone_hz) > 8 * spectrum["step_hz"]
            assert spectrum.values[elsewhere].max() < -40, spectrum.header
            assert spectrum.values.max() > -7
        return last


@pytest.fixture
def server(tmp_path):
    server = RtlTcpServer(tmp_path)
    server.start(tone=434.2e6)
    yield server
    server.kill()


@pytest.mark.parametrize("remove_dc", [False, True])
def test_no_stale_sample_is_published_under_the_new_frequency(each_build, remove_dc):
    radio = SoapyRadio(each_build, lag=16_384)
    service = Tunable(each_build, radio.source(remove_dc=remove_dc))
    for hz in (100.1e6, 99.98e6, 100.13e6):
        reply = service.tune(center_hz=hz + 40)
        assert (reply["center_hz"], reply["confirmed"], reply["gain"]) == (hz, True, None)
    assert service.finish(100.05e6)["samples_discarded"] > 3 * 16_384
    events = [m for m in service.subscriber.seen if m.kind == "event" and m["kind"] == "tuned"]
    assert [event["center_hz"] for event in events] == [100.1e6, 99.98e6, 100.13e6]


def test_settle_covers_a_slower_driver(host):
    service = Tunable(host, SoapyRadio(host, lag=100_000).source(settle="450ms"))
    service.tune(center_hz=100.1e6)
    service.finish(100.05e6)


def test_a_tuning_allows_for_a_converter_and_outlasts_an_outage_and_a_reload(host):
    radio = SoapyRadio(host, tone=132.05e6)
    source = radio.source(center_frequency="7M", frequency_offset="-125M", gains={"LNA": 5})
    service = Tunable(host, source)
    reply = service.tune(center_hz=7.1e6, gain=45)
    assert (reply["center_hz"], reply["gain"]) == (7.1e6, 40)
    assert reply["warnings"] == ["the gain is 40 dB, not 45 dB"]

    radio.fail("absent")
    service.subscriber.status("waiting_for_source")
    reply = service.client.ask("tune", center_hz=7e6)
    assert reply["code"] == "failed" and "waiting_for_source" in reply["error"]
    radio.mend()
    assert service.hang_up().endswith("kept test")
    assert next_spectrum(service.subscriber, "test")["center_hz"] == 7.1e6
    assert {"frequency=132100000", "gain=40"} <= set(radio.calls()) and "LNA=5" not in radio.calls()
    (status,) = service.client.ask("status")["pipelines"]
    assert status["center_hz"] == 7.1e6 and status["reconnects"] >= 1
    service.finish(7.05e6)


def test_what_the_radio_refuses_leaves_the_old_tuning(host):
    radio = SoapyRadio(host, bare="yes")
    service = Tunable(host, radio.source(gain=10))
    reply = service.client.ask("tune", center_hz=100.1e6, gain="auto")
    assert reply["code"] == "invalid" and "no automatic gain" in reply["error"]
    reply = service.client.ask("tune", center_hz=1e12, gain=20)
    assert reply["code"] == "failed" and "does not lock" in reply["error"]
    assert next_spectrum(service.subscriber, "test")["center_hz"] == 100e6
    assert [call for call in radio.calls() if call.startswith("gain=")] == ["gain=10"]
    service.finish(100.05e6)


def test_a_radio_that_does_not_respond_holds_up_nothing_else(host):
    service = Tunable(host, SoapyRadio(host).source())
    with frozen_thread(service.daemon, "capture"):
        service.client.socket.send_json({"command": "tune", "center_hz": 100.1e6})
        assert Controller(host, service.address).ask("status")["ok"]
        assert service.client.socket.recv_json()["code"] == "failed"
    assert next_spectrum(service.subscriber, "test")["center_hz"] == 100e6


def test_the_real_rtl_tcp(host, server):
    service = Tunable(host, server.source(gain=10))
    words = ["--frequency", "434.5 MHz", "--gain", "30dB", "--endpoint", service.address]
    done = host.call("ctl", "tune", *words)
    assert done.stdout.startswith("test: 434.5 MHz, gain 29.7 dB (as requested"), done.stderr
    assert_tone(next_spectrum(service.subscriber, "test"), 434.2e6)
    assert service.tune(gain="auto")["gain"] == "auto"
    reply = service.client.ask("tune", center_hz=5e9)
    assert reply["code"] == "invalid" and "4294967295" in reply["error"]

    server.kill()
    service.subscriber.status("waiting_for_source")
    server.start(tone=434.2e6)
    assert next_spectrum(service.subscriber, "test")["center_hz"] == 434.5e6
    service.finish(434.2e6)


def test_a_backlog_at_the_server_is_drained(host, server):
    service = Tunable(host, server.source())
    for hz in (434.5e6, 433.7e6):
        service.client.ask("status")
        # Far more gathers meanwhile than the settling time covers.
        service.daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(1.2)
        service.client.socket.send_json({"command": "tune", "center_hz": hz})
        service.daemon.process.send_signal(signal.SIGCONT)
        if not service.client.socket.recv_json()["ok"]:  # A longer stop passes for an outage.
            wait_until(lambda hz=hz: service.client.ask("tune", center_hz=hz)["ok"], "the radio")
        service.subscriber.until(lambda m, hz=hz: m.kind == "spectrum" and m["center_hz"] == hz)
    service.finish(434.2e6)
