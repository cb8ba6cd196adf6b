"""Joining spectra over time, as the daemon does."""

import dataclasses
from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from .messages import Spectrum, Sweep

Result = TypeVar("Result", Spectrum, Sweep)

_MUST_AGREE = ("trace", "unit", "start_hz", "step_hz", "bins", "joined_bins", "rbw_hz")


def average(results: Iterable[Result]) -> Result:
    """One spectrum or sweep for all of them, which it takes one at a time.

    A `mean` trace is averaged in power, weighted by `frames`: a mean of decibels reads noise too
    low. A `max` trace keeps the greatest, and a `min` trace the least. `frames`, `duration_s`,
    `lost_samples` and `missed` add up, and the other fields are the first one's.

    Raises ValueError if there are none, or if they differ in trace, unit or axis, or in gain
    without being calibrated.
    """
    remaining = iter(results)
    if (first := next(remaining, None)) is None:
        raise ValueError("there are no spectra to average")
    sums, missed = [_Sum(each) for each in _ranges_of(first)], first.missed
    for result in remaining:
        ranges = _ranges_of(result)
        if len(ranges) != len(sums):
            raise ValueError(f"cannot average sweeps of {len(sums)} and {len(ranges)} ranges")
        for total, spectrum in zip(sums, ranges):
            total.add(spectrum)
        missed += result.missed
    if isinstance(first, Spectrum):
        return sums[0].result()
    return dataclasses.replace(first, ranges=[each.result() for each in sums], missed=missed)


def _ranges_of(result: Spectrum | Sweep) -> list[Spectrum]:
    return result.ranges if isinstance(result, Sweep) else [result]


class _Sum:
    def __init__(self, first: Spectrum) -> None:
        if first.trace not in ("mean", "max", "min"):
            raise ValueError(f"this client has no rule for the trace {first.trace!r}")
        self._total = dataclasses.replace(first)
        self._values = _values_of(first)

    def add(self, spectrum: Spectrum) -> None:
        total = self._total
        for name in _MUST_AGREE + (("gain_db",) if total.unit.startswith("dBFS") else ()):
            one, other = getattr(total, name), getattr(spectrum, name)
            if one != other:
                raise ValueError(f"cannot average spectra whose {name} is {one!r} and {other!r}")
        rules: dict[str, np.ufunc] = {"mean": np.add, "max": np.maximum, "min": np.minimum}
        rules[total.trace](self._values, _values_of(spectrum), out=self._values)
        total.frames += spectrum.frames
        total.lost_samples += spectrum.lost_samples
        total.missed += spectrum.missed
        if total.duration_s is not None and spectrum.duration_s is not None:
            total.duration_s += spectrum.duration_s

    def result(self) -> Spectrum:
        total, levels = self._total, self._values
        if total.trace == "mean":
            levels = 10 * np.log10(levels / total.frames)
        sums = {name: getattr(total, name) for name in ("frames", "duration_s", "lost_samples")}
        header = {**total.header, **sums}
        return dataclasses.replace(total, db=levels.astype(np.float32), header=header)


def _values_of(spectrum: Spectrum) -> NDArray[np.float64]:
    """For a mean, the power of all its frames together."""
    levels = spectrum.db.astype(np.float64)
    return spectrum.frames * 10 ** (levels / 10) if spectrum.trace == "mean" else levels
