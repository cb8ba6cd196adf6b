"""The page's tuner, in Chromium."""

import json

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from harness import file_source, free_endpoint, pipeline, wait_until
from live_rigs import SHAPE, SoapyRadio
from operator_rigs import band
from page_rigs import Served
from test_page_control import capture, serve, sweeping, with_clips
from tuner_rigs import TOKEN, await_peak, await_value, centre_on, enter, press_text, zoom_into

pytest_plugins = ["browser"]
pytestmark = pytest.mark.full


def on_radio(program, **http):
    radio = SoapyRadio(program, most_gain=40)
    config = pipeline(radio.source(gain=10), free_endpoint(), **SHAPE)
    return serve(program, with_clips(config), **http), radio


def assert_fits(page):
    """No control is cut off, or too small for a finger."""
    boxes = page.script(
        "return [...document.querySelectorAll('#tuner > div > :not(span), #tuner > button')]"
        ".map((one) => one.getBoundingClientRect().toJSON()).filter((box) => box.width)"
    )
    width = page.script("return visualViewport.width")
    assert boxes and page.script("return document.documentElement.scrollWidth") <= width
    assert all(box["right"] <= width and min(box["width"], box["height"]) >= 30 for box in boxes)


def test_the_controls_show_what_the_radio_took(host, screen):
    served, radio = on_radio(host)
    screen.open(served.url)
    await_value(screen, "frequency", "100 MHz")
    assert_fits(screen)
    enter(screen, "frequency", "100,02004")
    await_value(screen, "frequency", "100.02 MHz")
    screen["tuner-up"].click()
    await_value(screen, "frequency", "100.07 MHz")
    screen["tuner-frequency"].send_keys(Keys.DOWN)
    await_value(screen, "frequency", "100.02 MHz")

    enter(screen, "gain", "45")
    await_value(screen, "gain", "40 dB")
    screen.await_text("tuner-message", "the gain is 40 dB, not 45 dB")
    screen["tuner-auto"].click()
    await_value(screen, "gain", "auto")
    Select(screen["tuner-rate"]).select_by_visible_text("1 MS/s")
    Select(screen["tuner-size"]).select_by_visible_text("4096")
    wait_until(lambda: served.hand.dials().get("test", {}).get("fft_size") == 4096, "the size")
    assert {"rate=1000000", "frequency=100020000", "agc=1"} <= set(radio.calls())
    screen.picture(lambda picture: picture.frequency_ticks[-1][0] > 100.2e6)
    await_peak(screen, 100.05e6, 500)


def test_a_sweep_takes_a_range_as_people_type_it(host, screen):
    served = serve(host, sweeping(free_endpoint(), (100e6, 102e6)))
    screen.open(served.url)
    await_value(screen, "range", "100 MHz to 102 MHz")
    assert_fits(screen)
    for text, taken in [
        ("88-90,5", "88 MHz to 90.5 MHz"),
        ("500 – 1600 kHz", "500 kHz to 1.6 MHz"),
        ("144M:146M", "144 MHz to 146 MHz"),
        ("433 MHz to 435", "433 MHz to 435 MHz"),
    ]:
        enter(screen, "range", text)
        await_value(screen, "range", taken)
    screen.picture(lambda picture: 433e6 <= picture.frequency_ticks[0][0] < 434e6)
    for text, cause in [("433", "is no range"), ("435-433", "stop must be above its start")]:
        enter(screen, "range", text)
        screen.await_text("tuner-message", cause)
        await_value(screen, "range", "433 MHz to 435 MHz")


def test_a_refusal_shows_its_cause_and_the_old_value(host, screen):
    served, _ = on_radio(host)
    screen.open(served.url)
    await_value(screen, "frequency", "100 MHz")
    for text, cause in [("<b>2 m</b>", "“<b>2 m</b>” is no frequency"), ("200G", "does not lock")]:
        enter(screen, "frequency", text)
        screen.await_text("tuner-message", cause)
        await_value(screen, "frequency", "100 MHz")
    assert served.hand.dials()["test"]["center_hz"] == 100e6


def test_typing_is_left_alone_and_does_not_act_on_the_picture(host, screen):
    served, _ = on_radio(host)
    screen.open(served.url)
    await_value(screen, "frequency", "100 MHz")
    screen["tuner-frequency"].click()
    screen["tuner-frequency"].send_keys(Keys.CONTROL, "a", Keys.NULL, "10 h")
    served.hand.do("tune", center_hz=100.01e6, gain_db=20)
    await_value(screen, "gain", "20 dB")
    assert screen["tuner-frequency"].get_property("value") == "10 h"
    screen["tuner-frequency"].send_keys(Keys.ESCAPE)
    await_value(screen, "frequency", "100.01 MHz")
    screen["tuner-save"].send_keys("h")
    assert screen["hold"].get_attribute("aria-pressed") == "false"


def test_another_window_tunes_nothing_and_a_lost_reply_is_not_called_a_refusal(host, page):
    served, _ = on_radio(host)
    page.open(served.url)
    await_value(page, "frequency", "100 MHz")
    page["tuner-frequency"].send_keys(Keys.CONTROL, "a", Keys.NULL, "14")
    # A browser without a screen never loses the focus.
    page.script("document.hasFocus = () => false; document.activeElement.blur()")
    await_value(page, "frequency", "14")
    assert served.hand.dials()["test"]["center_hz"] == 100e6

    page.script(
        """const real = fetch;
        window.fetch = (address, how) => real(address, how).then(
            (response) => how.body ? Promise.reject(new TypeError()) : response);"""
    )
    enter(page, "frequency", "145")
    page.await_text("tuner-message", "The outcome is unknown")
    await_value(page, "frequency", "145 MHz")


