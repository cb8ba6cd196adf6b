"""The page measures, in Chromium."""

import re
import time

import numpy as np
import pytest

from harness import free_endpoint, wait_until
from history_rigs import Night
from operator_rigs import band
from page_rigs import CENTRE, RATE, TONE, Served, looped, morning_after, samples, tone
from tuner_rigs import Hand

pytest_plugins = ["browser"]
pytestmark = pytest.mark.full

POWER = r"power (−[\d.]+) dBFS"


def drag_band(page, low_hz, high_hz):
    page.press("choose-band")
    picture = page.picture()
    page.drag(*[(picture.x_of(hz), 60) for hz in (low_hz, (low_hz + high_hz) / 2, high_hz)])


def test_markers_find_peaks_give_differences_and_move(host, screen):
    tones = [(200_000, -20), (-300_000, -32), (-50_000, -45)]
    screen.open(Served(host, looped(host, samples(102_400, *tones))).url)
    screen.press("add-marker")
    screen.await_text("marker-1", "100.200 MHz  −20.0 dBFS")
    screen.press("add-marker")
    screen.await_number("marker-2", r"Δ (−[\d.]+) kHz", -500, 2)
    screen.await_text("marker-2", "Δ −12.0 dB")
    picture = screen.picture()
    screen.drag(*[(picture.x_of(CENTRE + hz), 60) for hz in (-300_000, -150_000, -48_000)])
    screen.await_number("marker-2", r"Δ (−[\d.]+) dB", -25, 0.15)
    wait_until(lambda: ",999" in screen.address().get("markers", ""), "the address")
    assert "from" not in screen.address()
    screen.open(screen.driver.current_url)
    screen.await_number("marker-2", r"Δ (−[\d.]+) kHz", -250, 2)
    screen.hit(screen.all("#marker-1 button")[0])
    screen.await_number("marker-1", r"(−[\d.]+) dBFS", -45, 0.15)


def test_a_marker_outside_the_view_says_that_it_may_read_a_neighbour(host, page):
    signal = samples(102_400, (200_250, -20), (200_500, -50), (200_750, -20))
    url = Served(host, looped(host, signal, size=16_384)).url + f"#markers={TONE + 500}"
    page.open(url + f"&from={CENTRE}&to={CENTRE + 10_000}")
    page.await_number("marker-1", r"−20.0 dBFS +\(the greatest in (\d+) Hz", 750, 150)
    page.open(url + f"&from={TONE - 5000}&to={TONE + 5000}")
    page.await_number("marker-1", r"(−[\d.]+) dBFS×", -50, 0.3)


