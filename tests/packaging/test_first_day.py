"""A new owner's first day, in Chromium, with the real rtl_tcp on a simulated stick."""

import os
import re
import signal
import time

import numpy as np
import pytest
from harness import Program, build_folder, free_port, wait_until
from live_rigs import TONE_DB, RtlTcpServer
from selenium.webdriver.support.select import Select
from shipping import run
from tuner_rigs import Live, await_peak, await_value, enter, press_text, zoom_into

pytest_plugins = ["browser"]
pytestmark = pytest.mark.full

YESTERDAYS_HZ, TODAYS_HZ = 146.8e6, 144.5e6


@pytest.fixture(params=["build", "package"])
def host(request, packages, tmp_path):
    """It has nothing of the checkout in its environment."""
    program = build_folder("host") / "spectrad"
    if request.param == "package":
        run("dpkg-deb", "--extract", packages("host")[".deb"], tmp_path / "installed")
        program = tmp_path / "installed/usr/bin/spectrad"
    kept = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
    installed = Program([str(program)], tmp_path, {"PATH": os.environ["PATH"], **kept})
    yield installed
    installed.close()


@pytest.fixture
def server(tmp_path):
    server = RtlTcpServer(tmp_path)
    yield server
    server.kill()


def await_stripe(page, hz, row_of=lambda picture: 0):
    def shows(picture):
        levels = picture.waterfall_levels(row_of(picture))
        return np.nanmax(levels[picture.column_of(hz) - 2 :][:5], initial=-99) > TONE_DB - 3

    page.picture(shows)


def test_from_one_command_to_a_signal_from_before_the_restart(host, server, page):
    flags, port = ["-f", "145M", "-d", f"rtl_tcp://127.0.0.1:{server.port}"], free_port()
    server.start(YESTERDAYS_HZ)
    live = Live(host, *flags, listen=port)
    page.open(live.url)
    await_value(page, "frequency", "145 MHz")
    await_value(page, "gain", "25.4 dB")

    enter(page, "frequency", "146.5")
    await_peak(page, YESTERDAYS_HZ, 1500)
    await_stripe(page, YESTERDAYS_HZ)
    Select(page["tuner-rate"]).select_by_visible_text("1.024 MS/s")
    page.picture(lambda picture: picture.frequency_ticks[0][0] > 145.9e6)
    assert [call for call in server.calls() if call.startswith(("rate", "freq"))][-2:] == [
        "rate=1024000",
        "frequency=146500000",
    ]
    assert "no greeting" not in live.daemon.log.partition("finished")[2]
    heard_s = time.time()

    zoom_into(page, 146.77e6, 146.83e6)
    await_peak(page, YESTERDAYS_HZ, 50)
    page.choose("tuner-seconds", "1 s")
    page.press("tuner-save")
    clip = page.await_download("*_146.5M_1024k.cu8")
    told = host.call("measure", clip, "--band", "146.8M:10k", "--json", "--backend", "cpu").stdout
    assert float(re.search(r'"power_db": ?([-.\d]+)', told)[1]) == pytest.approx(TONE_DB, abs=0.1)
    page.press("tuner-close")
    await_value(page, "frequency", "146.5 MHz")
    wait_until(lambda: time.time() > heard_s + 3, "some rows of history")

    # The tab stays open, and by the next start that signal has gone.
    live.daemon.stop(signal.SIGINT)
    server.kill()
    server.start(TODAYS_HZ)
    Live(host, *flags, listen=port)
    await_value(page, "frequency", "145 MHz")
    assert all("ERR_" in error or "WebSocket" in error for error in page.errors())

    page.open(live.url)
    await_peak(page, TODAYS_HZ, 1500)
    # The rows must have stopped moving, since the signal may be listed from before the clip too.
    page.await_text("signals", "IQ clip")
    page.choose("kind", "Signals")
    wait_until(lambda: "IQ clip" not in page["signals"].text, "the filter")
    press_text(page, "signals", "146.8")
    wait_until(page["back-to-live"].is_displayed, "the past")
    await_peak(page, YESTERDAYS_HZ, 1500)
    await_stripe(page, YESTERDAYS_HZ, lambda p: int(p.y_of(heard_s + 1.5)) - p.waterfall_top)
    saved = clip.read_bytes()
    clip.unlink()
    press_text(page, "measures", "Save clip")
    assert page.await_download(clip.name).read_bytes() == saved
