"""Samples over ZeroMQ and UDP, and the configs of all live sources."""

import signal
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import zmq

from harness import PATIENCE_S, ROOT, free_endpoint, free_port, pipeline, wait_until
from live_rigs import SHAPE, assert_gap_is_reported, assert_tone, finish, spectrum_after

RATE = 250_000
TUNING = {"format": "cf32", "sample_rate": RATE, "center_frequency": "100M"}
FRAMES = {"fft": {**SHAPE["fft"], "overlap": 0}, "spectrum": {"average": 4}}


def tone(samples):
    """A fifth of the rate above the centre."""
    return (0.5 * np.exp(2j * np.pi * 0.2 * np.arange(samples))).astype("<c8").tobytes()


def tagged(offset, samples, *tags):
    """A GNU Radio message. Each tag is (offset, key, number)."""
    message = struct.pack("<HBQQ", 0x5FF0, 1, offset, len(tags))
    for at, key, number in tags:
        message += struct.pack("<Q", at) + struct.pack(">BH", 2, len(key)) + key.encode()
        message += struct.pack(">BdB", 4, number, 1)
    return message + tone(samples)


def launch_zmq(program, **keys):
    """Returns the daemon, a subscriber to it, and the publisher that it has subscribed to."""
    sender = program.context.socket(zmq.XPUB)
    sender.rcvtimeo = PATIENCE_S * 1000
    sender.xpub_verbose = True
    sender.bind(endpoint := free_endpoint())
    source = {"type": "zmq", "connect": endpoint, **TUNING, **keys}
    daemon, subscriber = program.launch(source, **FRAMES)
    subscriber.status("waiting_for_source")
    await_fresh_subscription(sender)
    return daemon, subscriber, sender


def await_fresh_subscription(sender):
    """A silent source is opened again every 2 s. Just after that, no message can fall between."""
    while sender.poll(0):
        sender.recv()
    while sender.recv() != b"\x01":
        pass


def test_tags_give_exact_loss_and_retune_at_their_own_sample(each_build):
    daemon, subscriber, sender = launch_zmq(each_build)
    start = 2**32 - 100
    sender.send(tagged(start, 5000))
    sender.send(tagged(start + 5000, 10)[:-3])
    sender.send(tagged(start + 5777, 8000, (start + 8000, "rx_freq", 5.8e9)))
    sender.send(tagged(start + 13777, 4096, (start + 13777, "rx_rate", 2 * RATE)))
    subscriber.until(lambda m: m.kind == "spectrum" and m["sample_rate_hz"] == 2 * RATE)

    fields = ("first_sample", "frames", "lost_samples", "center_hz", "sample_rate_hz")
    assert [tuple(s[field] for field in fields) for s in subscriber.spectra()] == [
        (0, 4, 0, 100e6, RATE),
        (5777, 2, 777, 100e6, RATE),
        (8000, 4, 0, 5.8e9, RATE),
        (12096, 1, 0, 5.8e9, RATE),
        (13777, 4, 0, 5.8e9, 2 * RATE),
    ]
    for spectrum in subscriber.spectra():
        assert_tone(spectrum, spectrum["center_hz"] + spectrum["sample_rate_hz"] / 5)
    last = finish(daemon, subscriber)
    assert (last["position"], last["samples_lost"], last["samples_used"]) == (17873, 777, 15 * 1024)


@pytest.mark.parametrize("lost", [0, 123])
def test_after_an_outage_the_offset_gives_the_loss_and_the_clock_the_time(host, lost):
    daemon, subscriber, sender = launch_zmq(host)
    sender.send(tagged(0, 4096))
    subscriber.spectrum()
    subscriber.status("waiting_for_source")
    await_fresh_subscription(sender)
    sent_ns = time.time_ns()
    sender.send(tagged(4096 + lost, 4096))
    after = subscriber.spectrum()
    assert (after["lost_samples"], after["first_sample"]) == (lost, 4096 + lost)
    assert sent_ns - 0.1e9 < after["time_ns"] < time.time_ns()
    finish(daemon, subscriber)


