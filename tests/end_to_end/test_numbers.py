"""The published numbers against scipy, from the file to the subscriber."""

import math
import os
import random
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
import scipy.signal

import oracle
from harness import file_source

ALL_TRACES = ["mean", "max", "min"]
SIMD = "neon" if os.uname().machine.startswith(("arm", "aarch64")) else "avx2"
WIDE = {"avx512bw", "avx512dq"} <= set(Path("/proc/cpuinfo").read_text().split())

# The build, its `compute` section, and the backend that must be seen to run.
ENGINES = {
    "plain": ("host", {"backend": "cpu", "instruction_set": "plain"}, "plain"),
    "simd": ("host", {"backend": "cpu", "instruction_set": SIMD}, SIMD),
    "best": ("host", {"backend": "cpu"}, "avx512" if WIDE else SIMD),
    "opencl": ("host", {"backend": "opencl"}, "opencl"),
    "armv7": ("armv7", {"backend": "cpu"}, "neon"),
}


@pytest.fixture(
    params=["plain", "simd", "best", "opencl", pytest.param("armv7", marks=pytest.mark.armv7)]
)
def engine(request):
    """Runs a source to its end on each engine in turn."""
    build, compute, backend = ENGINES[request.param]
    program = request.getfixturevalue(build)

    def run(source, **keys):
        subscriber = program.run_to_end(source, compute=compute, **keys)
        assert {message["backend"] for message in subscriber.seen} == {backend}
        return subscriber

    return run


def written(folder, samples, sample_format="cf32", rate=1_000_000, **keys):
    path = folder / "samples.bin"
    path.write_bytes(oracle.encode(samples, sample_format))
    return file_source(path, sample_format, rate, **keys)


def stored(source):
    with open(source["path"], "rb") as file:
        return oracle.decode(file.read(), source["format"])


@pytest.mark.parametrize(
    "name, sample_format, rate, peak_bin, peak_db",
    [
        ("g001_433.92M_250k.cu8", "cu8", 250e3, 25, -9.296),
        ("modes1.bin", "cu8", 2e6, -34, -22.692),
        ("esaver.complex16s", "cs8", 1e6, 27, -8.744),
        ("rtty.cf32", "cf32", 1e4, 140, -7.140),
    ],
)
def test_real_captures_match_welch(
    engine, recordings, name, sample_format, rate, peak_bin, peak_db
):
    source = file_source(recordings / name, sample_format, rate)
    (spectrum,) = engine(source, fft={"size": 1024}, spectrum={"average": 10**6}).spectra()
    _, exact = scipy.signal.welch(
        stored(source), rate, "hann", 1024, 512, None, False, False, "spectrum"
    )
    assert np.abs(spectrum.values - 10 * np.log10(np.fft.fftshift(exact))).max() <= 0.01
    assert spectrum.values.argmax() - 512 == peak_bin
    assert spectrum.values.max() == pytest.approx(peak_db, abs=0.002)


def trickle(path, data, rng):
    """Writes pieces of any length, so that reads end in the middle of samples."""
    with open(path, "wb", buffering=0) as fifo:
        longest = rng.choice([5, 333, 20_000])
        while data:
            data = data[fifo.write(data[: rng.randint(1, longest)]) :]


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.full) for n in range(4, 14))]
)
def test_seeded_settings_match_scipy(engine, tmp_path, seed):
    rng = random.Random(seed)
    sample_format = list(oracle.FORMATS)[seed % 4]
    size = rng.choice([16, 64, 256, 2048, 8192]) if seed % 2 else rng.randint(16, 1200)
    fft = {"size": size, "window": list(oracle.WINDOWS)[(seed * 3 + 6) % 7]}
    fft["overlap"] = rng.choice([0, 0.5, 0.95, round(rng.uniform(0, 0.95), 3)])
    if fft["window"] == "kaiser":
        fft["beta"] = rng.uniform(2, 14)
    average, scale, swap = rng.randint(1, 12), rng.choice(["power", "density"]), seed % 3 == 0
    hop = size - math.floor(size * fft["overlap"])
    count = size + 30 * hop + rng.randrange(hop)
    samples = oracle.noise(count, -20, seed) + oracle.tone(count, rng.uniform(-0.5, 0.5), -9)
    data = oracle.encode(samples, sample_format)

    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    threading.Thread(target=trickle, args=(fifo, memoryview(data), rng), daemon=True).start()
    subscriber = engine(
        file_source(fifo, sample_format, 250_000, swap_iq=swap, live=False),
        fft=fft,
        spectrum={"average": average, "scale": scale, "traces": ALL_TRACES},
    )

    samples = oracle.decode(data, sample_format)
    samples = samples.imag + 1j * samples.real if swap else samples
    powers = oracle.frame_powers(samples, 250_000, scale=scale, **fft)
    oracle.assert_spectra(subscriber, powers, average, ALL_TRACES)
    exact_hz = np.fft.fftshift(np.fft.fftfreq(size, 1 / 250_000))
    assert subscriber.spectra()[0].hz == pytest.approx(exact_hz, abs=1e-6)
    assert subscriber.seen[-1]["position"] == count


