"""`analyze` and `report` on a history."""

import sqlite3
from datetime import datetime

import numpy as np
import pytest

from harness import file_source, make_program, wait_until
from history_rigs import Night, history
from log_rigs import csv, logged, recording, run
from pictures import SMALL, Picture, analyze, refusal
from report_rigs import Document, channels, column, instant, report, rows_of

BURST_BAND = f"{Night.burst_hz}:48"
BURST_AT = Night.start.timestamp() + Night.burst_at_s
NAME = '=HYPERLINK("x"),<b>door</b>'


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    program = make_program("host", tmp_path_factory.mktemp("night"))
    program.env["TZ"] = "UTC"
    folder = program.folder
    door = {"name": NAME, "center_frequency": Night.burst_hz, "bandwidth": 48}
    quiet = {"name": "quiet", "center_frequency": Night.centre_hz - 128, "bandwidth": 48}
    outputs = csv(folder / "night.csv", utc=True), {
        "type": "jsonl",
        "path": f"{folder}/night.jsonl",
    }
    Night(program, *outputs, detect={"channels": [door, quiet]})
    yield folder
    program.close()


@pytest.fixture(autouse=True)
def in_utc(host):
    host.env["TZ"] = "UTC"


def table(program, *arguments):
    return rows_of(analyze(program, *arguments, "-").stdout)


def at_burst(rows, name):
    return column(rows, name)[column(rows, "frequency_hz") == Night.burst_hz].item()


def test_the_burst_is_in_the_picture_and_the_table_at_its_time(host, night):
    rows = table(host, night / "night.db", *SMALL, "-o", "all.png")
    assert at_burst(rows, "max_dbfs") == pytest.approx(Night.burst_db, abs=0.25)
    mean_db = Night.burst_db + 10 * np.log10(Night.burst_s / Night.seconds)
    assert at_burst(rows, "mean_dbfs") == pytest.approx(mean_db, abs=0.25)
    picture = Picture(host.folder / "all.png")
    assert picture.spot() == pytest.approx((0.758, (7013 + 15) / Night.seconds), abs=0.01)
    assert not picture.gaps().any()


@pytest.mark.parametrize(
    "zone, start, end",
    [
        ("UTC", "23:56:54", "23:57:22"),
        ("UTC", "7014s", "7042s"),
        ("EST5", "2026-03-04T18:56:54", "2026-03-04T23:57:22Z"),
    ],
)
def test_a_time_within_the_burst_has_its_level(host, night, zone, start, end):
    host.env["TZ"] = zone
    rows = table(host, night / "night.db", "--start", start, "--end", end, "-o")
    assert at_burst(rows, "mean_dbfs") == pytest.approx(Night.burst_db, abs=0.25)


@pytest.mark.parametrize("second_hz, centres", [(100_300, {100_000, 100_300}), (101_000, {None})])
def test_tunings_that_overlap_are_told_apart(host, second_hz, centres):
    for hz in (100_000, second_hz):
        source = recording(host, 2, center_frequency=hz)
        run(host, logged(source, history(host.folder / "h.db"), fft={"size": 16}))
    rows = table(host, "h.db", "-o")
    assert len(rows) == 32
    assert {row.get("center_hz") and float(row["center_hz"]) for row in rows} == centres


def test_joined_rows_bring_in_nothing_from_beyond_the_ends_and_lose_nothing(host, night):
    for flags in ("--end", "7012s"), ("--start", "7043s"):
        assert at_burst(table(host, night / "night.db", *flags, "-o"), "max_dbfs") < -55
    for flags, seconds, within in (("--end", "7017s"), 7017, 4), (("--start", "7039s"), 3761, 4):
        rows = table(host, night / "night.db", *flags, "-o")
        expected = Night.burst_db + 10 * np.log10(within / seconds)
        assert at_burst(rows, "mean_dbfs") == pytest.approx(expected, abs=0.3)


