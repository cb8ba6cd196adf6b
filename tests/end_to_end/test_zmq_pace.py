"""A recording with no `lossless` key keeps the pace of the subscribers that it has."""

import socket
import subprocess
import time

import pytest

from harness import PATIENCE_S, file_source, free_endpoint, pipeline
from operator_rigs import BAND, RELOADED, Keys, Service, await_close, band, port_of

NARROW = {"rcvhwm": 1, "rcvbuf": 4096}
SINGLE_FRAMES = {"fft": {"size": 2048, "overlap": 0}, "spectrum": {"average": 1}}


def plain(source, endpoint, name="test", role="bind", **sections):
    outputs = [{"type": "zmq", role: endpoint}]
    return {"name": name, "source": source, **SINGLE_FRAMES, **sections, "outputs": outputs}


def silence(program, spectra, **keys):
    (program.folder / "a.cs8").write_bytes(bytes(2 * 2048 * spectra))
    return file_source("a.cs8", "cs8", **keys)


def sequences(subscriber, name="test"):
    subscriber.until(lambda m: m["pipeline"] == name and m.header.get("state") == "finished")
    return [m["sequence"] for m in subscriber.spectra() if m["pipeline"] == name]


@pytest.mark.parametrize("role", ["bind", "connect"])
def test_subscribers_that_were_started_first_get_all_of_a_short_file(host, role):
    endpoint = free_endpoint()
    options = {"bind": role == "connect", "reconnect_ivl": 100}
    subscribers = [host.subscribe(endpoint, **options) for _ in range(3 if role == "bind" else 1)]
    daemon = host.start(host.write_config(plain(silence(host, 33), endpoint, role=role)))
    for subscriber in subscribers:
        assert sequences(subscriber) == list(range(33))
    assert daemon.wait() == 0


@pytest.mark.parametrize("names", [["test"], ["test", "other"]])
def test_a_file_waits_for_a_subscriber_that_pauses(host, names):
    """It is more than the queue and the kernel hold."""
    endpoint, source = free_endpoint(), silence(host, 4000)
    subscriber = host.subscribe(endpoint, **NARROW)
    daemon = host.start(host.write_config(*(plain(source, endpoint, name) for name in names)))
    subscriber.spectrum()
    time.sleep(1.5)
    for _ in range(4000 * len(names) - 1):
        subscriber.spectrum()
    for name in names:
        got = [m["sequence"] for m in subscriber.spectra() if m["pipeline"] == name]
        assert got == list(range(4000))
    subscriber.socket.close()
    assert daemon.wait() == 0


@pytest.mark.parametrize("live", [False, True])
def test_a_pipe_keeps_its_subscribers_pace_unless_it_is_live(host, live):
    endpoint, path = free_endpoint(), host.folder / silence(host, 4000)["path"]
    subscriber = host.subscribe(endpoint, **NARROW)
    config = host.write_config(plain(file_source("-", "cs8", live=live), endpoint))
    daemon = host.start(config, stdin=subprocess.PIPE)
    subscriber.status()
    with daemon.process.stdin as pipe:
        feeder = subprocess.Popen(["cat", path], stdout=pipe)
    if live:
        daemon.await_log("finished: 4000 spectra")
    else:
        daemon.await_log("held up by a subscriber")
        assert sequences(subscriber) == list(range(4000))
    assert feeder.wait(PATIENCE_S) == 0


def test_a_file_runs_on_with_no_subscriber_or_when_its_last_one_leaves(host):
    endpoint = free_endpoint()
    config = host.write_config(plain(silence(host, 4000), endpoint))
    done = host.call("run", config)
    assert done.returncode == 0 and "finished: 4000 spectra" in done.stderr
    leaver = host.subscribe(endpoint, **NARROW)
    daemon = host.start(config)
    leaver.spectrum()
    leaver.socket.close()
    assert daemon.wait() == 0


def test_a_file_beside_a_live_source_is_heard_but_holds_nothing_up(host):
    endpoint = free_endpoint()
    subscriber, stalled = host.subscribe(endpoint), host.subscribe(endpoint, **NARROW)
    pipelines = plain(silence(host, 33), endpoint), plain(BAND, endpoint, "live")
    daemon = host.start(host.write_config(*pipelines))
    assert sequences(subscriber) == list(range(33))
    stalled.spectrum()
    daemon.stop()


def test_a_source_with_its_own_pace_waits_for_nobody_also_after_a_reload(host):
    endpoint = free_endpoint()
    stalled = host.subscribe(endpoint, **NARROW)
    service = Service(host, plain(silence(host, 100, loop=True), endpoint))
    stalled.spectrum()
    fast = {**BAND, "sample_rate": "4M"}
    assert RELOADED in service.reload(plain(fast, endpoint, "live"))
    stalled.socket.close()
    stalled = host.subscribe(endpoint, **NARROW)
    stalled.spectrum()
    host.subscribe(endpoint, ["status/"]).until(lambda m: m["spectra"] > 4000)
    service.daemon.stop()


@pytest.mark.parametrize("beside_curve", [False, True])
def test_a_web_client_is_no_subscriber(host, beside_curve):
    """With CURVE anywhere in the daemon, its gatekeeper is asked about plain peers too."""
    endpoint, other = free_endpoint(), band("other", free_endpoint())
    if beside_curve:
        other["outputs"][0]["curve"] = {"secret_key": Keys(host, "node").secret_file}
    Service(host, pipeline(silence(host, 33), endpoint, lossless=True), other)
    with socket.create_connection(("127.0.0.1", port_of(endpoint)), PATIENCE_S) as client:
        client.sendall(b"GET / HTTP/1.1\r\nUser-Agent: " + b"x" * 80 + b"\r\n\r\n")
        assert b"test" not in await_close(client)
    status = host.subscribe(endpoint, ["status/"]).status()
    assert (status["state"], status["samples_in"]) == ("waiting_for_subscriber", 0)
    assert host.subscribe(endpoint).spectrum()["sequence"] == 0
