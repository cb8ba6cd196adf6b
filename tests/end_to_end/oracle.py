"""Signals, and the spectra that scipy makes of them in float64."""

import math

import numpy as np
import scipy.signal

# The stored type, its zero level and its full scale.
FORMATS = {
    "cu8": ("u1", 127.5, 128),
    "cs8": ("i1", 0, 128),
    "cs16": ("<i2", 0, 32768),
    "cf32": ("<f4", 0, 1),
}

WINDOWS = {
    "rectangular": "boxcar",
    "hann": "hann",
    "hamming": "hamming",
    "blackman": "blackman",
    "blackman-harris": "blackmanharris",
    "flat-top": "flattop",
    "kaiser": "kaiser",
}


def encode(samples, sample_format):
    stored, zero, scale = FORMATS[sample_format]
    values = np.asarray(samples, np.complex128).view(np.float64) * scale + zero
    if sample_format != "cf32":
        values = np.clip(np.round(values), np.iinfo(stored).min, np.iinfo(stored).max)
    return values.astype(stored).tobytes()


def decode(data, sample_format):
    stored, zero, scale = FORMATS[sample_format]
    count = len(data) // (2 * np.dtype(stored).itemsize) * 2
    values = np.frombuffer(data, stored, count).astype(np.float64)
    return ((values - zero) / scale).view(np.complex128)


def tone(count, cycles_per_sample, dbfs=0.0):
    return 10 ** (dbfs / 20) * np.exp(2j * np.pi * cycles_per_sample * np.arange(count))


def noise(count, dbfs, seed=0):
    parts = np.random.default_rng(seed).standard_normal(2 * count)
    return parts.view(np.complex128) * 10 ** (dbfs / 20) / math.sqrt(2)


def frame_powers(samples, rate, size=2048, window="hann", beta=None, overlap=0.5, scale="power"):
    """A row of power for each frame, in ascending frequency: what `welch` takes the mean of."""
    real = not np.iscomplexobj(samples)
    _, _, powers = scipy.signal.spectrogram(
        samples,
        rate,
        WINDOWS[window] if beta is None else (WINDOWS[window], beta),
        nperseg=size,
        noverlap=math.floor(size * overlap),
        detrend=False,
        return_onesided=real,
        scaling="spectrum" if scale == "power" else "density",
    )
    return powers.T if real else np.fft.fftshift(powers.T, axes=1)


def assert_close(values_db, exact, strongest):
    """0.01 dB within 60 dB of the strongest bin; below that, as much amplitude as that allows."""
    exact = np.maximum(exact, 1e-20)
    allowed = (1 - 10 ** (-0.01 / 20)) * np.sqrt(np.maximum(exact, strongest * 1e-6))
    error = np.abs(10 ** (values_db.astype(np.float64) / 20) - np.sqrt(exact)) / allowed
    worst = int(np.argmax(error))
    assert error[worst] <= 1, f"bin {worst}: {values_db[worst]}, not {10 * np.log10(exact[worst])}"


def assert_spectra(subscriber, powers, average, traces=("mean",)):
    """The subscriber got every spectrum of those frames, in order, and each is right."""
    for trace in traces:
        spectra = subscriber.spectra(trace)
        assert [m["sequence"] for m in spectra] == list(range(math.ceil(len(powers) / average)))
        for j, message in enumerate(spectra):
            frames = powers[j * average : (j + 1) * average]
            assert message["frames"] == len(frames)
            assert_close(message.values, getattr(frames, trace)(axis=0), frames.max())
