"""`analyze` on recordings: its numbers against scipy, and its pictures."""

import io
import json
import os
import pty
import subprocess
import wave

import numpy as np
import pytest
import scipy.signal
from harness import PATIENCE_S
from oracle import assert_close, decode, encode, frame_powers, noise, tone
from pictures import SMALL, Picture, analyze, refusal
from pytest import approx

CPU = ("--backend", "cpu")
RAW = ("--format", "cs16", "--rate", "1M", *CPU)


def record(program, samples, name="in.bin", sample_format="cs16"):
    """Gives the samples as they were stored."""
    data = encode(samples, sample_format)
    (program.folder / name).write_bytes(data)
    return decode(data, sample_format)


def fading(count):
    """No two stretches have the same power, so a wrong weight or range shows."""
    return (tone(count, 0.123, -10) + noise(count, -30)) * np.linspace(0.02, 1, count) ** 2


def assert_table(table, powers, unit="dbfs"):
    assert_close(table[f"mean_{unit}"], powers.mean(axis=0), powers.max())
    assert_close(table[f"max_{unit}"], powers.max(axis=0), powers.max())


def sigmf(program, samples, captures):
    stored = record(program, samples, "in.sigmf-data")
    top = {"core:datatype": "ci16_le", "core:version": "1.2.0", "core:sample_rate": 1e6}
    captures = [{f"core:{key}": value for key, value in one.items()} for one in captures]
    metadata = {"global": top, "captures": captures, "annotations": []}
    (program.folder / "in.sigmf-meta").write_text(json.dumps(metadata))
    return stored


def test_npy_and_csv_equal_welch(each_build):
    samples = record(each_build, fading(150_001))
    flags = ("--center", "5.8 GHz", "--size", "1000", "--overlap", "25%", "--average", "64")
    analyze(each_build, "in.bin", *RAW, *flags, "-o", "a.npy", "a.csv", "-o", "a.png", *SMALL)

    hz, welch = scipy.signal.welch(
        samples, 1e6, "hann", 1000, 250, detrend=False, return_onesided=False, scaling="spectrum"
    )
    csv = np.genfromtxt(each_build.folder / "a.csv", delimiter=",", names=True)
    for table in (np.load(each_build.folder / "a.npy"), csv):
        assert table.dtype.names == ("frequency_hz", "mean_dbfs", "max_dbfs")
        assert table["frequency_hz"] == approx(5.8e9 + np.fft.fftshift(hz), abs=1e-3)
        assert table["mean_dbfs"] == approx(10 * np.log10(np.fft.fftshift(welch)), abs=0.01)
        assert_table(table, frame_powers(samples, 1e6, 1000, overlap=0.25))
    assert Picture(each_build.folder / "a.png").spot()[0] == approx(0.6235, abs=0.003)


@pytest.mark.parametrize(
    "flags, keys",
    [
        ("--bin-width 2k --window Flat-Top", {"size": 500, "window": "flat-top"}),
        ("--window kaiser --beta 9 --overlap 0", {"window": "kaiser", "beta": 9, "overlap": 0}),
        ("--size 33 --scale density", {"size": 33, "scale": "density"}),
        pytest.param("--backend opencl", {}, marks=pytest.mark.full),
    ],
)
def test_flags_reach_the_engine(host, flags, keys):
    samples = record(host, fading(60_000))
    source = RAW[:4] if "opencl" in flags else RAW
    log = analyze(host, "in.bin", *source, *flags.split(), "-o", "a.npy").stderr
    assert ("computing with opencl" in log) == ("opencl" in flags)
    unit = "dbfs_per_hz" if "scale" in keys else "dbfs"
    assert_table(np.load(host.folder / "a.npy"), frame_powers(samples, 1e6, **keys), unit)


