"""The page, in Chromium."""

import csv
import re
import signal
import time

import numpy as np
import pytest

from harness import free_endpoint, pipeline, wait_until
from live_rigs import SHAPE, SoapyRadio
from operator_rigs import band
from page_rigs import CENTRE, RATE, TONE, Served, Viewer, looped, samples, swept, tone

pytest_plugins = ["browser"]

SIGNAL = (255, 138, 196)


def assert_shows(picture, hz, db):
    levels = picture.waterfall_levels()
    near = slice(picture.column_of(hz) - 20, picture.column_of(hz) + 21)
    brightest = near.start + np.flatnonzero(levels[near] == np.nanmax(levels[near])).mean() + 0.5
    assert brightest == pytest.approx(picture.x_of(hz), abs=1.5)
    assert np.nanmax(levels[near]) == pytest.approx(db, abs=1.5)
    assert picture.trace_top(hz) == pytest.approx(db, abs=1)


def test_a_tone_is_drawn_at_its_frequency_and_level(host, page):
    page.open(Served(host, tone(host)).url)
    picture = page.picture()
    assert_shows(picture, TONE, -20)
    noise_db = -50 + 10 * np.log10(1.5 / 1024)
    assert np.nanmedian(picture.waterfall_levels()) == pytest.approx(noise_db, abs=1.5)
    assert "100.200 MHz   −20.0 dBFS" in [label[0] for label in picture.labels]
    page.await_text("state", "Running")
    assert page["lost"].text == page["clipping"].text == "none"

    page.mouse("mouseMoved", picture.x_of(TONE), picture.waterfall_top)
    page.await_text("readout", "−20.0 dBFS")
    assert re.fullmatch(r"100\.(200|199)\d MHz\n.*\n[\d:.]+ UTC", page["readout"].text)


@pytest.mark.full
def test_the_time_axis_keeps_time(host, page):
    config = tone(host)
    config["source"]["start_time"] = "2020-02-03T04:05:00Z"
    page.open(Served(host, config).url)

    def times(picture):
        return [(int(t[6:]), y) for t, _, y, _ in picture.labels if re.fullmatch(r"04:05:\d\d", t)]

    (earlier, low), (later, high) = times(page.picture(lambda p: len(times(p)) >= 3))[-2:]
    assert later - earlier in (5, 10) and later % 5 == 0
    assert 0 < low - high <= (later - earlier) * 20 + 2  # Ten rows a second, unless some merged.


@pytest.mark.full
def test_one_bin_in_65536_shows_and_zooming_resolves_it(host, page):
    size = 65_536
    step = RATE / size
    first, second = 12_345 * step, 12_351 * step
    config = looped(host, samples(4 * size, (first, -40), (second, -50)), size=size)
    config["fft"]["window"] = "rectangular"
    page.open(Served(host, config).url)
    picture = page.picture()
    assert_shows(picture, CENTRE + first, -40)
    assert np.sum(picture.waterfall_levels() > -70) <= 2

    page["pause"].click()  # The detail must then come from the spectrum already shown.
    for _ in range(9):
        x = page.picture().x_of(CENTRE + first)
        page.mouse("mouseWheel", round(x), 100, deltaX=0, deltaY=-240)
    page.await_window(lambda low, high: high - low < RATE / 500)
    between = CENTRE + (first + second) / 2
    picture = page.picture(lambda p: p.waterfall_levels()[p.column_of(between)] < -80)
    assert_shows(picture, CENTRE + first, -40)
    assert_shows(picture, CENTRE + second, -50)


