"""`framing: iq`: a pipeline's samples, for GNU Radio."""

import struct

import numpy as np
import pytest
import zmq

import oracle
from harness import PATIENCE_S, file_source, free_endpoint
from operator_rigs import BAND, Controller, Service
from test_live_streams import RATE, TUNING, await_fresh_subscription, tagged

START, START_S = "2026-03-01T12:00:00.25Z", 1772366400


def with_iq(source, endpoint, **keys):
    output = {"type": "zmq", "bind": endpoint, "framing": "iq", **keys}
    return {"name": "a", "source": source, "fft": {"size": 256}, "outputs": [output]}


def listen(program, endpoint):
    socket = program.subscribe(endpoint).socket
    socket.rcvtimeo = PATIENCE_S * 1000
    return socket


def receive_tagged(socket):
    """The offset, the tags, and the samples of a message."""
    (data,) = socket.recv_multipart()
    at = 0

    def take(layout):
        nonlocal at
        at += struct.calcsize(layout)
        return struct.unpack(layout, data[at - struct.calcsize(layout) : at])[0]

    readers = {
        0x01: lambda: False,
        0x02: lambda: take(f"{take('>H')}s").decode(),
        0x04: lambda: take(">d"),
        0x0B: lambda: take(">Q"),
        0x0C: lambda: tuple(value() for _ in range(take(">I"))),
    }

    def value():
        return readers[take("B")]()

    assert (take("<H"), take("B")) == (0x5FF0, 1)
    offset, tags = take("<Q"), {}
    for _ in range(take("<Q")):
        assert take("<Q") == offset
        key, tags[key], _ = value(), value(), value()
    return offset, tags, np.frombuffer(data[at:], "<c8")


@pytest.mark.parametrize(
    "sample_format, swapped", [("cu8", False), ("cs8", False), ("cs16", True), ("cf32", False)]
)
def test_it_sends_every_sample_at_full_scale_one_and_nothing_else(
    each_build, sample_format, swapped
):
    data = oracle.encode(oracle.noise(300_001, -15), sample_format)
    (each_build.folder / "a.iq").write_bytes(data)
    source, endpoint = file_source("a.iq", sample_format, swap_iq=swapped), free_endpoint()
    daemon = each_build.start(each_build.write_config(with_iq(source, endpoint, lossless=True)))
    socket, got = listen(each_build, endpoint), bytearray()
    while len(got) < 8 * 300_001:
        (part,) = socket.recv_multipart()
        got += part
    expected = oracle.decode(data, sample_format)
    assert np.array_equal(np.frombuffer(got, "<c8"), expected.conj() if swapped else expected)
    assert daemon.wait() == 0 and not socket.poll(100)


def test_tags_give_a_recordings_time_rate_and_frequency_once(host):
    (host.folder / "a.cu8").write_bytes(bytes(2 * 20_000))
    source = file_source("a.cu8", center_frequency="100M", start_time=START)
    endpoint = free_endpoint()
    host.start(host.write_config(with_iq(source, endpoint, lossless=True, pass_tags=True)))
    socket = listen(host, endpoint)
    offset, tags, samples = receive_tagged(socket)
    assert (offset, tags) == (0, {"rx_time": (START_S, 0.25), "rx_rate": 1e6, "rx_freq": 100e6})
    while (end := offset + len(samples)) < 20_000:
        offset, tags, samples = receive_tagged(socket)
        assert (offset, tags) == (end, {})


def test_tags_mark_the_first_sample_after_a_gap_and_after_a_retune(host):
    sender = host.context.socket(zmq.XPUB)
    sender.rcvtimeo, sender.xpub_verbose = PATIENCE_S * 1000, True
    sender.bind(upstream := free_endpoint())
    source, endpoint, plain = {"type": "zmq", "connect": upstream, **TUNING}, *(
        free_endpoint() for _ in "ab"
    )
    config = with_iq(source, endpoint, pass_tags=True)
    config["outputs"].append({"type": "zmq", "bind": plain})
    host.start(host.write_config(config))
    socket, watcher = listen(host, endpoint), host.subscribe(plain)
    watcher.until(lambda m: m["endpoints"][0]["connections"] == 1)
    watcher.status()
    await_fresh_subscription(sender)
    sender.send(tagged(0, 1000))
    sender.send(tagged(1500, 1000, (2000, "rx_freq", 5.8e9)))
    marks, end = [], 0
    while end < 2500:
        offset, tags, samples = receive_tagged(socket)
        end = offset + len(samples)
        marks += [(offset, tags["rx_freq"], tags["rx_rate"])] if tags else []
    assert marks == [(0, 100e6, RATE), (1500, 100e6, RATE), (2000, 5.8e9, RATE)]


def test_a_latecomer_is_told_too_and_follows_a_tune(host):
    endpoint, control = free_endpoint(), free_endpoint()
    Service(host, with_iq(BAND, endpoint, pass_tags=True), control={"bind": control})
    receive_tagged(listen(host, endpoint))
    late = listen(host, endpoint)
    assert any(receive_tagged(late)[1].get("rx_freq") == 100e6 for _ in range(2))
    assert Controller(host, control).ask("tune", center_hz=101e6)["ok"]
    while receive_tagged(late)[1].get("rx_freq") != 101e6:
        pass


def test_a_sweep_has_no_samples_to_send(host):
    config = with_iq({"type": "simulated"}, free_endpoint())
    config["sweep"] = {"ranges": [{"start": "100M", "stop": "110M"}]}
    done = host.call("check", host.write_config(config))
    assert done.returncode == 2 and "'framing: iq' is not for a sweep" in done.stderr