def test_the_token_leaves_the_address_and_lasts_for_the_tab(host, screen):
    served, _ = on_radio(host, token=TOKEN)
    screen.open(served.url + "#token=out-of-date")
    wait_until(screen["tuner-token"].is_displayed, "the token's field")
    assert not screen["tuner-frequency"].is_displayed()
    enter(screen, "token", TOKEN)
    await_value(screen, "frequency", "100 MHz")

    screen.script("sessionStorage.clear()")
    screen.open(f"{served.url}#hold=1&token={TOKEN}")
    assert "token" not in screen.driver.current_url and "hold=1" in screen.driver.current_url
    screen.driver.refresh()
    await_value(screen, "frequency", "100 MHz")
    Select(screen["tuner-seconds"]).select_by_visible_text("1 s")
    screen["tuner-save"].click()
    screen.await_text("tuner-message", "Saved ")
    screen["tuner-metadata"].click()
    metadata = wait_until(lambda: next(screen.downloads.glob("*.sigmf-meta"), None), "the metadata")
    name = json.loads(metadata.read_text())["global"]["core:dataset"]
    wait_until((screen.downloads / name).exists, "the clip")
    assert (screen.downloads / name).read_bytes() == (host.folder / "clips" / name).read_bytes()


def test_another_site_cannot_tune(host, page):
    served, _ = on_radio(host)
    other = Served(host, band("other", free_endpoint()))
    page.driver.get(other.url + "healthz")  # It has no content policy to hold the script back.
    script = """const [url, done] = arguments, body = '{"command": "tune", "center_hz": 5e6}';
        const headers = {"Content-Type": "application/json"};
        Promise.allSettled([{mode: "no-cors"}, {mode: "no-cors", headers}, {headers}].map(
            (how) => fetch(url, {method: "POST", body, ...how}))).then(() => done());"""
    page.driver.execute_async_script(script, served.url + "control")
    assert served.hand.dials()["test"]["center_hz"] == 100e6
    assert any("403" in error for error in page.errors())


def test_clipping_is_warned_of_and_a_file_has_no_dial(host, screen):
    (host.folder / "loud.cu8").write_bytes(bytes([0, 255, 255, 255, 255, 0, 0, 0]) * 4096)
    source = file_source(host.folder / "loud.cu8", rate=100_000, loop=True, realtime=True)
    screen.open(serve(host, pipeline(source, free_endpoint())).url)
    screen.await_text("tuner-clipping", "The radio clips")
    shown = [
        screen[f"tuner-{name}"].is_displayed() for name in ("frequency", "gain", "rate", "size")
    ]
    assert shown == [False, False, False, True]


def test_a_click_centres_and_a_dragged_band_opens_a_zoom(host, screen):
    served, _ = on_radio(host)
    screen.open(served.url)
    await_value(screen, "frequency", "100 MHz")
    centre_on(screen, 100.05e6)
    wait_until(lambda: served.hand.dials()["test"]["center_hz"] != 100e6, "the retune")
    assert served.hand.dials()["test"]["center_hz"] == pytest.approx(100.05e6, abs=1500)

    screen.picture(lambda picture: picture.frequency_ticks[0][0] > 99.91e6)
    zoom_into(screen, 100.03e6, 100.07e6)
    zoom = served.hand.dials()["zoom-1"]
    assert (zoom["center_hz"], zoom["span_hz"]) == pytest.approx((100.05e6, 40e3), abs=2500)
    await_peak(screen, 100.05e6, 30)
    assert_fits(screen)
    screen.press("tuner-close")
    wait_until(lambda: screen.address().get("pipeline") == "test", "the whole band")
    assert list(served.hand.dials()) == ["test"]


def test_a_listed_clip_asks_for_the_token_or_says_that_it_is_gone(host, screen):
    config = with_clips(band("test", free_endpoint()))
    served = serve(host, config, token=TOKEN)
    clip = capture(served.hand)
    served.reload(config, http={**served.http, "control": False})
    screen.open(served.url)
    assert not screen["tuner"].is_displayed()
    screen.choose("kind", "Clips")
    press_text(screen, "signals", "IQ clip")
    press_text(screen, "measures", "Save clip")
    screen.await_text("tuner-message", "the token is missing or wrong")
    enter(screen, "token", TOKEN)
    press_text(screen, "measures", "Save clip")
    assert screen.await_download(clip.name).read_bytes() == clip.read_bytes()
    clip.unlink()
    press_text(screen, "measures", "Save clip")
    screen.await_text("tuner-message", "there is no such clip")
    assert len(screen.errors()) == 2


def test_frequencies_are_read_as_people_type_them(host, page):
    page.open(Served(host, band("test", free_endpoint())).url)
    assert not page["tuner"].is_displayed()
    same = ["145.5", "145,5", " 145.5 mhz", "145500k", "145 500 000", "145.500.000", "145,500,000"]
    cases = {
        **dict.fromkeys([*same, "0.1455G", "1.455e8"], 145.5e6),
        **{"1090": 1090e6, "77.5k": 77.5e3, "50 Hz": 50, "1,090": "comma", "14074": "needs a unit"},
        **dict.fromkeys(["", "M", "1.2.3", "145 MHz FM"], "no frequency"),
    }
    script = """const [texts, done] = arguments;
        import("./tuner_fields.js").then(({readFrequency}) => done(texts.map((text) => {
            try { return readFrequency(text); } catch (error) { return error.message; }
        })));"""
    for (text, wanted), read in zip(
        cases.items(), page.driver.execute_async_script(script, list(cases)), strict=True
    ):
        assert wanted in read if isinstance(wanted, str) else read == wanted, text
