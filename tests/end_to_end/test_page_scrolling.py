"""The page scrolls back, in Chromium."""

import re
from datetime import datetime, timedelta

import numpy as np
import pytest

from harness import file_source, wait_until
from history_rigs import Night, history
from log_rigs import logged, run
from operator_rigs import metrics
from page_rigs import CENTRE, TONE, Served, bursty, looped, morning_after, swept, tone

pytest_plugins = ["browser"]
pytestmark = pytest.mark.full


def time_in(text):
    return datetime.fromisoformat(text.replace("Z", "") + "+00:00").timestamp()


def go_to(page, when):
    page.reach("date")
    page.script(f"date.value = '{when:%Y-%m-%dT%H:%M}'; date.dispatchEvent(new Event('change'));")


def await_span(page, condition):
    wait_until(lambda: condition(float(page.address().get("span", "nan"))), "the span")


def drawn(page, condition=lambda picture: True):
    """The picture, once the daemon's answer is in it."""
    page.settle()
    wait_until(lambda: page["stage"].get_attribute("aria-busy") == "false", "the answer")
    return page.picture(condition)


def test_it_opens_with_the_recent_past_drawn(host, screen):
    served = Served(host, tone(host))
    wait_until(lambda: metrics(served.port)['spectra_total{pipeline="test"}'] > 40, "a past")
    screen.open(served.url)
    screen.press("pause")
    picture = drawn(screen)
    column = picture.column_of(TONE)
    for row in range(0, 78, 3):
        assert max(picture.waterfall_levels(row)[column - 1 : column + 2]) > -22, row
    assert len(picture.gap_rows()) == 0
    assert any(text.startswith("nothing is kept from before") for text in picture.texts)


def test_a_slow_sweep_is_there_at_once_and_has_no_gaps(host, page):
    served = Served(host, swept(("98M", "102M"), interval="2s"))
    wait_until(lambda: metrics(served.port)['spectra_total{pipeline="wide"}'] > 2, "a past")
    page.open(served.url)
    picture = drawn(page, lambda picture: not np.isnan(picture.waterfall_levels(7)[500]))
    assert len(picture.gap_rows()) == 0 and picture.trace_top(100.3e6) > -23