@pytest.mark.full
@pytest.mark.parametrize(
    "key, tags, length",
    [("", False, 1), ("iq", False, 1), ("", True, 1), ("iq", True, 1), ("", True, 256)],
)
def test_a_real_gnu_radio_flowgraph(host, key, tags, length):
    endpoint = free_endpoint()
    source = {"type": "zmq", "connect": endpoint, "vector_length": length, **TUNING}
    daemon, subscriber = host.launch({**source, "key": key} if key else source, **FRAMES)
    subscriber.status("waiting_for_source")
    script = Path(__file__).with_name("gnuradio_flowgraph.py")
    command = [sys.executable, script, endpoint, key, str(tags), str(length)]
    flowgraph = subprocess.Popen(command, env={**host.env, "HOME": str(host.folder)})
    try:
        subscriber.until(lambda m: m.kind == "spectrum" and m["first_sample"] > 2 * RATE)
        last = finish(daemon, subscriber)
    finally:
        flowgraph.kill()
        flowgraph.wait()

    spectra = subscriber.spectra()
    for spectrum in spectra:
        assert_tone(spectrum, spectrum["center_hz"] + 50e3)
    assert last["samples_lost"] == 0
    assert "skipped" not in daemon.log and "ignored" not in daemon.log
    moves = [b for a, b in zip(spectra, spectra[1:]) if a["center_hz"] != b["center_hz"]]
    assert {move["center_hz"] for move in moves} == ({145e6, 5.8e9} if tags else set())
    assert set(np.diff([move["first_sample"] for move in moves])) <= {51_200}


class UdpSender:
    def __init__(self, program, **keys):
        self.address = ("127.0.0.1", free_port())
        source = {"type": "udp", "listen": "%s:%d" % self.address, **TUNING, **keys}
        self.daemon, self.subscriber = program.launch(source, **FRAMES)
        self.subscriber.status("waiting_for_source")

    def send(self, *datagrams):
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for datagram in datagrams:
                sender.sendto(datagram, self.address)

    def queue(self):
        """The daemon's socket as the kernel lists it: (inode, bytes queued, drops), or None."""
        for row in map(str.split, Path("/proc/net/udp").read_text().splitlines()):
            if row[1] == f"0100007F:{self.address[1]:04X}":
                return row[9], int(row[4].partition(":")[2], 16), int(row[-1])

    def await_fresh_socket(self):
        old = self.queue() or [None]
        wait_until(lambda: (new := self.queue()) and new[0] != old[0], "a new socket")


def test_datagrams_are_joined_and_an_outage_is_a_gap(host):
    udp = UdpSender(host)
    samples = tone(4096)
    datagrams = [samples[at:at + 1472] for at in range(0, len(samples), 1472)]
    udp.await_fresh_socket()
    udp.send(*datagrams, b"", b"x" * 83, *datagrams)
    spectra = [udp.subscriber.spectrum() for _ in range(2)]
    assert [spectrum["first_sample"] for spectrum in spectra] == [0, 4096 + 10]
    assert "a datagram of 83 bytes" in udp.daemon.log

    told_ns = udp.subscriber.status("waiting_for_source")["time_ns"]
    udp.await_fresh_socket()
    udp.send(*datagrams)
    spectra.append(spectrum_after(udp.subscriber, told_ns - 1e9))
    assert_gap_is_reported(udp.subscriber, spectra[-1])
    for spectrum in spectra:
        assert_tone(spectrum, 100.05e6)
    assert finish(udp.daemon, udp.subscriber)["samples_discarded"] == 10


def test_a_silent_port_stays_open(host):
    udp = UdpSender(host)
    udp.await_fresh_socket()
    found, end = [], time.monotonic() + 5
    while time.monotonic() < end:
        found.append(udp.queue() is not None)
        time.sleep(0.02)
    assert np.mean(found) > 0.9
    finish(udp.daemon, udp.subscriber)


def test_datagrams_that_the_kernel_drops_are_counted(host):
    udp = UdpSender(host)
    udp.await_fresh_socket()
    datagram = tone(4096)
    udp.send(datagram)
    udp.subscriber.spectrum()
    udp.daemon.process.send_signal(signal.SIGSTOP)
    udp.send(*[datagram] * 200)
    udp.daemon.process.send_signal(signal.SIGCONT)
    dropped = udp.queue()[2]
    wait_until(lambda: udp.queue()[1] == 0, "the queue to drain")
    udp.send(datagram)
    udp.subscriber.until(lambda m: m.kind == "status" and m["position"] >= 202 * 4096)
    last = finish(udp.daemon, udp.subscriber)
    assert last["position"] == 202 * 4096
    assert last["samples_lost"] >= dropped * 4096 > 0


