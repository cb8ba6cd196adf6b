"""`analyze --reference`, and the reading of tables."""

import numpy as np
import pytest
import scipy.signal
from oracle import encode, noise, tone
from pictures import SMALL, Picture, analyze, refusal
from pytest import approx

RAW = ("--format", "cs16", "--rate", "1M", "--backend", "cpu")
FLAGS = (*RAW, "--center", "1420.4M", "--size", "64")
MEAN, MAX = "mean_db_over_reference", "max_db_over_reference"


def record(program, name, samples):
    """Through a passband that slopes by 10 dB."""
    sloping = scipy.signal.lfilter([1, 0.52j], 1, samples)
    (program.folder / name).write_bytes(encode(sloping, "cs16"))


def table(program, *arguments):
    analyze(program, *arguments, "-o", "out.npy")
    return np.load(program.folder / "out.npy")


@pytest.mark.parametrize(
    "count, off_seed", [(1 << 20, 1), pytest.param(1 << 24, 2, marks=pytest.mark.full)]
)
def test_a_line_of_a_twentieth_of_a_db(host, count, off_seed):
    """Noise of its own in the reference takes many samples to average away."""
    lifted = abs(np.fft.fftfreq(count) - 0.15) < 0.15
    sky = np.fft.ifft(np.fft.fft(noise(count, -20, 1)) * np.where(lifted, 10 ** (0.05 / 20), 1))
    record(host, "on.bin", sky)
    record(host, "off.bin", noise(count, -20, off_seed))
    assert np.ptp(table(host, "on.bin", *FLAGS)["mean_dbfs"]) > 9
    found = table(host, "on.bin", *FLAGS, "--reference", "off.bin")
    from_line = abs(found["frequency_hz"] - 1420.55e6)
    assert found[MEAN][from_line < 120e3].mean() == approx(0.05, abs=0.01)
    assert found[MEAN][from_line > 180e3].mean() == approx(0, abs=0.01)


@pytest.fixture
def pair(host):
    record(host, "on.bin", noise(40_000, -20, 1) + tone(40_000, 0.25, -20))
    record(host, "off.bin", noise(30_000, -20, 2))
    analyze(host, "off.bin", *FLAGS, "-o", "off.csv", "off.npy")
    return table(host, "on.bin", *FLAGS), np.load(host.folder / "off.npy")


@pytest.mark.parametrize("reference", ["off.bin", "off.csv", "off.npy"])
def test_tables_waterfall_and_picture_are_over_the_references_mean(host, pair, reference):
    on, off = pair
    rows = ("--average", "50", "--waterfall")
    analyze(host, "on.bin", *FLAGS, *rows, "plain.npy")
    flags = (*FLAGS, "--reference", reference, *rows, "rows.npy", *SMALL, "-o", "a.png")
    found = table(host, "on.bin", *flags)
    assert found.dtype.names == ("frequency_hz", MEAN, MAX)
    assert found[MEAN] == approx(on["mean_dbfs"] - off["mean_dbfs"], abs=1e-3)
    assert found[MAX] == approx(on["max_dbfs"] - off["mean_dbfs"], abs=1e-3)
    plain = np.load(host.folder / "plain.npy")["max_dbfs"]
    assert np.load(host.folder / "rows.npy")[MAX] == approx(plain - off["mean_dbfs"], abs=1e-3)
    assert Picture(host.folder / "a.png").spot()[0] == approx(48.5 / 64, abs=0.01)


def rewritten(text, change):
    return "".join(change(line.split(",")) + "\n" for line in text.splitlines())


