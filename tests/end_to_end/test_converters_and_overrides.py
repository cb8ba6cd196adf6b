"""Converters, the clip meter and an overridden rate, in each command that has them."""

import socket
import struct
import threading
import time

import numpy as np
import pytest
import scipy.io.wavfile

import oracle
from harness import free_endpoint, pipeline
from sweep_rigs import BandRadio, next_sweep, peaks, ranges

RAW = ["--format", "cf32", "--rate", "1M", "--backend", "cpu"]


def analyzed(program, samples, *flags):
    (program.folder / "in.bin").write_bytes(oracle.encode(samples, "cf32"))
    done = program.call("analyze", program.folder / "in.bin", *RAW, *flags, "-o", "-")
    assert done.returncode == 0, done.stderr
    return done


def test_a_sweep_behind_an_inverting_converter(host):
    radio = BandRadio(host, {1048.7e6: -15, 1046.2e6: -15})
    source = radio.source(frequency_offset="5050M", inverted=True)
    keys = {"sweep": ranges(("4000M", "4005M")), "fft": {"bin_width": "5k"}}
    _, subscriber = host.launch(source, spectrum={"average": 16}, **keys)
    assert peaks(next_sweep(subscriber)[0], -50) == [4001.3e6, 4003.8e6]


@pytest.mark.parametrize("flags, hz", [([], 5150.25e6), (["--center", "4G"], 4000.25e6)])
def test_analyze_behind_an_inverting_converter(host, flags, hz):
    converter = ["--frequency-offset", "5150M", "--inverted"]
    done = analyzed(host, oracle.tone(8192, -0.25, -6), *converter, *flags)
    table = np.loadtxt(done.stdout.splitlines(), delimiter=",", skiprows=1)
    assert table[table[:, 1].argmax(), 0] == hz


def test_analyze_tells_floats_that_were_clipped_from_those_that_are_loud(host):
    loud = oracle.noise(100_000, 3)
    assert "clipped" not in analyzed(host, loud).stderr
    captured = oracle.decode(oracle.encode(loud, "cu8"), "cu8")
    assert "of samples are clipped" in analyzed(host, captured).stderr


@pytest.mark.parametrize("cycles", [0, 1e-5, 0.01])
def test_a_loud_carrier_near_the_centre_is_clipped_only_if_it_was(host, cycles):
    carrier = 3 * oracle.tone(200_000, cycles, 0)
    assert "clipped" not in analyzed(host, carrier).stderr
    noisy = (carrier + oracle.noise(len(carrier), -20)).view(float)
    assert "are clipped" in analyzed(host, np.clip(noisy, -2.5, 2.5).view(complex)).stderr


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize("rate", ["8k", "48k"])
def test_a_rate_that_overrides_the_recordings_own_is_told(host, command, rate):
    scipy.io.wavfile.write(host.folder / "in.wav", 8000, np.zeros(4096, "<i2"))
    config = pipeline({"type": "file", "path": "in.wav", "sample_rate": rate}, free_endpoint())
    done = host.call(command, host.write_config(config))
    told = "its rate is 8 kS/s, but 'sample_rate' overrides that with 48 kS/s" in done.stderr
    assert (done.returncode, told) == (0, rate == "48k")


def test_rtl_tcp_loses_nothing_of_a_burst_of_a_second(host):
    def serve(listener):
        with listener, listener.accept()[0] as client:
            client.sendall(b"RTL0" + struct.pack(">II", 5, 29))
            for _ in range(2):
                time.sleep(1)
                client.sendall(b"\x80" * 4_800_000)
            while client.recv(99):
                pass

    listener = socket.create_server(("127.0.0.1", 0))
    source = {"type": "rtl_tcp", "address": "%s:%d" % listener.getsockname()}
    threading.Thread(target=serve, args=[listener], daemon=True).start()
    _, subscriber = host.launch({**source, "sample_rate": "2.4M", "center_frequency": "100M"})
    last = subscriber.until(lambda m: m.kind == "status" and m["position"] >= 4_800_000)
    assert last["samples_lost"] == last["spectra_withheld"] == 0
