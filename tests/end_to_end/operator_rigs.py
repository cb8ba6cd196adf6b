"""What the tests of reloads, control, HTTP and systemd share."""

import ctypes
import http.client
import json
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml
import zmq
import zmq.auth

from harness import PATIENCE_S, pipeline, wait_until

BAND = {"type": "simulated", "sample_rate": "100k", "center_frequency": "100M"}
RELOADED, REFUSED = "reloaded: ", "reload refused"


def band(name, endpoint, size=256, **keys):
    """A light pipeline that never ends."""
    shape = {"fft": {"size": size}, "spectrum": {"interval": "20ms"}}
    return pipeline(BAND, endpoint, name=name, **{**shape, **keys})


class Service:
    """A daemon whose config the test rewrites."""

    def __init__(self, program, *pipelines, arguments=(), stdin=subprocess.DEVNULL, **top):
        self.path = program.write_config(*pipelines, **top)
        self.daemon = program.start(self.path, *arguments, stdin=stdin)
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


def thread_ids(daemon, name):
    found = set()
    for task in Path(f"/proc/{daemon.process.pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
            if (task / "comm").read_text().strip() == name:
                found.add(int(task.name))
    return found


@contextmanager
def frozen_thread(daemon, name, among=None):
    """Holds one thread of the test's own daemon still, as a debugger would."""
    seize, interrupt, detach, any_child = 0x4206, 0x4207, 17, 0x40000000
    (thread,) = among or thread_ids(daemon, name)
    libc = ctypes.CDLL(None, use_errno=True)

    def trace(request):
        assert libc.ptrace(request, thread, None, None) == 0, os.strerror(ctypes.get_errno())

    def caught_asleep():
        """Asleep, it holds no lock that the rest of the daemon needs. It may wake meanwhile."""
        task = Path(f"/proc/{daemon.process.pid}/task/{thread}")
        call = (task / "syscall").read_text()
        if (task / "stat").read_text().split()[2] != "S":
            return False
        trace(seize)
        trace(interrupt)
        os.waitpid(thread, any_child)
        if (task / "syscall").read_text() == call:
            return True
        trace(detach)
        return False

    wait_until(caught_asleep, "the thread to sleep")
    try:
        yield
    finally:
        trace(detach)


def fetch(port, path, method="GET"):
    """The response, with its `text`."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)
    connection.request(method, path)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def metrics(port):
    """The values, by their names with any labels, less the prefix."""
    lines = [line for line in fetch(port, "/metrics").text.splitlines() if line[0] != "#"]
    assert all(line.startswith("spectrad_") for line in lines)
    pairs = (line.removeprefix("spectrad_").rsplit(" ", 1) for line in lines)
    return {name: float(value) for name, value in pairs}


class Controller:
    """An independent client of the control socket."""

    def __init__(self, program, endpoint, kind=zmq.REQ, **options):
        self.socket = program.context.socket(kind)
        self.socket.rcvtimeo = PATIENCE_S * 1000
        for name, value in options.items():
            setattr(self.socket, name, value)
        self.socket.connect(endpoint)

    def raw(self, *parts):
        self.socket.send_multipart(parts)
        return json.loads(self.socket.recv())

    def ask(self, command, **fields):
        return self.raw(json.dumps({"command": command, **fields}).encode())


class Keys:
    """A pair from `spectrad keygen`, as pyzmq reads it."""

    def __init__(self, program, name):
        base = program.folder / name
        assert program.call("keygen", base).returncode == 0
        self.public_file, self.secret_file = f"{base}.key", f"{base}.key_secret"
        self.public, self.secret = zmq.auth.load_certificate(self.secret_file)

    def client_of(self, server):
        """As socket options."""
        own = {"curve_publickey": self.public, "curve_secretkey": self.secret}
        return {**own, "curve_serverkey": server.public}

    def flags_for(self, server):
        return ["--secret-key", self.secret_file, "--server-key", server.public_file]
