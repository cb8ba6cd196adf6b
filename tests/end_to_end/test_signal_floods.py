"""Hundreds of signals that end at once, on an endpoint whose queue holds only a few messages."""

import itertools
import socket
import subprocess

import numpy as np
import pytest

from harness import file_source, free_endpoint, free_port, pipeline

CARRIERS, PERIOD, LARGEST = 300, 512, 1 << 20
DETECT = {"threshold": 20}
SEEDS = itertools.count()


def carriers(periods):
    """They repeat every PERIOD samples, so a datagram that goes missing does not smear them."""
    random, lines = np.random.default_rng(next(SEEDS)), np.zeros(PERIOD, complex)
    lines[10:10 + CARRIERS] = np.exp(1j * np.arange(CARRIERS) ** 2)
    noise = random.normal(0, 1e-3, 2 * PERIOD * periods).view(complex)
    return (np.tile(np.fft.ifft(lines), periods) + noise).astype("<c8").tobytes()


def at_the_end_of_a_stream(program):
    source = file_source("-", "cf32", rate=10_000_000, live=False)
    keys = {"fft": {"size": LARGEST}, "spectrum": {"average": 2}, "detect": DETECT}
    daemon, subscriber = program.launch(source, stdin=subprocess.PIPE, **keys)
    subscriber.status()
    daemon.process.communicate(carriers(3 * LARGEST // 2 // PERIOD))
    subscriber.status("finished")
    return subscriber


def when_the_source_is_lost(program):
    endpoint, port = free_endpoint(), free_port()

    def listening(name, port, size, **keys):
        source = {"type": "udp", "listen": f"127.0.0.1:{port}", "format": "cf32"}
        source["sample_rate"] = "100k"
        return pipeline(source, endpoint, name=name, fft={"size": size}, **keys)

    # The silent pipeline's large spectra make the queue short.
    heard = listening("test", port, 16 * PERIOD, spectrum={"average": 4}, detect=DETECT)
    daemon = program.start(program.write_config(heard, listening("idle", free_port(), LARGEST)))
    subscriber = program.subscribe(endpoint, ["status/test/", "event/test/"])
    subscriber.status()
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        while subscriber.seen[-1].header.get("signals_open", 0) < CARRIERS:
            sender.sendto(carriers(1), ("127.0.0.1", port))
            if subscriber.socket.poll(5):
                subscriber.receive()
    subscriber.until(
        lambda m: m.header.get("state") == "waiting_for_source" and m["signals_open"] == 0, 30
    )
    subscriber.status()
    daemon.stop()
    return subscriber


def beside_a_subscriber_that_never_reads(program):
    endpoint = free_endpoint()
    source = file_source("-", "cf32", rate=10_000_000, live=False)
    keys = {"fft": {"size": LARGEST}, "spectrum": {"average": 2}, "detect": DETECT}
    config = program.write_config(pipeline(source, endpoint, **keys))
    daemon = program.start(config, stdin=subprocess.PIPE)
    subscriber = program.subscribe(endpoint)
    stalled = program.subscribe(endpoint, rcvhwm=1, rcvbuf=4096)
    subscriber.status()
    stalled.status()
    daemon.process.communicate(carriers(9 * LARGEST // 2 // PERIOD))
    subscriber.status("finished")
    return subscriber


@pytest.mark.parametrize(
    "close_them",
    [
        at_the_end_of_a_stream,
        pytest.param(when_the_source_is_lost, marks=pytest.mark.full),
        pytest.param(beside_a_subscriber_that_never_reads, marks=pytest.mark.full),
    ],
)
def test_a_subscriber_that_keeps_up_gets_every_event(host, close_them):
    seen = close_them(host).seen
    ids = [message["id"] for message in seen if message.header.get("kind") == "signal"]
    assert len(ids) >= CARRIERS and sorted(ids) == list(range(1, len(ids) + 1))
