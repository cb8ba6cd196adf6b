"""Stand-ins for radios that are swept or calibrated, and what their tests share."""

import select
import socket
import struct
import threading
import time

import numpy as np

from live_rigs import SoapyRadio, use_soapy_modules


class BandRadio(SoapyRadio):
    """The radio of tests/fakes/soapy/band.cpp. `tones` maps each frequency to its level."""

    def __init__(self, program, tones=None, **arguments):
        super().__init__(program, driver="band", **arguments)
        use_soapy_modules(program, "band")
        self.hear(tones or {})

    def hear(self, tones):
        """It holds from the next time that the radio is opened."""
        (self.folder / "tones").write_text("".join(f"{hz:.3f} {db}\n" for hz, db in tones.items()))

    def source(self, **keys):
        return {"type": "soapy", "device": self.device, "sample_rate": "2.4M", "gain": 20, **keys}

    def tunings(self):
        path = self.folder / "tunings"
        return [float(word) for word in path.read_text().split()] if path.exists() else []


class BackloggedServer:
    """Speaks rtl_tcp, and hears one tone. After each retune come 15 buffers from before it."""

    RATE, BUFFER = 2_400_000, 131_072

    def __init__(self, tone_hz):
        self.tone_hz = tone_hz
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(120)
        threading.Thread(target=self.serve, daemon=True).start()

    def source(self):
        port = self.listener.getsockname()[1]
        return {"type": "rtl_tcp", "address": f"127.0.0.1:{port}", "sample_rate": self.RATE}

    def buffer_at(self, center_hz):
        cycles = round((self.tone_hz - center_hz) / self.RATE * self.BUFFER)
        tone = np.exp(2j * np.pi * cycles / self.BUFFER * np.arange(self.BUFFER))
        values = tone.view(float) * (64 if abs(cycles) < self.BUFFER / 2 else 0)
        return np.round(127.5 + values + np.random.normal(size=values.size)).astype("u1").tobytes()

    def serve(self):
        with self.listener, self.listener.accept()[0] as client:
            try:
                client.sendall(b"RTL0" + struct.pack(">II", 5, 29))
                self.stream(client)
            except (OSError, struct.error):
                pass  # The daemon has gone.

    def stream(self, client):
        buffer, due = self.buffer_at(0), time.monotonic()
        while True:
            if select.select([client], [], [], max(due - time.monotonic(), 0))[0]:
                command, argument = struct.unpack(">BI", client.recv(5, socket.MSG_WAITALL))
                if command == 1:
                    client.sendall(buffer * 15)
                    buffer, due = self.buffer_at(argument), time.monotonic()
            else:
                client.sendall(buffer)
                due += self.BUFFER / self.RATE


def ranges(*edges, **keys):
    """A config's `sweep`."""
    return {"ranges": [{"start": start, "stop": stop} for start, stop in edges], **keys}


def next_sweep(subscriber):
    """The ranges of the next whole sweep, of a pipeline with one trace."""
    first = subscriber.until(lambda m: m.kind == "spectrum" and m["range"] == 0)
    return [first] + [subscriber.spectrum() for _ in range(first["ranges"] - 1)]


def peaks(spectrum, floor_db):
    """The frequency of each peak over that level."""
    db = np.pad(spectrum.values, 1, constant_values=-999)
    return list(spectrum.hz[(db[1:-1] > floor_db) & (db[1:-1] > db[:-2]) & (db[1:-1] >= db[2:])])


def ripple_db(spectrum):
    """From the lowest to the highest, smoothed over 64 bins."""
    return np.ptp(np.convolve(spectrum.values, np.full(64, 1 / 64), "valid"))
