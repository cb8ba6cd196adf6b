"""What users stored or configured with the first release still works."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml
import zmq.auth

from harness import file_source, free_endpoint, free_port
from log_rigs import log_files, read_sweeps
from operator_rigs import band

KEPT = Path(__file__).with_name("first_release")
EXAMPLES = sorted(path.name for path in (KEPT / "config").iterdir())
NEED_A_RADIO = {"gnuradio.yaml", "rtl_tcp.yaml", "soapy.yaml", "survey.yaml", "udp.yaml"}


@pytest.fixture
def logs(tmp_path):
    return Path(shutil.copytree(KEPT / "logs", tmp_path / "logs"))


def go_on(program, output, seconds=2, **sections):
    """Logs a recording that starts an hour after the kept logs, with a burst in each second."""
    n = np.arange(1024 * seconds)
    noise = np.random.default_rng(1).normal(0, 1e-3, 2 * len(n)).view(complex)
    burst = 0.1 * np.exp(2j * np.pi * n / 8) * (n // 256 % 4 == 1)
    (noise + burst).astype("<c8").tofile(program.folder / "a.cf32")
    source = file_source("a.cf32", "cf32", 1024, start_time="2026-03-01T13:00:00Z")
    shape = {"fft": {"size": 32, "overlap": 0}, "spectrum": {"average": 8}, **sections}
    config = {"name": "test", "source": source, **shape, "outputs": [{"utc": True, **output}]}
    done = program.call("run", program.write_config(config))
    assert done.returncode == 0 and "damaged" not in done.stderr, done.stderr


def test_the_csv_log_gives_the_same_table(each_build, logs):
    table = each_build.folder / "table.csv"
    done = each_build.call("analyze", *log_files(logs / "survey.csv"), "-o", table)
    assert done.returncode == 0, done.stderr
    got, kept = (np.loadtxt(f, delimiter=",", skiprows=1) for f in (table, KEPT / "table.csv"))
    assert got.shape == (32, 3) and got == pytest.approx(kept, abs=0.001, rel=0)


def test_the_csv_log_goes_on_in_its_file(each_build, logs):
    path = logs / "survey.csv"
    before = path.read_text()
    go_on(each_build, {"type": "csv", "path": str(path)})
    assert path.read_text().startswith(before) and len(read_sweeps(path.read_text())) == 4 + 2


def test_calibrated_rows_do_not_join_the_csv_log(host, logs):
    path = logs / "survey.csv"
    before = [file.read_text() for file in log_files(path)]
    go_on(host, {"type": "csv", "path": str(path)}, calibration={"offset": -40})
    assert [file.read_text() for file in log_files(path)[:-1]] == before


def test_the_index_still_proves_which_files_are_the_logs(each_build, logs):
    path = logs / "survey.csv"
    go_on(each_build, {"type": "csv", "path": str(path), "max_size": "8 kB"}, seconds=40)
    assert not list(logs.glob("survey-20260301-12*"))


def test_the_json_lines_log_goes_on_in_its_file(each_build, logs):
    path = logs / "events.jsonl"
    before = path.read_text()
    go_on(each_build, {"type": "jsonl", "path": str(path)}, detect={"threshold": 20})
    events = [json.loads(line) for line in path.read_text().splitlines()]
    assert path.read_text().startswith(before)
    assert [event["kind"] for event in events] == ["signal"] * (4 + 2)


def test_the_keys_still_open_a_link(each_build):
    keys, endpoint = KEPT / "keys", free_endpoint()
    config = band("a", endpoint)
    config["outputs"][0]["curve"] = {
        "secret_key": str(keys / "node.key_secret"),
        "allowed_clients": str(keys / "client.key"),
    }
    each_build.start(each_build.write_config(config))
    public, secret = zmq.auth.load_certificate(keys / "client.key_secret")
    server, _ = zmq.auth.load_certificate(keys / "node.key")
    options = {"curve_publickey": public, "curve_secretkey": secret, "curve_serverkey": server}
    assert each_build.subscribe(endpoint, **options).spectrum()["bins"] == 256


def copy_of(example, folder, ports=None):
    (folder / "capture.cu8").write_bytes(np.random.default_rng(1).bytes(1 << 20))
    text = (KEPT / "config" / example).read_text()
    if ports:
        text = re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda port: str(ports[port[0]]), text)
    (folder / example).write_text(text)
    return folder / example


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_example_passes_check(host, example):
    done = host.call("check", copy_of(example, host.folder))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("example", [name for name in EXAMPLES if name not in NEED_A_RADIO])
def test_each_example_that_needs_no_radio_runs(host, example):
    ports = {port: free_port() for port in ("5555", "5556", "8080")}
    path = copy_of(example, host.folder, ports)
    pipelines = yaml.safe_load(path.read_text())["pipelines"]
    (output,) = pipelines[0]["outputs"]
    daemon = host.start(path, "--set=compute.backend=cpu", stdin=subprocess.PIPE)
    subscriber = host.subscribe(output.get("bind") or output["connect"], bind="connect" in output)
    subscriber.status()
    if example == "stdin.yaml":
        daemon.process.stdin.write((host.folder / "capture.cu8").read_bytes())
    daemon.process.stdin.close()
    for name in (each["name"] for each in pipelines):
        spectrum = subscriber.until(lambda m: m.kind == "spectrum" and m["pipeline"] == name)
        assert len(spectrum.values) == spectrum["bins"] and np.isfinite(spectrum.values).all()
