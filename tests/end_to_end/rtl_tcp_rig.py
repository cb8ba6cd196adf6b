"""A server with the protocol of rtl_tcp, and none of its obedience."""

import select
import socket
import struct
import threading
import time
from contextlib import suppress

import numpy as np

from harness import PATIENCE_S

R820T = b"RTL0" + struct.pack(">II", 5, 29)
NO_TUNER = b"RTL0" + bytes(8)


class Server:
    """Greets as it is told to, takes no notice of commands, and has a tone at a fifth of 250k."""

    def __init__(self, *greeting, clients=1):
        self.clients = clients
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(PATIENCE_S)
        self.address = "127.0.0.1:%d" % self.listener.getsockname()[1]
        self.commands = []
        threading.Thread(target=self.serve, args=greeting or [R820T], daemon=True).start()

    def source(self, **keys):
        tuning = {"sample_rate": "250k", "center_frequency": "100M", "settle": 0}
        return {"type": "rtl_tcp", "address": self.address, **tuning, **keys}

    def serve(self, *greeting):
        with self.listener:
            for _ in range(self.clients):
                self.serve_one(greeting)

    def serve_one(self, greeting):
        tone = np.exp(2j * np.pi * 0.2 * np.arange(25_000))
        block = np.round(127.5 + 64 * tone.view(float)).astype("u1").tobytes()
        with suppress(OSError, struct.error), self.listener.accept()[0] as client:
            for part in greeting:
                client.sendall(part)
                time.sleep(0.05)
            due = time.monotonic()
            while True:
                while select.select([client], [], [], max(due - time.monotonic(), 0))[0]:
                    self.commands.append(struct.unpack(">BI", client.recv(5, socket.MSG_WAITALL)))
                client.sendall(block)
                due += 0.1