def test_real_samples_have_a_one_sided_spectrum(host):
    values = np.round(fading(30_000).real * 32767).astype("<i2")
    with wave.open(str(host.folder / "in.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(values.tobytes())
    done = analyze(host, "in.wav", *CPU, "--start", "0.5", "-o", "-", "a.png", *SMALL)
    table = np.genfromtxt(io.StringIO(done.stdout), delimiter=",", names=True)
    assert table["frequency_hz"] == approx(np.fft.rfftfreq(2048, 1 / 8000))
    assert_table(table, frame_powers(values[4000:] / 32768, 8000))
    assert Picture(host.folder / "a.png").spot()[0] == approx(0.246, abs=0.003)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(
    "flags",
    [
        "--start 12.345ms --duration 50ms",
        "--start 0.012345 --end 0.062345",
        "--start-time 2026-03-01T12:00:00Z --start 12:00:00.012345 --end 13:00:00.062345+01:00",
        "--start-time 2026-03-01T12:00:00Z --start 2026-03-01T12:00:00.012345 --duration 0.05",
    ],
)
def test_a_time_range_is_exact(host, flags, piped):
    samples = record(host, fading(100_000))
    pipe = {"input": (host.folder / "in.bin").read_bytes(), "text": False} if piped else {}
    outputs = ("-o", "a.npy", "--waterfall", "w.npy")
    analyze(host, "-" if piped else "in.bin", *RAW, *flags.split(), *outputs, **pipe)
    assert_table(np.load(host.folder / "a.npy"), frame_powers(samples[12_345:62_345], 1e6))
    assert np.load(host.folder / "w.npy")["time_s"][0] == approx(0.012345, abs=1e-9)


def test_the_start_is_sought_not_read(each_build):
    """Reading a terabyte of holes would outlast the test's patience."""
    with open(each_build.folder / "in.bin", "wb") as file:
        file.seek(4 * 250_000 * 10**6)
        file.write(data := encode(fading(10_000), "cs16"))
    analyze(each_build, "in.bin", *RAW, "--start", "250000", "-o", "a.npy")
    (each_build.folder / "in.bin").unlink()
    assert_table(np.load(each_build.folder / "a.npy"), frame_powers(decode(data, "cs16"), 1e6))


@pytest.mark.parametrize("trace", ["mean", "max"])
def test_the_waterfalls_numbers_have_both_axes(host, trace):
    powers = frame_powers(record(host, fading(10_000)), 1e6, 64)
    flags = ("--size", 64, "--interval", "3.2ms", "--trace", trace, "--center", "100M")
    analyze(host, "in.bin", *RAW, *flags, "--waterfall", "w.npy", "--waterfall", "w.csv")
    rows = np.load(host.folder / "w.npy")
    assert rows["time_s"] == approx([0, 0.0032, 0.0064, 0.0096])
    assert list(rows["frames"]) == [100, 100, 100, 11]
    assert {*rows["start_hz"], *rows["step_hz"]} == {99.5e6, 15625}
    for at, levels in enumerate(rows[f"{trace}_dbfs"]):
        part = powers[100 * at :][:100]
        assert_close(levels, getattr(part, trace)(axis=0), part.max())
    csv = np.loadtxt(host.folder / "w.csv", delimiter=",", skiprows=1)
    assert csv[:, 0] == approx(rows["time_s"])
    assert csv[:, 4:] == approx(rows[f"{trace}_dbfs"], abs=1e-4)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("size, count", [(64, 1_000_000), (65_536, 1_000_000)])
def test_a_brief_or_narrow_signal_is_drawn_at_its_place_and_level(host, size, count, piped):
    """One of 31,000 frames, or one of 65,536 bins, in a picture of 720 by 370."""
    samples = noise(count, -60)
    first = 600_000 // (size // 2) * (size // 2)
    samples[first : first + size] += tone(size, 0.25, -21)
    record(host, samples)
    pipe = {"input": (host.folder / "in.bin").read_bytes(), "text": False} if piped else {}
    flags = ("--size", size, "--levels", "-70:-20", "-o", "a.png", *SMALL)
    analyze(host, "-" if piped else "in.bin", *RAW, *flags, **pipe)

    picture = Picture(host.folder / "a.png")
    x, y = picture.spot()
    assert x == approx(0.75 + 0.5 / size, abs=0.002)
    assert y == approx((first + size / 2) / (count - count % (size // 2)), abs=0.005)
    assert picture.top_of_max_trace() == approx((x, 1 / 50), abs=0.01)
    assert not picture.gaps().any()


def test_the_marks_of_both_axes_meet_a_signal_at_round_values(host):
    samples = noise(437_000, -60)
    samples[199_000:201_000] += tone(2000, -0.2, -20)
    record(host, samples)
    flags = ("--center", "100.5M", "--size", 500, "--span", "100.13M:100.77M", "--start", "33ms")
    analyze(host, "in.bin", *RAW, *flags, "-o", "a.png")
    picture = Picture(host.folder / "a.png")
    x, y = picture.spot()
    assert (x, y) == approx((17 / 64, 167 / 404), abs=0.002)
    assert np.abs(picture.frequency_marks() - x).min() < 0.001
    assert np.abs(picture.time_marks() - y).min() < 0.003


def test_lost_samples_and_pauses_are_gaps(host):
    captures = [
        {"sample_start": 0, "global_index": 0, "datetime": "2026-03-01T12:00:00.000Z"},
        {"sample_start": 100_000, "global_index": 200_000},
        {"sample_start": 200_000, "global_index": 300_000, "datetime": "2026-03-01T12:00:00.400Z"},
    ]
    parts = sigmf(host, fading(300_000), captures).reshape(3, -1)
    powers = [frame_powers(part, 1e6, 128) for part in parts]
    done = analyze(host, "in", *CPU, "--size", 128, "-o", "a.png", "a.npy", *SMALL)
    assert "100000 samples lost" in done.stderr
    assert_table(np.load(host.folder / "a.npy"), np.concatenate(powers))
    gaps = Picture(host.folder / "a.png").gaps_in_time()
    assert gaps == approx(np.array([[0.2, 0.4], [0.6, 0.8]]), abs=0.006)

    analyze(host, "in", *CPU, "--size", 128, "--start", "0.15", "--end", "0.45", "-o", "a.npy")
    late = frame_powers(parts[2][:50_000], 1e6, 128)
    assert_table(np.load(host.folder / "a.npy"), np.concatenate([powers[1], late]))


def test_each_centre_keeps_its_own_spectrum_and_axis(host):
    centres = [868e6, 433e6, 868e6]
    captures = [{"sample_start": 50_000 * at, "frequency": hz} for at, hz in enumerate(centres)]
    samples = np.concatenate([tone(50_000, at, -20) for at in (0.25, -0.125, 0.25)])
    parts = sigmf(host, samples + noise(150_000, -50), captures).reshape(3, -1)
    analyze(host, "in.sigmf-meta", *CPU, "--size", 512, "-o", "a.png", "a.npy", *SMALL)

    table = np.load(host.folder / "a.npy")
    for hz, its_parts in ((433e6, parts[1:2]), (868e6, parts[::2])):
        its_rows = table[table["center_hz"] == hz]
        assert its_rows["frequency_hz"][256] == hz
        assert_table(its_rows, np.concatenate([frame_powers(one, 1e6, 512) for one in its_parts]))
    picture = Picture(host.folder / "a.png")
    assert picture.spot(0) == approx((0.376, 0.5), abs=0.005)
    assert picture.spot(1) == approx((0.751, 0.5), abs=0.005)
    assert picture.gaps_in_time(1) == approx(np.array([[1 / 3, 2 / 3]]), abs=0.01)


def test_nan_spoils_only_its_rows_and_is_told(host):
    samples = tone(64 * 100, 0.25, -20).astype("<c8")
    samples[64 * 50] = np.nan
    samples.tofile(host.folder / "in.cf32")
    flags = ("--rate", "1k", *CPU, "--size", 64, "--overlap", 0, "--window", "hamming")
    done = analyze(host, "in.cf32", *flags, "-o", "a.npy", "a.png", *SMALL)
    assert "1 row left out for NaN" in done.stderr
    assert np.load(host.folder / "a.npy")["mean_dbfs"].max() == approx(-20, abs=0.01)
    assert Picture(host.folder / "a.png").gaps_in_time()[0] == approx([0.5, 0.51], abs=0.003)
    (samples * np.nan).tofile(host.folder / "in.cf32")
    assert "only NaN" in refusal(host, "in.cf32", *flags, "-o", "a.npy")


def test_silence_is_the_floor_and_no_gap(host):
    record(host, np.zeros(5000, complex))
    analyze(host, "in.bin", *RAW, "-o", "a.npy", "a.png", *SMALL)
    assert set(np.load(host.folder / "a.npy")["mean_dbfs"]) == {-200}
    assert not Picture(host.folder / "a.png").gaps().any()


def test_a_name_is_only_ever_text(host):
    name = os.fsdecode(b'=cmd|"a",\n\x1b[2J\xff{}%s.bin')
    record(host, fading(5000), name)
    done = analyze(host, name, *RAW, "-o", "a.png", "a.csv", *SMALL)
    assert "\x1b" not in done.stderr
    assert np.loadtxt(host.folder / "a.csv", delimiter=",", skiprows=1).shape == (2048, 3)
    analyze(host, name, *RAW, "-o", "b.png", "--title", r'=cmd|"a",\x0a\x1b[2J\xff{}%s.bin', *SMALL)
    analyze(host, name, *RAW, "-o", "c.png", "--title", "", *SMALL)
    pictures = [(host.folder / f"{letter}.png").read_bytes() for letter in "abc"]
    assert pictures[0] == pictures[1] != pictures[2]


@pytest.mark.parametrize(
    "flags, words",
    [
        ("", "--format cu8 --rate 2.4M"),
        ("--format cs16", "as in --rate"),
        ("--format cs17 --rate 1M", "'--format' is wrong"),
        ("--format cs16 --rate 2,4M", "'--rate' cannot be read: '2,4M' has a comma"),
        ("+ --size 8", "'--size' must be from 16 to 1048576"),
        ("+ --size 8192", "shorter than one frame: it has 5000 samples"),
        ("+ --size 64 --bin-width 1k", "not both"),
        ("+ --bin-width 0.1", "'--bin-width' of"),
        ("+ --window han", "did you mean 'hann'?"),
        ("+ --window kaiser", "needs '--beta'"),
        ("+ --overlap 50", "'--overlap' must be from 0 to 0.95"),
        ("+ --start 1", "'--start' is 1 s in, but the recording lasts only 5 ms"),
        ("+ --start 4ms", "that time range of 'in.bin' is shorter than one frame"),
        ("+ --start 2ms --end 1ms", "'--end' must be later"),
        ("+ --start 2026-03-01T12:00", "does not tell when it began"),
        ("+ --channel 1", "'--channel' cannot be 1"),
        ("+ --levels -20:-90", "'--levels' must go from low to high"),
        ("+ --span 5M:6M", "'--span' holds none"),
        ("+ --picture-size 10x10", "'--picture-size' must be from"),
        ("+ --picture-size big", "such as 1600x1200"),
        ("+ -o a.jpg", "ends in .png, .csv or .npy"),
        ("+ --waterfall w.png", "'--waterfall' writes .csv or .npy"),
        ("+ -o nowhere/a.csv", "cannot write 'nowhere/a.csv': No such file"),
        ("+ -o ./a.png", "twice"),
        ("in.bin +", "only logs"),
    ],
)
def test_a_mistake_is_named(host, flags, words):
    record(host, fading(5000))
    flags = flags.replace("+", " ".join(RAW)).split()
    assert words in refusal(host, "in.bin", *flags, "-o", "a.png")


def test_the_input_may_follow_the_outputs(host):
    record(host, fading(5000))
    analyze(host, "-o", "a.npy", "a.csv", "in.bin", *RAW)
    assert len(np.load(host.folder / "a.npy")) == 2048 and (host.folder / "a.csv").exists()
    assert "'--title' is for a picture" in refusal(host, "in.bin", *RAW, "--title=x", "-o", "a.csv")


@pytest.mark.parametrize("terminal", [False, True])
def test_a_long_run_shows_progress(host, terminal):
    with open(host.folder / "in.bin", "wb") as file:
        file.truncate(1 << 40)
    ours, theirs = pty.openpty() if terminal else os.pipe()
    command = [*host.command, "analyze", "in.bin", *RAW, "-o", "a.png"]
    with subprocess.Popen(command, cwd=host.folder, env=host.env, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        try:
            while b"% analyzed" not in shown:
                assert (more := os.read(ours, 4096)), shown
                shown += more
        finally:
            process.kill()
            os.close(ours)
            (host.folder / "in.bin").unlink()
    assert (b"\x1b[K" in shown) == terminal


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.parametrize("piped", [False, True])
def test_memory_does_not_grow_with_length(host, piped):
    def peak_kib(size):
        with open(host.folder / "in.bin", "wb") as file:
            file.truncate(size)
        feed, source = ("cat in.bin |", "-") if piped else ("", "in.bin")
        words = [feed, "env time -f%M", *host.command, "analyze", source, *RAW, "-o a.png"]
        command = " ".join(words)
        options = {"cwd": host.folder, "capture_output": True, "timeout": PATIENCE_S}
        return int(subprocess.run(command, shell=True, check=True, **options).stderr.split()[-1])

    assert peak_kib(1 << 30) - peak_kib(1 << 24) < 4096


@pytest.mark.parametrize(
    "name, flags, peak_bin, dbfs",
    [
        ("g001_433.92M_250k.cu8", "", 25, -9.296),
        ("modes1.bin", "--format cu8 --rate 2M --center 1090M", -34, -22.692),
        ("esaver.complex16s", "--rate 1M", 27, -8.744),
        ("rtty.cf32", "--rate 2k", 140, -7.140),
        ("20200813T065220Z_77500_pa0rdt_iq.wav", "", 0, -8.321),
        ("meteor_small.wav", "", -40, -29.864),
        ("2ch4-part.wav", "", 0, -38.805),
    ],
)
def test_real_captures(host, recordings, name, flags, peak_bin, dbfs):
    analyze(host, recordings / name, *flags.split(), *CPU, "--size", 1024, "-o", "a.npy")
    mean = np.load(host.folder / "a.npy")["mean_dbfs"]
    assert (mean.argmax() - 512, mean.max()) == approx((peak_bin, dbfs), abs=0.01)


def test_a_range_is_found_among_a_wavs_many_chunks(host, recordings):
    path = recordings / "20200813T065220Z_77500_pa0rdt_iq.wav"
    flags = (*CPU, "--size", 512, "--overlap", 0, "--average", 1)
    analyze(host, path, *flags, "--waterfall", "all.npy")
    analyze(host, path, *flags, "--start", 100 * 512 / 12001, "--waterfall", "late.npy")
    whole, late = (np.load(host.folder / name) for name in ("all.npy", "late.npy"))
    assert late["time_s"] == approx(whole["time_s"][100:])
    assert late["max_dbfs"].max(axis=1) == approx(whole["max_dbfs"][100:].max(axis=1), abs=0.01)
