"""`analyze --signals`, `--emitters` and `--series` on recordings and logs."""

import gzip
import json

import numpy as np
import pytest
from PIL import Image

from pictures import GAP, SMALL, analyze, refusal, runs
from report_rigs import FLOOR_DB, column, instant, log_row, rows_of, write_log

RATE, NOON = 64_000, 1_772_625_600
RECORDING = ["--format", "cf32", "--rate", RATE, "--center", "433M", "--size", 256]


def table(program, *arguments, **options):
    return rows_of(analyze(program, *arguments, "-", **options).stdout)


@pytest.fixture
def bursts(host):
    """Four of 0.2 s at +8 kHz and -20 dB, a second apart; one of 1.5 s at -12.1 kHz and -30 dB."""
    time = np.arange(5 * RATE) / RATE
    samples = np.random.default_rng(1).standard_normal(2 * len(time)).view(complex) * 1e-3

    def ramp(start, length):
        return np.clip(np.minimum(time - start, start + length - time) * 500, 0, 1)

    for start in 0.5, 1.5, 2.5, 3.5:
        samples += 0.1 * ramp(start, 0.2) * np.exp(2j * np.pi * 8000 * time)
    samples += 10**-1.5 * ramp(2, 1.5) * np.exp(-2j * np.pi * 12_100 * time)
    samples.astype(np.complex64).tofile(host.folder / "bursts.cf32")
    return ["bursts.cf32", *RECORDING]


def test_a_recordings_signals_are_in_the_order_of_their_starts(host, bursts):
    rows = table(host, *bursts, "--emitters", "e.csv", "-o", "p.png", *SMALL, "--signals")
    assert column(rows, "time") == pytest.approx([0.5, 1.5, 2, 2.5, 3.5], abs=0.02)
    assert column(rows, "duration_s") == pytest.approx([0.2, 0.2, 1.5, 0.2, 0.2], abs=0.03)
    assert column(rows, "peak_db")[[0, 1, 3, 4]] == pytest.approx(-20, abs=0.1)

    slow, quick = rows_of((host.folder / "e.csv").read_text())
    assert float(slow["center_hz"]) == pytest.approx(433e6 - 12_100, abs=30)
    assert (slow["count"], slow["period_s"], quick["count"]) == ("1", "", "4")
    figures = [float(quick[name]) for name in ("duration_s", "period_s", "on_air_s", "peak_db")]
    assert figures == pytest.approx([0.2, 1, 0.8, -20], abs=0.07)
    analyze(host, *bursts, "--emitters", "e.csv", "-o", "alone.png", *SMALL)
    analyze(host, *bursts, "-o", "alone.png", *SMALL)
    assert (host.folder / "p.png").read_bytes() == (host.folder / "alone.png").read_bytes()


def test_signals_are_chosen_whole_by_time_band_and_length(host, bursts):
    def starts(*flags):
        return list(column(table(host, *bursts, *flags, "--signals"), "time").round(1))

    assert starts("--start", "2.6s", "--end", "3s") == [2, 2.5]
    assert starts("--band", "432.988M:2k") == starts("--min-duration", "1s") == [2]
    assert starts("--max-pause", "1s") == [0.5, 2]
    assert starts("--threshold", "90") == []
    assert "--start" in refusal(host, *bursts, "--start", "1h", "--signals", "-")


def test_a_pipes_signals(host, bursts):
    with open(host.folder / "bursts.cf32", "rb") as samples:
        rows = table(host, "-", *RECORDING, "--signals", stdin=samples)
    assert column(rows, "time") == pytest.approx([0.5, 1.5, 2, 2.5, 3.5], abs=0.02)


@pytest.mark.parametrize("flags", [[], ["--window", "flat-top"], ["--scale", "density"]])
def test_a_series_is_true_power_between_bins_under_any_window(host, bursts, flags):
    rows = table(host, *bursts, *flags, "--band", "432.988M:4k", "--series")
    time, power = column(rows, "time"), column(rows, "power_db")
    assert power[(time > 2.05) & (time < 3.4)] == pytest.approx(-30, abs=0.2)
    noise_db = 10 * np.log10(np.mean(10 ** (power[time < 1.9] / 10)))
    assert noise_db == pytest.approx(-57 + 10 * np.log10(4000 / RATE), abs=0.2)
    assert rows[0]["unit"] == "dBFS" and len(rows) > 50


def test_a_logs_series_spans_hops_once_and_has_gaps(host):
    times = [*range(0, 300, 10), *range(700, 1000, 10)]
    with open(host.folder / "log.csv", "w") as log:
        for time in times:
            for low_hz in 100_000_000, 100_090_000:
                log.write(log_row(time, low_hz, 5000, [FLOOR_DB] * 20))
    flags = "log.csv", "--band", "100.1M:100k", *SMALL, "--series", "s.png"
    done = analyze(host, *flags, "--series", "-")
    assert "rectangular is assumed" in done.stderr
    rows = rows_of(done.stdout)
    gap = rows.pop(30)
    assert list(gap.values()) == ["2026-03-04T00:05:00", "nan", "dB", "400", "300"]
    assert list(column(rows, "time_s")) == times
    assert column(rows, "power_db") == pytest.approx(FLOOR_DB + 10 * np.log10(20), abs=0.001)
    hann = table(host, *flags, "--window", "hann", "--series")
    assert float(hann[0]["power_db"]) == pytest.approx(float(rows[0]["power_db"]) - 1.761, abs=0.01)

    line = np.asarray(Image.open(host.folder / "s.png").convert("RGB"))[200]
    grey = np.flatnonzero((line == GAP).all(axis=1))
    (_, left), (right, _) = runs((line == (32, 33, 36)).all(axis=1))[-2:]
    assert (grey[[0, -1]] - left) / (right - left) == pytest.approx([0.3, 0.7], abs=0.01)


