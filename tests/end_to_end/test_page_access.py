"""Who is shown the page, and what they may ask of it."""

import http.client
import re
import socket
from contextlib import closing

import pytest
import websocket

from harness import PATIENCE_S, free_endpoint, free_port, wait_until
from operator_rigs import band, busy_port, fetch
from page_rigs import Served, Viewer


def serve(program, **http):
    return Served(program, band("test", free_endpoint()), http=http)


def status_of(port, path, host):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)) as connection:
        connection.request("GET", path, headers={"Host": host})
        return connection.getresponse().status


def handshake(port, **options):
    try:
        viewer = Viewer(port, **options)
    except websocket.WebSocketBadStatusException as refusal:
        return refusal.status_code
    viewer.socket.close()
    return 101


def test_the_page_is_whole_and_loads_nothing_from_elsewhere(each_build):
    port = serve(each_build).port
    types = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml", "": "text/html"}
    wanted, seen = {""}, set()
    while wanted - seen:
        name = min(wanted - seen)
        seen.add(name)
        response = fetch(port, "/" + name)
        assert response.status == 200, name
        assert response.getheader("Content-Type").startswith(types[name.rpartition(".")[2]])
        policy = response.getheader("Content-Security-Policy")
        assert "default-src 'none'" in policy and "unsafe" not in policy
        wanted |= set(re.findall(r'(?:src=|href=|from )"(?:\./)?([^"]+)"', response.text))
    assert {"main.js", "colours.js", "style.css"} <= seen


def test_on_loopback_the_page_answers_only_to_loopback_names(host):
    port = serve(host).port
    for name in ("localhost", f"LocalHost:{port}", "127.0.0.1:9000", "127.1.2.3", "[::1]:80"):
        assert status_of(port, "/", name) == 200, name
        assert handshake(port, host=name, suppress_origin=True) == 101, name
    for name in ("a.example", "localhost.example", "127.0.0.1.example:80", "192.0.2.1", "[::2]"):
        assert status_of(port, "/", name) == status_of(port, "/main.js", name) == 403, name
        assert handshake(port, host=name, origin=f"http://{name}") == 403, name


@pytest.mark.parametrize("page", [True, False])
def test_metrics_answer_to_no_name_that_a_web_site_could_own(host, page):
    port = serve(host, page=page, hosts=["radio.example"]).port
    wait_until(lambda: fetch(port, "/healthz").status == 200, "health")
    local = ["attic:8080", "Attic.local", "attic.local.", "a.lan", "a.home.arpa:80", "a.b.internal"]
    for name in [*local, socket.gethostname(), "192.0.2.1:80", "[2001:db8::1]", "radio.example"]:
        assert status_of(port, "/metrics", name) == 200, name
    own = socket.gethostname() + ".example"
    for name in ["a.example", "a.example.:80", "a.local.example", "a.plan", "1.2.3.4.example", own]:
        assert (status_of(port, "/metrics", name), status_of(port, "/healthz", name)) == (403, 200)
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)) as connection:
        connection.request("GET", "/metrics", headers={"Host": "a.example"})
        assert b"http.hosts" in connection.getresponse().read()


def test_other_origins_are_refused(host):
    port = serve(host).port
    own = f"127.0.0.1:{port}"
    assert handshake(port, origin=f"http://{own}") == 101
    others = ["null", "http://a.example", f"http://{own}.example", f"http://127.0.0.1:{port + 1}"]
    for origin in [*others, "http://127.0.0.1", f"ftp://{own}"]:
        assert handshake(port, origin=origin) == 403, origin


def test_a_proxy_is_admitted_by_name_until_a_reload_withdraws_it(host):
    served = serve(host, hosts=["Radio.example"])
    port, origin = served.port, "https://radio.example"
    assert status_of(port, "/", "radio.example:8443") == 200
    assert handshake(port, host="radio.example", origin=origin) == 101
    assert handshake(port, origin="https://other.example") == 403
    viewer = Viewer(port, origin=origin)  # As through a proxy that rewrites Host.
    served.reload(band("test", free_endpoint()), http={"listen": served.http["listen"]})
    assert viewer.await_close() is None and handshake(port, origin=origin) == 403


