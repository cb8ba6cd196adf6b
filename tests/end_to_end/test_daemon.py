"""The daemon's life: the demo, several pipelines, failures, signals and exit statuses."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from harness import ROOT, assert_accounted, file_source, free_endpoint, pipeline

BAND = {"type": "simulated", "sample_rate": "250k"}


def start_demo(program):
    endpoint = free_endpoint()
    return program.start("--set", f"pipelines.0.outputs.0.bind={endpoint}"), endpoint


def test_the_demo_is_a_band_worth_looking_at(host):
    daemon, endpoint = start_demo(host)
    subscriber = host.subscribe(endpoint)
    spectrum, status = subscriber.spectrum(), subscriber.status("running")
    assert spectrum.topic == f"spectrum/demo/mean/{socket.gethostname()}/"
    assert spectrum.hz[spectrum.values.argmax()] == 100.3e6
    assert spectrum.values.max() == pytest.approx(-20, abs=0.1)
    floor = np.percentile(spectrum.values, 10)
    assert floor == pytest.approx(-81.5, abs=1)
    assert (spectrum.values[abs(spectrum.hz - 99.52e6) < 30e3] > floor + 30).all()
    assert f"computing with {status['backend']}" in daemon.log
    assert (status["fallback_reason"] is None) == (status["backend"] == "opencl")
    daemon.stop(signal.SIGINT)


def test_the_subscriber_in_the_readme_works(host):
    daemon, endpoint = start_demo(host)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    code = code.replace("tcp://127.0.0.1:5555", endpoint)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert done.stdout.split()[0] == "100300000.0", done.stderr


def test_a_seed_always_gives_the_same_band(host):
    def band(seed, **keys):
        source = {**BAND, "seed": seed, "duration": "0.3 s", **keys}
        return np.array([message.values for message in host.run_to_end(source).spectra()])

    assert np.abs(band(7, realtime=False) - band(7, realtime=True)).max() < 0.01
    assert np.abs(band(7, realtime=False) - band(8, realtime=False)).max() > 1


def test_realtime_is_never_ahead_of_the_clock(host, tmp_path):
    (tmp_path / "a.cu8").write_bytes(bytes(200_000))
    daemon, subscriber = host.launch(
        file_source("a.cu8", rate="100k", realtime=True), lossless=True
    )
    while (message := subscriber.receive()).header.get("state") != "finished":
        if message.kind == "spectrum":
            assert time.time_ns() >= message["time_ns"] + message["frames"] * 1024 * 10_000
    assert len(subscriber.spectra()) == 10


def test_status_comes_every_second_with_all_its_fields(host):
    daemon, subscriber = host.launch(BAND)
    subscriber.spectrum()
    first, second = subscriber.status(), subscriber.status()
    assert second["time_ns"] - first["time_ns"] > 0.8e9
    assert second["samples_in"] > first["samples_in"] and second["spectra"] > first["spectra"]
    assert second["load"] > 0 and second["device"] and second["fallback_reason"] is None
    assert second.topic == f"status/test/{socket.gethostname()}/" and not len(second.values)


def test_a_failed_pipeline_leaves_the_others_running(host):
    endpoint = free_endpoint()
    config = host.write_config(
        pipeline(file_source("-"), endpoint, name="short"), pipeline(BAND, endpoint, name="band")
    )
    daemon = host.start(config, stdin=subprocess.PIPE)
    daemon.process.stdin.write(bytes(100))
    daemon.process.stdin.close()
    subscriber = host.subscribe(endpoint)
    failed = subscriber.status("failed")
    assert failed["pipeline"] == "short" and "shorter than one frame" in failed["reason"]
    spectrum = subscriber.spectrum()
    assert spectrum["pipeline"] == "band" and spectrum["run"] != failed["run"]
    daemon.stop()


@pytest.mark.parametrize("text, cause", [("", "is empty"), ("x" * 99, "shorter than one frame")])
def test_a_pipe_that_fills_no_frame_is_bad_input(host, text, cause):
    done = host.call(
        "run", host.write_config(pipeline(file_source("-"), free_endpoint())), input=text
    )
    assert done.returncode == 2 and "standard input" in done.stderr and cause in done.stderr


def test_closed_standard_input_is_empty(host):
    config = host.write_config(pipeline(file_source("-"), free_endpoint()))
    done = host.call("run", config, preexec_fn=lambda: os.close(0))
    assert done.returncode == 2 and "standard input is empty" in done.stderr


def test_a_pipe_that_clips_gets_one_warning(host):
    config = host.write_config(pipeline(file_source("-"), free_endpoint()))
    assert host.call("run", config, input="\0" * (1 << 23)).stderr.count("lower the gain") == 1


def test_dc_removal_holds_nothing_back_from_a_source_that_pauses(host):
    source = file_source("-", remove_dc=True)
    daemon, subscriber = host.launch(source, stdin=subprocess.PIPE, lossless=True)
    daemon.process.stdin.write(bytes(2 * 3072))
    daemon.process.stdin.flush()
    assert subscriber.until(lambda message: message["samples_used"] > 0)["position"] == 3072


def test_a_port_in_use_is_status_1(host):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        endpoint = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        done = host.call("run", host.write_config(pipeline(BAND, endpoint)))
    assert done.returncode == 1 and endpoint in done.stderr and "in use" in done.stderr


def test_a_signal_closes_the_open_spectrum(each_build):
    daemon, subscriber = each_build.launch(BAND, spectrum={"interval": "1h"})
    subscriber.until(lambda message: message["samples_in"] > 0)
    daemon.stop()
    assert_accounted(subscriber.status("finished"))
    (spectrum,) = subscriber.spectra()
    assert subscriber.seen[-1]["samples_used"] == (spectrum["frames"] + 1) * 1024


@pytest.mark.parametrize("state", ["fifo", "stdin", "no subscriber", "computing", "config"])
def test_sigterm_ends_it_in_every_state(host, tmp_path, state):
    os.mkfifo(tmp_path / "fifo")
    if state == "config":
        daemon = host.start(tmp_path / "fifo")
        with open(tmp_path / "fifo", "w"):
            return daemon.stop()
    source = {"fifo": file_source("fifo"), "stdin": file_source("-")}.get(state)
    config = pipeline(
        source or file_source("/dev/zero"),
        free_endpoint(),
        lossless=state == "no subscriber",
        fft={"size": 1 << 20, "overlap": 0.95} if state == "computing" else {},
    )
    daemon = host.start(host.write_config(config), stdin=subprocess.PIPE)
    daemon.await_log("computing with")
    time.sleep(0.3)
    daemon.stop()


@pytest.mark.unsanitized  # ThreadSanitizer holds a signal back until the blocked write returns.
def test_sigterm_ends_it_while_nobody_reads_its_log(host):
    endpoint = free_endpoint()
    reader, writer = os.pipe()
    command = [*host.command, "run", host.write_config(pipeline(BAND, endpoint))]
    with subprocess.Popen(command, stderr=writer) as process:
        try:
            host.subscribe(endpoint).spectrum()
            filler = os.open(f"/proc/self/fd/{writer}", os.O_WRONLY | os.O_NONBLOCK)
            with pytest.raises(BlockingIOError):
                while True:
                    os.write(filler, b"x")
            process.terminate()
            assert process.wait(2) == 0
        finally:
            process.kill()


def test_watch_prints_each_message_as_json(host, tmp_path):
    endpoint = free_endpoint()
    node = 'mât "7" \\ %s{}'
    source = {**BAND, "duration": 1, "realtime": False}
    expected = host.run_to_end(source).spectra()
    host.start(host.write_config(pipeline(source, endpoint, lossless=True), node=node))
    done = host.call("watch", endpoint, "--json", "--count", 3, "--topic", "spectrum/")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 0 and [line["sequence"] for line in lines] == [0, 1, 2]
    assert (lines[2]["node"], lines[2]["topic"]) == (node, f"spectrum/test/mean/{node}/")
    assert np.abs(np.array(lines[2]["values"]) - expected[2].values).max() < 0.001


def test_watch_summarises_for_people(host):
    daemon, endpoint = start_demo(host)
    output = host.call("watch", endpoint, "--count", 1, "--topic", "spectrum").stdout
    assert "peak -20.0 dBFS at 100.3 MHz" in output


@pytest.mark.parametrize(
    "arguments, status, text",
    [
        (["--version"], 0, "spectrad 0."),
        (["--help"], 0, "check"),
        (["run", "--help"], 0, "--set"),
        ([], 2, "Usage"),
        (["chekc"], 2, "did you mean 'check'?"),
        (["run", "--bogus"], 2, "--bogus"),
        (["run", "a", "b"], 2, "not expected"),
        (["check"], 2, "CONFIG is required"),
        (["check", "absent.yaml"], 2, "absent.yaml: cannot read the config"),
        (["watch", "--count", "0"], 2, "--count"),
        (["watch", "5555"], 2, "not an endpoint"),
    ],
)
def test_command_line(host, arguments, status, text):
    done = host.call(*arguments)
    assert done.returncode == status
    assert text in (done.stderr if status else done.stdout)
    assert not (done.stdout if status else done.stderr)
