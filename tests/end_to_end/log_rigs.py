"""Runs logs, and reads their CSV as strictly as heatmap.py and QSpectrumAnalyzer together do."""

import re
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

import numpy as np

from harness import file_source

START = datetime(2026, 3, 4, 18, 0, 52)
FAST = {"type": "simulated", "sample_rate": "4k", "realtime": False}
ROW = re.compile(r"(\d{4}-\d\d-\d\d, \d\d:\d\d:\d\d), (-?\d+), (-?\d+), ([^,]+), (\d+), (.*)")


@dataclass
class Row:
    stamp: datetime
    low: int
    high: int
    step: float
    frames: int
    values: np.ndarray

    @property
    def hz(self):
        return self.low + self.step * np.arange(len(self.values))


def parse_row(line):
    match = ROW.fullmatch(line)
    assert match, line[:200]
    stamp, low, high, step, frames, values = match.groups()
    when = datetime.strptime(stamp, "%Y-%m-%d, %H:%M:%S")
    levels = np.array(values.split(", "), float)
    return Row(when, int(low), int(high), float(step), int(frames), levels)


def read_sweeps(text):
    """Lists of rows, one for each stamp."""
    assert text == "" or text.endswith("\n")
    rows = [parse_row(line) for line in text.split("\n")[:-1]]
    for row in rows:
        assert np.isfinite(row.values).all() and row.frames > 0
        assert round((row.high - row.low) / row.step) == len(row.values)
        assert row.step < 2 or len(np.arange(row.low, row.high, row.step)) == len(row.values)
    sweeps = [list(group) for _, group in groupby(rows, lambda row: row.stamp)]
    for before, after in zip(sweeps, sweeps[1:]):
        assert before[0].stamp < after[0].stamp
    for sweep in sweeps:
        for below, above in zip(sweep, sweep[1:]):
            assert below.hz[-1] < above.low
    return sweeps


def log_files(path):
    """A log's files, the oldest first, if its clock never went back."""
    return [*sorted(path.parent.glob(f"{path.stem}-*{path.suffix}")), path]


def csv(path, **keys):
    return {"type": "csv", "path": str(path), **keys}


def logged(source, *outputs, **sections):
    return {"name": "test", "source": source, **sections, "outputs": list(outputs)}


def recording(program, seconds, start=START, rate=1000, **keys):
    """Noise whose level changes five times a second."""
    noise = np.random.default_rng(1).normal(size=(seconds * 5, rate // 5 * 2))
    levels = np.random.default_rng(2).uniform(0.001, 0.1, (seconds * 5, 1))
    path = program.folder / "noise.cf32"
    (noise * levels).astype("<f4").tofile(path)
    return file_source(path, "cf32", rate, start_time=start.isoformat() + "Z", **keys)


def run(program, *pipelines, status=0):
    program.env.setdefault("TZ", "UTC")
    result = program.call("run", program.write_config(*pipelines))
    assert result.returncode == status, result.stderr
    return result


def lines_in(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0
