"""The example in config/many-nodes, with the system's real Prometheus; and the soak script."""

import itertools
import json
import re
import shutil
import subprocess
import sys
import urllib.parse
from contextlib import contextmanager

import pytest
import yaml
import zmq

from harness import PATIENCE_S, ROOT, free_endpoint, free_port, wait_until
from operator_rigs import Keys, fetch, is_listening, metrics

EXAMPLE = ROOT / "config/many-nodes"
NAMES = ["attic", "shed", 'mast "é"\\']


@contextmanager
def running(*command):
    with subprocess.Popen([str(word) for word in command]) as process:
        try:
            yield
        finally:
            process.kill()


def start_node(host, name, proxy, *settings):
    """Returns its HTTP port."""
    port = free_port()
    own = [f"node={name}", f"http.listen=127.0.0.1:{port}", "compute.backend=cpu"]
    own += [f"pipelines.0.outputs.0.connect={proxy}", *settings]
    host.start(EXAMPLE / "node.yaml", *(f"--set={one}" for one in own)).await_log("computing with")
    return port


def await_nodes(subscriber, names):
    wait_until(lambda: subscriber.spectrum() and nodes_heard(subscriber) >= set(names), "each node")


def nodes_heard(subscriber):
    return {message["node"] for message in subscriber.spectra()}


