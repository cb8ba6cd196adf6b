"""The page, in Firefox."""

import re

import pytest

from browser import number
from firefox import Firefox
from harness import wait_until
from history_rigs import Night
from page_rigs import Served, morning_after

pytestmark = pytest.mark.full


@pytest.fixture
def firefox(host, tmp_path):
    browser = Firefox(tmp_path)
    yield browser
    browser.close()


def test_it_draws_scrolls_back_and_measures(host, firefox):
    night = Night(host)
    served = Served(host, morning_after(night), node="<b>attic")
    firefox.connect()
    firefox.open(served.url)
    firefox.await_text("state", "Running")
    firefox.await_text("node", "<b>attic")
    firefox.await_text("signals", "100.000128 MHz")
    first = "signals.querySelector('button').getBoundingClientRect()"
    box, corner = firefox.value(f"[{first}, plot.getBoundingClientRect()]")
    firefox.drag((box["x"] - corner["x"] + 5, box["y"] - corner["y"] + 5))
    firefox.await_text("chosen", "2026-03-04 23:56:5")
    picture = firefox.picture(lambda p: any(t.startswith("100.000128 MHz") for t in p.texts))
    middle = picture.y_of(night.start.timestamp() + night.burst_at_s + 15)
    levels = picture.waterfall_levels(round(middle) - picture.waterfall_top)
    assert levels[picture.column_of(night.burst_hz)] == pytest.approx(night.burst_db, abs=1.5)

    firefox.keys("mb")
    firefox.await_text("marker-1", "100.000128 MHz")
    firefox.drag(*[(picture.x_of(night.burst_hz + hz), 60) for hz in (-40, 0, 40)])
    firefox.drag((100, middle))
    firefox.await_text("band", "the mean of 1.0 s")
    power = re.search(r"power (\S+)", firefox.value("band.textContent"))[1]
    assert number(power) == pytest.approx(night.burst_db, abs=0.25)

    firefox.act(
        "wheel", {"type": "scroll", **firefox.point(30, middle), "deltaX": 0, "deltaY": 240}
    )
    wait_until(lambda: re.search(r"span=2\d\d\b", firefox.value("location.hash")), "more time")
    firefox.keys("l")
    wait_until(lambda: "end=" not in firefox.value("location.hash"), "the live view")
    assert firefox.errors == []
