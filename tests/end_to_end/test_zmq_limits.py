"""What too many subscribers, stalled ones, absent proxies and slow names can do to the daemon."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest
import zmq

from harness import PATIENCE_S, ROOT, build_folder, file_source, free_endpoint, free_port
from harness import pipeline, wait_until
from log_rigs import csv, log_files
from operator_rigs import BAND, RELOADED, Controller, Keys, Service, band, fetch, metrics, port_of

NARROW = {"rcvhwm": 1, "rcvbuf": 4096}
TRACES = ["mean", "max", "min"]


def stall_one_by_one(program, size, results_apart, curve=False):
    """Ten subscribers stall at different times, so that their queues hold different messages.
    Returns the daemon's peak memory in MiB, first with one reader alone, and its last status."""
    endpoint = free_endpoint()
    shape = {"fft": {"size": size, "overlap": 0}, "spectrum": {"average": 1, "traces": TRACES}}
    config, keys = pipeline(file_source("-", live=False), endpoint, **shape), {}
    if curve:
        node = Keys(program, "node")
        config["outputs"][0]["curve"] = {"secret_key": node.secret_file}
        keys = Keys(program, "client").client_of(node)
    daemon = program.start(program.write_config(config), stdin=subprocess.PIPE)
    reader = program.subscribe(endpoint, **keys)
    reader.status()
    sequences = iter(range(1 << 30))

    def pass_on(count):
        for _, sequence in zip(range(count), sequences):
            daemon.process.stdin.write(bytes(2 * size))
            daemon.process.stdin.flush()
            assert [reader.spectrum()["sequence"] for _ in TRACES] == [sequence] * 3
            reader.seen.clear()

    pass_on(2)
    alone_mib = daemon.proc_status("VmHWM") / 1024
    waiting = [program.subscribe(endpoint, ["status/"], **NARROW, **keys) for _ in range(10)]
    for subscriber in waiting:
        subscriber.status()
    for subscriber in waiting:
        subscriber.socket.subscribe("spectrum/")
        pass_on(results_apart)
    now = time.time_ns()
    status = reader.until(lambda m: m.kind == "status" and m["time_ns"] > now)
    return alone_mib, daemon.proc_status("VmHWM") / 1024, status


@pytest.mark.unsanitized
def test_stalled_subscribers_share_one_budget(host):
    alone_mib, peak_mib, status = stall_one_by_one(host, 1 << 17, 11)
    # One queue is 16 MiB, and the budget half as much again.
    assert peak_mib - alone_mib < 40 and status["endpoints"][0]["cut_off"] >= 5
    host.daemons[0].await_log("fell behind and held too much memory")


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.parametrize("curve", [False, True])
def test_ten_stalled_subscribers_of_the_largest_spectra_leave_it_under_256_mib(host, curve):
    _, peak_mib, _ = stall_one_by_one(host, 1 << 20, 6, curve)
    print(f"peak: {peak_mib:.0f} MiB")
    assert peak_mib < 256


@pytest.mark.parametrize("transport", ["ipc", "tcp"])
def test_more_connections_than_descriptors_are_turned_away(each_build, transport):
    program = each_build
    endpoint = free_endpoint() if transport == "tcp" else f"ipc://{program.folder}/s"
    control, port = free_endpoint(), free_port()
    top = {"control": {"bind": control}, "http": {"listen": f"127.0.0.1:{port}"}}
    program.command = ["prlimit", "--nofile=96", *program.command]
    config, log = band("a", endpoint, 1024), program.folder / "a.csv"
    config["outputs"].append(csv(log, rotate_size="4 kB"))
    service = Service(program, config, **top)
    early = program.subscribe(endpoint)
    early.spectrum()
    with contextlib.ExitStack() as crowd:
        for _ in range(200):
            tcp = transport == "tcp"
            one = crowd.enter_context(socket.socket(socket.AF_INET if tcp else socket.AF_UNIX))
            one.connect(("127.0.0.1", port_of(endpoint)) if tcp else endpoint[len("ipc://") :])
        early.until(lambda m: m.kind == "status" and m["endpoints"][0]["turned_away"] >= 128)
        service.daemon.await_log("since too many are open")
        files = len(log_files(log))
        wait_until(lambda: len(log_files(log)) >= files + 2, "the log to rotate")
        assert fetch(port, "/healthz").status == 200
        assert Controller(program, control).ask("status")["ok"]
        assert RELOADED in service.hang_up()  # Which takes a descriptor for a file.
    program.subscribe(endpoint).spectrum()
    service.daemon.stop()