@pytest.mark.parametrize("name", ["night.db", "night.jsonl", "night.cf32"])
def test_the_burst_is_one_signal_found_by_its_time(host, night, name):
    flags = [night / name]
    if name.endswith("cf32"):
        flags += ["--rate", Night.rate, "--center", Night.centre_hz, "--size", Night.size]
        flags += ["--start-time", Night.start.isoformat(), "--interval", "1s"]
    (row,) = table(host, *flags, "--start", "23:57:00", "--duration", "5s", "--signals")
    assert list(row) == ["time", "duration_s", "center_hz", "bandwidth_hz", "peak_db"]
    assert instant(row["time"]) == pytest.approx(BURST_AT, abs=1)
    assert float(row["duration_s"]) == pytest.approx(Night.burst_s, abs=1)
    assert float(row["center_hz"]) == pytest.approx(Night.burst_hz, abs=2)
    assert float(row["peak_db"]) == pytest.approx(Night.burst_db, abs=0.25)
    if not name.endswith("cf32"):
        assert table(host, *flags, "--start", "23:58", "--signals") == []


@pytest.mark.parametrize("name", ["night.db", "night.csv"])
def test_the_series_has_the_bursts_power_and_the_noises(host, night, name):
    rows = table(host, night / name, "--band", BURST_BAND, "--series")
    assert len(rows) == pytest.approx(Night.seconds, abs=1) and rows[0]["unit"] == "dBFS"
    power = column(rows, "power_db")
    assert instant(rows[Night.burst_at_s]["time"]) == BURST_AT
    assert power[7013:7042] == pytest.approx(Night.burst_db, abs=0.25)
    noise_db = 10 * np.log10(np.mean(10 ** (power[:7000] / 10)))
    assert noise_db == pytest.approx(Night.noise_db + 10 * np.log10(48 / Night.rate), abs=0.1)


def test_a_series_is_joined_to_an_interval(host, night):
    flags = "--band", BURST_BAND, "--interval", "10min", "--series", "s.png", "--series"
    rows = table(host, night / "night.db", *flags)
    assert column(rows, "duration_s").sum() == pytest.approx(Night.seconds, abs=1)
    assert len(rows) == 18
    energy = 10 ** (column(rows, "power_db") / 10) @ column(rows, "duration_s")
    assert 10 * np.log10(energy / Night.burst_s) == pytest.approx(Night.burst_db + 0.14, abs=0.25)


@pytest.mark.parametrize("name", ["night.db", "night.csv"])
def test_the_report_finds_the_burst(host, night, name):
    report(host, night / name, "-o", "night.html")
    page = Document(host.folder / "night.html")
    (signal,) = page.rows("signals")
    began = datetime.strptime(signal["Its start"] + "Z", "%H:%M:%S %Y-%m-%d%z")
    assert began.timestamp() == pytest.approx(BURST_AT, abs=1)
    assert float(signal["Strongest"].split()[0]) == pytest.approx(Night.burst_db, abs=0.25)
    assert signal["On the air"] in ("30 s", "31 s") and signal["Frequency"] == "100.000128 MHz"
    assert page.terms["Revisit time"].startswith("1 s ")


def test_the_report_has_the_historys_channels_as_text_and_local_hours(host, night):
    host.env["TZ"] = "IST-5:30"
    rows = channels(host, night / "night.db", "-o", "night.html")
    assert list(rows) == ["quiet", "'" + NAME]
    door = rows["'" + NAME]
    assert float(door["occupied_s"]) == pytest.approx(30, abs=1)
    assert float(door["observed_s"]) == pytest.approx(Night.seconds, abs=1)
    assert float(door["hour_05"]) == float(door["busy_hour_occupancy"])
    assert float(door["hour_05"]) == pytest.approx(30.5 / 3600, rel=0.03)
    assert (door["hour_02"], door["hour_03"], rows["quiet"]["occupancy"]) == ("", "0", "0")
    assert door["busy_hour"] == "2026-03-05T04:30:00+05:30"
    assert Document(host.folder / "night.html").rows("channels")[1]["Channel"].startswith(NAME)


