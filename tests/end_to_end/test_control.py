"""The control socket, and `spectrad ctl`."""

import json
import os
import socket
import stat
import time
from contextlib import ExitStack

import pytest
import zmq

from harness import PATIENCE_S, free_endpoint, pipeline, wait_until
from live_rigs import SHAPE, SoapyRadio
from operator_rigs import (
    Controller,
    Service,
    assert_unbroken,
    await_close,
    band,
    busy_port,
    is_listening,
    port_of,
)

# What a REQ socket says first: its greeting, and the command READY.
HELLO = (
    (b"\xff" + bytes(8) + b"\x7f\x03\x00NULL").ljust(64, b"\0")
    + b"\x04\x19\x05READY\x0bSocket-Type\x00\x00\x00\x03REQ"
)


def exchange(connection, words, awaited):
    connection.settimeout(PATIENCE_S)
    connection.sendall(words)
    said = b""
    while awaited not in said:
        assert (piece := connection.recv(4096))
        said += piece


class Controlled(Service):
    def __init__(self, program, address=None):
        self.address = address or f"ipc://{program.folder}/control"
        self.endpoint = free_endpoint()
        self.top = {"node": 'attic "é"', "control": {"bind": self.address}}
        super().__init__(program, band("a", self.endpoint), **self.top)
        self.subscriber = program.subscribe(self.endpoint)
        self.subscriber.spectrum()
        self.ctl = lambda *words: program.call("ctl", *words, "--endpoint", self.address)

    def connect(self):
        return socket.create_connection(("127.0.0.1", port_of(self.address)))


def test_status(each_build):
    service = Controlled(each_build)
    wire = service.subscriber.status()
    reply = Controller(each_build, service.address).ask("status", version=1)
    assert (reply["version"], reply["ok"], reply["healthy"]) == (1, True, True)
    assert (reply["node"], reply["reload_error"]) == ('attic "é"', None)
    (status,) = reply["pipelines"]
    assert set(status) > set(wire.header)
    assert (status["run"], status["state"], status["center_hz"]) == (wire["run"], "running", 100e6)
    assert status["samples_in"] >= wire["samples_in"] and status["spectra"] > 0

    assert json.loads(service.ctl("status", "--json").stdout)["node"] == reply["node"]
    text = service.ctl("status").stdout
    assert 'on attic "é" is healthy' in text and "100 MHz at 100 kS/s" in text


def test_reload_says_what_it_did_or_why_not(host):
    service = Controlled(host)
    kept = band("a", service.endpoint)
    service.write(kept, band("b", service.endpoint), **service.top)
    done = service.ctl("reload")
    assert (done.returncode, done.stdout) == (0, "kept a\nstarted b\n")

    service.write(band("a", service.endpoint, 1), **service.top)
    done = service.ctl("reload")
    assert done.returncode == 2 and done.stderr.startswith(f"{service.path}:")
    assert f"the last reload was refused: {done.stderr}" in service.ctl("status").stdout
    with busy_port() as port:
        service.write(kept, control={"bind": f"tcp://127.0.0.1:{port}"})
        done = service.ctl("reload", "--json")
    assert done.returncode == 1 and "Address already in use" in done.stderr
    assert json.loads(done.stdout)["code"] == "failed"
    assert_unbroken(service.subscriber, "a")


def test_a_reload_that_moves_or_ends_control_is_still_answered(host):
    service, moved = Controlled(host), free_endpoint()
    service.write(band("a", service.endpoint), control={"bind": moved})
    assert service.ctl("reload").returncode == 0
    assert not (host.folder / "control").exists()
    service.write(band("a", service.endpoint))
    assert Controller(host, moved).ask("reload")["kept"] == ["a"]
    assert not is_listening(port_of(moved))


def test_the_socket_file_is_for_its_user_and_group_and_harms_no_other_file(host):
    path = host.folder / "control"
    umask = os.umask(0)
    try:
        service = Controlled(host)
    finally:
        os.umask(umask)
    assert stat.S_IMODE(path.stat().st_mode) == 0o660

    rival = host.write_config(band("a", free_endpoint()), control={"bind": service.address})
    done = host.call("run", rival)
    assert done.returncode == 1 and "Address already in use" in done.stderr
    assert service.ctl("status").returncode == 0

    service.daemon.process.kill()
    service.daemon.wait()
    assert path.exists() and "is the daemon running" in service.ctl("status").stderr
    Controlled(host).daemon.stop()
    assert not path.exists()

    path.write_text("precious")
    assert host.call("run", rival).returncode == 1 and path.read_text() == "precious"


@pytest.mark.parametrize(
    "words, cause",
    [
        (["stauts"], "unknown action 'stauts'"),
        (["tune"], "needs --frequency, --gain or both"),
        (["tune", "--frequency", "433,92M"], "--frequency: "),
        (["tune", "--gain", "loud"], "--gain: "),
        (["status", "--gain", "3"], "are for 'tune'"),
        (["status", "--instance", "a"], "not both"),
        (["status", "--timeout", "0"], "--timeout must be"),
        (["status", "--secret-key", "x"], "needs both"),
    ],
)
def test_bad_usage(host, words, cause):
    done = host.call("ctl", *words, "--endpoint", f"ipc://{host.folder}/none")
    assert done.returncode == 2 and cause in done.stderr


