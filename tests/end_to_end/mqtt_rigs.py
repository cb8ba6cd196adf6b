"""A real mosquitto on loopback, and an independent client of it."""

import getpass
import json
import os
import shutil
import subprocess
import threading
from dataclasses import dataclass

import paho.mqtt.client as paho

from harness import PATIENCE_S, free_port, wait_until
from operator_rigs import BAND, is_listening

MOSQUITTO = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
# The simulated band has a carrier of -20 dBFS in the first range, and only noise in the second.
LOUD = {"name": "loud", "center_frequency": "100.0125M", "bandwidth": "2k", "above": -30}
QUIET = {"name": "quiet", "center_frequency": "100.023M", "bandwidth": "1k", "above": -30}


@dataclass
class Heard:
    topic: str
    text: str
    retained: bool


class Listener:
    def __init__(self, port, topic="#"):
        self.heard = []
        self.client = paho.Client()
        self.client.on_message = lambda _, __, message: self.heard.append(
            Heard(message.topic, message.payload.decode(), bool(message.retain))
        )
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        # The broker sends what it retains before it answers the next request.
        answered = threading.Semaphore(0)
        self.client.on_subscribe = lambda *_: answered.release()
        for each in (topic, "nothing/there"):
            self.client.subscribe(each)
            assert answered.acquire(timeout=PATIENCE_S)

    def on(self, topic):
        return [each.text for each in list(self.heard) if each.topic == topic]

    def events(self, topic, kind):
        return [each for each in map(json.loads, self.on(topic)) if each["kind"] == kind]

    def await_last(self, topic, text):
        wait_until(lambda: self.on(topic)[-1:] == [text], f"{text!r} on {topic}")

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Broker:
    """It keeps nothing across a restart. Listeners use an open port beside the daemon's."""

    def __init__(self, folder):
        self.folder, self.port, self.open_port = folder, free_port(), free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.process, self.listeners = None, []

    def start(self, *settings):
        lines = [f"user {getpass.getuser()}", "per_listener_settings true"]
        lines += ["max_queued_messages 0", "set_tcp_nodelay true"]
        lines += [f"listener {self.port} 127.0.0.1", *(settings or ["allow_anonymous true"])]
        lines += [f"listener {self.open_port} 127.0.0.1", "allow_anonymous true"]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        with open(self.folder / "mosquitto.log", "ab") as log:
            command = [MOSQUITTO, "-c", self.folder / "mosquitto.conf"]
            self.process = subprocess.Popen(command, stderr=log)
        wait_until(lambda: is_listening(self.open_port) or self.process.poll(), "mosquitto")
        assert self.process.poll() is None, self.log
        return self

    @property
    def log(self):
        return (self.folder / "mosquitto.log").read_text()

    def stop(self):
        while self.listeners:
            self.listeners.pop().close()
        if self.process:
            self.process.kill()
            self.process.wait()

    def listen(self, topic="#"):
        self.listeners.append(Listener(self.open_port, topic))
        return self.listeners[-1]

    def retained(self):
        listener = Listener(self.open_port)
        listener.close()
        return {each.topic: each.text for each in listener.heard if each.retained}

    def await_retained(self, condition):
        return wait_until(lambda: condition(found := self.retained()) and found, "retained state")

    def output(self, **keys):
        return {"type": "mqtt", "url": self.url, **keys}


def watch(*outputs, name="band", alarms=(LOUD, QUIET), **keys):
    """A light pipeline that never ends."""
    shape = {"fft": {"size": 256}, "spectrum": {"interval": "50ms"}, "alarms": list(alarms)}
    return {"name": name, "source": BAND, **shape, **keys, "outputs": list(outputs)}


def certificate(folder, name, issuer=None, address="127.0.0.1"):
    """NAME.crt and NAME.key. Without an issuer it is an authority's."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split()
    command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.crt"]
    if issuer:
        command += ["-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.key"]
        command += ["-addext", f"subjectAltName=IP:{address}"]
        command += ["-addext", "basicConstraints=critical,CA:FALSE"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return [f"certfile {folder}/{name}.crt", f"keyfile {folder}/{name}.key"]


def warnings_in(daemon):
    return [line for line in daemon.log.splitlines() if " warning: " in line or " error: " in line]
