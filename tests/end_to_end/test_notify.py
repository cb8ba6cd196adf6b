"""The daemon's side of systemd, against a socket that stands in for the manager's."""

import os
import socket
import subprocess
import time

import pytest

from harness import PATIENCE_S, file_source, free_endpoint, pipeline
from live_rigs import SoapyRadio
from operator_rigs import Service, band, frozen_thread


class Manager:
    def __init__(self, program, address=None, **variables):
        address = address or str(program.folder / "notify")
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(address.replace("@", "\0", 1) if address[0] == "@" else address)
        self.heard = []
        program.env.update(NOTIFY_SOCKET=address, **variables)

    def until(self, start, containing=""):
        deadline = time.monotonic() + PATIENCE_S
        while True:
            self.socket.settimeout(max(deadline - time.monotonic(), 0.001))
            self.heard.append(message := self.socket.recv(4096).decode())
            if message.startswith(start) and containing in message:
                return message

    def during(self, seconds):
        start, deadline = len(self.heard), time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.socket.settimeout(left)
            try:
                self.heard.append(self.socket.recv(4096).decode())
            except TimeoutError:
                break
        return self.heard[start:]


def test_the_manager_may_have_an_abstract_address(host):
    manager = Manager(host, f"@spectrad-test-{os.getpid()}")
    Service(host, band("a", free_endpoint()))
    assert manager.until("READY") == "READY=1"


def test_a_whole_life_is_announced(each_build):
    manager = Manager(each_build)
    endpoint = free_endpoint()
    service = Service(each_build, band("a", endpoint))
    manager.until("READY=1")
    assert manager.heard[-2].startswith("STATUS=a: running on ")

    before = time.monotonic_ns() // 1000
    service.reload(band("b", endpoint))
    assert int(manager.until("RELOADING=1\nMONOTONIC_USEC=").rpartition("=")[2]) >= before
    manager.until("READY=1")
    assert manager.heard[-2].startswith("STATUS=b: running on ")

    service.reload(band("b", endpoint), **{"no\nREADY=1": 1})
    manager.until("RELOADING=1")
    status = manager.until("STATUS=reload refused: ")
    assert "unknown key" in status and "b: running" in status and "\n" not in status
    manager.until("READY=1")

    service.daemon.stop()
    manager.until("STOPPING=1")
    assert "WATCHDOG=1" not in manager.heard


def test_a_start_that_fails_is_never_ready(host):
    manager = Manager(host)
    compute = {"backend": "opencl", "opencl_library": "/nonexistent/libOpenCL.so"}
    assert host.start(host.write_config(band("a", free_endpoint()), compute=compute)).wait() == 1
    assert "READY=1" not in manager.during(0.1)


def test_the_watchdog_of_another_process_is_left_alone(host):
    manager = Manager(host, WATCHDOG_USEC="100000", WATCHDOG_PID="1")
    Service(host, band("a", free_endpoint()))
    manager.until("READY=1")
    assert "WATCHDOG=1" not in manager.heard + manager.during(0.2)


def test_waiting_finished_and_failed_pipelines_do_not_starve_the_watchdog(host):
    manager = Manager(host, WATCHDOG_USEC="400000")
    absent, wrong = SoapyRadio(host, "absent"), SoapyRadio(host, "wrong")
    absent.fail("absent")
    os.mkfifo(host.folder / "fifo")
    (host.folder / "short").write_bytes(bytes(8192))
    slow = free_endpoint()
    Service(
        host,
        pipeline(absent.source(), free_endpoint(), name="absent"),
        pipeline(wrong.source(antenna="none"), free_endpoint(), name="wrong"),
        pipeline(file_source(host.folder / "fifo"), free_endpoint(), name="silent"),
        pipeline(file_source(host.folder / "short"), free_endpoint(), name="short"),
        band("unheard", free_endpoint(), lossless=True),
        pipeline(
            file_source(host.folder / "short", loop=True),
            slow,
            name="held",
            lossless=True,
            spectrum={"average": 1},
        ),
    )
    deaf = host.subscribe(slow, rcvhwm=1)
    deaf.spectrum()
    manager.during(7)  # Longer than it takes to call a pipeline stalled.
    status = [message for message in manager.heard if message.startswith("STATUS=")][-1]
    for part in ("absent: waiting_for_source", "wrong: failed", "silent: waiting_for_source"):
        assert part in status
    for part in ("short: finished", "unheard: waiting_for_subscriber", "held: running"):
        assert part in status
    assert not any("stalled" in message for message in manager.heard)
    manager.until("WATCHDOG=1")


def test_a_stalled_pipeline_starves_the_watchdog_until_it_moves_again(host):
    manager = Manager(host, WATCHDOG_USEC="400000")
    daemon = Service(host, band("a", free_endpoint())).daemon
    manager.until("READY=1")
    with frozen_thread(daemon, "compute"):
        manager.until("STATUS=a: stalled")
        assert "WATCHDOG=1" not in manager.during(1)
        daemon.await_log("a: has stopped making progress")
    manager.until("WATCHDOG=1")
    daemon.stop()


@pytest.mark.parametrize("call", ["open", "read", "read, before a reload"])
def test_a_driver_call_that_never_returns_starves_the_watchdog(host, call):
    manager = Manager(host, WATCHDOG_USEC="400000", SPECTRAD_DRIVER_TIMEOUT="4s")
    radio, endpoint = SoapyRadio(host), free_endpoint()
    if call == "open":
        radio.fail("hang")
    service = Service(host, pipeline(radio.source(), endpoint))
    subscriber = host.subscribe(endpoint)
    if call != "open":
        subscriber.spectrum()
        radio.fail("hang")
    subscriber.status("waiting_for_source")
    manager.until("STATUS=test: stalled")
    service.daemon.await_log("a call to the radio's driver has not returned")
    if "reload" in call:
        busy = SoapyRadio(host, "busy")
        busy.fail("absent")
        assert service.reload(pipeline(busy.source(), endpoint)).endswith("restarted test")
        manager.until("RELOADING=1")
        manager.until("READY=1")
    assert "WATCHDOG=1" not in manager.during(1)
    service.daemon.stop()


def test_a_wrong_driver_timeout_is_refused(host):
    host.env["SPECTRAD_DRIVER_TIMEOUT"] = "0"
    done = host.call("run", host.write_config(band("a", free_endpoint())))
    assert done.returncode == 2 and "SPECTRAD_DRIVER_TIMEOUT" in done.stderr


@pytest.mark.parametrize("is_journal", [True, False])
def test_lines_for_the_journal_carry_priorities_and_no_time(host, is_journal):
    (host.folder / "odd").write_bytes(bytes(8193))
    config = host.write_config(pipeline(file_source(host.folder / "odd"), free_endpoint()))
    with open(host.folder / "journal", "w+") as journal:
        facts = os.fstat(journal.fileno())
        env = {**host.env, "JOURNAL_STREAM": f"{facts.st_dev}:{facts.st_ino + (not is_journal)}"}
        for path in (config, host.folder / "missing"):
            command = [*host.command, "run", path]
            subprocess.run(command, stderr=journal, env=env, timeout=PATIENCE_S)
        journal.seek(0)
        lines = journal.readlines()
    if is_journal:
        assert any(line.startswith("<6>test: publishing on") for line in lines)
        assert [line[:3] for line in lines if "middle of a sample" in line] == ["<4>"]
        assert lines[-1].startswith("<3>")
    else:
        assert not any(line.startswith("<") for line in lines)
