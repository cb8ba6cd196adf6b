"""Headless Chromium, and a reader of the page's picture that trusts only what is drawn."""

import base64
import io
import os
import re
import shutil

import numpy as np
from PIL import Image
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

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
        """The waterfall's rows that are striped in grey."""
        part = self.pixels[self.waterfall_top : -45, -200:-40]
        return np.flatnonzero((np.ptp(part, axis=2) == 0).all(axis=1))

    def count_of(self, colour, rows=slice(None), columns=slice(None)):
        return int((abs(self.pixels[rows, columns] - colour).max(axis=2) < 58).sum())


class Page:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads
        downloads.mkdir()
        self.command("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(downloads))
        self.resize(1280, 800)

    def command(self, name, **parameters):
        return self.driver.execute_cdp_cmd(name, parameters)

    def resize(self, width, height, phone=False, scale=1):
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
        wait_until(lambda: text in self[name].text, f"{text!r} in #{name}")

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

    def touch(self, kind, *xs):
        points = [{"id": i, **self.point(x, 100)} for i, x in enumerate(xs)]
        self.command("Input.dispatchTouchEvent", type=kind, touchPoints=points)

    def save(self, extension):
        self[f"save-{extension}"].click()
        return wait_until(lambda: next(self.downloads.glob(f"*.{extension}"), None), "the file")

    def errors(self):
        """What the console has complained of since the last call."""
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["level"] in ("SEVERE", "WARNING")]