def test_ctl_gives_up_on_what_is_no_control_socket(host):
    endpoint = Controlled(host).endpoint
    done = host.call("ctl", "status", "--endpoint", endpoint, "--timeout", "200ms")
    assert done.returncode == 1 and f"cannot reach {endpoint}" in done.stderr


def test_malformed_requests_get_a_short_error(host):
    service = Controlled(host)
    client = Controller(host, service.address)
    tune = b'{"command": "tune", '
    for parts, cause in [
        ([b""], "JSON object"),
        ([b"status"], "JSON object"),
        ([b'{"command": "\xff"}'], "JSON object"),
        ([b'{"command": 1}'], "JSON object"),
        ([b"[" * 4000], "too deeply"),
        ([b" " * 4097], "at most 4096 bytes"),
        ([b'{"command": "status"}', b""], "one part"),
        ([b'{"command": "status", "version": 2}'], "version 1"),
        ([b'{"command": "\\n%s"}' % (b"x" * 4000)], "unknown command '\\x0a"),
        ([b'{"command": "reload", "file": "x"}'], "unknown field 'file'"),
        ([tune + b'"centre_hz": 1}'], "unknown field 'centre_hz'"),
        ([tune + b'"center_hz": "1M"}'], "must be a number"),
        ([tune + b'"center_hz": 1e300}'], "must be a number"),
        ([tune + b'"gain": null}'], "'gain' must be"),
        ([tune + b'"pipeline": "a"}'], "give 'center_hz', 'gain' or both"),
        ([tune + b'"pipeline": [], "gain": 1}'], "must be a name"),
        ([tune + b'"pipeline": "b", "gain": 1}'], "no pipeline 'b'; the pipelines are a"),
        ([tune + b'"gain": 1}'], "has no gain to set"),
    ]:
        reply = client.raw(*parts)
        assert (reply["ok"], reply["code"]) == (False, "invalid"), reply
        assert cause in reply["error"] and len(reply["error"]) < 200
    assert client.ask("status")["ok"]
    assert_unbroken(service.subscriber, "a")


@pytest.mark.parametrize(
    "opening, filler",
    [(b"\x02" + (1 << 40).to_bytes(8, "big"), b"x"), (b"", b"\x01\x02xx")],
    ids=["one huge part", "endless parts"],
)
def test_an_endless_request_is_cut_off(host, opening, filler):
    service = Controlled(host, free_endpoint())
    with service.connect() as stranger:
        stranger.sendall(b"GET / HTTP/1.1\r\n")
        assert b"READY" not in await_close(stranger)
    with service.connect() as client:
        exchange(client, HELLO, b"READY")
        exchange(client, b'\x01\x00\x00\x14{"command":"status"}', b'"ok":true')
        with pytest.raises(ConnectionError):
            client.sendall(b"\x01\x00" + opening)
            for _ in range(2000):
                client.sendall(filler * 8192)
    assert service.ctl("status").returncode == 0
    assert_unbroken(service.subscriber, "a")


def test_idlers_make_way_and_leave_nothing_behind(host):
    service = Controlled(host, free_endpoint())
    regular = Controller(host, service.address)
    regular.ask("status")

    def descriptors():
        return len(os.listdir(f"/proc/{service.daemon.process.pid}/fd"))

    before = descriptors()
    with ExitStack() as stack:
        idlers = [stack.enter_context(service.connect()) for _ in range(40)]
        start = time.monotonic()
        for idler in idlers[:25]:
            await_close(idler)
        assert time.monotonic() - start < 25, "they were only timed out"
        assert service.ctl("status").returncode == 0 and regular.ask("status")["ok"]
    wait_until(lambda: descriptors() <= before, "the descriptors to be closed")
    assert_unbroken(service.subscriber, "a")


def test_a_client_may_send_ahead_or_leave_early(host):
    service = Controlled(host)
    dealer = Controller(host, service.address, zmq.DEALER).socket
    for command in ("reload", "nonsense", "status"):
        dealer.send_multipart([b"", json.dumps({"command": command}).encode()])
    replies = [json.loads(dealer.recv_multipart()[1]) for _ in range(3)]
    assert ["kept" in replies[0], replies[1]["ok"], replies[2]["ok"]] == [True, False, True]
    dealer.send_multipart([b"", b'{"command": "reload"}'])
    dealer.close(linger=-1)
    assert service.ctl("reload").returncode == 0


@pytest.mark.full
def test_a_request_that_never_ends_is_timed_out(host):
    with Controlled(host, free_endpoint()).connect() as client:
        start = time.monotonic()
        exchange(client, HELLO, b"READY")
        client.sendall(b"\x01\x00")
        assert await_close(client) == b"" and time.monotonic() - start > 20


def test_status_tells_of_a_missing_radio(host):
    radio, address = SoapyRadio(host), free_endpoint()
    radio.fail("absent")
    config = pipeline(radio.source(), free_endpoint(), **SHAPE)
    Service(host, config, control={"bind": address}).daemon.await_log("waiting for the source")
    text = host.call("ctl", "status", "--endpoint", address).stdout
    assert "is not healthy" in text and "waiting_for_source: " in text
