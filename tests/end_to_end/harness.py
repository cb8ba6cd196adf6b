"""Runs the real program, and listens to it as an independent subscriber."""

import itertools
import json
import os
import random
import re
import signal
import socket
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import yaml
import zmq

ROOT = Path(__file__).resolve().parents[2]

# How long to wait for something that must happen. It only bounds a failure.
PATIENCE_S = 120


def own_ports():
    """Below the ephemeral range, where no outgoing connection can take one. Each worker has its
    own, and comes back to a port only after all the others."""
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    ports = list(range(10_000 + worker, 32_000, workers))
    random.SystemRandom().shuffle(ports)
    return itertools.cycle(ports)


PORTS = own_ports()


def free_port():
    for port in PORTS:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def free_endpoint():
    return f"tcp://127.0.0.1:{free_port()}"


def wait_until(condition, what, timeout=PATIENCE_S):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return result


def pipeline(source, endpoint, *, name="test", lossless=False, **sections):
    """One pipeline of a config; `sections` are such as fft={...} and spectrum={...}."""
    output = {"type": "zmq", "bind": endpoint, "lossless": lossless}
    return {"name": name, "source": source, **sections, "outputs": [output]}


def file_source(path, sample_format="cu8", rate=1_000_000, **keys):
    return {"type": "file", "path": str(path), "format": sample_format, "sample_rate": rate, **keys}


@dataclass
class Message:
    topic: str
    header: dict
    values: np.ndarray

    def __getitem__(self, key):
        return self.header[key]

    @property
    def kind(self):
        """spectrum, status or event."""
        return self.topic.partition("/")[0]

    @property
    def hz(self):
        return self["start_hz"] + self["step_hz"] * np.arange(self["bins"])


class Daemon:
    """A running `spectrad run`."""

    def __init__(self, command, env, log_path, stdin=subprocess.DEVNULL):
        self.log_path = log_path
        with open(log_path, "wb") as log:
            self.process = subprocess.Popen(command, env=env, stdin=stdin, stdout=log, stderr=log)

    @property
    def log(self):
        """Its lines queue for a thread of their own, so they can lag behind a reply."""
        deadline = time.monotonic() + 2
        while self.is_logging() and time.monotonic() < deadline:
            time.sleep(0.002)
        return self.log_path.read_text(errors="replace")

    def is_logging(self):
        try:
            threads = Path(f"/proc/{self.process.pid}/task").glob("*/stat")
            return any(re.search(rb"\(stderr\) [RD]", stat.read_bytes()) for stat in threads)
        except OSError:  # A thread has ended.
            return self.process.poll() is None

    def await_log(self, text):
        wait_until(lambda: text in self.log or self.process.poll() is not None, repr(text))
        assert text in self.log, self.log

    def wait(self, timeout=PATIENCE_S):
        return self.process.wait(timeout)

    def stop(self, number=signal.SIGTERM):
        """Signals it, and checks the promise: status 0 within 2 s."""
        assert self.process.poll() is None, self.log
        self.process.send_signal(number)
        assert self.wait(2) == 0, self.log

    def proc_status(self, name):
        """A number from /proc/PID/status, such as VmHWM (in KiB) or Threads."""
        for line in Path(f"/proc/{self.process.pid}/status").read_text().splitlines():
            if line.startswith(name + ":"):
                return int(line.split()[1])
        raise KeyError(name)


class Subscriber:
    """Keeps all that it has received in `seen`. Fails soon after `daemon` has exited."""

    def __init__(self, context, endpoint, topics=("",), daemon=None, bind=False, **options):
        self.daemon = daemon
        self.seen = []
        self.socket = context.socket(zmq.SUB)
        self.socket.linger = 0
        self.socket.reconnect_ivl = 20
        for name, value in options.items():
            setattr(self.socket, name, value)
        for topic in topics:
            self.socket.subscribe(topic)
        (self.socket.bind if bind else self.socket.connect)(endpoint)

    def receive(self, deadline=None):
        deadline = deadline or time.monotonic() + PATIENCE_S
        while True:
            log = self.daemon.log if self.daemon and time.monotonic() > deadline else ""
            assert time.monotonic() <= deadline, f"the awaited message did not come\n{log}"
            if self.socket.poll(200):
                break
            if self.daemon and self.daemon.process.poll() is not None:
                assert self.socket.poll(2000), f"the daemon has exited\n{self.daemon.log}"
        topic, header, payload = self.socket.recv_multipart()
        header = json.loads(header)
        values = np.frombuffer(payload, header.get("dtype", "<f4"))
        self.seen.append(Message(topic.decode(), header, values))
        return self.seen[-1]

    def until(self, condition, timeout=PATIENCE_S):
        deadline = time.monotonic() + timeout
        while not condition(message := self.receive(deadline)):
            pass
        return message

    def spectrum(self):
        return self.until(lambda message: message.kind == "spectrum")

    def status(self, *states):
        """The next status, in one of those states if any are given."""
        return self.until(lambda m: m.kind == "status" and (not states or m["state"] in states))

    def spectra(self, trace="mean"):
        return [m for m in self.seen if m.kind == "spectrum" and m["trace"] == trace]