def test_viewers_beyond_the_limit_are_refused_and_the_rest_go_on(host):
    port = serve(host).port
    viewers = [Viewer(port).ask() for _ in range(16)]
    assert handshake(port) == 503 and "16 viewers" in fetch(port, "/live").text
    assert fetch(port, "/healthz").status == 200
    assert all(viewer.next("row") for viewer in viewers)
    viewers.pop().socket.close()
    wait_until(lambda: handshake(port) == 101, "the free place")


def test_bad_requests_close_only_their_own_connection(host):
    served = serve(host)
    bystander = Viewer(served.port).ask()
    start = '{"pipeline": "test", "trace": "mean", '
    for text, cause in [
        ("[" * 1000, "a view is JSON"),
        ('{"command": "reload"}', "a view is JSON"),
        (start + '"columns": "many"}', "a view is JSON"),
        (start + '"columns": 1e999}', "a view is JSON"),
        (start + '"columns": 64, "from_hz": 2, "to_hz": 1}', "'from_hz' must be below"),
        (start + '"columns": 64, "past": {"id": 1, "time": [2, 1]}}', "lower end first"),
        (start + '"columns": 64, "list": {"id": 1, "kinds": [1], "most": 1}}', "a view is JSON"),
        ('{"pipeline": "test", "trace": "x", "columns": 64}', "'trace' must be"),
    ]:
        viewer = Viewer(served.port)
        viewer.socket.send(text)
        code, reason = viewer.await_close()
        assert code == 1008 and cause in reason, text
    viewer = Viewer(served.port)
    viewer.socket.send(" " * 2000)
    assert viewer.await_close() in [None, (1009, "")]
    for view in [{"columns": -1e300}, {"columns": 1e300}, {"from_hz": 1e307, "to_hz": 1e308}]:
        assert 16 <= len(Viewer(served.port).ask(**view).next("row")["strips"][0].db) <= 256
    assert bystander.next("row") and not served.verdicts()


def test_a_flood_is_cut_off(host):
    viewer = Viewer(serve(host).port)
    with pytest.raises((ConnectionError, websocket.WebSocketConnectionClosedException)):
        for _ in range(2_000_000):
            viewer.socket.pong()


def test_the_page_can_be_turned_off(host):
    port = serve(host, page=False).port
    assert "the page is off" in fetch(port, "/").text and handshake(port) == 404
    assert fetch(port, "/metrics").status == 200


def test_the_demo_prints_its_address_and_runs_on_if_the_port_is_busy(host):
    def start(port):
        endpoint = free_endpoint()
        keys = [f"pipelines.0.outputs.0.bind={endpoint}", f"http.listen=127.0.0.1:{port}"]
        daemon = host.start(*(f"--set={key}" for key in [*keys, "compute.backend=cpu"]))
        host.subscribe(endpoint).spectrum()
        return daemon

    port = free_port()
    assert f"watch the spectrum at http://127.0.0.1:{port}/\n" in start(port).log
    assert Viewer(port).ask("demo").next("row")["peak"]["hz"] == 100.3e6
    with busy_port() as port:
        log = start(port).log
    assert f"without the page and metrics: cannot bind tcp://127.0.0.1:{port}" in log
    assert "watch the spectrum" not in log


@pytest.mark.parametrize("name", ["http://a.example", "a.example:80", "*", "a b", "*.example"])
def test_a_bad_host_name_is_refused(host, name):
    http = {"listen": "127.0.0.1:8080", "hosts": [name]}
    done = host.call("check", host.write_config(band("a", free_endpoint()), http=http))
    assert done.returncode == 2 and "'hosts' takes bare host names" in done.stderr