def test_a_port_in_use_is_a_failure(host):
    with socket.socket(type=socket.SOCK_DGRAM) as holder:
        holder.bind(("127.0.0.1", 0))
        listen = "%s:%d" % holder.getsockname()
        config = pipeline({"type": "udp", "listen": listen, **TUNING}, free_endpoint())
        result = host.call("run", host.write_config(config))
    assert result.returncode == 1
    assert listen in result.stderr and "in use" in result.stderr


def numbered(*numbers):
    """As GNU Radio's UDP Sink sends them, with 128 samples of one unbroken tone in each."""
    samples = tone(128 * (max(numbers) + 1))
    return [struct.pack("<Q", n) + samples[1024 * n:1024 * (n + 1)] for n in numbers]


def test_a_sequence_header_is_taken_off_and_counts_the_loss(host):
    udp = UdpSender(host, header="sequence")
    udp.await_fresh_socket()
    udp.send(*numbered(*range(1, 33), *range(36, 68)))
    spectra = [udp.subscriber.spectrum() for _ in range(2)]
    assert [spectrum["lost_samples"] for spectrum in spectra] == [0, 3 * 128]
    for spectrum in spectra:
        assert_tone(spectrum, 100.05e6)
        assert np.sum(spectrum.values > -80) < 12
    assert finish(udp.daemon, udp.subscriber)["samples_lost"] == 3 * 128


def test_a_sequence_header_that_the_config_does_not_name_is_refused(host):
    udp = UdpSender(host)
    udp.await_fresh_socket()
    udp.send(*numbered(*range(1, 40)))
    assert "set 'header: sequence'" in udp.subscriber.status("failed")["reason"]
    assert udp.daemon.wait() == 1 and not udp.subscriber.spectra()


@pytest.mark.parametrize(
    "keys, warning",
    [
        ({"sample_rate": "800k"}, "cannot sample at 800 kS/s"),
        ({"center_frequency": "2.4G"}, "cannot tune to 2.4 GHz"),
        ({"center_frequency": "2G", "if_gains": {1: 6}}, None),  # An E4000 can.
    ],
)
def test_check_warns_of_what_no_rtl_stick_can_do(host, keys, warning):
    source = {"type": "rtl_tcp", "sample_rate": "1M", "center_frequency": "100M", **keys}
    result = host.call("check", host.write_config(pipeline(source, free_endpoint())))
    assert result.returncode == 0
    assert warning in result.stderr if warning else result.stderr == ""


@pytest.mark.parametrize("name", ["soapy", "rtl_tcp", "gnuradio", "udp"])
def test_the_examples_are_valid(host, name):
    result = host.call("check", ROOT / "config" / f"{name}.yaml")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "source, message",
    [
        ({"type": "soapy", "device": "rtlsdr"}, "did you mean 'driver=rtlsdr'?"),
        ({"type": "soapy", "gain": "max"}, "a number of dB or 'auto'"),
        ({"type": "soapy", "gain": "19,7"}, "comma"),
        ({"type": "soapy", "gains": "LNA=3"}, "'gains' must have names and values"),
        ({"type": "soapy", "gains": {"LNA": 19, 7: None}}, "decimal comma"),
        ({"type": "soapy", "address": "localhost:1"}, "of type 'rtl_tcp'"),
        ({"type": "rtl_tcp", "address": "localhost"}, "it has no port"),
        ({"type": "rtl_tcp", "gain": 1, "gain_index": 1}, "not both"),
        ({"type": "rtl_tcp", "if_gains": {7: 1}}, "1 to 6"),
        ({"type": "rtl_tcp", "tunes": False, "gain": 1}, "which is sent nothing"),
        ({"type": "zmq", "connect": "tcp://127.0.0.1:1"}, "set 'format'"),
        ({"type": "zmq", "connect": "tcp://*:1", "format": "cu8"}, "in place of '*'"),
        ({"type": "udp", "format": "cu8"}, "'listen' is missing"),
    ],
)
def test_a_wrong_source_is_refused_by_name(host, source, message):
    config = host.write_config(pipeline({**source, "sample_rate": "1M"}, free_endpoint()))
    result = host.call("check", config)
    assert result.returncode == 2
    assert f"{config}:" in result.stderr and message in result.stderr