@pytest.mark.full
def test_the_address_keeps_the_view(host, page):
    other = tone(host, name="other", spectrum={"traces": ["mean", "max"]})
    page.open(Served(host, band("first", free_endpoint()), other).url)
    page["pipeline"].send_keys("other")
    page.await_text("trace", "max")
    page["trace"].send_keys("max")
    page.picture(lambda picture: any("max trace" in label[0] for label in picture.labels))
    page["zoom-in"].click()
    page["hold"].click()
    page["high"].send_keys("\ue009a\ue000", "10\n")
    before = page.await_window(lambda low, high: high - low == pytest.approx(RATE / 2))
    page.mouse("mousePressed", 700, 100, button="left", clickCount=1)
    page.mouse("mouseMoved", 400, 100, button="left")
    page.mouse("mouseReleased", 400, 100, button="left", clickCount=1)
    page.await_window(lambda low, high: low - before[0] == pytest.approx(RATE / 8, rel=0.01))
    chosen = {"pipeline": "other", "trace": "max", "max": "10", "hold": "1"}
    assert chosen.items() <= page.address().items()
    shared = page.picture()

    page.open(page.driver.current_url)
    picture = page.picture()
    assert picture.level_ticks == shared.level_ticks
    np.testing.assert_allclose(picture.frequency_ticks, shared.frequency_ticks, atol=0.01)
    assert_shows(picture, TONE, -20)


@pytest.mark.full
def test_nonsense_in_the_address_is_set_aside(host, page):
    url = Served(host, tone(host)).url
    page.open(url + "#pipeline=<i>x&trace=y&from=1&to=2&min=5&max=-Infinity&row=-1&end=x&band=2,1")
    assert_shows(page.picture(), TONE, -20)
    page.await_text("notes", "is outside the band that is being received")
    assert page["notes"].text.startswith("There is no pipeline '<i>x'; this is 'test'.")


@pytest.mark.full
def test_the_keyboard_does_it_all(host, page):
    page.open(Served(host, tone(host)).url)
    keys = page["plot"].send_keys
    keys("p")
    page.await_text("readout", "−20.0 dBFS")
    keys("+++")
    low, high = page.await_window(lambda low, high: high - low == pytest.approx(RATE / 8))
    assert low < TONE < high
    keys("\ue014")  # The right arrow.
    page.await_window(lambda now, _: now - low == pytest.approx(RATE / 80))
    keys("0ha ")
    page.await_text("state", "Paused")
    wait_until(lambda: set(page.address()) == {"pipeline", "min", "max", "hold"}, "the address")
    paused = page.picture().pixels
    time.sleep(1)
    assert np.array_equal(page.picture().pixels, paused)
    keys(" ")
    page.picture(lambda picture: not np.array_equal(picture.pixels, paused))


@pytest.mark.full
def test_a_phone_fits_it_and_can_pinch_and_tap(host, page):
    page.resize(360, 740, phone=True)
    page.open(Served(host, tone(host), node="n" * 128).url)
    assert page.script("const all = document.documentElement; return all.scrollWidth") == 360
    assert page["plot"].rect["height"] > 400 and page["tabs"].rect["y"] < 740 - 36
    x = page.picture().x_of(TONE)
    page.touch("touchStart", x - 15, x + 15)
    for spread in (30, 45, 60):
        page.touch("touchMove", x - spread, x + spread)
    page.touch("touchEnd")
    page.await_window(lambda low, high: high - low == pytest.approx(RATE / 4, rel=0.02))
    picture = page.picture()
    assert picture.x_of(TONE) == pytest.approx(x, abs=2)
    page.touch("touchStart", picture.x_of(TONE))
    page.touch("touchEnd")
    page.await_text("readout", "−20.0 dBFS")