SAVED = {
    "semicolons": lambda t: t.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "quoted": lambda t: rewritten(t, lambda c: ",".join(f'"{x.replace(".", ",")}"' for x in c)),
    "titled": lambda t: "\ufeffQuiet night 3\n,,\n" + t.upper().replace("\n", "\n\n"),
    "reordered": lambda t: rewritten(t, lambda cells: "\t".join(["", *cells[::-1]])),
    "descending": lambda t: "\n".join([t.split()[0], *t.split()[:0:-1]]),
    "numpy": lambda t: "# " + t.replace(",", " "),
    "bare": lambda t: t.partition("\n")[2],
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_others_save_it(host, pair, way):
    on, off = pair
    (host.folder / "saved.csv").write_text(SAVED[way]((host.folder / "off.csv").read_text()))
    found = table(host, "on.bin", *FLAGS, "--reference", "saved.csv")
    assert found[MEAN] == approx(on["mean_dbfs"] - off["mean_dbfs"], abs=1e-3)


def test_refusals_say_what_differs(host, pair):
    def said(reference, *flags, output="a.csv"):
        return refusal(host, "on.bin", *flags, "--reference", reference, "-o", output)

    sizes = said("off.csv", *RAW, "--center", "1420.4M", "--size", "128")
    assert "input has 128 bins of 7.8125 kHz" in sizes and "has 64 bins of 15.625 kHz" in sizes
    centres = said("off.npy", *RAW, "--center", "1420.401M", "--size", "64")
    assert "from 1.419901 GHz" in centres and "from 1.4199 GHz" in centres
    half = ("--format=cs16", "--rate=500k", "--center=1420.4M", "--size=32", "--backend=cpu")
    assert "has 32 bins that the input lacks" in said("off.csv", *half)
    assert "in dBFS, and the input in dBFS/Hz" in said("off.csv", *FLAGS, "--scale", "density")
    assert "it is the input 'off.csv'" in said("off.csv", *FLAGS, output="off.csv")
    assert "'none.csv'" in said("none.csv", *FLAGS)

    analyze(host, "on.bin", *FLAGS, "--reference=off.csv", "-o", "over.csv")
    analyze(host, "on.bin", *FLAGS, "--waterfall=rows.npy")
    (host.folder / "cut.npy").write_bytes((host.folder / "off.npy").read_bytes()[:-1])
    (host.folder / "bad.csv").write_text((host.folder / "off.csv").read_text() + "1,low,3\n")
    (host.folder / "first.csv").write_text("frequency_hz,mean_db,max_db\n1,n/a,n/a\n2,3,4\n")
    assert "line 2: 'n/a' is not a level" in said("first.csv", *FLAGS)
    assert "itself in dB over a reference" in said("over.csv", *FLAGS)
    assert "is not a spectrum from" in said("rows.npy", *FLAGS)
    assert "is cut short" in said("cut.npy", *FLAGS)
    assert "'bad.csv', line 66: 'low' is not a level" in said("bad.csv", *FLAGS)


def write_log(program, name, sweeps, low=100_000_000, step=10_000):
    """Each sweep is a list of hops, which overlap by two bins."""
    lines = [
        f"2026-03-01, 12:00:{second:02}, {start}, {start + step * len(hop)}, {step}, 16, "
        + ", ".join(map(str, hop))
        for second, sweep in enumerate(sweeps)
        for at, hop in enumerate(sweep)
        for start in [low + at * step * (len(hop) - 2)]
    ]
    (program.folder / name).write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize("reference", ["quiet.csv", "table.csv"])
def test_a_log_over_a_log_or_its_table(host, reference):
    quiet = -80 + np.arange(40.0).reshape(2, 20)
    quiet[0, 3] = np.nan
    change = np.zeros((2, 20))
    change[1, 0] = 6
    write_log(host, "quiet.csv", [quiet] * 3)
    write_log(host, "now.csv", [np.nan_to_num(quiet, nan=-70) + change] * 5)
    analyze(host, "quiet.csv", "-o", "table.csv")
    found = table(host, "now.csv", "--reference", reference, *SMALL, "-o", "a.png")
    assert found[MEAN] == approx((change + 0 * quiet).ravel(), abs=1e-3, nan_ok=True)
    assert Picture(host.folder / "a.png").spot()[0] == approx(18.5 / 38, abs=0.01)

    write_log(host, "short.csv", [quiet[:1]])
    write_log(host, "moved.csv", [quiet], low=100_005_000)
    for log in ("short.csv", "moved.csv"):
        assert "the axes differ" in refusal(host, log, "--reference", reference, "-o", "b.csv")


def test_a_log_and_a_recording_either_way_round(host, pair):
    on, off = pair
    write_log(host, "log.csv", [[off["mean_dbfs"]]], low=1_419_900_000, step=15_625)
    expected = on["mean_dbfs"] - off["mean_dbfs"]
    assert table(host, "on.bin", *FLAGS, "--reference=log.csv")[MEAN] == approx(expected, abs=1e-3)
    assert table(host, "log.csv", *FLAGS, "--reference=on.bin")[MEAN] == approx(-expected, abs=1e-3)


def test_a_time_range_is_of_the_input_only(host):
    record(host, "in.bin", tone(64_000, 0.25, -20) * np.repeat([1, 2], 32_000))
    found = table(host, "in.bin", *FLAGS, "--start", "32ms", "--reference", "in.bin")
    assert found[MEAN][48] == approx(10 * np.log10(4 / 2.5), abs=0.01)