def promtool(*arguments, **options):
    done = subprocess.run(
        ["promtool", *arguments], capture_output=True, text=True, timeout=PATIENCE_S, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_nodes_reach_subscribers_through_a_proxy_that_comes_and_goes(host):
    nodes, subscribers = free_endpoint(), free_endpoint()
    for name in NAMES:
        start_node(host, name, nodes)
    proxy = [sys.executable, EXAMPLE / "proxy.py", "--nodes", nodes, "--subscribers", subscribers]
    with running(*proxy):
        await_nodes(host.subscribe(subscribers), NAMES)
    with running(*proxy):
        one = host.subscribe(subscribers, ["spectrum/ism433/mean/shed/"])
        await_nodes(host.subscribe(subscribers), NAMES)
        sequences = [one.spectrum()["sequence"] for _ in range(5)]
    assert nodes_heard(one) == {"shed"}
    assert sequences == list(range(sequences[0], sequences[0] + 5))


def test_the_proxy_keeps_little_for_a_subscriber_that_stalls(host):
    nodes, subscribers = free_endpoint(), free_endpoint()
    proxy = [sys.executable, EXAMPLE / "proxy.py", "--nodes", nodes, "--subscribers", subscribers]
    with running(*proxy):
        node = host.context.socket(zmq.XPUB)
        node.rcvtimeo, node.xpub_verbose = PATIENCE_S * 1000, True
        node.connect(nodes)
        stalled = host.subscribe(subscribers, ["spec"], rcvhwm=1, rcvbuf=4096)
        reader = host.subscribe(subscribers, ["spectrum/"])
        assert {node.recv(), node.recv()} == {b"\x01spec", b"\x01spectrum/"}

        def pass_on(number):
            node.send_multipart([b"spectrum/", b'{"sequence": %d}' % number, bytes(128 << 10)])
            assert reader.receive()["sequence"] == number
            reader.seen.clear()

        numbers = itertools.count()
        for number in itertools.islice(numbers, 600):
            pass_on(number)
        while not stalled.seen or stalled.seen[-1]["sequence"] < 600:
            if stalled.socket.poll(50):
                stalled.receive()
            else:
                pass_on(next(numbers))
    assert len(stalled.seen) < 300


def test_an_encrypted_proxy_hears_only_the_nodes_that_it_knows(host):
    (host.folder / "clients").mkdir()
    hub, reader = Keys(host, "proxy"), Keys(host, "clients/reader")
    nodes, subscribers = free_endpoint(), free_endpoint()
    for name, keys in (("unknown", Keys(host, "unknown")), ("attic", Keys(host, "clients/attic"))):
        curve = {"secret_key": keys.secret_file, "server_key": hub.public_file}
        start_node(host, name, nodes, f"pipelines.0.outputs.0.curve={json.dumps(curve)}")
    sides = ["--nodes", nodes, "--subscribers", subscribers]
    locks = ["--secret-key", hub.secret_file, "--allowed-clients", host.folder / "clients"]
    with running(sys.executable, EXAMPLE / "proxy.py", *sides, *locks):
        subscriber = host.subscribe(subscribers, **reader.client_of(hub))
        for _ in range(15):
            subscriber.spectrum()
    assert nodes_heard(subscriber) == {"attic"}


def test_the_alerts_and_the_manual_name_the_metrics_that_there_are(host):
    outputs = [{"type": "csv", "path": str(host.folder / "log.csv")}]
    outputs.append({"type": "zmq", "bind": free_endpoint()})
    outputs.append({"type": "iq", "path": str(host.folder / "clips"), "trigger": "manual"})
    outputs.append({"type": "history", "path": str(host.folder / "history.db")})
    port = start_node(host, "attic", free_endpoint(), f"pipelines.0.outputs={json.dumps(outputs)}")
    wait_until(lambda: any("backend_info" in name for name in metrics(port)), "the engine")
    served = {name.partition("{")[0] for name in metrics(port)}
    served |= {"temperature_celsius", "gpu_clock_hertz"}  # Only some machines have these.
    assert set(re.findall(r"spectrad_(\w+)", (EXAMPLE / "alerts.yml").read_text())) <= served
    assert set(re.findall(r"spectrad_(\w+)", (ROOT / "docs/operating.md").read_text())) == served


@pytest.mark.full
def test_prometheus_scrapes_every_node(host):
    ports = [start_node(host, name, free_endpoint()) for name in NAMES]
    promtool("check", "config", EXAMPLE / "prometheus.yml")
    promtool("check", "metrics", input=fetch(ports[-1], "/metrics").text)

    config = yaml.safe_load((EXAMPLE / "prometheus.yml").read_text())
    config["global"]["scrape_interval"] = "2s"
    config["scrape_configs"][0]["static_configs"][0]["targets"] = [f"127.0.0.1:{p}" for p in ports]
    (host.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    shutil.copy(EXAMPLE / "alerts.yml", host.folder)
    port = free_port()

    def query(expression):
        if not is_listening(port):
            return []
        response = fetch(port, "/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
        return json.loads(response.text)["data"]["result"] if response.status == 200 else []

    with running(
        "prometheus",
        f"--config.file={host.folder}/prometheus.yml",
        f"--storage.tsdb.path={host.folder}/data",
        f"--web.listen-address=127.0.0.1:{port}",
    ):
        flowing = 'increase(spectrad_samples_in_total{pipeline="ism433"}[1m]) > 0'
        wait_until(lambda: len(query(flowing)) == len(NAMES), "every node's samples")
        assert {series["metric"]["node"] for series in query("spectrad_info")} == set(NAMES)


@pytest.mark.full
def test_each_alert_fires_for_its_fault_alone(tmp_path):
    # A series, its values minute by minute when all is well, and its values under the fault.
    faults = {
        "SpectradDown": ('up{job="spectrad"}', "1+0x30", "0+0x30"),
        "SpectradPipelineUnhealthy": ("spectrad_healthy", "1+0x30", "0+0x30"),
        "SpectradBadData": ("spectrad_data_problem", "0+0x30", "1+0x30"),
        "SpectradLogFailing": ("spectrad_log_failing", "0+0x30", "1+0x30"),
        "SpectradNotConnected": ("spectrad_endpoint_failing", "0+0x30", "1+0x30"),
        "SpectradLosingRecords": ("spectrad_log_records_dropped_total", "3+0x30", "0+1x30"),
        "SpectradRestarting": ("spectrad_start_time_seconds", "5+0x30", "5+60x30"),
        "SpectradLosingSamples": ("spectrad_samples_lost_total", "0+600x30", "0+600000x30"),
        "SpectradRadioFlapping": ("spectrad_reconnects_total", "1+0x30", "0+1x30"),
        "SpectradClipping": ("spectrad_clipped_ratio", "0+0x30", "0.01+0x30"),
        "SpectradGpuFailed": ("spectrad_failovers_total", "0+0x30", "0+0x10 1+0x20"),
        "SpectradReloadRefused": ("spectrad_last_reload_refused", "0+0x30", "1+0x30"),
        "SpectradHot": ('spectrad_temperature_celsius{zone="0"}', "60+0x30", "85+0x30"),
    }
    rules = yaml.safe_load((EXAMPLE / "alerts.yml").read_text())["groups"][0]["rules"]
    assert [rule["alert"] for rule in rules] == list(faults)

    def case(alert):
        series = [{"series": "spectrad_sample_rate_hertz", "values": "1000000+0x30"}]
        for name, (metric, well, ill) in faults.items():
            series.append({"series": metric, "values": ill if name == alert else well})
        firing = {
            "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
            "eval_time": "30m",
            "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}],
        }
        return {"interval": "1m", "input_series": series, "promql_expr_test": [firing]}

    suite = {"rule_files": [str(EXAMPLE / "alerts.yml")], "tests": list(map(case, faults))}
    (tmp_path / "suite.yml").write_text(yaml.safe_dump(suite))
    promtool("test", "rules", tmp_path / "suite.yml")


@pytest.mark.full
def test_a_short_soak(host):
    command = [sys.executable, ROOT / "scripts/soak", "--minutes=1", "--program", *host.command]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
