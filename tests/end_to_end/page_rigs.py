"""What the tests of the page share: signals to look at, and an independent WebSocket client."""

import json
import struct
from dataclasses import dataclass

import numpy as np
import websocket

from harness import PATIENCE_S, file_source, free_endpoint, free_port, pipeline
from operator_rigs import Service

RATE, CENTRE = 1_024_000, 100_000_000


def samples(count, *tones, noise_db=-50):
    """Noise, and a tone for each (offset in Hz, level in dBFS)."""
    noise = np.random.default_rng(1).standard_normal(2 * count).view(complex)
    total = noise * 10 ** (noise_db / 20) / np.sqrt(2)
    for hz, db in tones:
        total += 10 ** (db / 20) * np.exp(2j * np.pi * hz / RATE * np.arange(count))
    return total.astype(np.complex64)


def looped(program, signal, *, size=1024, name="test", realtime=True, **sections):
    """A pipeline that plays those samples for ever."""
    path = program.folder / f"{name}.cf32"
    signal.tofile(path)
    source = file_source(path, "cf32", RATE, center_frequency=CENTRE, loop=True, realtime=realtime)
    return pipeline(source, free_endpoint(), name=name, fft={"size": size}, **sections)


def swept(*ranges, name="wide", bin_width="5k", interval="200ms", **sections):
    sweep = {"ranges": [{"start": a, "stop": b} for a, b in ranges], "interval": interval}
    shape = {"sweep": sweep, "fft": {"bin_width": bin_width}, **sections}
    return pipeline({"type": "simulated"}, free_endpoint(), name=name, **shape)


class Served(Service):
    """A daemon with its page on a free port."""

    def __init__(self, program, *pipelines, port=None, http=None, **top):
        self.port = port or free_port()
        self.http = {"listen": f"127.0.0.1:{self.port}", **(http or {})}
        self.url = f"http://127.0.0.1:{self.port}/"
        super().__init__(program, *pipelines, http=self.http, **top)


@dataclass
class Strip:
    band: int
    cell_bins: int
    hz: np.ndarray  # Of each cell's first bin.
    db: np.ndarray


def decode_row(message):
    (length,) = struct.unpack_from("<I", message)
    row = {"type": "row", "bytes": len(message), **json.loads(message[4 : 4 + length])}
    levels, strips = np.frombuffer(message, "<i2", offset=4 + length) / 100, []
    for band, first_bin, cell_bins, cells in row["strips"]:
        start, step, _ = row["bands"][band]
        hz = start + step * (first_bin + cell_bins * np.arange(cells))
        strips.append(Strip(band, cell_bins, hz, levels[:cells]))
        levels = levels[cells:]
    assert len(levels) == 0
    return {**row, "strips": strips}


class Viewer:
    """Speaks to the daemon as its page does."""

    def __init__(self, port, **options):
        options = {"timeout": PATIENCE_S, "http_no_proxy": ["127.0.0.1"], **options}
        self.socket = websocket.create_connection(f"ws://127.0.0.1:{port}/live", **options)

    def ask(self, pipeline="test", trace="mean", columns=1024, **view):
        view = {"pipeline": pipeline, "trace": trace, "columns": columns, **view}
        self.socket.send(json.dumps(view))
        return self

    def next(self, kind, condition=lambda message: True):
        statuses = 0
        while statuses < PATIENCE_S:
            data = self.socket.recv()
            assert data, "the daemon has closed the connection"
            message = decode_row(data) if isinstance(data, bytes) else json.loads(data)
            if message["type"] == kind and condition(message):
                return message
            statuses += message["type"] == "status"
        raise AssertionError(f"the awaited {kind} did not come")

    def await_close(self):
        """The code and the reason, or None if the connection was just cut."""
        try:
            for _ in range(100 * PATIENCE_S):
                frame = self.socket.recv_frame()
                if frame.opcode == websocket.ABNF.OPCODE_CLOSE:
                    return int.from_bytes(frame.data[:2], "big"), frame.data[2:].decode()
        except (websocket.WebSocketConnectionClosedException, ConnectionError):
            return None
        raise AssertionError("the daemon did not close the connection")
