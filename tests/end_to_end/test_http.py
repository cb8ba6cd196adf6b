"""/metrics and /healthz."""

import socket
import time
from contextlib import ExitStack

import pytest

from harness import file_source, free_endpoint, free_port, pipeline, wait_until
from live_rigs import SHAPE, SoapyRadio
from operator_rigs import (
    REFUSED,
    Service,
    assert_unbroken,
    await_close,
    band,
    busy_port,
    fetch,
    frozen_thread,
    is_listening,
    metrics,
)
from t760 import T760


class Watched(Service):
    def __init__(self, program, *others, **top):
        self.port, self.endpoint = free_port(), free_endpoint()
        http = {"listen": f"localhost:{self.port}"}
        super().__init__(program, band("a", self.endpoint), *others, http=http, **top)
        self.subscriber = program.subscribe(self.endpoint)
        self.subscriber.spectrum()

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port))

    def await_health(self, status, text):
        def matches():
            response = fetch(self.port, "/healthz")
            return response.status == status and text in response.text

        wait_until(matches, f"/healthz to give {status} {text}")


def test_metrics_have_the_true_counts(each_build):
    (each_build.folder / "loud").write_bytes(b"\xff" * 2 * 10_000)
    shape = {"fft": {"size": 1024}, "spectrum": {"average": 4}}
    source = file_source(each_build.folder / "loud", center_frequency="5.8G")
    service = Watched(each_build, pipeline(source, free_endpoint(), **shape), node='a"b\\c é')
    service.daemon.await_log("test: finished")
    values = metrics(service.port)
    for name, value in {
        "samples_in_total": 10_000,
        "samples_discarded_total": 10_000 - 19 * 512,
        "samples_lost_total": 0,
        "spectra_total": 5,
        "spectra_withheld_total": 0,
        "clipped_ratio": 1,
        "center_frequency_hertz": 5.8e9,
        "sample_rate_hertz": 1e6,
        "failovers_total": 0,
        "gpu_fallback": 0,
        "healthy": 1,
    }.items():
        assert values[name + '{pipeline="test"}'] == value, name
    assert values['load_ratio{pipeline="test"}'] > 0 and values["resident_memory_bytes"] > 1e6
    assert [name for name, value in values.items() if name.startswith("state") and value] == [
        'state{pipeline="a",state="running"}',
        'state{pipeline="test",state="finished"}',
    ]
    backend = service.subscriber.spectrum()["backend"]
    for start in (r'info{node="a\"b\\c é",', f'backend_info{{pipeline="a",backend="{backend}"'):
        assert any(name.startswith(start) for name in values)
    assert fetch(service.port, "/healthz?x=1").text == "ok\n"


def test_health_follows_the_radio(host):
    radio = SoapyRadio(host)
    service = Watched(host, pipeline(radio.source(), free_endpoint(), **SHAPE))
    service.await_health(200, "ok")
    before = metrics(service.port)['reconnects_total{pipeline="test"}']
    radio.fail("absent")
    service.await_health(503, "test: waiting_for_source: ")
    assert metrics(service.port)['healthy{pipeline="test"}'] == 0
    radio.mend()
    service.await_health(200, "ok")
    assert metrics(service.port)['reconnects_total{pipeline="test"}'] == before + 1
    # The radio is back before its first samples, and the gap before them, have been counted.
    wait_until(lambda: metrics(service.port)['samples_lost_total{pipeline="test"}'] > 0, "the loss")


def test_health_fails_for_a_failed_pipeline(host):
    wrong = SoapyRadio(host).source(antenna="no\nsuch")
    Watched(host, pipeline(wrong, free_endpoint())).await_health(
        503, "test: failed: the radio has no antenna 'no\\x0asuch'"
    )


def test_health_fails_while_a_radio_is_read_but_nothing_is_computed(host):
    port, config = free_port(), pipeline(SoapyRadio(host).source(), free_endpoint(), **SHAPE)
    daemon = Service(host, config, http={"listen": f"127.0.0.1:{port}"}).daemon
    wait_until(lambda: metrics(port)['spectra_total{pipeline="test"}'] > 0, "a spectrum")
    with frozen_thread(daemon, "compute"):
        wait_until(lambda: fetch(port, "/healthz").text == "test: stalled\n", "the stall")
        assert metrics(port)['stalled{pipeline="test"}'] == 1
    wait_until(lambda: fetch(port, "/healthz").status == 200, "the recovery")