@dataclass
class Program:
    """A build of spectrad, with a scratch folder. Whatever it starts ends with the test."""

    command: list
    folder: Path
    env: dict
    context: zmq.Context = field(default_factory=zmq.Context)
    daemons: list = field(default_factory=list)

    def call(self, *arguments, **options):
        """Runs a command to its end."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options = {"text": True, "timeout": PATIENCE_S, "env": self.env, **options}
        return subprocess.run([*self.command, *map(str, arguments)], capture_output=True, **options)

    def write_config(self, *pipelines, compute=None, **top):
        """The engine is the CPU's unless `compute` says otherwise."""
        config = {**top, "compute": compute or {"backend": "cpu"}, "pipelines": list(pipelines)}
        path = self.folder / f"config{len(self.daemons)}.yaml"
        path.write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        return path

    def start(self, *arguments, **options):
        """Starts `spectrad run ARGUMENTS`."""
        log = self.folder / f"daemon{len(self.daemons)}.log"
        command = [*self.command, "run", *map(str, arguments)]
        self.daemons.append(Daemon(command, self.env, log, **options))
        return self.daemons[-1]

    def subscribe(self, endpoint, topics=("",), **options):
        daemon = self.daemons[-1] if self.daemons else None
        return Subscriber(self.context, endpoint, topics, **{"daemon": daemon, **options})

    def launch(self, source, *, compute=None, stdin=subprocess.DEVNULL, **keys):
        """Starts one pipeline, and returns its daemon and a subscriber to all that it says."""
        endpoint = free_endpoint()
        config = self.write_config(pipeline(source, endpoint, **keys), compute=compute)
        return self.start(config, stdin=stdin), self.subscribe(endpoint)

    def run_to_end(self, source, **keys):
        """Runs a source that ends, losslessly. The subscriber's last message is `finished`."""
        daemon, subscriber = self.launch(source, lossless=True, **keys)
        last = subscriber.status("finished", "failed")
        assert (last["state"], daemon.wait()) == ("finished", 0), daemon.log
        assert_accounted(last)
        return subscriber

    def close(self):
        for daemon in self.daemons:
            daemon.process.kill()
            daemon.process.wait()
        self.context.destroy(linger=0)
        for daemon in self.daemons:
            assert "Sanitizer" not in daemon.log and "runtime error:" not in daemon.log, daemon.log


def assert_accounted(status):
    """For a pipeline's last status: every sample was used, lost or discarded."""
    parts = (status[f"samples_{part}"] for part in ("used", "lost", "discarded"))
    assert sum(parts) == status["position"], status.header


def build_folder(target):
    """SPECTRAD_BUILD puts another build, such as a sanitizer's, in the place of the host's."""
    if target == "host" and "SPECTRAD_BUILD" in os.environ:
        return Path(os.environ["SPECTRAD_BUILD"]).resolve()
    return ROOT / "build" / target


def make_program(target, folder):
    binary = build_folder(target) / "spectrad"
    assert binary.exists(), f"{binary} is missing: run scripts/test"
    emulator = ["qemu-arm", "-cpu", "cortex-a15", "-L", str(ROOT / "build/sysroot-armv7")]
    env = {name: value for name, value in os.environ.items() if name != "CACHE_DIRECTORY"}
    env["XDG_CACHE_HOME"] = str(folder / "cache")
    # This machine's own SoapySDR modules would probe its radios and its network.
    env["SOAPY_SDR_ROOT"] = env["SOAPY_SDR_PLUGIN_PATH"] = str(folder / "no-modules")
    env.setdefault("POCL_CACHE_DIR", str(ROOT / "build" / f"pocl-cache-{target}"))
    return Program([*(emulator if target == "armv7" else []), str(binary)], folder, env)
