"""`spectrad report` on logs whose occupancy is known by construction, and band plans."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from browser import start_chromium
from harness import file_source
from history_rigs import history
from log_rigs import logged, run
from pictures import GAP, SMALL, Picture, analyze, refusal
from report_rigs import FLOOR_DB, Document, channels, column, log_row, report, rows_of, write_log

RASTER = "--raster", "100.02M:100.08M:20k"
HOUR = 3600


def traffic(time_s):
    heard = {100_020_000: -40}
    if time_s % 100 < 10:
        heard[100_040_000] = -50
    if 2.5 * HOUR <= time_s < 3.5 * HOUR and time_s % 20 == 0:
        heard[100_060_000] = -30
    return heard


@pytest.fixture
def log(host):
    """A sweep every 10 s from 00:00 to 04:00, but for an outage from 01:00 to 02:00."""
    times = [time for time in range(0, 4 * HOUR, 10) if not HOUR <= time < 2 * HOUR]
    return write_log(host.folder / "log.csv", times, traffic)


def figures(row, *names):
    return [float(row[name]) if row[name] else None for name in names]


def test_occupancy_is_of_the_observed_time(host, log):
    always, tenth, busy, never = channels(host, log, *RASTER).values()
    assert [float(row["observed_s"]) for row in (always, tenth, busy, never)] == [3 * HOUR] * 4
    shares = [float(row["occupancy"]) for row in (always, tenth, busy, never)]
    assert shares == pytest.approx([1, 0.1, 1 / 6, 0])
    hours = [f"hour_{hour:02}" for hour in range(5)]
    assert figures(busy, *hours) == [0, None, 0.25, 0.25, None]
    assert (busy["busy_hour"], never["busy_hour"]) == ("2026-03-04T02:30:00", "")
    names = "busy_hour_occupancy", "highest_occupancy", "peak_db", "threshold_db"
    assert figures(busy, *names, "integration_s", "revisit_s") == [0.5, 0.5, -30, -70, 900, 10]


def test_the_page_states_its_terms_and_stands_alone(host, log):
    report(host, log, *RASTER, "--integration", "5min", "-o", "r.html")
    page = Document(host.folder / "r.html")
    assert page.terms["Threshold"].startswith("-70.0 dB 10.0 dB over the noise floor of -80.0")
    assert page.terms["Integration time"].startswith("5 min")
    assert page.terms["Revisit time"].startswith("10 s")
    assert page.terms["Busy hour"].startswith("2026-03-04 02:30–03:30, with 40.0%")
    assert page.terms["Duration of monitoring"].startswith("4 h, of which 3 h observed")
    assert [row["Occupancy"] for row in page.rows("channels")] == ["100%", "10.0%", "16.7%", "0%"]
    names = "Frequency", "On the air", "Count", "Usual length", "Usual period"
    assert [[row[name] for name in names] for row in page.rows("signals")] == [
        ["100.02 MHz", "3 h", "2", "1 h", "2 h"],
        ["100.06 MHz", "30 min", "180", "10 s", "20 s"],
        ["100.04 MHz", "18 min", "108", "10 s", "100 s"],
    ]

    assert not {tag for tag, _ in page.tags} & {"script", "link", "a", "iframe", "object"}
    sources = [value for _, keys in page.tags for key, value in keys.items() if "src" in key]
    assert len(sources) == 2 and "url(" not in (host.folder / "r.html").read_text()
    for source in sources:
        png = base64.b64decode(source.removeprefix("data:image/png;base64,"), validate=True)
        gaps = (np.asarray(Image.open(io.BytesIO(png)).convert("RGB")) == GAP).all(axis=(1, 2))
        assert np.flatnonzero(gaps)[[0, -1]] / len(gaps) == pytest.approx([0.25, 0.5], abs=0.01)


@pytest.mark.full
def test_the_page_fits_a_phone_and_a_desktop(host, log):
    (host.folder / "plan.csv").write_text("100M,100.05M," + "unbroken" * 20)
    report(host, log, "--labels", "plan.csv", "--title", "unbroken" * 20, "-o", "r.html")
    driver = start_chromium(host.folder / "profile")
    try:
        for width, columns in (360, 225), (1200, 900):
            screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600}
            driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
            driver.get((host.folder / "r.html").as_uri())
            assert driver.execute_script("return document.documentElement.scrollWidth") <= width
            shown = driver.execute_script("return document.images[0].naturalWidth")
            assert (shown, driver.get_log("browser")) == (columns, [])
    finally:
        driver.quit()


def test_the_curves_are_the_minimum_median_and_maximum(host):
    levels = [-60, -50, -20, -45, -55]
    write_log(host.folder / "log.csv", range(5), lambda time: {100_050_000: levels[time]})
    report(host, "log.csv", "--levels", "-100:0", "-o", "r.html")
    paths = [keys for tag, keys in Document(host.folder / "r.html").tags if tag == "path"]
    tops = []
    for path in paths[1:5]:
        points = path["d"].replace("h0", "").lstrip("M").split("L")
        tops.append(-min(float(point.split()[1]) for point in points) / 10)
    assert tops == [-70, -20, -60, -50], "the median is drawn last"


def test_time_threshold_and_span_can_be_chosen(host, log):
    rows = channels(host, log, *RASTER, "--start", "02:30", "--duration", "1h", "--above", "-45")
    assert [float(row["occupancy"]) for row in rows.values()] == [1, 0, 0.5, 0]
    rows = channels(host, log, *RASTER, "--threshold", "45")
    assert [float(row["occupancy"]) > 0 for row in rows.values()] == [False, False, True, False]
    rows = channels(host, log, "--span", "100.03M:100.05M")
    assert list(rows) == ["100.03 MHz", "100.04 MHz", "100.05 MHz"]
    assert [float(row["occupancy"]) for row in rows.values()] == [0, 0.1, 0]


def test_a_neighbours_skirt_does_not_occupy_a_channel_but_a_signal_at_its_edge_does(host):
    heard = {100_020_000: -30, 100_025_000: -40, 100_030_000: -60, 100_050_000: -60}
    write_log(host.folder / "log.csv", range(5), lambda _: heard)
    rows = channels(host, "log.csv", *RASTER)
    assert [row["occupancy"] for row in rows.values()] == ["1", "0", "1", "0"]


def test_a_channel_across_hops_and_a_log_that_is_retuned(host):
    def heard(time_s):
        return {100_090_000: -40} if time_s < 20 else {100_110_000: -40} if time_s < 30 else {}

    write_log(host.folder / "a.csv", range(0, 100, 10), heard, (100_100_000, 100_000_000))
    write_log(host.folder / "b.csv", range(100, 400, 10), heard, (200_000_000,))
    (host.folder / "plan.csv").write_text("100.05M,100.15M,across\n200M,300M,far\n1G,2G,unseen\n")
    rows = channels(host, "b.csv", "a.csv", "--labels", "plan.csv")
    assert [figures(row, "observed_s", "occupancy") for row in rows.values()] == [
        [100, 0.3],
        [300, 0],
    ]


@pytest.mark.parametrize(
    "times, observed_s, revisit_s",
    [
        ([time // 4 for time in range(400)], 100, 0.25),
        ([*range(200), *range(200, 1200, 10)], 1200 - 9, 1),
        ([*(time // 4 for time in range(800)), *range(200, 1200, 10)], 1200 - 9, 0.25),
        ([*range(0, 600, 10), 1000, *range(2000, 2600, 10)], 1210, 10),
    ],
    ids=["four to a stamp", "then slower", "both", "one sweep in an outage"],
)
def test_a_logs_pace(host, times, observed_s, revisit_s):
    write_log(host.folder / "log.csv", times, traffic)
    row = channels(host, "log.csv", *RASTER)["100.02 MHz"]
    expected = pytest.approx([observed_s, revisit_s], rel=0.01)
    assert figures(row, "observed_s", "revisit_s") == expected


def test_a_slower_part_with_jitter_is_observed(host):
    waits = [10] * 360 + [54, 66, 57, 63, 60] * 12
    write_log(host.folder / "log.csv", np.cumsum([0, *waits]).tolist(), traffic)
    row = channels(host, "log.csv", *RASTER)["100.02 MHz"]
    assert float(row["observed_s"]) == 2 * HOUR + 10
    analyze(host, "log.csv", *SMALL, "-o", "p.png")
    assert not Picture(host.folder / "p.png").gaps().any()


def check_aged_noise(host):
    """Rows of one frame, of which the first half hour is left only in coarse ones."""
    np.random.default_rng(1).integers(0, 256, 2048 * 4000, np.uint8).tofile(host.folder / "n.cu8")
    source = file_source(host.folder / "n.cu8", "cu8", 1024, start_time="2026-03-04T10:00Z")
    output = history(host.folder / "h.db", max_size="4 MB", precision=0.005)
    run(host, logged(source, output, fft={"size": 1024, "overlap": 0}, spectrum={"interval": "1s"}))
    thresholds = []
    for flags, is_aged in ("--end 20min", True), ("--start 63min", False), ("--end 55min", True):
        done = report(host, "h.db", *flags.split(), "-o", "-")
        assert ("only coarse rows" in done.stderr) == is_aged
        assert {row["occupancy"] for row in rows_of(done.stdout)} == {"0"}
        thresholds += list(column(rows_of(done.stdout), "threshold_db"))
    assert np.ptp(thresholds) < 0.5


@pytest.mark.parametrize("frames", [1, 4, 100, "aged"])
def test_noise_alone_is_not_occupancy(host, frames):
    if frames == "aged":
        return check_aged_noise(host)
    noise = 10 * np.log10(np.random.default_rng(1).gamma(frames, 1 / frames, (200, 200))) + FLOOR_DB
    noise[:100, 100] = FLOOR_DB + 18
    rows = [log_row(time, 100_000_000, 5000, levels) for time, levels in enumerate(noise)]
    (host.folder / "log.csv").write_text("".join(rows))
    shares = {name: row["occupancy"] for name, row in channels(host, "log.csv").items()}
    assert shares.pop("100.5 MHz") == "0.5" and set(shares.values()) == {"0"}


def test_a_filters_roll_off_is_not_the_floor(host):
    edges = {100_000_000 + 5000 * at: FLOOR_DB - 15 for at in (0, 1, 18, 19)}
    write_log(host.folder / "log.csv", range(5), lambda _: edges)
    for flags, share, threshold in ([], "0", "-70"), (["--above", "-85"], "1", "-85"):
        rows = channels(host, "log.csv", *RASTER, *flags, "-o", "r.html").values()
        assert {(row["occupancy"], row["threshold_db"]) for row in rows} == {(share, threshold)}
        assert ("lies in the noise" in Document(host.folder / "r.html").text) == bool(flags)


@pytest.mark.parametrize(
    "carriers, burst_db, length_s",
    [
        ((8, 30), -30, 10),
        ((8, 20, 30), -30, 50),
        ((8,), -60, 50),
        ((8, 9, 10, 20, 21, 22), -30, 10),
    ],
)
def test_signals_live_on_under_a_wide_burst(host, carriers, burst_db, length_s):
    def heard(time_s):
        burst = range(4, 37) if 600 <= time_s < 600 + length_s else ()
        levels = {at: burst_db for at in burst} | {
            at: max(-50, burst_db) for at in burst if at == 8
        }
        levels = {at: -50 for at in carriers} | levels
        return {100_000_000 + 5000 * at: db for at, db in levels.items()}

    write_log(host.folder / "log.csv", range(0, HOUR, 10), heard, bins=60)
    report(host, "log.csv", "-o", "r.html")
    *narrow, wide = Document(host.folder / "r.html").rows("signals")
    count, width = (2, "15 kHz") if 9 in carriers else (len(carriers), "5 kHz")
    names = "On the air", "Count", "Width"
    assert [[row[name] for name in names] for row in narrow] == [["1 h", "1", width]] * count
    assert [wide[name] for name in names] == [f"{length_s} s", "1", "170 kHz"]


def test_a_signal_that_splits_stays_one(host):
    def heard(time_s):
        bins = [at for at in range(5, 15) if time_s % 2 == 0 or at % 4]
        return {100_000_000 + 5000 * at: -50 for at in bins}

    write_log(host.folder / "log.csv", range(20), heard, bins=40)
    report(host, "log.csv", "-o", "r.html")
    (signal,) = Document(host.folder / "r.html").rows("signals")
    assert (signal["On the air"], signal["Count"]) == ("20 s", "1")


@pytest.mark.parametrize("hop_hz, from_s", [(100_000_000, 2 * HOUR), (200_000_000, 2700)])
def test_the_busy_hour_may_end_unobserved(host, hop_hz, from_s):
    write_log(host.folder / "a.csv", range(0, 2700, 10), lambda _: {100_020_000: -40})
    write_log(host.folder / "b.csv", range(from_s, from_s + 900, 10), lambda _: {}, (hop_hz,))
    row = channels(host, "a.csv", "b.csv", *RASTER)["100.02 MHz"]
    assert (row["busy_hour"], row["busy_hour_occupancy"]) == ("2026-03-04T00:00:00", "1")


def test_logs_that_overlap_in_time_are_refused(host):
    write_log(host.folder / "a.csv", range(0, 600, 10), traffic)
    write_log(host.folder / "b.csv", range(300, 900, 10), traffic, (433_000_000,))
    words = report(host, "b.csv", "a.csv", "-o", "r.html", status=2).stderr
    assert "'a.csv' and 'b.csv' overlap in time from 2026-03-04 00:05:00" in words
    assert channels(host, "b.csv", "a.csv", "--end", "5min")


def test_the_repeated_hour_counts_twice_in_its_hour_of_the_day(host):
    times = [*range(0, 3 * HOUR, 60), *range(2 * HOUR, 4 * HOUR, 60)]
    turns = iter(range(len(times)))
    write_log(
        host.folder / "log.csv",
        times,
        lambda _: {100_020_000: -40} if 180 <= next(turns) < 240 else {},
    )
    row = channels(host, "log.csv", *RASTER)["100.02 MHz"]
    assert figures(row, "observed_s", "hour_02", "hour_03") == [5 * HOUR, 0.5, 0]
    assert (row["busy_hour"], row["busy_hour_occupancy"]) == ("2026-03-04T02:00:00", "1")


NAMES = ["=1+1", "+SUM(A1)", "-2", "@x", "<img src=x onerror=alert(1)>", 'a "b", c; =d', "&lt;é"]


def test_markup_and_formulas_stay_text(host, log):
    quoted = ['"' + name.replace('"', '""') + '"' for name in NAMES]
    lines = [f"100.0{at + 1}M,100.0{at + 2}M,{name}\n" for at, name in enumerate(quoted)]
    (host.folder / "plan.csv").write_text("".join(lines))
    assert list(channels(host, log, "--labels", "plan.csv")) == [
        *("'" + name for name in NAMES[:4]),
        *NAMES[4:],
    ]
    title = "</title><script>alert(1)</script>"
    report(
        host,
        log.rename(host.folder / "<i>.csv"),
        "--labels",
        "plan.csv",
        "--title",
        title,
        "-o",
        "r.html",
    )
    page = Document(host.folder / "r.html")
    assert [row[""] for row in page.rows("hours")] == NAMES
    assert page.text.count(title) == 2 and page.terms["Input"].startswith("<i>.csv")
    assert [tag for tag, _ in page.tags if tag in ("img", "script")] == ["img"]


@pytest.mark.parametrize(
    "plan",
    [
        "100010000,100030000,Nic's band,red\n100.05M,100.06 MHz,two, with a comma",
        "\ufeffMy plan\r\n\r\nStart (MHz);Stop (MHz);Label;Colour\r\n100,05;100,06;"
        "two, with a comma;red\r\n;;\r\nA heading\r\n100,01;100,03;Nic's band;blue\r\n",
        '# remark\nname\tfreq_low_khz\tfreq_high_khz\n"Nic\'s band"\t100010\t100030\n'
        '"two,\nwith a comma"\t100050\t100060\n',
    ],
)
def test_a_band_plan_as_people_save_it(host, plan):
    write_log(host.folder / "log.csv", [0], traffic)
    (host.folder / "plan.csv").write_bytes(plan.encode())
    rows = channels(host, "log.csv", "--labels", "plan.csv")
    assert {name: figures(row, "start_hz", "stop_hz") for name, row in rows.items()} == {
        "Nic's band": [100_010_000, 100_030_000],
        "two, with a comma": [100_050_000, 100_060_000],
    }


@pytest.mark.parametrize(
    "plan, words",
    [
        ("1M,2M,a\n3M,2M,b\n", "line 2: its stop is below its start"),
        ("1M,2M,a\n\n3M,high,b\n", "line 3: 'high' is not a frequency"),
        ("1M,2M,a\n#3M,4M,b\n#REF!,6M,c\n", "line 3: '#REF!' is not a frequency"),
        ("1M,2M\n", "line 1: it has no label"),
        ("433.05,434.79,ISM\n", "line 1: '433.05' would be in hertz"),
        ('start_khz,stop_khz,label\n"144,000","146,000",2m\n', "a mark between thousands"),
        ('1M,2M,a\n3M,4M,"b\n5M,6M,c\n', "line 2: its quote is never closed"),
        ("1M,2M," + "x" * 201, "line 1: its label has over 200 bytes"),
        ("1M,2M,a\n" * 10_001, "line 10001: there are over 10000 bands"),
        ("start,stop,label\n", "has no row of start,stop,label"),
    ],
    ids=range(10),
)
def test_a_bad_band_plan_names_its_line(host, plan, words):
    write_log(host.folder / "log.csv", [0], traffic)
    (host.folder / "plan.csv").write_text(plan)
    assert words in refusal(host, "log.csv", "--labels", "plan.csv", "-o", "p.png")


def test_a_picture_has_a_bar_over_a_labels_band(host):
    write_log(host.folder / "log.csv", range(5), traffic)
    (host.folder / "plan.csv").write_text("100.0225M,100.0475M,door\n")
    analyze(host, "log.csv", "--labels", "plan.csv", *SMALL, "-o", "p.png")
    picture = Picture(host.folder / "p.png")
    above = picture.pixels[: picture.spectrum.start, picture.columns[0]]
    bar = (above == (24, 121, 78)).all(axis=2).any(axis=0)
    assert np.flatnonzero(bar)[[0, -1]] / len(bar) == pytest.approx([0.25, 0.5], abs=0.01)


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("-o r.pdf", "ends in .html or .csv"),
        ("-o log.csv", "it is the input"),
        ("-o r.html --threshold -70", "give a level as '--above'"),
        ("-o r.html --integration 7min", "divide an hour"),
        ("-o r.html --raster 1M:2M", "must be FIRST:LAST:STEP"),
        ("-o r.html --raster 100M:200M:1k", "100001 channels, and the limit is 4096"),
        ("-o r.html --raster 1M:2M:100k", "no channel of '--raster' is among"),
        ("-o r.html --trace max", "'--trace' is for a history"),
        ("-o r.csv --title x", "no output ends in .html"),
    ],
)
def test_refusals(host, arguments, words):
    write_log(host.folder / "log.csv", [0], traffic)
    assert words in report(host, "log.csv", *arguments.split(), status=2).stderr
    assert [file.name for file in host.folder.iterdir()] == ["log.csv"]
