"""The page is right when its controls are combined, on a desktop and on a phone."""

import csv
import re
import time
from contextlib import suppress

import pytest
from selenium.common.exceptions import StaleElementReferenceException

from harness import free_endpoint, wait_until
from operator_rigs import Controller, band, fetch
from page_rigs import CENTRE, RATE, TONE, Served, bursty, looped, samples, swept, tone

pytest_plugins = ["browser"]
pytestmark = pytest.mark.full


def is_pressed(page, name):
    return page[name].get_attribute("aria-pressed") == "true"


def saved_rows(page):
    with page.save("csv").open(newline="") as file:
        return list(csv.DictReader(file))


def listed(page):
    return page.script("return [...signals.rows].map((row) => row.dataset.key)")


def test_the_max_hold_keeps_its_shape_through_pans(host, screen):
    step = RATE / 16_384
    config = looped(host, samples(8 * 16_384, (3200 * step, -20)), size=16_384)
    config["fft"]["window"] = "rectangular"
    screen.open(Served(host, config).url + f"#from={TONE - 30 * step}&to={TONE + 30 * step}")
    screen.press("hold")
    # Away, until the tone is out of view, and back.
    for path in [((330, 60), (200, 60), (80, 60))] * 3 + [((80, 60), (200, 60), (330, 60))] * 3:
        screen.drag(*path)
        time.sleep(0.15)

    def held():
        rows = saved_rows(screen)
        is_fine = float(rows[0]["width_hz"]) == step and "max_hold" in rows[0]
        return is_fine and [
            float(row["frequency_hz"]) for row in rows if float(row["max_hold"]) > -60
        ]

    assert wait_until(held, "single bins") == [TONE]
    assert screen.picture().trace_top(TONE + 3 * step, held=True) < -70


def test_keys_act_on_the_picture_after_a_control_was_used(host, screen):
    screen.open(Served(host, tone(host)).url)
    screen.press("hold")
    screen.keys(" ")
    screen.await_text("state", "Paused")
    assert is_pressed(screen, "hold")
    screen.keys(" ")
    screen.press("zoom-in")
    low, _ = screen.await_window(lambda low, high: high > low)
    screen.choose("span", "1 min")
    screen.keys("\ue014")  # The right arrow.
    screen.await_window(lambda now, _: now > low)
    assert screen.address()["span"] == "60"


def test_a_pan_adds_no_row_to_a_slowed_waterfall(host, screen):
    screen.open(Served(host, tone(host)).url + "#row=10&from=100100000&to=100300000")

    def depth():
        return max(screen.picture(lambda picture: len(picture.level_rows())).level_rows())

    begun, before = time.monotonic(), depth()
    screen.drag(*[(200 + 20 * (i % 2) + i, 60) for i in range(45)])
    screen.await_window(lambda low, high: low < 100_100_000)
    assert depth() - before <= 3 + (time.monotonic() - begun) / 4


def test_p_reads_the_peak_at_any_width(host, screen):
    config = looped(host, samples(8 * 2048, (123_500, -20)), size=2048)
    config["fft"]["window"] = "rectangular"
    screen.open(Served(host, config).url)
    for width in (360, 375, 390, 412) if screen.is_phone else (900, 1100, 1013, 1279, 1700):
        screen.resize(width, 740, phone=screen.is_phone)
        screen.picture(lambda picture: len(picture.pixels[0]) == width)
        screen.keys("p")
        assert "−20.0 dBFS" in screen.text("readout"), width


def test_the_list_holds_still_in_use_and_marks_the_chosen_one(host, screen):
    bursts = [(0.3 * i, 0.15, 70_000 * i - 300_000, -25) for i in range(8)]
    screen.open(Served(host, looped(host, bursty(2.4, *bursts), detect=True)).url)
    wait_until(lambda: len(listed(screen)) > 8, "ended signals")
    screen.reach("signals")
    if not screen.is_phone:
        screen.mouse("mouseMoved", *screen.middle_of(screen.all("#signals tr")[1]))
    screen.await_text("waiting", "new")
    rows = screen.all("#signals tr")[1:4]
    aims = [(row, screen.middle_of(row), row.text.split("MHz")[0]) for row in rows]
    for row, (x, y), mhz in aims * 3:
        time.sleep(0.3)
        assert screen.middle_of(row)[1] == y
        screen.drag((x, y))
        wait_until(lambda: screen.all("#signals [aria-current=true]") == [row], "its mark")
        screen.await_text("chosen", mhz)
    before = listed(screen)
    screen.press("waiting")
    wait_until(lambda: listed(screen)[0] not in before, "the new ones")


