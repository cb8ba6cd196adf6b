"""What the tests of the page share: signals to look at, and an independent WebSocket client."""

import json
import struct
from collections import namedtuple
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import websocket

from harness import PATIENCE_S, file_source, free_endpoint, free_port, pipeline
from history_rigs import history
from operator_rigs import Service

RATE, CENTRE = 1_024_000, 100_000_000
TONE = CENTRE + 200_000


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


def tone(program, **keys):
    return looped(program, samples(102_400, (TONE - CENTRE, -20)), **keys)


def bursty(seconds, *bursts, tones=(), noise_db=-50):
    """Noise and those tones, and a burst for each (start in s, length in s, offset, level)."""
    signal = samples(round(seconds * RATE), *tones, noise_db=noise_db)
    for start, length, hz, db in bursts:
        first, count = round(start * RATE), round(length * RATE)
        signal[first : first + count] += samples(count, (hz, db), noise_db=-200)
    return signal


def morning_after(night, **sections):
    """A pipeline that goes on with a Night's history, as it was tuned, from an hour after it."""
    quiet = night.recording.with_name("quiet.cf32")
    np.fromfile(night.recording, np.complex64, 100 * night.rate).tofile(quiet)
    start = night.start + timedelta(seconds=night.seconds + 3600)
    keys = {"center_frequency": night.centre_hz, "start_time": start.isoformat()}
    source = file_source(quiet, "cf32", night.rate, loop=True, realtime=True, **keys)
    shape = {"fft": {"size": night.size}, "spectrum": {"average": 4}, "detect": {}, **sections}
    return {"name": "test", "source": source, **shape, "outputs": [history(night.path)]}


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


def take_strips(shape, levels):
    """Returns them, and the levels that are left."""
    strips = []
    for band, first_bin, cell_bins, cells in shape["strips"]:
        start, step, _ = shape["bands"][band]
        hz = start + step * (first_bin + cell_bins * np.arange(cells))
        strips.append(Strip(band, cell_bins, hz, levels[:cells]))
        levels = levels[cells:]
    return strips, levels


def decode(message):
    if isinstance(message, str):
        return json.loads(message)
    (length,) = struct.unpack_from("<I", message)
    header = {"bytes": len(message), **json.loads(message[4 : 4 + length])}
    levels, planes = np.frombuffer(message, "<i2", offset=4 + length) / 100, {}
    if header["type"] != "row":
        return {**header, "levels": levels}
    has = {"held": header.get("has_hold"), "stored": header.get("stored_as") == "shown"}
    for name in ["strips", *filter(has.get, has)]:
        planes[name], levels = take_strips(header, levels)
    assert len(levels) == 0
    return {**header, **planes}


Line = namedtuple("Line", "shape start end observed_s peak measured_s power_db strips")
Entry = namedtuple("Entry", "kind start end open low_hz high_hz db unit name intermittent")


class Viewer:
    """Speaks to the daemon as its page does."""

    def __init__(self, port, **options):
        options = {"timeout": PATIENCE_S, "http_no_proxy": ["127.0.0.1"], **options}
        self.socket = websocket.create_connection(f"ws://127.0.0.1:{port}/live", **options)
        self.questions = 0

    def ask(self, pipeline="test", trace="mean", columns=1024, **view):
        view = {"pipeline": pipeline, "trace": trace, "columns": columns, **view}
        self.socket.send(json.dumps(view))
        return self

    def next(self, kind, condition=lambda message: True):
        statuses = 0
        while statuses < PATIENCE_S:
            data = self.socket.recv()
            assert data, "the daemon has closed the connection"
            message = decode(data)
            if message["type"] == kind and condition(message):
                return message
            statuses += message["type"] == "status"
        raise AssertionError(f"the awaited {kind} did not come")

    def answer(self, **view):
        """Asks the one question, `past` or `list`, that the view has, and joins the pieces."""
        self.questions += 1
        (kind,) = {"past", "list"} & set(view)
        self.ask(**{**view, kind: {**view[kind], "id": self.questions}})
        lines, entries, size, piece = [], [], 0, {}
        while "done" not in piece:
            piece = self.next("answer", lambda piece: piece["id"] == self.questions)
            if "shapes" in piece:
                shapes = piece["shapes"]
            levels, size = piece["levels"], size + piece["bytes"]
            for index, *fields in piece.get("lines", []):
                strips, levels = take_strips(shapes[index], levels)
                lines.append(Line(shapes[index], *fields, strips))
            entries += [Entry(*fields) for fields in piece.get("entries", [])]
        return {**piece, "lines": lines, "entries": entries, "bytes": size}

    def past(self, start, end, line_s, **view):
        return self.answer(past={"time": [start, end], "line_s": line_s}, **view)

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
