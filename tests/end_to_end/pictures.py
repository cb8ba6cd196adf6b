"""Runs `analyze`, and reads its pictures as an eye would: by their frames, marks and colours."""

import numpy as np
from PIL import Image

INK, GAP, MAX_TRACE = (32, 33, 36), (208, 208, 208), (232, 132, 44)
SMALL = ("--picture-size", "900x700")


def analyze(program, *arguments, **options):
    done = program.call("analyze", *arguments, cwd=program.folder, **options)
    assert done.returncode == 0, done.stderr
    return done


def refusal(program, *arguments, status=2, **options):
    """The message of a run that must fail, and must leave its folder as it was."""
    before = contents(program.folder)
    done = program.call("analyze", *arguments, cwd=program.folder, **options)
    assert done.returncode == status, done.stderr
    assert contents(program.folder) == before
    return done.stderr


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def runs(flags):
    """The start and end of each run of true values."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], flags, [0]]).astype(int)))
    return list(zip(edges[::2], edges[1::2]))


class Picture:
    def __init__(self, path):
        self.pixels = np.asarray(Image.open(path).convert("RGB")).astype(int)
        self.ink = (self.pixels == INK).all(axis=2)
        rules = np.flatnonzero(self.ink.mean(axis=1) > 0.6)
        assert len(rules) == 4, "the frames of the spectrum and the waterfall"
        self.spectrum = slice(rules[0] + 1, rules[1])
        self.rows = slice(rules[2] + 1, rules[3])
        sides = np.flatnonzero(self.ink[self.spectrum].all(axis=0))
        self.columns = [slice(left + 1, right) for left, right in sides.reshape(-1, 2)]

    def waterfall(self, panel=0):
        return self.pixels[self.rows, self.columns[panel]]

    def gaps(self, panel=0):
        return (self.waterfall(panel) == GAP).all(axis=2)

    def gaps_in_time(self, panel=0):
        """As shares of the height."""
        blank = self.gaps(panel).all(axis=1)
        return np.array(runs(blank)).reshape(-1, 2) / len(blank)

    def bright(self, panel=0):
        """Where the colours of the top tenth of the levels are."""
        red, green, blue = np.moveaxis(self.waterfall(panel), 2, 0)
        return (red > 190) & (green > 200) & (blue < 130)

    def spot(self, panel=0):
        """The middle of all that is bright, as shares of the width and the height."""
        bright = self.bright(panel)
        rows, columns = np.nonzero(bright)
        assert len(rows) > 0, "nothing is bright"
        return (columns.mean() + 0.5) / bright.shape[1], (rows.mean() + 0.5) / bright.shape[0]

    def frequency_marks(self, panel=0):
        marks = self.ink[self.rows.stop + 2, self.columns[panel]]
        return (np.flatnonzero(marks) + 0.5) / len(marks)

    def time_marks(self):
        marks = self.ink[self.rows, self.columns[0].start - 3]
        return (np.flatnonzero(marks) + 0.5) / len(marks)

    def top_of_max_trace(self):
        """As shares of the spectrum's width and height."""
        plot = self.pixels[self.spectrum, self.columns[0]]
        rows, columns = np.nonzero(np.abs(plot - MAX_TRACE).sum(axis=2) < 180)
        return (columns[0] + 0.5) / plot.shape[1], rows[0] / plot.shape[0]
