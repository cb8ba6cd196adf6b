"""The page's tuner, in Chromium."""

import json

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from browser import Page, start_chromium
from harness import file_source, free_endpoint, pipeline, wait_until
from live_rigs import SHAPE, SoapyRadio
from operator_rigs import band
from page_rigs import Served
from test_page_control import serve, with_clips
from tuner_rigs import TOKEN, await_peak, await_value, enter

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    driver = start_chromium(tmp_path_factory.mktemp("profile"))
    yield driver
    driver.quit()


@pytest.fixture(params=[(1280, 800, False), (360, 740, True)], ids=["desktop", "phone"])
def page(request, chromium, host, tmp_path):
    """A test fails if the console has complained. It ends before the daemons do."""
    page = Page(chromium, tmp_path / "downloads")
    page.resize(*request.param)
    yield page
    chromium.get("about:blank")
    assert page.errors() == []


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


def test_the_controls_show_what_the_radio_took(host, page):
    served, radio = on_radio(host)
    page.open(served.url)
    await_value(page, "frequency", "100 MHz")
    assert_fits(page)
    enter(page, "frequency", "100,02004")
    await_value(page, "frequency", "100.02 MHz")
    page["tuner-up"].click()
    await_value(page, "frequency", "100.07 MHz")
    page["tuner-frequency"].send_keys(Keys.DOWN)
    await_value(page, "frequency", "100.02 MHz")

    enter(page, "gain", "45")
    await_value(page, "gain", "40 dB")
    page.await_text("tuner-message", "the gain is 40 dB, not 45 dB")
    page["tuner-auto"].click()
    await_value(page, "gain", "auto")
    Select(page["tuner-rate"]).select_by_visible_text("1 MS/s")
    Select(page["tuner-size"]).select_by_visible_text("4096")
    wait_until(lambda: served.hand.dials().get("test", {}).get("fft_size") == 4096, "the size")
    assert {"rate=1000000", "frequency=100020000", "agc=1"} <= set(radio.calls())
    page.picture(lambda picture: picture.frequency_ticks[-1][0] > 100.2e6)
    await_peak(page, 100.05e6, 500)


def test_a_refusal_shows_its_cause_and_the_old_value(host, page):
    served, _ = on_radio(host)
    page.open(served.url)
    await_value(page, "frequency", "100 MHz")
    for text, cause in [("<b>2 m</b>", "“<b>2 m</b>” is no frequency"), ("200G", "does not lock")]:
        enter(page, "frequency", text)
        page.await_text("tuner-message", cause)
        await_value(page, "frequency", "100 MHz")
    assert served.hand.dials()["test"]["center_hz"] == 100e6


def test_typing_is_left_alone_and_does_not_act_on_the_picture(host, page):
    served, _ = on_radio(host)
    page.open(served.url)
    await_value(page, "frequency", "100 MHz")
    page["tuner-frequency"].click()
    page["tuner-frequency"].send_keys(Keys.CONTROL, "a", Keys.NULL, "10 h")
    served.hand.do("tune", center_hz=100.01e6, gain_db=20)
    await_value(page, "gain", "20 dB")
    assert page["tuner-frequency"].get_property("value") == "10 h"
    page["tuner-frequency"].send_keys(Keys.ESCAPE)
    await_value(page, "frequency", "100.01 MHz")
    page["tuner-save"].send_keys("h")
    assert page["hold"].get_attribute("aria-pressed") == "false"


def test_the_token_leaves_the_address_and_lasts_for_the_tab(host, page):
    served, _ = on_radio(host, token=TOKEN)
    page.open(served.url + "#token=out-of-date")
    wait_until(page["tuner-token"].is_displayed, "the token's field")
    assert not page["tuner-frequency"].is_displayed()
    enter(page, "token", TOKEN)
    await_value(page, "frequency", "100 MHz")

    page.script("sessionStorage.clear()")
    page.open(f"{served.url}#hold=1&token={TOKEN}")
    assert "token" not in page.driver.current_url and "hold=1" in page.driver.current_url
    page.driver.refresh()
    await_value(page, "frequency", "100 MHz")
    Select(page["tuner-seconds"]).select_by_visible_text("1 s")
    page["tuner-save"].click()
    page.await_text("tuner-message", "Saved ")
    page["tuner-metadata"].click()
    metadata = wait_until(lambda: next(page.downloads.glob("*.sigmf-meta"), None), "the metadata")
    name = json.loads(metadata.read_text())["global"]["core:dataset"]
    wait_until((page.downloads / name).exists, "the clip")
    assert (page.downloads / name).read_bytes() == (host.folder / "clips" / name).read_bytes()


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


def test_clipping_is_warned_of_and_a_file_has_no_dial(host, page):
    (host.folder / "loud.cu8").write_bytes(bytes([0, 255, 255, 255, 255, 0, 0, 0]) * 4096)
    source = file_source(host.folder / "loud.cu8", rate=100_000, loop=True, realtime=True)
    page.open(serve(host, pipeline(source, free_endpoint())).url)
    page.await_text("tuner-clipping", "The radio clips")
    shown = [page[f"tuner-{name}"].is_displayed() for name in ("frequency", "gain", "rate", "size")]
    assert shown == [False, False, False, True]


@pytest.mark.parametrize("page", [(1280, 800, False)], indirect=True)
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
