"""What the tests of reloads, control, HTTP and systemd share."""

import ctypes
import os
import signal
import socket
import time
from contextlib import contextmanager
from pathlib import Path

import yaml

from harness import PATIENCE_S, pipeline, wait_until

BAND = {"type": "simulated", "sample_rate": "100k", "center_frequency": "100M"}
RELOADED, REFUSED = "reloaded: ", "reload refused"


def band(name, endpoint, size=256, **keys):
    """A light pipeline that never ends."""
    shape = {"fft": {"size": size}, "spectrum": {"interval": "20ms"}}
    return pipeline(BAND, endpoint, name=name, **{**shape, **keys})


class Service:
    """A daemon whose config the test rewrites."""

    def __init__(self, program, *pipelines, arguments=(), **top):
        self.path = program.write_config(*pipelines, **top)
        self.daemon = program.start(self.path, *arguments)
        self.daemon.await_log("computing with")

    def write(self, *pipelines, **top):
        config = {"compute": {"backend": "cpu"}, **top, "pipelines": list(pipelines)}
        self.path.write_text(yaml.safe_dump(config, sort_keys=False))

    def verdicts(self):
        lines = self.daemon.log.splitlines()
        return [line for line in lines if RELOADED in line or REFUSED in line]

    def hang_up(self):
        """Reloads by SIGHUP, and returns the log's line on how it went."""
        count = len(self.verdicts())
        self.daemon.process.send_signal(signal.SIGHUP)
        ended = self.daemon.process.poll
        wait_until(lambda: len(self.verdicts()) > count or ended() is not None, "the reload")
        assert ended() is None, self.daemon.log
        return self.verdicts()[count]

    def reload(self, *pipelines, **top):
        self.write(*pipelines, **top)
        return self.hang_up()


def next_spectrum(subscriber, name):
    """The first that the pipeline begins from now on."""
    now = time.time_ns()
    return subscriber.until(
        lambda m: m.kind == "spectrum" and m["pipeline"] == name and m["time_ns"] > now
    )


def assert_unbroken(subscriber, name):
    """The pipeline is still going, and every frame since the subscriber came has reached it."""
    next_spectrum(subscriber, name)
    spectra = [m for m in subscriber.spectra() if m["pipeline"] == name]
    assert len(spectra) > 1
    for before, after in zip(spectra, spectra[1:]):
        assert (after["run"], after["sequence"]) == (before["run"], before["sequence"] + 1)
        hop = before["fft_size"] // 2
        assert after["first_sample"] == before["first_sample"] + before["frames"] * hop


@contextmanager
def busy_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as holder:
        holder.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            holder.listen()
        yield holder.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(port))) == 0


def port_of(endpoint):
    return int(endpoint.rpartition(":")[2])


def await_close(connection):
    """Returns all that the daemon says before it closes the connection."""
    connection.settimeout(PATIENCE_S)
    said = b""
    try:
        while piece := connection.recv(65536):
            said += piece
    except ConnectionResetError:
        pass
    return said


@contextmanager
def frozen_thread(daemon, name):
    """Holds one thread of the test's own daemon still, as a debugger would."""
    seize, interrupt, detach, any_child = 0x4206, 0x4207, 17, 0x40000000
    tasks = Path(f"/proc/{daemon.process.pid}/task").iterdir()
    (thread,) = [int(task.name) for task in tasks if (task / "comm").read_text().strip() == name]
    libc = ctypes.CDLL(None, use_errno=True)

    def trace(request):
        assert libc.ptrace(request, thread, None, None) == 0, os.strerror(ctypes.get_errno())

    def in_system_call():
        return Path(f"/proc/{daemon.process.pid}/task/{thread}/stat").read_text().split()[2] == "S"

    # Asleep, it holds no lock that the rest of the daemon needs.
    wait_until(in_system_call, "the thread to sleep")
    trace(seize)
    trace(interrupt)
    os.waitpid(thread, any_child)
    try:
        yield
    finally:
        trace(detach)