def test_a_burst_in_three_hours_is_found_and_read(host, screen):
    night = Night(host)
    burst = night.start.timestamp() + night.burst_at_s
    screen.open(Served(host, morning_after(night)).url)
    go_to(screen, night.start + timedelta(minutes=90))
    screen.choose("span", "3 h")
    await_span(screen, lambda span: span == 10_800)
    picture = drawn(screen)
    assert "Greatest of the 3 h in view" in picture.texts
    x = picture.x_of(night.burst_hz)
    rows = range(len(picture.pixels) - picture.waterfall_top - 40)
    bright = [row for row in rows if picture.pixels[picture.waterfall_top + row, int(x), 1] > 150]
    y = picture.waterfall_top + bright[len(bright) // 2]
    assert len(bright) <= 5 and y == pytest.approx(picture.y_of(burst + 15), abs=3)
    screen.read_at(x, y + 0.5)
    screen.await_number("readout", r"(−[\d.]+) dBFS", night.burst_db, 0.25)
    said = time_in(re.search(r"\d{4}-.*?(?= UTC)", screen.text("readout"))[0])
    assert -70 <= said - burst <= night.burst_s

    # The address keeps it, and a phone's pinch or a desktop's wheel keeps the burst in place.
    wait_until(lambda: "end" in screen.address(), "the address")
    screen.open(screen.driver.current_url)
    for span in (5400, 2700, 1350):
        y = drawn(screen).y_of(burst + 15)
        screen.double(150, round(y), in_time=True)
        await_span(screen, lambda now: now == pytest.approx(span, rel=0.02))
    picture = drawn(screen)
    assert picture.y_of(burst + 15) == pytest.approx(y, abs=3)
    assert picture.waterfall_levels(round(y) - picture.waterfall_top)[int(x)] > -22

    # The hour in which the daemon was away is not quiet.
    go_to(screen, night.start + timedelta(hours=3))
    picture = drawn(screen, lambda picture: "not observed" in picture.texts)
    middle = picture.y_of(night.start.timestamp() + night.seconds) - picture.waterfall_top
    assert min(picture.level_rows()) == pytest.approx(middle, abs=2)
    assert middle - 20 < len(picture.gap_rows()) < middle + 2  # Less where the label is.

    screen.press("live")
    wait_until(lambda: not {"end", "span"} & set(screen.address()), "the live view")


def test_keys_and_drags_go_from_a_month_to_a_second_and_back_to_live(host, screen):
    night = Night(host)
    screen.open(Served(host, morning_after(night)).url)
    screen.choose("span", "1 month")
    picture = drawn(screen, lambda picture: any(text.endswith(" Feb") for text in picture.texts))
    top, x = picture.waterfall_top, picture.column_of(night.burst_hz)
    assert picture.pixels[top : top + 4, x - 4 : x + 4, 1].max() > 180
    screen.keys("]" * 24)
    await_span(screen, lambda span: span == 1)
    assert "end" not in screen.address()

    screen.choose("span", "1 h")
    top = drawn(screen).waterfall_top
    height = len(screen.picture().pixels) - 40 - top
    screen.drag((200, top + height - 5), (200, top + height / 2), (200, top + height / 2 - 5))
    morning = night.start.timestamp() + night.seconds + 3600
    end = time_in(wait_until(lambda: screen.address().get("end"), "the past"))
    assert morning - end == pytest.approx(1800, abs=120)
    screen.keys("\ue015")  # The down arrow.
    wait_until(lambda: end - time_in(screen.address()["end"]) == pytest.approx(360), "earlier")
    screen.keys("\ue00e")  # Page Up.
    wait_until(lambda: screen.address().keys() == {"pipeline", "span"}, "the live view")


def test_other_tunings_and_units_are_drawn_as_they_were_recorded(host, screen):
    path, start = host.folder / "kept.db", datetime(2026, 3, 4, 12, 0)
    recording = host.folder / "tone.cf32"
    noise = np.random.default_rng(1).standard_normal(2 * 600 * 512).view(complex) / 1000
    (noise + 0.1 * 1j ** np.arange(len(noise))).astype(np.complex64).tofile(recording)

    def config(minutes, hz, **spectrum):
        when = (start + timedelta(minutes=minutes)).isoformat() + "Z"
        source = file_source(recording, "cf32", 512, center_frequency=hz, start_time=when)
        shape = {"fft": {"size": 64}, "spectrum": {"interval": "1s", **spectrum}}
        return {**logged(source, history(path), **shape), "name": "test"}

    run(host, config(0, 1000, scale="density"))
    run(host, config(10, 5000))
    live = config(20, 1000)
    live["source"].update(realtime=True, loop=True)
    screen.open(Served(host, live).url + "#span=1500")
    picture = drawn(screen, lambda picture: "tuned to 4.74 kHz to 5.25 kHz" in picture.texts)
    assert "recorded in dBFS/Hz" in picture.texts and max(picture.level_rows()) < 6

    at = start.replace(tzinfo=Night.start.tzinfo).timestamp()
    screen.script("location.hash = 'span=500&end=2026-03-04T12:19:00Z'")
    picture = drawn(screen, lambda picture: min(picture.frequency_ticks)[0] > 4000)
    assert picture.waterfall_levels(50)[picture.column_of(5128)] == pytest.approx(-20, abs=1.5)
    screen.script("location.hash = 'span=500&end=2026-03-04T12:09:00Z'")
    picture = drawn(screen, lambda picture: "dBFS/Hz" in picture.texts)
    screen.read_at(picture.x_of(1128), picture.y_of(at + 300))
    screen.await_number("readout", r"(−[\d.]+) dBFS/Hz", -20 - 10 * np.log10(1.5 * 8), 0.25)
    screen.script("location.hash = 'span=1000&end=2026-03-04T12:16:40Z&band=1100,1160'")
    screen.await_number("band", r"the mean of only (\d+)% of the 17 min", 60, 1.5)
    screen.await_number("band", r"power (−[\d.]+) dBFS,", -20, 0.25)


def test_a_time_in_the_address_is_in_utc_unless_it_has_a_zone(host, page):
    page.command("Emulation.setTimezoneOverride", timezoneId="Asia/Tokyo")
    try:
        url = Served(host, tone(host)).url
        for end in ["T06:05:00Z", " 06:05", " 06:05:00 UTC", "t07:05+01:00", "T01:05:00.0-0500"]:
            page.open(f"{url}#span=600&end=2026-03-01{end}")
            assert page["date"].get_attribute("value") == "2026-03-01T06:00", end
    finally:
        page.command("Emulation.setTimezoneOverride", timezoneId="")


def test_events_are_filtered_and_a_click_goes_there_and_offers_the_clip(host, screen):
    name = "<img src=x>"
    signal = bursty(3, (0.3, 0.3, 200_000, -20), (1.2, 1, -300_000, -35))
    alarm = {"name": name, "center_frequency": TONE, "bandwidth": "20k", "above": -30}
    config = looped(host, signal, detect=True, alarms=[alarm])
    clips = {"type": "iq", "path": "clips", "trigger": "alarm", "sample_rate": "64k"}
    config["outputs"] += [clips, history(host.folder / "kept.db", interval="100ms")]
    served = Served(host, config)
    wait_until(lambda: len(list(host.folder.glob("clips/*.sigmf-meta"))) > 1, "two clips")
    served.daemon.stop()
    quiet = looped(host, bursty(0.1))
    quiet["source"]["center_frequency"] = "433M"
    quiet["outputs"] = config["outputs"][1:]
    quiet["alarms"] = [{"name": "calm", "above": 0}]
    screen.open(Served(host, quiet).url)

    def await_kinds(*wanted):
        script = "return [...signals.rows].map((row) => row.cells[0].textContent)"
        wait_until(lambda: set(screen.script(script)) == set(wanted), f"just {wanted}")

    screen.reach("kind")
    await_kinds("100.200 MHz", "99.700 MHz", name, "IQ clip")
    screen.choose("kind", "Alarms")
    await_kinds(name)
    screen.choose("kind", "Signals")
    screen.type("least-s", "0.8")
    await_kinds("99.700 MHz")
    screen.type("least-db", "-30")
    screen.await_text("listed", "Nothing passes the filter")
    screen.type("least-s", "0")
    await_kinds("100.200 MHz")

    screen.hit(screen.all("#signals button")[-1])
    screen.await_window(lambda low, high: low < TONE < high and high - low < 200_000)
    picture = drawn(screen, lambda picture: "100.200 MHz   −20.0 dBFS" in picture.texts)
    assert all(abs(hz - CENTRE) < 1e6 for hz, _ in picture.frequency_ticks)
    screen.await_text("chosen", "Save clip")
    first = min(host.folder.glob("clips/*.sigmf-meta"))
    for button in screen.all("#chosen button")[:2]:
        screen.hit(button)
    for path in host.folder.glob(f"clips/{first.stem}.*"):
        assert screen.await_download(path.name).read_bytes() == path.read_bytes()
    assert screen.all("img[src=x]") == []