def test_a_series_has_a_gap_where_the_radio_was_tuned_elsewhere_at_its_ends(host):
    hops = [200, 200, 100, 100, 200, 200, 200]
    lines = [log_row(10 * at, hop * 10**6, 5000, [FLOOR_DB] * 20) for at, hop in enumerate(hops)]
    (host.folder / "log.csv").write_text("".join(lines))
    rows = table(host, "log.csv", "--band", "100.05M:20k", "--series")
    assert list(np.isnan(column(rows, "power_db"))) == [True, False, False, True]
    assert list(column(rows, "duration_s")) == [20, 10, 10, 30]
    assert [row["time"][-2:] for row in rows] == ["00", "20", "30", "40"]


def event(kind, number, at_s, length_s=1, run="a", **fields):
    figures = {"center_hz": 433.92e6, "bandwidth_hz": 5000, "peak_db": -20, "unit": "dBFS"}
    header = {"node": "n", "pipeline": "p", "run": run, "time_ns": round((NOON + at_s) * 1e9)}
    header |= {"kind": kind, "id": number, "duration_s": length_s, **figures, **fields}
    return json.dumps(header) + "\n"


def times_and_lengths(rows):
    return [(instant(row["time"]) - NOON, float(row["duration_s"])) for row in rows]


def test_a_signal_is_one_row_whichever_logs_tell_of_it(host):
    old = event("signal_started", 1, 0) + event("signal", 2, 5) + event("signal_started", 3, 7)
    new = event("signal", 1, 0, 60) + event("tuned", 0, 90) + event("signal", 1, 500, run="b")
    (host.folder / "old.jsonl.gz").write_bytes(gzip.compress(old.encode()))
    (host.folder / "new.jsonl").write_text(new)
    (host.folder / "empty.jsonl").write_text("")
    logs = "empty.jsonl", "new.jsonl", "old.jsonl.gz", "new.jsonl"
    everything = [(0, 60), (5, 1), (7, 83), (500, 1)]
    assert times_and_lengths(table(host, *logs, "--signals")) == everything
    rows = table(host, *logs, "--start", "2026-03-04T12:00:30Z", "--end", "2min", "--signals")
    assert times_and_lengths(rows) == [(0, 60), (7, 83)]
    assert "no event lies between" in analyze(host, *logs, "--start", "1h", "--signals", "-").stderr
    (emitter,) = table(host, *logs, "--emitters")
    assert (emitter["count"], emitter["on_air_s"]) == ("4", "91")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_from_an_editor_with_damage(host, encoding):
    lines = [event("signal", 1, 0), "\n", event("signal", 2, 5, peak_db="loud")]
    lines += ['{"time_ns": 17\0\0\0' + event("signal", 3, 9), event("signal", 4, 12)[:60]]
    (host.folder / "log.txt").write_text("".join(lines), encoding, newline="\r\n")
    done = analyze(host, "log.txt", "--signals", "-")
    assert times_and_lengths(rows_of(done.stdout)) == [(0, 1), (9, 1)]
    assert "skipped 2 torn or damaged lines; line 3 has no fit number for 'peak_db'" in done.stderr


@pytest.mark.full
def test_more_signals_than_memory_holds_are_sorted(host):
    order = np.random.default_rng(1).permutation(70_000).tolist()
    (host.folder / "many.jsonl").write_text("".join(event("signal", at, 2 * at) for at in order))
    rows = table(host, "many.jsonl", "--signals")
    assert times_and_lengths(rows) == [(2 * at, 1) for at in range(70_000)]


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("two.jsonl --signals s.csv", "is in dBm, and earlier ones are in dBFS"),
        ("two.jsonl -o p.png", "is a log of events, and '-o' is for spectra"),
        ("two.jsonl log.csv --signals -", "'log.csv' is not a jsonl log of events: line 1"),
        ("two.jsonl --signals - --threshold 5", "'--threshold' is for recordings"),
        ("two.jsonl --signals s.png", "'--signals' writes .csv"),
        ("two.jsonl --signals log.csv", "it is a log"),
        ("log.csv --signals -", "'spectrad report' lists its busiest signals"),
        ("log.csv --series -", "'--series' needs a band"),
        ("log.csv --band 100M:5k -o p.png", "'--band' is for '--series'"),
        ("log.csv --band 100M:5k --series - --reference log.csv", "'--reference' is for '-o'"),
        ("log.csv --band 100M:5k --series s.png --span 1M:2M", "is for the picture that -o"),
    ],
)
def test_refusals(host, arguments, words):
    (host.folder / "two.jsonl").write_text(
        event("signal", 1, 0) + event("signal", 2, 5, unit="dBm")
    )
    write_log(host.folder / "log.csv", [0, 10], lambda _: {})
    assert words in refusal(host, *arguments.split())