@pytest.mark.parametrize("window", oracle.WINDOWS)
def test_a_tone_reads_the_same_with_every_window(engine, tmp_path, window):
    fft = {"size": 1024, "window": window, **({"beta": 8.6} if window == "kaiser" else {})}
    source = written(tmp_path, oracle.tone(4096, 0.125, -20))
    (spectrum,) = engine(source, fft=fft).spectra()
    assert spectrum.values[512 + 128] == pytest.approx(-20, abs=0.001)
    weights = scipy.signal.get_window(
        (window, 8.6) if "beta" in fft else oracle.WINDOWS[window], 1024
    )
    assert spectrum["rbw_hz"] == pytest.approx(1e6 * (weights**2).sum() / weights.sum() ** 2)


@pytest.mark.parametrize("size", [1 << power for power in range(4, 21, 2)])
def test_tone_power_and_noise_density_do_not_change_with_the_size(host, tmp_path, size):
    count = max(size, 1 << 18)
    source = written(tmp_path, oracle.tone(count, 0.25, -20) + oracle.noise(count, -60))
    read = {
        scale: host.run_to_end(
            source, fft={"size": size}, spectrum={"average": 10**6, "scale": scale}
        )
        for scale in ("power", "density")
    }
    (power,), (density,) = read["power"].spectra(), read["density"].spectra()
    assert power.values[size * 3 // 4] == pytest.approx(-20, abs=0.01)
    floor = 10 * np.log10(np.mean(10 ** (density.values[: size // 2].astype(float) / 10)))
    assert floor == pytest.approx(-60 - 60, abs=0.1)
    assert (power["unit"], density["unit"]) == ("dBFS", "dBFS/Hz")


@pytest.mark.parametrize(
    "build", ["host", pytest.param("armv7", marks=[pytest.mark.armv7, pytest.mark.full])]
)
def test_ten_million_frames_of_a_full_scale_tone_read_0_dbfs(request, tmp_path, build):
    path = tmp_path / "tone.cs16"
    path.write_bytes(oracle.encode(oracle.tone(16, 0.25), "cs16") * (10**7 // 16 + 1))
    program = request.getfixturevalue(build)
    daemon, subscriber = program.launch(
        file_source(path, "cs16"),
        lossless=True,
        fft={"size": 16, "overlap": 0.95},
        spectrum={"average": 10**7},
    )
    spectrum = subscriber.until(lambda message: message.kind == "spectrum", timeout=900)
    assert spectrum["frames"] == 10**7
    assert np.isfinite(spectrum.values).all()
    assert spectrum.values[12] == pytest.approx(0, abs=0.01)


def test_every_short_burst_shows_in_the_max_trace(engine, tmp_path):
    size, average, length = 256, 5, 24
    rng = np.random.default_rng(14)
    starts = size + np.arange(1000) * 1531 + rng.integers(0, 500, 1000)
    # Slots end on multiples of a power of two, so a burst is laid across each of those too.
    for edge in range(1 << 14, starts[-1], 1 << 14):
        starts[np.abs(starts - edge).argmin()] = edge - length // 2
    samples = oracle.noise(starts[-1] + 2 * size, -45)
    for start in starts:
        samples[start : start + length] += oracle.tone(length, 0.25, -3)
    source = written(tmp_path, samples, "cu8")
    subscriber = engine(
        source, fft={"size": size}, spectrum={"average": average, "traces": ["max"]}
    )

    levels = [message.values[size * 3 // 4] for message in subscriber.spectra("max")]
    for start in starts:
        nearest_frame = round((start + length / 2 - size / 2) / (size / 2))
        assert levels[nearest_frame // average] > -25, start
    assert min(levels) < -50
    oracle.assert_spectra(
        subscriber, oracle.frame_powers(stored(source), 1e6, size), average, ["max"]
    )


@pytest.mark.parametrize("spoiler", [np.nan, np.inf])
def test_a_nan_spoils_only_the_spectra_that_contain_it(engine, tmp_path, spoiler):
    samples = oracle.noise(512 * 41, -20)
    clean = oracle.frame_powers(oracle.decode(oracle.encode(samples, "cf32"), "cf32"), 1e6, 1024)
    samples[512 * 12] = spoiler  # In frames 11 and 12, and where the window of one of them is 0.
    subscriber = engine(
        written(tmp_path, samples), fft={"size": 1024}, spectrum={"average": 4, "traces": ["max"]}
    )
    assert [m["first_sample"] // 2048 for m in subscriber.spectra("max")] == [0, 1, *range(4, 10)]
    oracle.assert_spectra(subscriber, np.delete(clean, range(8, 16), axis=0), 4, ["max"])
    assert (subscriber.seen[-1]["spectra"], subscriber.seen[-1]["spectra_withheld"]) == (8, 2)


def test_silence_reads_the_floor(engine, tmp_path):
    (spectrum,) = engine(written(tmp_path, np.zeros(4096)), fft={"size": 1024}).spectra()
    assert (spectrum.values == -200).all()


@pytest.mark.parametrize("center", ["2.15G", "4.3 GHz", "5.8e9"])
def test_frequencies_beyond_32_bits(each_build, tmp_path, center):
    hz = {"2.15G": 2_150_000_000, "4.3 GHz": 4_300_000_000, "5.8e9": 5_800_000_000}[center]
    source = written(tmp_path, oracle.tone(4096, 0.25, -6), center_frequency=center)
    (spectrum,) = each_build.run_to_end(source).spectra()
    assert spectrum["center_hz"] == hz
    assert spectrum.hz[spectrum.values.argmax()] == hz + 250_000


@pytest.mark.parametrize("window", oracle.WINDOWS)
def test_dc_removal_leaves_a_tone_three_bins_away(host, tmp_path, window):
    fft = {"size": 1024, "window": window, **({"beta": 8.6} if window == "kaiser" else {})}
    signal = oracle.tone(1 << 16, 3 / 1024, -20) + oracle.noise(1 << 16, -35)
    source = written(tmp_path, signal + (0.2 - 0.1j), "cu8", remove_dc=True)
    spectra = host.run_to_end(source, fft=fft, spectrum={"average": 16}).spectra()
    without_dc = oracle.frame_powers(signal, 1e6, **fft)
    assert len(spectra) == 8
    for j, spectrum in enumerate(spectra):
        exact = 10 * np.log10(without_dc[16 * j : 16 * j + 16].mean(axis=0))
        assert spectrum.values[515] == pytest.approx(-20, abs=0.2)
        assert spectrum.values[512] < exact[512] + 3


def test_dc_removal_outlives_a_nan(host, tmp_path):
    samples = oracle.noise(1 << 16, -40) + 0.3
    samples[[100, 30_000]] = np.nan
    source = written(tmp_path, samples, remove_dc=True)
    subscriber = host.run_to_end(source, fft={"size": 256, "overlap": 0}, spectrum={"average": 32})
    assert subscriber.seen[-1]["spectra_withheld"] == 2
    assert max(message.values[128] for message in subscriber.spectra()) < -55


@pytest.mark.parametrize("sample_format", oracle.FORMATS)
def test_clipped_fraction(host, tmp_path, sample_format):
    samples = oracle.noise(640_000, -20)
    samples[:160_000] = 1.5 - 0.1j
    last = host.run_to_end(written(tmp_path, samples, sample_format)).seen[-1]
    assert last["clipped_fraction"] == pytest.approx(0.25, abs=0.005)
    assert "% were clipped" in host.daemons[-1].log


def test_bin_width_gives_the_size_and_interval_the_average(host, tmp_path):
    source = written(tmp_path, oracle.noise(50_000, -20), rate="2.4 MS/s")
    first = host.run_to_end(source, fft={"bin_width": "1 kHz"}, spectrum={"interval": "5.25ms"})
    spectrum = first.spectra()[0]
    assert (spectrum["bins"], spectrum["step_hz"], spectrum["frames"]) == (2400, 1000, 11)


def test_standard_input_may_be_a_pipe(host, tmp_path):
    source = written(tmp_path, oracle.noise(30_000, -20), "cs16")
    with subprocess.Popen(["cat", source["path"]], stdout=subprocess.PIPE) as cat:
        subscriber = host.run_to_end(
            {**source, "path": "-"}, stdin=cat.stdout, spectrum={"average": 5}
        )
    oracle.assert_spectra(subscriber, oracle.frame_powers(stored(source), 1e6), 5)


def test_a_loop_has_no_seam(host, tmp_path):
    source = written(tmp_path, oracle.noise(1001, -20), "cs16", loop=True)
    with open(source["path"], "ab") as file:
        file.write(b"\x7f")
    daemon, subscriber = host.launch(
        source, lossless=True, fft={"size": 256}, spectrum={"average": 4}
    )
    subscriber.until(lambda message: message.kind == "spectrum" and message["sequence"] == 49)
    powers = oracle.frame_powers(np.tile(stored(source), 30), 1e6, 256)
    oracle.assert_spectra(subscriber, powers[:200], 4)
    assert {message["lost_samples"] for message in subscriber.spectra()} == {0}
    daemon.stop()