def test_statuses_do_not_pile_up_behind_a_stalled_subscriber(host):
    endpoint, names = free_endpoint(), ["a", "b"]
    (host.folder / "a.cs8").write_bytes(bytes(1 << 16))
    source = file_source("a.cs8", "cs8", loop=True)
    output = {"type": "zmq", "bind": endpoint, "dtype": "u8", "queue": 4}
    shape = {"fft": {"size": 4096}, "spectrum": {"average": 1}, "outputs": [output]}
    stalled = host.subscribe(endpoint, **NARROW)
    daemon = Service(host, *({"name": name, "source": source, **shape} for name in names)).daemon
    daemon.await_log("held up by a subscriber")
    time.sleep(3)
    woken_ns = time.time_ns()
    stalled.until(lambda m: m.kind == "status" and m["time_ns"] > woken_ns)
    for name in names:
        # Of its six or so: the first of the run, and the first and the last of the wait.
        own = [m for m in stalled.seen if m.kind == "status" and m["pipeline"] == name]
        assert 0 < sum(m["time_ns"] < woken_ns for m in own) <= 4


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "role, lossless, most_mib", [("bind", True, 25), ("bind", False, 45), ("connect", False, 30)]
)
def test_large_statuses_for_one_who_stalls_are_bounded_in_bytes(host, role, lossless, most_mib):
    endpoint, count = f"ipc://{host.folder}/s", 1 if lossless else 4
    raster = {"name": "r" * 40, "first": "99.96M", "last": "100.04M", "step": 20}
    # With so small a spectrum, a queue has room for hundreds of messages.
    output = {"type": "zmq", role: endpoint, "lossless": lossless, "bins": 16}
    shape = {"fft": {"size": 8192}, "spectrum": {"interval": "1h"}, "outputs": [output]}
    shape.update(source=BAND, detect={"channels": [raster]})
    daemon = Service(host, *({"name": f"p{n}", **shape} for n in range(count))).daemon
    stalled = host.subscribe(endpoint, bind=role == "connect", **NARROW)
    size = len(json.dumps(stalled.status("running").header, separators=(",", ":")))
    assert size > 400_000
    before_mib = daemon.proc_status("VmRSS") / 1024
    time.sleep(1.4 * (most_mib << 20) / (count * size))  # Each sends one a second.
    assert daemon.proc_status("VmRSS") / 1024 - before_mib < most_mib


def connecting(name, address, **keys):
    return {**band(name, "", **keys), "outputs": [{"type": "zmq", "connect": address}]}


def test_status_metrics_health_and_the_log_say_that_nothing_is_connected(host):
    proxy, own, port = free_endpoint(), free_endpoint(), free_port()
    config = connecting("a", proxy)
    config["outputs"].append({"type": "zmq", "bind": own})
    daemon = Service(host, config, http={"listen": f"127.0.0.1:{port}"}).daemon
    label = f'{{pipeline="a",address="{proxy}"}}'

    def figures():
        now = metrics(port)
        return now["endpoint_connections" + label], now["endpoint_failing" + label]

    daemon.await_log(f"{proxy}: nothing is connected")
    problem = "nothing is connected, since it does not answer"
    assert host.subscribe(own).status()["endpoints"] == [
        {"address": proxy, "connections": 0, "problem": problem},
        {"address": own, "connections": 1, "turned_away": 0, "cut_off": 0, "problem": None},
    ]
    health = fetch(port, "/healthz")
    assert health.status == 503 and problem in health.text and figures() == (0, 1)

    subscriber = host.subscribe(proxy, bind=True)
    daemon.await_log("has accepted the connection")
    assert figures() == (1, 0) and fetch(port, "/healthz").status == 200
    subscriber.socket.close()
    wait_until(lambda: figures() == (0, 1), "the news of the loss")