@pytest.mark.full
def test_max_hold_keeps_a_burst(host, page):
    bursty = samples(2 * RATE)
    bursty[: RATE // 4] += samples(RATE // 4, (-300_000, -30), noise_db=-200)
    page.open(Served(host, looped(host, bursty)).url + "#hold=1&min=-90&max=0")
    hz = CENTRE - 300_000

    def is_on(picture):
        return picture.waterfall_levels()[picture.column_of(hz)] > -31

    page.picture(is_on)
    picture = page.picture(lambda picture: picture.trace_top(hz) < -70)
    assert picture.trace_top(hz, held=True) == pytest.approx(-30, abs=1.5)


@pytest.mark.full
def test_a_slowed_waterfall_keeps_a_brief_burst_in_every_row(host, page):
    bursty = samples(RATE)
    bursty[: RATE // 4] += samples(RATE // 4, (-300_000, -30), noise_db=-200)
    page.open(Served(host, looped(host, bursty)).url + "#row=1")
    picture = page.picture(lambda picture: not np.isnan(picture.waterfall_levels(11)[500]))
    column = picture.column_of(CENTRE - 300_000)
    # The newest row and the oldest hold only part of a second.
    assert all(picture.waterfall_levels(row)[column] > -35 for row in range(3, 9))


@pytest.mark.full
def test_it_says_that_the_daemon_is_gone_and_recovers_with_a_gap(host, page):
    served = Served(host, tone(host))
    page.open(served.url)
    assert len(page.picture().gap_rows()) == 0
    served.daemon.process.kill()
    page.await_text("state", "Reconnecting")
    page.await_text("banner", "The last spectrum is")
    time.sleep(1)  # A daemon can be back in less time than a row of pixels stands for.
    Served(host, looped(host, samples(102_400, (-100_000, -25))), port=served.port)
    page.await_text("state", "Running")
    picture = page.picture(lambda picture: len(picture.gap_rows()) > 0)
    assert_shows(picture, CENTRE - 100_000, -25)
    old = picture.waterfall_levels(picture.gap_rows()[-1] + 1)
    assert old[picture.column_of(TONE)] == pytest.approx(-20, abs=1.5)
    # The browser itself reports each attempt that found nobody listening.
    assert [error for error in page.errors() if "ERR_CONNECTION_" not in error] == []


@pytest.mark.full
def test_it_notices_a_daemon_that_has_fallen_silent(host, page):
    served = Served(host, tone(host))
    page.open(served.url)
    served.daemon.process.send_signal(signal.SIGSTOP)
    page.await_text("state", "Stale")
    page.await_text("state", "Reconnecting")
    served.daemon.process.send_signal(signal.SIGCONT)
    page.await_text("state", "Running")
    assert [error for error in page.errors() if "WebSocket connection to" not in error] == []


@pytest.mark.full
def test_it_tells_a_viewer_too_many_why(host, page):
    served = Served(host, tone(host))
    others = [Viewer(served.port) for _ in range(16)]
    page.driver.get(served.url)
    page.await_text("banner", "already has 16 viewers")
    others.pop().socket.close()
    page.await_text("state", "Running")
    assert [error for error in page.errors() if "503" not in error] == []


@pytest.mark.full
def test_a_lost_radio_and_a_fallback_are_explained(host, page):
    radio = SoapyRadio(host)
    config = pipeline(radio.source(), free_endpoint(), **SHAPE)
    page.open(Served(host, config, compute={"opencl_library": "<b>absent.so"}).url)
    assert re.match("No GPU in use: .*<b>absent.so", page["notes"].text)
    radio.fail("absent")
    page.await_text("state", "No source")
    radio.mend()
    page.picture(lambda picture: len(picture.gap_rows()) > 0)
    page.await_text("lost", "%")


@pytest.mark.full
def test_saved_files_have_the_view_and_names_stay_text(host, page):
    from PIL import Image

    node = '=1+1,"<img src=x onerror=alert(1)>'
    served = Served(host, tone(host, name="-a"), node=node)
    page.open(served.url + f"#from={TONE - 10_000}&to={TONE + 10_000}&hold=1")
    assert page["node"].get_attribute("textContent") == node
    page["pause"].click()
    page.await_text("state", "Paused")
    with page.save("csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["frequency_hz"]) for row in rows] == [TONE + 1000 * i for i in range(-10, 11)]
    assert float(rows[10]["level"]) == pytest.approx(-20, abs=0.02)
    assert all(float(row["max_hold"]) >= float(row["level"]) for row in rows)
    assert [rows[0][key] for key in ("unit", "node", "pipeline")] == ["dBFS", "'" + node, "'-a"]
    saved = np.asarray(Image.open(page.save("png")).convert("RGB"))
    assert np.array_equal(saved, page.picture().pixels)


@pytest.mark.full
def test_ranges_are_drawn_apart_and_a_slow_sweep_is_not_stale(host, page):
    config = swept(("98M", "102M"), ("433M", "435M"), bin_width="1k", interval="6s")
    page.open(Served(host, config).url)
    picture = page.picture()
    assert_shows(picture, 100.3e6, -20)
    assert all(98e6 <= hz <= 102e6 or 433e6 <= hz <= 435e6 for hz, _ in picture.frequency_ticks)
    end, start = picture.column_of(102e6), picture.column_of(433e6)
    levels = picture.waterfall_levels()
    assert start - end >= 10 and np.isnan(levels[end + 2 : start - 1]).all()
    assert not np.isnan(levels[[end - 2, start + 2]]).any()

    until = time.monotonic() + 7
    while time.monotonic() < until:
        assert page["state"].text == "Running"
        time.sleep(0.3)


@pytest.mark.full
def test_a_signal_that_began_days_ago_is_listed_with_its_date(host, page):
    settings = looped(host, samples(102_400, (0.2 * RATE, -20)), realtime=False, detect=True)
    # At this rate, days pass in a moment.
    settings["source"].update(sample_rate=10, start_time="2024-05-17T09:30:00Z")
    settings["spectrum"] = {"average": 200}
    page.open(Served(host, settings).url)
    wait_until(
        lambda: re.search(r"17 May 09:30 on air|2024-05-17 on air", page["signals"].text), "it"
    )


@pytest.mark.full
def test_alarms_and_a_long_raster_are_listed(host, page):
    name = "<b>carrier"
    alarms = [
        {"name": "calm", "above": 0},
        {"name": name, "center_frequency": TONE, "bandwidth": "20k", "above": -30},
    ]
    raster = {"name": "c", "first": "99.6M", "last": "100.399M", "step": "1k"}
    page.open(Served(host, tone(host, alarms=alarms, detect={"channels": [raster]})).url)
    page.await_text("alarms", f"{name} −20.0 dBFS raised\ncalm −20.0 dBFS clear")
    page.await_text("raised", f"Alarm: {name}")
    page.await_text("channel-count", "150 of 800")
    page.await_text("floor", "Noise floor −78.")
    assert "c 100.2 MHz" in page["channels"].text and page.driver.title.startswith("Alarm")
    page.script("document.querySelector('#alarms button').click()")
    page.await_window(lambda low, high: low < TONE < high and high - low < RATE / 4)


@pytest.mark.full
def test_signals_and_channels_are_marked_and_listed(host, page):
    signals = samples(RATE, (200_000, -20), noise_db=-40)
    signals[RATE // 2 : RATE * 4 // 5] += samples(RATE * 3 // 10, (-300_000, -40), noise_db=-200)
    name = "<b>beacon"
    detect = {"channels": [{"name": name, "center_frequency": TONE, "bandwidth": "20k"}]}
    page.open(Served(host, looped(host, signals, detect=detect)).url)
    page.await_text("channels", f"{name} −20.0")
    page.await_text("signals", "on air")
    page.await_text("signals", "99.700 MHz")
    assert page["signals"].text.startswith("100.200 MHz")

    def marks(picture, hz, rows):
        x = picture.column_of(hz)
        return picture.count_of(SIGNAL, rows, slice(x - 8, x + 8))

    picture = page.picture(lambda p: marks(p, 99.7e6, slice(p.waterfall_top, None)) > 10)
    above = slice(picture.spectrum_bottom)
    assert marks(picture, TONE, above) > 10 and marks(picture, 99.9e6, slice(None)) == 0
    assert [x for text, x, *_ in picture.labels if text == name] == [
        pytest.approx(picture.x_of(TONE), abs=1)
    ]
    page.script("document.querySelector('#signals button').click()")
    page.await_window(lambda low, high: low < TONE < high and high - low < RATE / 4)
