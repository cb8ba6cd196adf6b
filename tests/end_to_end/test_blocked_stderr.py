"""Nobody reads standard error, as when a pager is left open or the journal hangs."""

import os
import re
import select
import signal
import subprocess
from contextlib import suppress

import pytest

from harness import PATIENCE_S, free_endpoint, pipeline, wait_until
from live_rigs import SHAPE, SoapyRadio


@pytest.fixture
def start_unread(host):
    """Starts a command with a full pipe for its stderr, and gives the pipe's other end too."""
    processes = []
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with suppress(BlockingIOError):
        while os.write(writer, b"\n" * 4096):
            pass
    os.set_blocking(writer, True)

    def start(*arguments):
        command = [*host.command, *map(str, arguments)]
        processes.append(subprocess.Popen(command, env=host.env, stderr=writer))
        os.close(writer)
        return processes[0], reader

    yield start
    for process in processes:
        process.kill()
        process.wait()
    os.close(reader)


def run_radio(host, start_unread, radio):
    endpoint = free_endpoint()
    config = host.write_config(pipeline(radio.source(), endpoint, **SHAPE))
    return *start_unread("run", config), host.subscribe(endpoint)


def test_a_radio_that_is_dropped_comes_back(host, start_unread):
    radio = SoapyRadio(host, chatter=1)
    process, _, subscriber = run_radio(host, start_unread, radio)
    subscriber.spectrum()
    radio.fail("absent")
    subscriber.status("waiting_for_source")
    mended_ns = radio.fail("")
    subscriber.until(lambda m: m.kind == "spectrum" and m["time_ns"] > mended_ns)
    process.terminate()
    assert process.wait(2) == 0


def test_each_line_is_written_or_counted(host, start_unread):
    radio = SoapyRadio(host, chatter=1000)
    process, reader, subscriber = run_radio(host, start_unread, radio)
    subscriber.spectrum()
    text = ""
    while "stdio 999" not in text:
        assert select.select([reader], [], [], PATIENCE_S)[0]
        assert (more := os.read(reader, 1 << 16))
        text += more.decode()
    process.terminate()
    while more := os.read(reader, 1 << 16):
        text += more.decode()
    assert process.wait(PATIENCE_S) == 0

    (dropped,) = re.findall(r"warning: (\d+) line\(s\) of this log were dropped", text)
    numbers = [int(number) for number in re.findall(r"^stdio (\d+)$", text, re.M)]
    assert numbers == list(range(1000 - len(numbers), 1000))
    # A few of the daemon's own lines are among those that were dropped.
    said = 2000 * (radio.folder / "calls").read_text().count("open=1")  # Twice after a slow start.
    assert said <= int(dropped) + len(numbers) + text.count("iostream\n") < said + 10
    assert "stopping on SIGTERM" in text


def test_a_survey_goes_on(host, start_unread):
    radio, path = SoapyRadio(host, chatter=1), host.folder / "survey.csv"
    process, _ = start_unread("power", "-d", radio.device, "-f", "100M:100.1M:1k", "-i", 1, path)
    wait_until(lambda: path.exists() and path.stat().st_size > 0, "a row")
    assert process.poll() is None


def test_a_wrong_config_still_ends_the_daemon(start_unread):
    process, _ = start_unread("run", "absent.yaml")
    assert process.wait(PATIENCE_S) == 2


def test_the_watchdog_s_signal_still_ends_the_daemon(host, start_unread, monkeypatch):
    monkeypatch.chdir(host.folder)  # For a core file.
    process, _, subscriber = run_radio(host, start_unread, SoapyRadio(host))
    subscriber.spectrum()
    process.send_signal(signal.SIGABRT)
    assert process.wait(PATIENCE_S) == -signal.SIGABRT
