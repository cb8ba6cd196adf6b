"""Headless Chromium, and a reader of the page's picture that trusts only what is drawn.

A file of tests names it in `pytest_plugins` for its fixtures.
"""

import base64
import io
import os
import re
import shutil
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from harness import wait_until

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server
    --disable-lcd-text""".split()

# Keeps the text of the last picture, and where it was written. Each picture starts by scaling.
NOTE_LABELS = """
const pen = CanvasRenderingContext2D.prototype, {fillText, setTransform} = pen;
window.labels = [];
pen.setTransform = function (...all) { window.labels = []; setTransform.apply(this, all); };
pen.fillText = function (text, x, y) {
  window.labels.push([text, x, y, this.textAlign]);
  fillText.call(this, text, x, y);
};
"""


def start_chromium(profile):
    programs = [shutil.which(name) for name in ("chromium", "chromedriver")]
    assert all(programs), "Chromium or its driver is missing: run scripts/test"
    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in [*FLAGS, *as_root, f"--user-data-dir={profile}"]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(programs[1]), options=options)
    driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": NOTE_LABELS})
    return driver


def number(text):
    return float(text.replace("−", "-"))


class Picture:
    """The canvas, measured against the labels of its own axes, as a person would read it."""

    def __init__(self, png, labels):
        self.pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)
        self.labels = labels
        numbers = [(number(t), *rest) for t, *rest in labels if re.fullmatch(r"−?[\d.]+", t)]
        sizes = {"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9}
        ((unit, axis_y),) = [(sizes[text], y) for text, _, y, _ in labels if text in sizes]
        self.frequency_ticks = [(n * unit, x) for n, x, y, _ in numbers if y == axis_y]
        self.level_ticks = [(n, y) for n, _, y, _ in numbers if y < axis_y]
        self.legend_ticks = [(n, x, y) for n, x, y, _ in numbers if y > axis_y]
        self.spectrum_bottom, self.waterfall_top = int(axis_y) - 15, int(axis_y) + 13

    def x_of(self, hz):
        """By the two nearest ticks, since the axis may be broken."""
        nearest = sorted(self.frequency_ticks, key=lambda tick: abs(tick[0] - hz))
        (a, xa), (b, xb) = nearest[:2]
        return xa + (hz - a) * (xb - xa) / (b - a)

    def column_of(self, hz):
        return int(self.x_of(hz))

    def trace_top(self, hz, held=False):
        """The greatest level near there of the white line, or of the max hold's orange one."""
        x = self.column_of(hz)
        part = self.pixels[: self.spectrum_bottom, x - 2 : x + 3]
        found = part[..., 0] > part[..., 2] + 40 if held else part.min(axis=2) > 130
        rows = np.flatnonzero(found.any(axis=1))
        # The peak's marker floats above the line.
        breaks = np.flatnonzero(np.diff(rows) > 2)
        top = rows[breaks[-1] + 1] if len(breaks) else rows[0]
        levels, ys = zip(*self.level_ticks)
        return np.polyval(np.polyfit(ys, levels, 1), top + 0.5)

    def waterfall_levels(self, row=0):
        """Each column's colour, looked up in the legend. NaN if it is not there."""
        levels, xs, ys = zip(*self.legend_ticks)
        bar = self.pixels[int(ys[0]) - 14]
        columns = np.flatnonzero(np.ptp(bar, axis=1) > 40)
        columns = columns[columns > min(xs) - 60]
        columns = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1)
        columns = max(columns, key=len)
        distance = abs(self.pixels[self.waterfall_top + row, :, None] - bar[columns]).max(axis=2)
        found = np.polyval(np.polyfit(xs, levels, 1), columns[distance.argmin(axis=1)] + 0.5)
        return np.where(distance.min(axis=1) < 12, found, np.nan)

    def gap_rows(self):
        """The waterfall's rows that are striped in grey, above the last that has levels."""
        part = self.pixels[self.waterfall_top : -40, -34:-26]
        striped = (np.ptp(part, axis=2) == 0).all(axis=1) & (np.ptp(part[..., 0], axis=1) > 10)
        return np.flatnonzero(striped[: max(self.level_rows(), default=0)])

    def level_rows(self):
        """The waterfall's rows that have the colours of levels at its right."""
        part = self.pixels[self.waterfall_top : -40, -34:-26]
        return np.flatnonzero((np.ptp(part, axis=2) > 35).all(axis=1))

    def y_of(self, seconds):
        """Of a time since 1970, by the labels, which must be of whole seconds and of its day."""
        ticks = [
            (sum(int(n) * 60 ** (2 - i) for i, n in enumerate(text.split(":"))), y)
            for text, _, y, _ in self.labels
            if re.fullmatch(r"\d\d(:\d\d)+", text)
            and self.waterfall_top + 5 < y < len(self.pixels) - 44
        ]
        # The day may have changed since an earlier label.
        ago = [(seconds - clock + 43_200) % 86_400 - 43_200 for clock, _ in ticks]
        return np.polyval(np.polyfit(ago, [y for _, y in ticks], 1), 0)

    @property
    def texts(self):
        return [label[0] for label in self.labels]

    def count_of(self, colour, rows=slice(None), columns=slice(None)):
        return int((abs(self.pixels[rows, columns] - colour).max(axis=2) < 58).sum())