def test_a_history_is_a_reference(host, night):
    flags = "--start", "7014s", "--duration", "20s", "--reference", night / "night.db", "-o"
    rows = table(host, night / "night.db", *flags)
    assert at_burst(rows, "mean_db_over_reference") == pytest.approx(25.5, abs=0.3)


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--trace", "max"], "has no 'max' trace"),
        (["--start", "2026-03-06"], "runs from 2026-03-04 22:00:00 to 2026-03-05 00:59:59"),
        (["--size", "64"], "is a history, and '--size' is for recordings"),
        (["--band", "99M:1k", "--series", "s.csv"], "and not the band"),
        (["--band", "100M:1k", "--series", "s.csv"], "no spectrum covers all of the band"),
    ],
)
def test_refusals(host, night, flags, words):
    assert words in refusal(host, night / "night.db", *flags, "-o", "out.png")


@pytest.mark.parametrize("flags", [("--start", "2027-01-01"), ("--end", "2026-03-04T21:00")])
def test_signals_of_a_time_that_was_not_recorded_are_refused(host, night, flags):
    words = refusal(host, night / "night.db", *flags, "--signals", "-")
    assert "runs from 2026-03-04 22:00:00 to 2026-03-05 00:59:59" in words


def test_another_database_is_refused(host):
    sqlite3.connect(host.folder / "other.db").execute("CREATE TABLE t (x)").connection.close()
    assert "as a history" in refusal(host, "other.db", "-o", "out.png")


