"""Seeded recordings of noise with transmissions in it."""

from dataclasses import dataclass

import numpy as np

RATE, CENTER = 250_000, 433_920_000
NOISE_RMS = 2e-3


@dataclass
class Burst:
    start: float  # In spectra, as is the length.
    length: float
    bin: float  # From the centre.
    snr_db: float  # In one bin of a Hann window's spectrum.


class Recording:
    """Complex noise that lasts `spectra` spectra, at an overlap of a half."""

    def __init__(self, spectra, size=512, average=16, seed=1):
        self.size, self.average = size, average
        self.random = np.random.default_rng(seed)
        self.per_spectrum = average * size // 2
        self.spectrum_s = self.per_spectrum / RATE
        self.bin_hz = RATE / size
        pairs = self.random.standard_normal(2 * int(spectra * self.per_spectrum), np.float32)
        self.samples = (pairs * np.float32(NOISE_RMS / 2**0.5)).view(np.complex64)
        self.floor_db = 10 * np.log10(NOISE_RMS**2 * 1.5 / size)

    def add(self, burst, shift_bins=0, keying=1):
        """It is switched on and off at once. The last two are functions of the sample's number."""
        first = round(burst.start * self.per_spectrum)
        part = self.samples[first:first + round(burst.length * self.per_spectrum)]
        n = np.arange(len(part))
        bins = burst.bin + (shift_bins(n) if shift_bins else np.zeros(len(n)))
        wave = np.exp(2j * np.pi * (np.cumsum(bins) / self.size + self.random.random()))
        level = 10 ** ((self.floor_db + burst.snr_db) / 20)
        part += level * wave * (keying(n) if callable(keying) else keying)

    def pipeline(self, folder, **spectrum):
        """The keys for `Program.run_to_end`. The recording starts at time 0."""
        path = folder / "bursts.cf32"
        self.samples.tofile(path)
        source = {
            "type": "file",
            "path": str(path),
            "format": "cf32",
            "sample_rate": RATE,
            "center_frequency": CENTER,
            "start_time": "1970-01-01T00:00:00Z",
        }
        spectrum = {"average": self.average, **spectrum}
        return {"source": source, "fft": {"size": self.size}, "spectrum": spectrum}

    def burst_of(self, event):
        return Burst(
            event["time_ns"] / 1e9 / self.spectrum_s,
            event["duration_s"] / self.spectrum_s,
            (event["center_hz"] - CENTER) / self.bin_hz,
            event["peak_db"] - self.floor_db,
        )


def scatter(recording, count, least_snr_db, most_snr_db):
    """Adds bursts after the first second, no two within both 20 bins and 5 spectra."""
    uniform, bursts = recording.random.uniform, []
    spectra, edge = len(recording.samples) / recording.per_spectrum, recording.size / 2 - 3
    taken = np.empty((0, 3))
    while len(bursts) < count:
        length = uniform(3, 12)
        start, place = uniform(1 / recording.spectrum_s, spectra - length), uniform(-edge, edge)
        near = (taken[:, 0] < start + length + 5) & (start < taken[:, 1] + 5)
        apart = abs(taken[:, 2] - place)
        if not np.any(near & (np.minimum(apart, recording.size - apart) <= 20)):
            taken = np.vstack([taken, [start, start + length, place]])
            bursts.append(Burst(start, length, place, uniform(least_snr_db, most_snr_db)))
            recording.add(bursts[-1])
    return bursts


def matches(found, sent):
    return (
        abs(found.bin - sent.bin) <= 2
        and abs(found.start - sent.start) <= 2
        and abs(found.length - sent.length) <= 2
    )


def mismatches(found, sent):
    """The bursts that have not exactly one signal, and the signals that have no burst."""
    pairs = [[i for i, each in enumerate(found) if matches(each, burst)] for burst in sent]
    used = {i for indices in pairs for i in indices}
    missed = [burst for burst, indices in zip(sent, pairs) if len(indices) != 1]
    return missed, [each for i, each in enumerate(found) if i not in used]