def test_a_failover_is_counted_and_is_no_ill_health(host):
    t760, port = T760(host, "fail call=kernel later"), free_port()
    http = {"listen": f"127.0.0.1:{port}"}
    Service(host, band("a", free_endpoint(), 2048), compute=t760.compute(), http=http)
    wait_until(lambda: metrics(port)['spectra_total{pipeline="a"}'] > 0, "a spectrum")
    assert metrics(port)['gpu_fallback{pipeline="a"}'] == 0
    t760.strike()
    wait_until(lambda: metrics(port)['gpu_fallback{pipeline="a"}'] == 1, "the failover")
    assert metrics(port)['failovers_total{pipeline="a"}'] == 1
    assert fetch(port, "/healthz").status == 200


def test_other_requests(host):
    service = Watched(host)
    assert fetch(service.port, "/../etc/passwd").status == 404
    assert fetch(service.port, "/metrics", "POST").getheader("Allow") == "GET, HEAD"
    assert "version=0.0.4" in fetch(service.port, "/metrics").getheader("Content-Type")
    for request, start, end in [
        (b"HEAD /healthz HTTP/1.0\r\n\r\n", b"HTTP/1.1 200 ", b"Content-Length: 3\r\n\r\n"),
        (b"\x16\x03\x01\x02\x00\r\n\r\n", b"HTTP/1.1 400 ", b"\n"),
        (b"GET /".ljust(8192, b"x"), b"HTTP/1.1 431 ", b"8 KiB\n"),
    ]:
        with service.connect() as client:
            client.sendall(request)
            said = await_close(client)
        assert said.startswith(start) and said.endswith(end) and len(said) < 400


@pytest.mark.parametrize(
    "opening, filler",
    [
        (b"GET / HTTP/1.1\r\n", b"a: b\r\n"),
        (b"GET /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", b"1\r\nx\r\n"),
        (b"POST / HTTP/1.1\r\nContent-Length: 99999999999999\r\n\r\n", b"xxxxxx"),
    ],
    ids=["header", "chunks", "body"],
)
def test_an_endless_request_is_cut_off(host, opening, filler):
    service = Watched(host)
    with service.connect() as client, pytest.raises(ConnectionError):
        client.sendall(opening)
        for _ in range(2000):
            client.sendall(filler * 8192)
    assert fetch(service.port, "/healthz").status == 200
    assert_unbroken(service.subscriber, "a")


def test_idlers_make_way_or_are_timed_out(host):
    service = Watched(host)
    with ExitStack() as stack:
        start = time.monotonic()
        idlers = [stack.enter_context(service.connect()) for _ in range(40)]
        assert fetch(service.port, "/healthz").status == 200
        for idler in idlers[:9]:  # Closed before that answer, with no wait.
            assert idler.recv(1, socket.MSG_DONTWAIT) == b""
        idlers[-1].sendall(b"GET /hea")
        assert await_close(idlers[-1]) == b"" and time.monotonic() - start >= 5
    assert_unbroken(service.subscriber, "a")


def test_the_port_follows_reloads(host):
    service, moved = Watched(host), free_port()
    same = band("a", service.endpoint)
    with busy_port() as port:
        assert REFUSED in service.reload(same, http={"listen": f"127.0.0.1:{port}"})
        busy = {"bind": f"tcp://127.0.0.1:{port}"}
        assert REFUSED in service.reload(same, http={"listen": f"127.0.0.1:{moved}"}, control=busy)
        config = host.write_config(band("a", free_endpoint()), http={"listen": f"127.0.0.1:{port}"})
        assert host.call("run", config).returncode == 1
    wait_until(lambda: metrics(service.port)['reloads_total{result="refused"}'] == 2, "the count")
    assert metrics(service.port)["last_reload_refused"] == 1 and not is_listening(moved)

    service.reload(same, http={"listen": f"127.0.0.1:{moved}"})
    wait_until(lambda: metrics(moved)["last_reload_refused"] == 0, "the count")
    assert not is_listening(service.port)
    service.reload(same)
    assert not is_listening(moved)
    assert_unbroken(service.subscriber, "a")


@pytest.mark.parametrize("listen", [8080, "attic:8080", "127.0.0.1:0", "http://127.0.0.1:8080"])
def test_a_bad_address_is_refused(host, listen):
    config = host.write_config(band("a", free_endpoint()), http={"listen": listen})
    done = host.call("check", config)
    assert done.returncode == 2 and "'listen' must be an IP address and a port" in done.stderr
