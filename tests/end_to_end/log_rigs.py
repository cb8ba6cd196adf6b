"""Reads rtl_power's CSV as strictly as heatmap.py and QSpectrumAnalyzer together do."""

import re
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

import numpy as np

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