def test_a_dragged_band_has_its_true_power_or_says_why_not(host, screen):
    noisy = samples(RATE // 2, noise_db=-20)
    only_max = looped(host, noisy, name="peaks", spectrum={"traces": ["max"]})
    screen.open(Served(host, looped(host, noisy, size=16_384), only_max).url)
    drag_band(screen, CENTRE - 300_000, CENTRE + 212_000)
    screen.await_number("band", POWER, -23.01, 0.1)
    assert "Open a zoom" not in screen.text("band")
    screen.press("pause")
    picture = screen.picture()
    screen.drag(*[(picture.x_of(CENTRE + hz), 60) for hz in (212_000, 100_000, -44_000)])
    screen.await_number("band", POWER, -26.02, 0.15)
    screen.script(f"location.hash = 'pipeline=peaks&band={CENTRE},{CENTRE + RATE}'")
    screen.await_text("band", "power unknown: not all of the band was received")
    screen.script(f"location.hash = 'pipeline=peaks&band={CENTRE},{TONE}'")
    screen.await_text("band", "power unknown: the pipeline has no mean trace")


def test_the_past_is_measured_over_the_view_or_at_a_moment(host, screen):
    night = Night(host)
    served = Served(host, morning_after(night))
    hz, burst = night.burst_hz, night.start.timestamp() + night.burst_at_s
    screen.open(served.url + f"#span=120&end=2026-03-04T23:58:00Z&band={hz - 40},{hz + 40}")
    screen.await_number("band", POWER, night.burst_db - 6.02, 0.25)
    screen.drag((120, screen.picture().y_of(burst + 15)))
    screen.await_number("band", POWER, night.burst_db, 0.25)
    screen.picture(lambda p: any(re.match(r"2026-03-04 23:57.*for 1.0 s", t) for t in p.texts))
    screen.drag((120, 60))
    screen.await_number("band", POWER, night.burst_db - 6.02, 0.25)


def test_a_trace_is_shown_over_a_stored_one_and_other_bins_are_refused(host, screen):
    before = looped(host, samples(102_400, (200_000, -20), (-300_000, -40)))
    served = Served(host, before)
    screen.open(served.url + "#min=-90&max=0")
    screen.press("store")
    screen.await_text("stored", "violet")
    after = looped(host, samples(102_400, (200_000, -20), (-300_000, -25)), name="after")
    screen.picture(lambda picture: screen.read_at(picture.x_of(TONE), 60) or True)
    screen.await_text("readout", "−20.0 dBFS stored")
    served.reload({**after, "name": "test"}, http=served.http)
    screen.press("over")
    picture = screen.picture(lambda picture: "dB" in picture.texts)
    screen.picture(lambda p: any(text.startswith("99.") and " 15.0" in text for text in p.texts))
    assert screen["auto"].get_attribute("aria-pressed") == "true"
    picture = screen.picture(lambda p: p.waterfall_levels()[p.column_of(99.7e6)] > 13)
    assert np.nanmedian(picture.waterfall_levels()) == pytest.approx(0, abs=1.5)

    served.reload(tone(host, size=512), http=served.http)
    screen.await_text("notes", "The stored trace has other bins")
    screen.picture(lambda picture: "dBFS" in picture.texts and min(picture.level_ticks)[0] <= -80)
    assert screen["over"].get_attribute("aria-pressed") == "false"


def test_the_band_plan_is_drawn_and_its_labels_stay_text(host, screen):
    label = "<b>FM"
    (host.folder / "plan.csv").write_text(
        f"start,stop,label\n87.5M,108M,Broadcast\n100.1M,100.3M,{label}\n433M,435M,ISM\n"
    )
    screen.open(Served(host, tone(host), http={"labels": "plan.csv"}).url)
    picture = screen.picture(lambda picture: label in picture.texts)
    places = {text: (x, y) for text, x, y, _ in picture.labels}
    assert places[label][0] == pytest.approx(picture.x_of(TONE), abs=1)
    assert places[label][1] > places["Broadcast"][1] and "ISM" not in places
    screen.read_at(picture.x_of(TONE), 90)
    screen.await_text("readout", f"Broadcast\n{label}")


def test_a_click_centres_the_radio_and_no_other_gesture_does(host, screen):
    served = Served(host, band("test", free_endpoint()), http={"control": True})
    hand = Hand(served.port)
    screen.open(served.url)
    wait_until(screen["tuner"].is_displayed, "the tuner")
    screen.press("add-marker")
    screen.press("zoom-in")
    screen.drag((200, 60), (180, 60), (160, 60))
    if screen.is_phone:
        screen.drag((120, 60))
    else:
        # A double click, in one script, since a slow machine would make it two single ones.
        screen.script(
            """const at = {clientX: 120, clientY: 200, pointerId: 1, pointerType: "mouse"};
            for (const kind of "pointerdown pointerup pointerdown pointerup dblclick".split(" "))
              plot.dispatchEvent(new PointerEvent(kind, at));"""
        )
        screen.await_window(lambda low, high: high - low < 15_000)
    screen.press("zoom-all")
    time.sleep(1)
    assert hand.dials()["test"]["center_hz"] == CENTRE

    screen.drag((screen.picture().x_of(CENTRE + 31_000), 60))
    if screen.is_phone:
        screen.press("centre-here")
    wait_until(lambda: abs(hand.dials()["test"]["center_hz"] - CENTRE - 31_000) < 3500, "a retune")
    screen.picture(lambda picture: min(picture.frequency_ticks)[0] > CENTRE - 25_000)
    drag_band(screen, CENTRE + 20_000, CENTRE + 40_000)
    screen.await_text("band", "power −")
    screen.hit(screen.all("#band button")[0])
    zoom = wait_until(lambda: hand.dials().get("zoom-1"), "the zoom")
    assert zoom["center_hz"] == pytest.approx(CENTRE + 30_000, abs=500)
