"""What a header tells of time and tuning, live pipes, converters, and input that yields nothing."""

import os
import socket
import subprocess
import time

import numpy as np
import pytest
import scipy.io.wavfile

import oracle
from harness import file_source, free_endpoint, free_port, pipeline, wait_until
from live_rigs import SHAPE, SoapyRadio
from operator_rigs import Controller, Service

RATE = 8000
FRAMES = {"fft": {"size": 256, "overlap": 0}, "spectrum": {"average": 4}}


def feed(daemon, samples):
    daemon.process.stdin.write(oracle.encode(samples, "cf32"))
    daemon.process.stdin.flush()


@pytest.mark.parametrize("keys", [{}, {"live": False}, {"start_time": "2026-03-01T12:00Z"}])
def test_a_pause_in_a_pipe_is_a_gap_only_if_it_is_live(host, keys):
    source = file_source("-", "cf32", RATE, **keys)
    daemon, subscriber = host.launch(source, stdin=subprocess.PIPE, lossless=True, **FRAMES)
    feed(daemon, oracle.noise(1024, -20))
    before = subscriber.spectrum()
    subscriber.status("waiting_for_source")
    time.sleep(0.6)
    resumed_ns = time.time_ns()
    feed(daemon, oracle.noise(1024, -20))
    after = subscriber.spectrum()
    assert before["duration_s"] == after["duration_s"] == 0.128
    if keys:
        assert (after["lost_samples"], after["time_ns"] - before["time_ns"]) == (0, 128_000_000)
    else:
        assert after["lost_samples"] == after["first_sample"] - 1024 > 2 * RATE
        assert resumed_ns - 130e6 < after["time_ns"] < time.time_ns()


@pytest.mark.parametrize("fault", ["NaN", "next to no samples"])
def test_input_that_yields_no_spectra_leaves_no_figures(host, fault):
    port = free_port()
    source = {"type": "udp", "listen": f"127.0.0.1:{port}", "format": "cf32", "sample_rate": RATE}
    detect = {"channels": [{"name": "beacon", "center_frequency": 2000, "bandwidth": 500}]}
    daemon, subscriber = host.launch(source, detect=detect, **FRAMES)
    sound = oracle.noise(1024, -50) + oracle.tone(1024, 0.25, -10)

    def send_until(samples, condition):
        """In real time, until a status meets the condition."""
        with socket.socket(type=socket.SOCK_DGRAM) as sender:

            def met():
                time.sleep(max(due.pop() - time.monotonic(), 0))
                due.append(time.monotonic() + 0.128)
                sender.sendto(oracle.encode(samples, "cf32"), ("127.0.0.1", port))
                while subscriber.socket.poll(0):
                    if (message := subscriber.receive()).kind == "status" and condition(message):
                        return message

            due = [0]
            return wait_until(met, "the status")

    send_until(sound, lambda status: status["signals_open"] == 1)
    spoilt = sound * np.nan if fault == "NaN" else sound[:1]
    status = send_until(spoilt, lambda status: fault in (status["reason"] or ""))
    assert (status["state"], status["signals_open"]) == ("running", 0)
    assert status["channels"][0]["power_db"] is status["channels"][0]["occupancy"] is None
    status = send_until(sound, lambda status: status["channels"][0]["power_db"] is not None)
    assert status["channels"][0]["power_db"] == pytest.approx(-10, abs=0.1)


def test_an_inverting_converter_holds_through_a_retune(host):
    radio = SoapyRadio(host, tone=1148.7e6)
    keys = {"center_frequency": "4001.25M", "frequency_offset": "5150M", "inverted": True}
    address, endpoint = f"ipc://{host.folder}/control", free_endpoint()
    config = pipeline(radio.source(**keys), endpoint, **SHAPE)
    assert "tuned to 1.14875 GHz" in host.call("check", host.write_config(config)).stdout
    Service(host, config, control={"bind": address})
    subscriber, client = host.subscribe(endpoint), Controller(host, address)
    assert subscriber.spectrum()["tuning"] == 0
    reply = client.ask("tune", center_hz=4001.37e6)
    assert (reply["center_hz"], reply["tuning"]) == (4001.37e6, 1)
    assert client.ask("status")["pipelines"][0]["tuning"] == 1
    last = subscriber.until(lambda m: m.kind == "spectrum" and m["tuning"] == 1)
    assert last["gain_db"] == reply["gain_db"] == subscriber.status()["gain_db"]
    for spectrum in subscriber.spectra():
        assert spectrum["center_hz"] == (4001.25e6, 4001.37e6)[spectrum["tuning"]]
        peak_hz = spectrum.hz[spectrum.values.argmax()]
        assert peak_hz == pytest.approx(4001.3e6, abs=spectrum["step_hz"])


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"swap_iq": True}, "no I and Q to swap"),
        ({"inverted": True}, "needs the frequency of the converter's oscillator"),
        ({"inverted": True, "frequency_offset": "5G", "center_frequency": "6G"}, "is above"),
        ({"live": True}, "'live' needs a pipe"),
        ({"live": True, "path": "fifo", "start_time": "2026-03-01T12:00Z"}, "leave 'start_time'"),
    ],
)
def test_a_key_that_would_do_nothing_is_refused(host, keys, cause):
    scipy.io.wavfile.write(host.folder / "real.wav", RATE, np.zeros(4096, "<i2"))
    os.mkfifo(host.folder / "fifo")
    config = pipeline({"type": "file", "path": "real.wav", **keys}, free_endpoint())
    done = host.call("check", host.write_config(config))
    assert done.returncode == 2 and cause in done.stderr and "config0.yaml:" in done.stderr
