"""`analyze` on logs in rtl_power's format and its dialects."""

import gzip
import subprocess
from datetime import datetime, timedelta

import numpy as np
import pytest
from harness import PATIENCE_S, build_folder, file_source
from oracle import encode, tone
from pictures import SMALL, Picture, analyze, refusal
from pytest import approx

NOON = datetime(2026, 3, 1, 12)


def levels(count, peak=None):
    return [-20.0 if at == peak else -60 - at % 3 / 10 for at in range(count)]


def line(*fields):
    return ", ".join(map(str, fields)) + "\n"


def row(seconds, low=100_000_000, values=None, start=NOON, step=10_000):
    values = values or levels(100)
    stamp = f"{start + timedelta(seconds=seconds):%Y-%m-%d, %H:%M:%S}"
    return line(stamp, low, low + step * len(values), f"{step:.2f}", 16, *values)


def draw(program, text, *flags):
    (program.folder / "log.csv").write_text(text)
    done = analyze(program, "log.csv", "-o", "a.png", "a.npy", *SMALL, *flags)
    return Picture(program.folder / "a.png"), np.load(program.folder / "a.npy"), done.stderr


def osmocom(count, peak):
    return [*levels(count, peak), levels(count, peak)[-1]]


DATE = "2026-03-01, 12:00:00"
STEP = 2e6 / 1024
# Each has its peak at 100.5 MHz.
DIALECTS = {
    "ours": (1024, line(DATE, 99_000_000, 101_000_000, STEP, 16, *levels(1024, 768))),
    "osmocom": (1024, line(DATE, 99_000_000, 101_000_000, 1953.12, 16, *osmocom(1024, 768))),
    "cropped": (820, line(DATE, 99_200_196, 100_799_804, 1953.12, 16, *osmocom(820, 666))),
    "fine": (65536, line(DATE, 99_000_000, 101_000_000, 30.52, 1, *osmocom(65536, 49152))),
    "wide bins": (1, line(DATE, 100_000_000, 101_000_000, "1000000.00", 1, -20, -20)),
    "keenerd": (1024, line(1772366400, "-", 99_000_000, 101_000_000, 1953, 7, *levels(1024, 768))),
    "soapy_power": (1024, line(DATE, 99e6, 101e6, STEP, 4096, *levels(1024, 768))),
    "ka9q": (101, line("2026-03-01T12:00:00.5Z", 10**8, 101 * 10**6, 10**4, 101, *levels(101, 50))),
    "hackrf": (5, line(DATE + ".123456", 10**8, 105 * 10**6, "1000000.00", 20, *levels(5, 0))),
    "old hackrf": (5, line(DATE, 10**8, 105 * 10**6, "1000000.00", 20, *levels(5, 0))),
    "short hop": (25, line(DATE, 100_452_000, 100_516_000, 2000, 25, *levels(25, 24))),
    "no newline": (1, line(DATE, 10**8, 101 * 10**6, "1000000.00", 1, "12.30", "12.30").strip()),
    "windows": (100, "\ufeff" + row(0, values=levels(100, 50)).replace("\n", "\r\n")),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_has_its_bins_at_their_frequencies(host, dialect):
    bins, text = DIALECTS[dialect]
    (host.folder / "log.txt").write_text(text, newline="")
    assert analyze(host, "log.txt", "-o", "a.npy").stderr == ""
    table = np.load(host.folder / "a.npy")
    assert len(table) == bins
    assert table["frequency_hz"][table["max_db"].argmax()] == approx(100.5e6, abs=1)


def test_hops_in_any_order_join_and_a_signal_is_at_its_time(each_build):
    text = "".join(
        row(10 * sweep, low, levels(100, 50 if (sweep, low) == (30, 5_802_000_000) else None))
        for sweep in range(40)
        for low in (5_800_000_000, 5_802_000_000, 5_801_000_000, 5_803_000_000)
    )
    picture, table, _ = draw(each_build, text)
    assert picture.spot() == approx((250.5 / 400, 30.5 / 40), abs=0.003)
    assert np.abs(picture.time_marks() - 30 / 40).min() < 0.003
    assert not picture.gaps().any()
    assert table["frequency_hz"] == approx(5.8e9 + 1e4 * np.arange(400), abs=0.01)
    assert table["mean_db"][250] == approx(10 * np.log10((1e-2 + 39 * 10**-6.02) / 40), abs=1e-3)
    assert table["max_db"][250] == -20


@pytest.mark.parametrize("bins", [100, 101])
def test_separate_ranges_each_have_a_true_axis(host, bins):
    text = "".join(
        row(sweep, 327_000_000, levels(bins, 20)) + row(sweep, 944_000_000, levels(bins, 80))
        for sweep in range(5)
    )
    picture, _, _ = draw(host, text)
    for panel, peak in enumerate([20, 80]):
        x = picture.spot(panel)[0]
        assert x * bins == approx(peak + 0.5, abs=0.25)
        marks = picture.frequency_marks(panel)
        assert len(marks) > 2 and np.abs(marks - x).min() < 0.004


def test_one_sweep_in_thousands_and_one_bin_in_thousands_show(host):
    text = "".join(row(at, values=levels(4, 1 if at == 3000 else None)) for at in range(4000))
    assert draw(host, text)[0].spot() == approx((1.5 / 4, 0.75), abs=0.003)
    text = row(0, values=levels(50_000, 12_345), step=100)
    assert draw(host, text)[0].spot()[0] == approx(12_345 / 50_000, abs=0.002)


def test_an_outage_and_a_partial_sweep_are_gaps_but_jitter_is_none(host):
    times = [10 * at + at % 2 for at in (*range(20), *range(30, 40))]
    text = "".join(row(at) + ("" if at == 100 else row(at, 101_000_000)) for at in times)
    picture, _, _ = draw(host, text)
    assert picture.gaps_in_time() == approx(np.array([[0.5, 0.75]]), abs=0.01)
    gaps = picture.gaps()[: len(picture.gaps()) // 2 - 5]
    assert not gaps[:, : gaps.shape[1] // 2].any()
    assert np.flatnonzero(gaps[:, -1]).mean() / len(picture.gaps()) == approx(0.263, abs=0.01)


def test_levels_that_are_no_numbers(host):
    first, second = ["-inf", "nan", "-1.#J", "-nan", -30], [-30, -40, -50, "nan", "inf"]
    _, table, log = draw(host, row(0, values=first) + row(1, values=second))
    assert table["mean_db"] == approx([-33.0103, -40, -50, np.nan, -30], abs=1e-3, nan_ok=True)
    assert log == ""


def test_a_hop_without_any_power_is_no_data(host):
    text = row(0) + row(1, values=["-inf"] * 100) + row(2) + row(3) + row(4)
    _, table, log = draw(host, text)
    assert table["mean_db"] == approx(levels(100)) and "no data in 1 row" in log


def test_rows_weigh_by_their_frames(each_build):
    text = "".join(
        line(f"2026-03-01, 12:00:{second}", 10**8, 100_004_000, 1000, frames, *[level] * 4)
        for second, frames, level in [(10, 1_000_000, -60), (20, 1, -30)]
    )
    table = draw(each_build, text)[1]
    assert table["mean_db"] == approx([-59.9957] * 4, abs=1e-3) and table["max_db"][0] == -30


@pytest.mark.parametrize("size", ["1280x720", "900x700", "1001x700", "1600x1200"])
def test_hops_with_a_rounded_step_have_no_seam(host, size):
    text = "".join(
        line(f"{DATE}.{100_000 + 13_000 * sweep}", low, low + 5 * 10**6, 454545.45, 44, *levels(11))
        for sweep in range(6)
        for low in (100_000_000, 110_000_000, 105_000_000, 115_000_000)
    )
    (host.folder / "log.csv").write_text(text)
    analyze(host, "log.csv", "-o", "a.png", "--picture-size", size)
    assert not Picture(host.folder / "a.png").gaps().any()


def write_log(program, name, seconds, level, **options):
    text = "".join(row(at, values=[level - at % 7 / 10] * 4, **options) for at in seconds)
    (program.folder / name).write_text(text)
    return text


@pytest.mark.parametrize(
    "start, seconds",
    [
        (NOON, range(0, 600, 10)),
        (NOON, range(300, 900, 10)),
        (datetime(2026, 3, 1, 2), range(0, 3000, 10)),
    ],
    ids=["together", "later", "at night"],
)
def test_a_mean_and_a_max_log_are_not_averaged(host, start, seconds):
    host.env["TZ"] = "UTC0"
    write_log(host, "mean.csv", range(0, 3000, 10), -60, start=start)
    write_log(host, "max.csv", seconds, -45, start=start)
    words = refusal(host, "mean.csv", "max.csv", "-o", "a.npy")
    assert "'mean.csv'" in words and "'max.csv'" in words and "the same sweep" in words


def test_nor_are_they_when_joined_in_one_file(host):
    text = write_log(host, "mean.csv", range(9), -60) + write_log(host, "max.csv", range(9), -45)
    assert "starts again at 2026-03-01 12:00:00" in refusal(host, "-", "-o", "a.npy", input=text)


def test_same_stamps_are_no_clash_in_other_bands_or_in_one_logs_files(host):
    write_log(host, "a.csv", range(9), -60)
    write_log(host, "a-20260301-120000.csv", range(9), -50)
    write_log(host, "b.csv", range(9), -45, low=200_000_000)
    analyze(host, "a.csv", "a-20260301-120000.csv", "b.csv", "-o", "a.npy")
    assert list(np.load(host.folder / "a.npy")["max_db"]) == [-50] * 4 + [-45] * 4


def write_indexed_logs(program, old, current):
    names = ["s-20260301-120000.csv", "s.csv"]
    write_log(program, names[0], range(5), -60)
    head = write_log(program, names[1], range(5, 9), -90)[:96].encode().hex()
    (program.folder / ".s.csv.index").write_text(
        f"spectrad-log-index 1\ncurrent {head} 1 1772366405 0 1 {current}\n"
        f"old 20260301-120000 450 1 {old}\n"
    )
    return names


@pytest.mark.parametrize(
    "key, old, new",
    [("unit", "dBFS", "dBm"), ("unit", "dBFS", "dBFS/Hz"), ("trace", "mean", "max")],
)
def test_units_and_traces_are_not_mixed(host, key, old, new):
    names = write_indexed_logs(host, f"{key}={old}", f"{key}={new}")
    words = refusal(host, *names, "-o", "a.npy")
    assert f"'{names[0]}' has the {key} {old}, and 's.csv' has {new}" in words
    assert analyze(host, *names, "--start", "5s", "-o", "a.npy").stderr == ""
    assert np.load(host.folder / "a.npy")["max_db"] == approx([-90] * 4)


@pytest.mark.parametrize(
    "old, current, words",
    [
        ("", "", ""),
        ("", "unit=dBFS", ""),
        ("", "unit=dBm", "'s.csv' is in dBm, and no index tells the unit of 's-2026"),
        ("unit=dBFS gain_db=20", "unit=dBFS gain_db=29.7", "has 29.7, so their levels may not"),
    ],
)
def test_levels_that_may_not_compare_are_told_of(host, old, current, words):
    log = analyze(host, *write_indexed_logs(host, old, current), "-o", "a.npy").stderr
    assert words in log and bool(log) == bool(words)


LOUD = row(1, values=[-1.25] * 100)


@pytest.mark.parametrize(
    "damage",
    [
        LOUD[:-3],
        LOUD[:-8],
        LOUD[:-6],
        LOUD[:200] + "\n" + row(2),
        LOUD[:200] + row(2) + row(3),
        LOUD[:-3] + "\0" * 5000 + row(2),
        LOUD.replace("03-01", "13-01"),
        LOUD.replace("10000.00", "0"),
        LOUD.replace("101000000", "nan"),
        "x" * 200_000 + "\n" + row(2),
    ],
    ids=["last", "value", "comma", "short", "joined", "zeros", "date", "step", "edge", "long"],
)
def test_a_torn_row_is_left_out_and_told(host, damage):
    (host.folder / "log.csv").write_text(row(0) + damage)
    log = analyze(host, "log.csv", "-o", "a.npy").stderr
    assert "skipped 1 torn or damaged row, starting with line 2" in log
    assert np.load(host.folder / "a.npy")["max_db"] == approx(levels(100))


def test_gzip_pipes_and_rotation_give_the_same_picture(host):
    rows = [row(10 * at, values=levels(100, at)).encode() for at in range(90)]
    whole, same = b"".join(rows), ("--title", "A day", *SMALL, "-o")
    files = {
        "whole.csv": whole,
        "twice.gz": gzip.compress(whole[:999]) + gzip.compress(whole[999:]),
        "1.csv.gz": gzip.compress(b"".join(rows[:30])),
        "2.csv": b"".join(rows[30:60]),
        "3.csv": b"".join(rows[60:]),
        "new.csv": b"",
    }
    for name, data in files.items():
        (host.folder / name).write_bytes(data)
    analyze(host, "whole.csv", *same, "0.png")
    analyze(host, "twice.gz", *same, "1.png")
    analyze(host, "-", *same, "2.png", input=files["twice.gz"], text=False)
    analyze(host, "new.csv", "3.csv", "1.csv.gz", "2.csv", *same, "3.png")
    assert len({(host.folder / f"{at}.png").read_bytes() for at in range(4)}) == 1
    assert len(list(host.folder.iterdir())) == len(files) + 4


def test_gzip_that_breaks_off_or_is_damaged(host):
    packed = gzip.compress("".join(row(at) for at in range(500)).encode())
    (host.folder / "log.csv.gz").write_bytes(packed[: len(packed) // 2])
    assert "is truncated" in analyze(host, "log.csv.gz", "-o", "a.npy").stderr
    assert np.load(host.folder / "a.npy")["mean_db"] == approx(levels(100))
    (host.folder / "log.csv.gz").write_bytes(packed[:-8] + bytes(8))
    assert "'log.csv.gz' is damaged" in refusal(host, "log.csv.gz", "-o", "a.npy")


@pytest.mark.parametrize("cuts", [[], [60, 120, 180], [100, 130]])
def test_a_repeated_hour_is_drawn_twice(host, cuts):
    """From 01:00 to 04:00, with 02:00 to 03:00 twice. The seconds differ from hour to hour."""
    night = datetime(2026, 10, 25, 1)
    times = [60 * at - 3600 * (at >= 120) + 5 * (120 <= at < 180) for at in range(240)]
    rows = [row(t, values=levels(9, 4 if at == 150 else None), start=night)
            for at, t in enumerate(times)]
    names = []
    for first, end in zip([0, *cuts], [*cuts, 240]):
        names.append(f"{first}.csv")
        (host.folder / names[-1]).write_text("".join(rows[first:end]))
    analyze(host, *sorted(names), "-o", "a.png", *SMALL)
    picture = Picture(host.folder / "a.png")
    assert picture.spot()[1] == approx(150.5 / 240, abs=0.004)
    assert not picture.gaps().any()


@pytest.mark.parametrize("zone, gaps", [("CET-1CEST,M3.5.0,M10.5.0/3", 0), ("UTC0", 1)])
def test_a_skipped_hour_is_a_gap_unless_this_zone_skips_it(host, zone, gaps):
    host.env["TZ"] = zone
    night = datetime(2026, 3, 29, 1)
    text = "".join(row(60 * at + 3600 * (at >= 60), start=night) for at in range(120))
    assert len(draw(host, text)[0].gaps_in_time()) == gaps


@pytest.mark.parametrize(
    "flags", ["--start 1min --end 2min", "--start 2026-03-01T12:01 --duration 60"]
)
def test_a_time_range_of_a_log(host, flags):
    text = "".join(row(10 * at, values=levels(20, at)) for at in range(20))
    _, table, _ = draw(host, text, *flags.split())
    assert list(np.flatnonzero(table["max_db"] == -20)) == [6, 7, 8, 9, 10, 11]


@pytest.mark.parametrize(
    "flags", ["--start 2026-03-02 --end 2026-03-03", "--start 2026-03-02 --duration 24h"]
)
def test_a_date_alone_is_its_midnight(host, flags):
    text = "".join(row(6 * 3600 * at, values=levels(9, at)) for at in range(9))
    _, table, _ = draw(host, text, *flags.split())
    assert list(np.flatnonzero(table["max_db"] == -20)) == [2, 3, 4, 5]


BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"


@pytest.mark.parametrize(
    "flags, hours",
    [
        ("--start 2026-03-01T01:00Z --duration 2h", [4, 5]),
        ("--start 2026-03-01T03:00+02:00 --end 2026-03-01T04:00", [4, 5]),
        ("--start 2026-03-01T02:00 --end 2026-03-01T02:00Z", [4]),
        ("--start 02:00 --end 4:00", [4, 5]),
        ("--start 23:00 --end 01:00", [1, 2]),
        ("--start 01:00Z --duration 1h", [4]),
        ("--start 21:00 --end 23:30", [0, 1]),
        ("--end 00:00", [0, 1]),
    ],
)
def test_instants_and_times_of_day_in_a_local_log(host, flags, hours):
    host.env["TZ"], evening = BERLIN, datetime(2026, 2, 28, 22)
    text = "".join(row(3600 * at, values=levels(9, at), start=evening) for at in range(9))
    assert list(np.flatnonzero(draw(host, text, *flags.split())[1]["max_db"] == -20)) == hours


@pytest.mark.parametrize("instant, first", [("00:20Z", 8), ("01:20Z", 14), ("02:20Z", 20)])
def test_an_instant_in_the_repeated_hour(each_build, instant, first):
    each_build.env["TZ"], night = BERLIN, datetime(2026, 10, 25, 1)
    text = "".join(
        row(600 * at - 3600 * (at >= 12), values=levels(24, at), start=night) for at in range(24)
    )
    table = draw(each_build, text, "--start", f"2026-10-25T{instant}", "--duration", "20min")[1]
    assert list(np.flatnonzero(table["max_db"] == -20)) == [first, first + 1]


def test_an_index_may_say_that_the_stamps_are_in_utc(host):
    host.env["TZ"] = BERLIN
    names = write_indexed_logs(host, "clock=utc", "clock=utc")
    assert analyze(host, *names, "--start", "2026-03-01T12:00:05Z", "-o", "a.npy").stderr == ""
    assert np.load(host.folder / "a.npy")["max_db"] == approx([-90] * 4)


def test_rows_from_before_the_clock_was_set_are_told_of(host):
    early, day = row(9, start=datetime(1970, 1, 1)), "".join(row(10 * at) for at in range(200))
    assert "between 1970-01-01 00:00:09 and 2026-03-01 12:00:00" in draw(host, early + day)[2]
    assert "between 1970-01-01 00:00:09 and 2026-03-01 12:00:00" in draw(host, day + early)[2]
    picture, _, log = draw(host, early + day, "--start", "2026-03-01")
    assert log == "" and not picture.gaps().any()
    assert draw(host, day + day)[2] == ""


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "flags",
    ["99M:104M:10k", "99M:104M:3k -c20%", "99M:102M:125k -c0.3", "100M:100.2M:100", "97M:104M:1M"],
)
def test_a_log_of_the_real_rtl_power(host, flags):
    fake = build_folder("host") / "tests/fakes/rtlsdr/libfake_rtlsdr.so"
    assert fake.exists(), "without the stand-in, a real stick would be taken"
    stick = {"LD_PRELOAD": fake, "FAKE_RTLSDR_TONE": "100123000", "FAKE_RTLSDR_AMPLITUDE": "2"}
    command = ["rtl_power", "-f", *flags.split(), "-i", "1", "-1"]
    text = subprocess.check_output(command, env=host.env | stick, text=True, timeout=PATIENCE_S)
    picture, table, log = draw(host, text)
    assert log == "" and not picture.gaps().any()
    step = float(text.split(",")[4])
    found = table["frequency_hz"][table["mean_db"].argmax()]
    assert found == approx(100_123_000, abs=step / 2 + 20, rel=0)


@pytest.mark.parametrize(
    "text, flags, words",
    [
        ("", "", "'log.csv' has no whole row"),
        ("name, age\nAda, 36\n", "", "no whole row in rtl_power's format"),
        (row(0), "--size 64", "'--size' is for recordings"),
        (row(0), "--start 1h", "the first is at 2026-03-01 12:00:00"),
        (row(0), "--start 2026-02-30", "is not a date that exists"),
        (row(0), "--start 15:00", "the first is at 2026-03-01 12:00:00"),
        (row(0, values=["-inf"] * 4) * 2, "", "has no data: all its levels are -inf or nan"),
    ],
    ids=["empty", "other", "flag", "range", "date", "time", "-inf"],
)
def test_a_mistake_is_named(host, text, flags, words):
    (host.folder / "log.csv").write_text(text)
    assert words in refusal(host, "log.csv", *flags.split(), "-o", "a.png")


@pytest.mark.full
@pytest.mark.unsanitized
def test_memory_does_not_grow_with_the_log(host):
    def peak_kib(sweeps):
        tail = row(0)[20:]
        with open(host.folder / "log.csv", "w") as file:
            file.writelines(f"{1772366400 + at}, -{tail}" for at in range(sweeps))
        command = ["time", "-f%M", *host.command, "analyze", "log.csv", "-o", "a.png"]
        options = {"cwd": host.folder, "capture_output": True, "timeout": PATIENCE_S}
        return int(subprocess.run(command, check=True, **options).stderr.split()[-1])

    assert peak_kib(200_000) - peak_kib(2000) < 4096


def test_the_daemons_own_log(host):
    (host.folder / "in.bin").write_bytes(encode(tone(50_000, 0.25, -20), "cs16"))
    source = file_source("in.bin", "cs16", 10_000, center_frequency="5.8G")
    outputs = [{"type": "csv", "path": "log.csv"}]
    config = host.write_config({"name": "log", "source": source, "outputs": outputs})
    assert host.start(config).wait() == 0
    assert analyze(host, "log.csv", "-o", "a.npy", "a.png", *SMALL).stderr == ""
    table = np.load(host.folder / "a.npy")
    assert table["frequency_hz"] == approx(5.8e9 + np.arange(-1024, 1024) * 1e4 / 2048, abs=0.01)
    assert table["mean_db"][1536] == approx(-20, abs=0.01)
    assert Picture(host.folder / "a.png").spot() == approx((0.75, 0.5), abs=0.003)
