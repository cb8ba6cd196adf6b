"""Makes logs whose occupancy is known, and reads tables and reports as their users would."""

import csv
import io
import re
from datetime import datetime, timedelta
from html.parser import HTMLParser

import numpy as np

MIDNIGHT = datetime(2026, 3, 4)
FLOOR_DB = -80


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def column(rows, name):
    return np.array([float(row[name] or "nan") for row in rows])


def instant(text):
    return datetime.fromisoformat(text).timestamp()


def log_row(time_s, low_hz, step_hz, levels):
    stamp = (MIDNIGHT + timedelta(seconds=time_s)).strftime("%Y-%m-%d, %H:%M:%S")
    values = ", ".join(f"{level:.2f}" for level in levels)
    return f"{stamp}, {low_hz}, {low_hz + step_hz * len(levels)}, {step_hz}, 100, {values}\n"


def write_log(path, times_s, signals, hops=(100_000_000,), step_hz=5000, bins=20):
    """`signals(time_s)` gives {hz: dB}, over a floor that is flat."""
    with open(path, "w") as log:
        for time_s in times_s:
            for low_hz in hops:
                heard = signals(time_s)
                levels = [heard.get(low_hz + step_hz * at, FLOOR_DB) for at in range(bins)]
                log.write(log_row(time_s, low_hz, step_hz, levels))
    return path


def report(program, *arguments, status=0):
    done = program.call("report", *arguments, cwd=program.folder)
    assert done.returncode == status, done.stderr
    return done


def channels(program, *arguments):
    return {row["channel"]: row for row in rows_of(report(program, *arguments, "-o", "-").stdout)}


class Document(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.tables, self.terms = [], "", {}, {}
        self.pieces = []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "table":
            self.table = self.tables[dict(attributes)["class"]] = []
        if tag == "tr":
            self.table.append([])
        if tag in ("td", "th", "dt", "dd"):
            self.pieces = []

    def handle_endtag(self, tag):
        words = re.sub(r"\s+", " ", " ".join(self.pieces))
        if tag in ("td", "th"):
            self.table[-1].append(words)
        if tag == "dt":
            self.term = words
        if tag == "dd":
            self.terms[self.term] = words

    def handle_data(self, data):
        self.pieces.append(data)
        self.text += data + " "

    def rows(self, name):
        headings, *rows = self.tables[name]
        return [dict(zip(headings, row)) for row in rows]