class Page:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads
        downloads.mkdir()
        self.command("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(downloads))
        self.resize(1280, 800)
        self.prefer("dark")

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.command("Emulation.setEmulatedMedia", features=features)

    def command(self, name, **parameters):
        return self.driver.execute_cdp_cmd(name, parameters)

    def resize(self, width, height, phone=False, scale=1):
        self.is_phone = phone
        screen = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": phone}
        self.command("Emulation.setDeviceMetricsOverride", **screen)
        self.command("Emulation.setTouchEmulationEnabled", enabled=phone)

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)
        wait_until(lambda: self.script("return labels.length"), "the first picture")

    def script(self, text):
        return self.driver.execute_script(text)

    def __getitem__(self, name):
        return self.driver.find_element(By.ID, name)

    def await_text(self, name, text):
        def has_it():
            with suppress(NoSuchElementException, StaleElementReferenceException):
                return text in self[name].text

        wait_until(has_it, f"{text!r} in #{name}")

    def picture(self, condition=lambda picture: True):
        def take():
            url, labels = self.script("return [plot.toDataURL(), labels]")
            picture = labels and Picture(base64.b64decode(url.partition(",")[2]), labels)
            return picture and condition(picture) and picture

        return wait_until(take, "the picture")

    def point(self, x, y):
        """From the canvas to the window."""
        corner = self["plot"].rect
        return {"x": corner["x"] + x, "y": corner["y"] + y}

    def mouse(self, kind, x, y, **more):
        self.command("Input.dispatchMouseEvent", type=kind, **self.point(x, y), **more)

    def touch(self, kind, *places):
        """Each is a point, or a column of the spectrum."""
        places = [place if isinstance(place, tuple) else (place, 60) for place in places]
        points = [{"id": i, **self.point(*place)} for i, place in enumerate(places)]
        self.command("Input.dispatchTouchEvent", type=kind, touchPoints=points)

    # These use the mouse on a desktop, and fingers on a phone.

    def drag(self, start, *path):
        """With no path it is a click, or a tap."""
        if self.is_phone:
            self.touch("touchStart", start)
            for place in path:
                self.touch("touchMove", place)
            self.touch("touchEnd")
        else:
            self.mouse("mouseMoved", *start)
            self.mouse("mousePressed", *start, button="left", clickCount=1)
            for place in path:
                self.mouse("mouseMoved", *place, button="left")
            self.mouse("mouseReleased", *[start, *path][-1], button="left", clickCount=1)

    def read_at(self, x, y):
        self.drag((x, y)) if self.is_phone else self.mouse("mouseMoved", x, y)

    def double(self, x, y=60, in_time=False):
        """Magnifies twice around that point."""
        if not self.is_phone:
            return self.mouse("mouseWheel", x, y, deltaX=0, deltaY=-240, modifiers=8 * in_time)
        for kind, apart in [("touchStart", 15), ("touchMove", 30)]:
            ends = [(x, y + d) if in_time else (x + d, y) for d in (-apart, apart)]
            self.touch(kind, *ends)
        self.touch("touchEnd")

    def middle_of(self, element):
        """On the canvas's scale."""
        box, corner = element.rect, self["plot"].rect
        return tuple(box[a] + box[b] / 2 - corner[a] for a, b in [("x", "width"), ("y", "height")])

    def reach(self, name):
        """The control, after opening the phone's tab that has it."""
        tab = self.script(
            f"const part = document.getElementById('{name}').closest('aside, nav [data-tab]');"
            "return part && (part.dataset.tab || 'events')"
        )
        if self.is_phone and tab not in (None, self.script("return document.body.dataset.tab")):
            self.hit(self.driver.find_element(By.CSS_SELECTOR, f"#tabs [value={tab}]"))
        wait_until(self[name].is_displayed, f"#{name} to show")
        self.settle()
        return self[name]

    def hit(self, element):
        wait_until(lambda: element.is_displayed() and element.is_enabled(), "a usable control")
        self.script("window.clicked = false; addEventListener('click', () => clicked = true, true)")

        def is_clicked():
            """A slow machine can make a long press of a tap."""
            self.driver.execute_script("arguments[0].scrollIntoView({block: 'nearest'})", element)
            self.drag(self.middle_of(element))
            return any(self.settle() or self.script("return clicked") for _ in range(10))

        wait_until(is_clicked, "a click")
        self.settle()

    def press(self, name):
        self.hit(self.reach(name))

    def choose(self, name, text):
        Select(self.reach(name)).select_by_visible_text(text)

    def type(self, name, text):
        self.reach(name).send_keys("\ue009a\ue000\ue003", text, "\n")

    def keys(self, text):
        """To whatever has the focus."""
        webdriver.ActionChains(self.driver).send_keys(text).perform()
        self.settle()

    def settle(self):
        """Until what has been done so far is drawn."""
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(arguments[0])))"
        )

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, name):
        """Also of what is out of sight, or not there."""
        return self.script(f"return (document.getElementById('{name}') || {{}}).textContent || ''")

    def await_number(self, name, pattern, near, within):
        """The pattern's group is a number in that element."""

        def is_near():
            found = re.search(pattern, self.text(name))
            return found and abs(number(found[1]) - near) <= within

        wait_until(is_near, f"{near} in #{name}")

    def address(self):
        return dict(parse_qsl(urlsplit(self.driver.current_url).fragment))

    def await_window(self, condition):
        def window():
            fields = self.address()
            low, high = float(fields.get("from", "nan")), float(fields.get("to", "nan"))
            return condition(low, high) and (low, high)

        return wait_until(window, "the address to have the window")

    def save(self, extension):
        for earlier in self.downloads.glob(f"*.{extension}"):
            earlier.unlink()
        self.press(f"save-{extension}")
        return self.await_download(f"*.{extension}")

    def await_download(self, pattern):
        def whole():
            return next(
                (path for path in self.downloads.glob(pattern) if path.stat().st_size), None
            )

        return wait_until(whole, "the file")

    def errors(self):
        """What the console has complained of since the last call."""
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["level"] in ("SEVERE", "WARNING")]


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    driver = start_chromium(tmp_path_factory.mktemp("profile"))
    yield driver
    driver.quit()


@pytest.fixture
def page(chromium, host, tmp_path):
    """A test fails if the console has complained. It ends before the daemons do."""
    page = Page(chromium, tmp_path / "downloads")
    yield page
    chromium.get("about:blank")
    assert page.errors() == []


@pytest.fixture(params=["desktop", "phone"])
def screen(request, page):
    """The page at each size."""
    if request.param == "phone":
        page.resize(360, 740, phone=True)
    return page