def test_the_list_the_zoom_and_the_readout_are_usable(host, screen):
    screen.open(Served(host, tone(host, detect=True)).url)
    sign = screen["events-tab" if screen.is_phone else "signals-part"]
    wait_until(lambda: re.match(r"Events\s*1", sign.text), "a sign of the list")
    assert sign.rect["y"] < 740

    picture = screen.picture()
    x = picture.x_of(TONE)
    screen.read_at(x, 60)
    screen.await_text("readout", "−20.0 dBFS")
    box, corner = screen["readout"].rect, screen["plot"].rect
    is_beside = not box["x"] - 8 < corner["x"] + x < box["x"] + box["width"] + 8
    assert box["y"] - corner["y"] >= picture.spectrum_bottom if screen.is_phone else is_beside
    for _ in range(3):
        screen.press("zoom-in") if screen.is_phone else screen.keys("+")
    screen.await_window(lambda low, high: high - low == pytest.approx(RATE / 8))
    assert screen.picture().x_of(TONE) == pytest.approx(x, abs=1.5)

    width, height = screen.script("return [innerWidth, innerHeight]")
    for control in screen.all("nav button, nav select, nav input, #filter select, #filter input"):
        box = screen.reach(control.get_attribute("id")).rect
        assert 0 <= box["x"] <= width - box["width"] and box["y"] + box["height"] <= height
    assert screen.script("return document.documentElement.scrollWidth") == width


def test_a_station_stays_under_the_pointer_in_a_sweep_of_two_ranges(host, screen):
    config = swept(("92M", "102M"), ("433M", "439M"), bin_width="2k", interval="500ms")
    screen.open(Served(host, config).url)
    x = screen.picture().x_of(100.3e6)
    for times in range(1, 7):
        screen.double(round(x))
        screen.settle()
        if times > 1:  # Until then the range may have too few labels.
            assert screen.picture().x_of(100.3e6) == pytest.approx(x, abs=2.5), times
    screen.await_window(lambda low, high: high - low < 300_000)


def test_switching_and_reloading_lose_nothing(host, screen):
    signal = bursty(2, (0.5, 0.3, -300_000, -30))
    shape = {"detect": True, "spectrum": {"traces": ["mean", "max"]}}
    other = band("other", free_endpoint())
    served = Served(host, looped(host, signal, **shape), other)
    screen.open(served.url + "#hold=1&min=-90&max=0&span=60")
    hz = CENTRE - 300_000
    screen.picture(lambda picture: "99.700 MHz   −30.0 dBFS" in picture.texts)
    wait_until(lambda: re.search(r"99\.700 MHz.*\d ms", screen.text("signals")), "its end")
    quiet = {**looped(host, bursty(0.1), name="quiet", **shape), "name": "test"}
    served.reload(quiet, other, http=served.http)

    def assert_kept():
        picture = screen.picture(
            lambda p: p.count_of((255, 180, 84), slice(p.spectrum_bottom)) > 30
        )
        assert picture.trace_top(hz, held=True) == pytest.approx(-30, abs=2.5)
        column = picture.column_of(hz)
        assert picture.pixels[picture.waterfall_top : -40, column - 1 : column + 2, 1].max() > 160
        wait_until(lambda: "99.700 MHz" in screen.text("signals"), "the ended signal")

    def there_and_back(name, there, back):
        for text in (there, back):
            screen.choose(name, text)
            wait_until(lambda: screen.address().get(name) == text, "the switch")

    screen.picture(lambda picture: picture.trace_top(hz) < -70)
    for switch in [("trace", "max", "mean"), ("pipeline", "other", "test")]:
        there_and_back(*switch)
        assert_kept()
    screen.press("pause")
    screen.await_text("state", "Paused")
    moment = next(text for text in screen.picture().texts if " UTC" in text)[:19]
    there_and_back("trace", "max", "mean")
    there_and_back("pipeline", "other", "test")
    served.reload({**quiet, "run": {"duration": "1h"}}, other, http=served.http)
    time.sleep(1.5)
    screen.await_text("state", "Paused")
    assert any(text.startswith(moment) for text in screen.picture().texts)
    assert_kept()