@pytest.fixture
def names(host):
    """slow.test is answered once the file that this gives exists."""
    library = build_folder("host") / "tests/sinks/libstand_in_names.so"
    assert library.exists()
    host.env.update(LD_PRELOAD=str(library), NAMES_ANSWER_ONCE=str(host.folder / "answer"))
    return host.folder / "answer"


@pytest.mark.unsanitized
def test_a_slow_name_holds_up_no_other_output(host, names):
    port, own = free_port(), free_endpoint()
    config = connecting("a", f"tcp://slow.test:{port}")
    config["outputs"].append({"type": "zmq", "bind": own})
    Service(host, config)
    local = host.subscribe(own)
    assert "its name is being looked up" in local.status()["endpoints"][0]["problem"]
    local.spectrum()
    names.touch()
    host.subscribe(f"tcp://127.0.0.1:{port}", bind=True).spectrum()


@pytest.mark.unsanitized
def test_a_name_that_is_unknown_or_never_answered_is_told_and_holds_up_no_exit(host, names):
    pipelines = (connecting(name, f"tcp://{name}.test:{free_port()}") for name in ("no", "slow"))
    daemon = Service(host, *pipelines).daemon
    daemon.await_log("cannot look up 'no.test'")
    daemon.stop()


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["six.test", "both.test"])
def test_outputs_and_sources_reach_a_host_that_answers_only_over_ipv6(host, names, name):
    ports = free_port(), free_port()
    sender = host.context.socket(zmq.XPUB)
    sender.ipv6, sender.rcvtimeo = True, PATIENCE_S * 1000
    sender.bind(f"tcp://[::1]:{ports[0]}")
    source = {"type": "zmq", "connect": f"tcp://{name}:{ports[0]}", "format": "cu8"}
    config = {**connecting("a", f"tcp://{name}:{ports[1]}"), "source": {**BAND, **source}}
    Service(host, config)
    host.subscribe(f"tcp://[::1]:{ports[1]}", bind=True, ipv6=True).status()
    assert sender.recv() == b"\x01"


@pytest.mark.unsanitized
def test_a_source_with_a_slow_name_says_so_and_keeps_nothing_open(host, names):
    sender = host.context.socket(zmq.XPUB)
    sender.rcvtimeo = PATIENCE_S * 1000
    sender.bind(endpoint := free_endpoint())
    source = {"type": "zmq", "connect": f"tcp://slow.test:{port_of(endpoint)}", "format": "cu8"}
    daemon, subscriber = host.launch({**BAND, **source})
    subscriber.until(lambda m: "cannot look up 'slow.test'" in (m["reason"] or ""))

    def holdings():
        return len(os.listdir(f"/proc/{daemon.process.pid}/fd")), daemon.proc_status("Threads")

    before = holdings()
    for _ in range(3):
        subscriber.status()
    assert holdings() <= before
    names.touch()
    assert sender.recv() == b"\x01"


@pytest.mark.full
def test_a_proxy_that_freezes_is_given_up_and_gets_no_backlog(host):
    nodes, subscribers = free_endpoint(), free_endpoint()
    proxy = [sys.executable, ROOT / "config/many-nodes/proxy.py", "--nodes", nodes]
    with subprocess.Popen([*proxy, "--subscribers", subscribers]) as process:
        try:
            daemon = Service(host, connecting("a", nodes, size=2048)).daemon
            subscriber = host.subscribe(subscribers, ["spectrum/"])
            subscriber.spectrum()
            process.send_signal(signal.SIGSTOP)
            frozen_ns = time.time_ns()
            time.sleep(12)
            daemon.await_log("nothing is connected")
            thawed_ns = time.time_ns()
            process.send_signal(signal.SIGCONT)
            subscriber.until(lambda m: m["time_ns"] > thawed_ns)
        finally:
            process.kill()
    stale = [m for m in subscriber.spectra() if frozen_ns < m["time_ns"] < thawed_ns]
    backlog_s = sum(m["duration_s"] for m in stale)
    print(f"backlog: {backlog_s:.2f} s")
    assert backlog_s < 4
