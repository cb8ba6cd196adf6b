"""Makes histories, and reads them by the manual alone."""

import sqlite3
import struct
import zlib
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timezone

import numpy as np

from harness import file_source
from log_rigs import logged, run

TRACES = ("mean", "max", "min")


def history(path, **keys):
    return {"type": "history", "path": str(path), **keys}


class Night:
    """Three hours of noise at 100 MHz, with one half-minute burst at a bin's centre."""

    start = datetime(2026, 3, 4, 22, 0, tzinfo=timezone.utc)
    seconds, rate, size, centre_hz, noise_db = 3 * 3600, 512, 64, 100_000_000, -50
    burst_at_s, burst_s, burst_hz, burst_db = 7013, 30, 100_000_128, -20.1

    def __init__(self, program, *outputs, name="test", **sections):
        count = self.seconds * self.rate
        noise = np.random.default_rng(1).standard_normal(2 * count, np.float32).view(np.complex64)
        samples = noise * np.float32(10 ** (self.noise_db / 20) / np.sqrt(2))
        on = self.burst_at_s * self.rate + np.arange(self.burst_s * self.rate)
        turns = (self.burst_hz - self.centre_hz) / self.rate * on
        samples[on] += 10 ** (self.burst_db / 20) * np.exp(2j * np.pi * turns)
        self.recording, self.path = program.folder / "night.cf32", program.folder / "night.db"
        samples.tofile(self.recording)
        when = {"center_frequency": self.centre_hz, "start_time": self.start.isoformat()}
        source = file_source(self.recording, "cf32", self.rate, **when)
        shape = {"fft": {"size": self.size}, "spectrum": {"interval": "1s"}, "detect": {}}
        config = logged(source, history(self.path), *outputs, **{**shape, **sections})
        run(program, {**config, "name": name})


def query(path, sql, *values):
    with closing(sqlite3.connect(path, timeout=60)) as database:
        return database.execute(sql, values).fetchall()


@dataclass
class Row:
    layout: dict
    start_ns: int
    end_ns: int
    observed_ns: int
    frames: int
    recorded: int
    planes: dict


def unfolded(value):
    return (value >> 1) ^ -(value & 1)


class Fields:
    def __init__(self, data):
        self.data, self.at = data, 0

    def count(self):
        value = shift = 0
        while (byte := self.data[self.at]) >= 128:
            value, shift, self.at = value | (byte - 128) << shift, shift + 7, self.at + 1
        self.at += 1
        return value | byte << shift

    def real(self):
        return struct.unpack("<d", struct.pack("<Q", self.count()))[0]

    def text(self):
        size = self.count()
        self.at += size
        return self.data[self.at - size : self.at]

    def layout(self):
        found = {"bands": [(self.real(), self.real(), self.count()) for _ in range(self.count())]}
        found["traces"] = [TRACES[self.count()] for _ in range(self.count())]
        found |= {key: self.text().decode() for key in ("unit", "window", "calibration")}
        found["gain_kind"] = self.count()
        for key in ("gain_db", "rbw_hz", "frame_s", "period_s", "precision_db"):
            found[key] = self.real()
        return {**found, "swept": self.count()}

    def planes(self, layout, recorded, level):
        bins, step, planes = sum(band[2] for band in layout["bands"]), layout["precision_db"], {}

        def plane(step):
            memory, first = self.count(), unfolded(self.count())
            misses = np.array([unfolded(self.count()) for _ in range(bins - 1)], np.int64)
            sums = (first << memory) + np.cumsum(misses) - misses
            return np.r_[first, (sums >> memory) + misses] * step

        for trace in layout["traces"]:
            joined = trace == "mean" and recorded > 1
            planes[trace] = plane(step / 2 ** min(level, 10) if joined else step)
            if joined:
                planes["peak"] = plane(step)
        assert self.at == len(self.data)
        return planes


def rows_in(path, level=0):
    sql = "SELECT packed FROM blocks JOIN block_data ON id = data WHERE level = ? ORDER BY first"
    rows = []
    for (packed,) in query(path, sql, level):
        fields, end_ns = Fields(zlib.decompress(packed)), 0
        while fields.at < len(fields.data):
            layout = fields.layout() if fields.count() else rows[-1].layout
            start_ns = end_ns + unfolded(fields.count())
            end_ns = start_ns + fields.count()
            observed_ns = end_ns - start_ns - unfolded(fields.count())
            frames, recorded = fields.count(), fields.count()
            planes = Fields(fields.text()).planes(layout, recorded, level)
            rows.append(Row(layout, start_ns, end_ns, observed_ns, frames, recorded, planes))
    return rows