def record(program, minute, seconds, tone_db=None, center="100M", path="h.db", **sections):
    """Adds a run to a history, with a tone at +128 Hz during its first half."""
    count = seconds * 512
    samples = np.random.default_rng(minute).standard_normal(2 * count).view(complex) * 1e-3
    if tone_db:
        samples[: count // 2] += 10 ** (tone_db / 20) * 1j ** np.arange(count // 2)
    samples.astype(np.complex64).tofile(program.folder / "part.cf32")
    when = {"center_frequency": center, "start_time": f"2026-03-04T10:{minute:02}:00Z"}
    source = file_source(program.folder / "part.cf32", "cf32", 512, **when)
    shape = {"fft": {"size": 64}, "spectrum": {"interval": "1s"}, **sections}
    run(program, logged(source, history(program.folder / path), **shape))


def test_time_away_or_tuned_elsewhere_is_unobserved(host):
    record(host, 0, 120, -20)
    record(host, 3, 240, center="200M")
    record(host, 8, 120, -20)
    row = channels(host, "h.db", "--raster", "100000128:100000128:48")["100.000128 MHz"]
    assert float(row["observed_s"]) == pytest.approx(240, abs=0.5)
    assert float(row["occupancy"]) == pytest.approx(0.5, abs=0.002)

    away = "--start", "130s", "--end", "170s"
    assert "has nothing between" in refusal(host, "h.db", *away, "--signals", "-")
    rows = table(host, "h.db", "--band", BURST_BAND, *SMALL, "-o", "h.png", "--series")
    (gap,) = [row for row in rows if row["power_db"] == "nan"]
    assert (float(gap["time_s"]), float(gap["duration_s"])) == pytest.approx((120, 360), abs=0.2)
    gaps = Picture(host.folder / "h.png").gaps_in_time()
    assert gaps.ravel() == pytest.approx([0.2, 0.8], abs=0.01)


def test_a_sweep_lasts_until_the_next(host):
    source = {"type": "simulated", "sample_rate": "240k", "realtime": False}
    ranges = [{"start": "99M", "stop": "99.3M"}, {"start": "103M", "stop": "103.3M"}]
    shape = {"sweep": {"ranges": ranges, "interval": "200ms"}, "fft": {"size": 64}}
    output = history(host.folder / "h.db", interval="100ms", sync_every=0)
    daemon = host.start(host.write_config(logged(source, output, **shape)))
    flags = "h.db", "--band", "103.1M:100k", "--series", "-"
    wait_until(lambda: host.call("analyze", *flags, cwd=host.folder).stdout.count("\n") > 9, "rows")
    daemon.stop()
    rows = table(host, *flags[:-1])
    assert not np.isnan(column(rows, "power_db")).any()
    assert np.diff(column(rows, "time_s")) == pytest.approx(
        column(rows, "duration_s")[:-1], abs=1e-5
    )
    observed = column(channels(host, "h.db").values(), "observed_s")
    assert observed == pytest.approx(column(rows, "duration_s").sum(), abs=0.001)


@pytest.mark.full
def test_each_swept_run_has_its_own_pace(host):
    source = {"type": "simulated", "sample_rate": "240k"}
    output = history(host.folder / "h.db", interval="100ms", sync_every=0)

    def series(band):
        flags = "h.db", "--band", band, "--series", "-"
        return rows_of(host.call("analyze", *flags, cwd=host.folder).stdout)

    for start, interval, count in (99, "200ms", 8), (103, "800ms", 3):
        sweep = {"ranges": [{"start": f"{start}M", "stop": f"{start}.3M"}], "interval": interval}
        daemon = host.start(
            host.write_config(logged(source, output, sweep=sweep, fft={"size": 64}))
        )
        wait_until(lambda: len(series(f"{start}.1M:100k")) > count, "rows")
        daemon.stop()
    before, *rest = np.isnan(column(series("103.1M:100k"), "power_db"))
    assert before and not any(rest)


def test_two_units_are_not_mixed(host):
    record(host, 0, 10)
    record(host, 1, 10, spectrum={"interval": "1s", "scale": "density"})
    for words in refusal(host, "h.db", "-o", "-"), report(host, "h.db", "-o", "-", status=2).stderr:
        assert "has the unit dBFS, and 'h.db' at 2026-03-04 10:01:00 has dBFS/Hz" in words
    rows = table(host, "h.db", "--start", "10:01", "--band", "100M:256", "--series")
    assert column(rows, "power_db") == pytest.approx(-60, abs=1) and rows[0]["unit"] == "dBFS"


def test_each_trace_serves_its_own_column(host):
    record(host, 0, 20, spectrum={"interval": "1s", "traces": ["max", "mean", "min"]})
    record(host, 0, 20, path="max.db", spectrum={"interval": "1s", "traces": ["max"]})
    rows = table(host, "h.db", "--trace", "min", "-o", "min.png")
    noise_db = -57 + 10 * np.log10(1.5 / 64)
    assert column(rows, "mean_dbfs").mean() == pytest.approx(noise_db, abs=0.2)
    assert column(rows, "max_dbfs").mean() == pytest.approx(noise_db + 8, abs=0.6)
    assert "needs the 'mean' trace" in refusal(host, "max.db", "--band", "100M:99", "--series", "-")


def test_a_report_is_of_the_chosen_trace(host):
    record(host, 0, 20, spectrum={"interval": "1s", "traces": ["max", "mean", "min"]})
    peaks = []
    for trace in "min", "mean", "max":
        rows = channels(host, "h.db", "--trace", trace, "-o", "r.html").values()
        assert f"The trace is ‘{trace}’" in Document(host.folder / "r.html").terms["Input"]
        assert {row["occupancy"] for row in rows} == {"0"}
        peaks.append(column(rows, "peak_db").mean())
    assert np.diff(peaks).min() > 3


@pytest.mark.full
def test_coarse_rows_give_bounds_and_say_so(host):
    rate, seconds = 2048, 3600
    noise = np.random.default_rng(1).standard_normal(2 * rate * seconds, np.float32)
    samples = noise.view(np.complex64) * 1e-3
    on = np.arange(rate * seconds) // rate % 20 < 2
    samples[on] += 0.1 * 1j ** (np.arange(on.sum()) % 4)
    samples.tofile(host.folder / "long.cf32")
    source = file_source(host.folder / "long.cf32", "cf32", rate, start_time="2026-03-04T10:00Z")
    output = history(host.folder / "h.db", max_size="4 MB", precision=0.005)
    run(host, logged(source, output, fft={"size": 1024, "overlap": 0}, spectrum={"interval": "1s"}))

    flags = "h.db", "--raster", "512:512:20"
    row = channels(host, *flags)["512 Hz"]
    assert 0.095 < float(row["occupancy_at_least"]) <= 0.1001 < 0.12 < float(row["occupancy"])
    report(host, *flags, "-o", "r.html")
    page = Document(host.folder / "r.html")
    assert "only coarser rows left" in page.text and "At least" in page.rows("channels")[0]
    words = refusal(host, "h.db", "--start", "1s", "--end", "2s", "-o", "-")
    assert "only coarse rows left of that time" in words