def test_what_is_outside_the_band_is_said_to_be(host, screen):
    channels = [{"name": "<i>far", "center_frequency": TONE, "bandwidth": "20k"}]
    config = band("test", free_endpoint(), detect={"channels": channels})
    config["source"] = {**config["source"], "sample_rate": "500k"}
    served = Served(host, config, control={"bind": (control := free_endpoint())})
    screen.open(served.url)
    screen.reach("channels")
    wait_until(lambda: listed(screen), "a signal")
    assert Controller(host, control).ask("tune", center_hz=433e6)["ok"]
    screen.picture(lambda picture: min(picture.frequency_ticks)[0] > 432e6)
    screen.hit(screen.all("#channels button")[0])
    screen.await_text("notes", "<i>far is at 100.190 MHz to 100.210 MHz, outside the band")
    assert "from" not in screen.address()

    # A signal of the earlier tuning is shown where and when it was.
    screen.choose("kind", "Signals")

    def is_chosen():
        """The list may still be taking in the filter."""
        buttons = "[...signals.querySelectorAll('button')]"
        button = screen.script(f"return {buttons}.find((one) => parseFloat(one.textContent) < 101)")
        with suppress(StaleElementReferenceException):
            button and screen.hit(button)
        return re.match(r"Signal(99|100)\.", screen.text("chosen"))

    wait_until(is_chosen, "an earlier signal")
    screen.picture(lambda picture: max(picture.frequency_ticks)[0] < 101e6)
    screen.press("back-to-live")
    screen.await_text("notes", "is outside the band that is being received")


def test_a_list_that_is_cut_says_so_and_needs_no_spectrum(host, screen):
    comb = [(2500 * i - 251_250, -50) for i in range(200)]
    config = looped(host, samples(8192, *comb, noise_db=-70), size=8192, detect={"threshold": 30})
    slow = {**config, "name": "slow", "outputs": [], "spectrum": {"interval": "1h"}}
    served = Served(host, config)
    screen.open(served.url)
    screen.reach("listed")
    screen.await_text("listed", "150 of 200 on the air")

    # They all end with their run, and the next has no spectrum for an hour.
    served.reload({**slow, "name": "test"}, http=served.http)
    screen.open(served.url)
    screen.reach("listed")
    screen.await_text("listed", "the last 150 that ended")
    assert len(listed(screen)) == 150
    screen.press("older")
    screen.await_text("listed", "Listed: all 200")
    wait_until(lambda: len(listed(screen)) == 200, "all of them")


def test_the_controls_show_what_is_in_force(host, screen):
    dense = tone(host, name="dense", spectrum={"scale": "density"})
    screen.open(Served(host, tone(host), dense).url + "#trace=min&min=-90&max=-10")
    screen.await_text("notes", "There is no trace 'min'; this is 'mean'.")
    assert screen["trace"].get_attribute("value") == "mean"

    def await_levels(*wanted):
        def shown():
            return tuple(screen[end].get_attribute("value") for end in ("low", "high"))

        wait_until(lambda: shown() == wanted, f"the levels {wanted}")

    screen.type("high", "999")
    screen.await_text("notes", "A level must be a number from −320 to 320.")
    await_levels("-90", "-10")
    screen.type("low", "5")
    await_levels("5", "15")
    screen.picture(lambda picture: min(picture.level_ticks)[0] >= 5)

    screen.choose("pipeline", "dense")
    screen.await_text("level-unit", "dBFS/Hz")
    picture = screen.picture(lambda picture: min(picture.level_ticks)[0] < -100)
    assert is_pressed(screen, "auto") and float(screen["low"].get_attribute("value")) < -100
    assert picture.trace_top(TONE) == pytest.approx(-51.8, abs=1.5)
    screen.choose("pipeline", "test")
    await_levels("5", "15")


def test_the_policy_names_the_socket_so_that_self_is_not_needed_for_it(host, screen):
    served = Served(host, tone(host))
    policy = fetch(served.port, "/").getheader("Content-Security-Policy")
    sources = policy.partition("connect-src")[2].partition(";")[0].split()
    assert f"ws://127.0.0.1:{served.port}" in sources
    screen.open(served.url)
    screen.await_text("state", "Running")

    # As in Safari 15, where 'self' stands for http alone. A second policy narrows the first.
    narrower = " ".join(sources).replace("'self'", served.url)
    assert screen.driver.execute_async_script(
        """const [policy, done] = arguments, meta = document.createElement("meta");
        Object.assign(meta, {httpEquiv: "Content-Security-Policy", content: policy});
        document.head.append(meta);
        const socket = new WebSocket(`ws://${location.host}/live`);
        socket.onmessage = () => done(true);
        socket.onerror = () => done(false);""",
        f"connect-src {narrower}",
    )
