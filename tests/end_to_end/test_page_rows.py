"""What the page's WebSocket carries."""

import socket
import subprocess

import numpy as np
import pytest

from harness import file_source, free_endpoint, free_port, pipeline, wait_until
from operator_rigs import assert_unbroken, band, metrics
from page_rigs import CENTRE, RATE, Entry, Served, Viewer, looped, samples, swept

SIZE = 65_536
STEP = RATE / SIZE


def published(program, config):
    return program.subscribe(config["outputs"][0]["bind"])


def assert_reduced_from(strip, spectrum):
    first = round((strip.hz[0] - spectrum["start_hz"]) / spectrum["step_hz"])
    values = spectrum.values[first:][: len(strip.db) * strip.cell_bins]
    maxima = np.maximum.reduceat(values, np.arange(0, len(values), strip.cell_bins))
    np.testing.assert_allclose(strip.db, maxima, atol=0.0051)


def test_cells_are_the_maxima_of_the_published_bins(each_build):
    # The file repeats with each hop, and so every spectrum is the same.
    tone = (12_346 * STEP, -30)
    signal = np.tile(samples(SIZE // 2, tone), 2)
    config = looped(each_build, signal, size=SIZE, spectrum={"average": 4})
    viewer = Viewer(Served(each_build, config).port).ask(columns=300)
    spectrum = published(each_build, config).spectrum()
    row = viewer.next("row")
    (whole,) = row["strips"]
    assert 300 <= len(whole.db) < 600 and row["bytes"] < 2000
    assert_reduced_from(whole, spectrum)
    assert row["peak"] == {"hz": CENTRE + tone[0], "db": pytest.approx(-30, abs=0.05)}

    viewer.ask(columns=300, from_hz=CENTRE - 3000, to_hz=CENTRE + 3000)
    row = viewer.next("row", lambda row: len(row["strips"]) == 2)
    detail = row["strips"][1]
    assert (detail.cell_bins, detail.hz[0], detail.hz[-1]) == (1, CENTRE - 3000, CENTRE + 3000)
    assert_reduced_from(detail, spectrum)
    assert abs(row["peak"]["hz"] - CENTRE) <= 3000


def test_one_brief_spectrum_among_thousands_shows(host):
    """However many spectra the machine's pace puts in a row."""
    signal = samples(64 * 500)
    signal[640:704] += samples(64, (128_000, -10))
    config = looped(host, signal, size=64, realtime=False, spectrum={"average": 1})
    viewer = Viewer(Served(host, config).port).ask()
    shown = 0
    while shown < 5:
        row = viewer.next("row")
        assert not row["follows_gap"]
        end = row["sequence"] + row["spectra"]
        # The file is 1,000 spectra long, and the 21st has the whole burst.
        if (end - 21) // 1000 > (row["sequence"] - 21) // 1000:
            assert row["peak"] == {"hz": CENTRE + 128_000, "db": pytest.approx(-10, abs=0.1)}
            shown += row["spectra"] > 1


class Piped:
    """A daemon that makes a spectrum of each 4,096 samples that the test gives it."""

    def __init__(self, program):
        shape = {"fft": {"size": 4096, "overlap": 0}, "spectrum": {"average": 1}}
        config = pipeline(file_source("-", "cf32", RATE, live=False), free_endpoint(), **shape)
        port = free_port()
        path = program.write_config(config, http={"listen": f"127.0.0.1:{port}"})
        self.daemon = program.start(path, stdin=subprocess.PIPE)
        self.daemon.await_log("computing with")
        self.viewer = Viewer(port).ask(columns=64)
        for _ in range(3):  # The last of these was sent after the request was heard.
            self.viewer.next("status")

    def give(self, signal):
        self.daemon.process.stdin.write(signal.tobytes())
        self.daemon.process.stdin.flush()


def test_zooms_pauses_and_gaps_on_a_slow_source(host):
    piped = Piped(host)
    viewer = piped.viewer
    piped.give(samples(4096, (1000, -20)))
    assert viewer.next("row")["sequence"] == 0
    viewer.ask(columns=64, from_hz=0, to_hz=5000)
    again = viewer.next("row")
    assert (again["sequence"], again["strips"][1].cell_bins) == (0, 1)

    piped.give(samples(4096) * np.float32("nan"))
    piped.give(samples(4096, (1000, -40)))
    row = viewer.next("row")
    assert (row["sequence"], row["follows_gap"], round(row["peak"]["db"])) == (1, True, -40)
    viewer.ask(columns=64, from_hz=500, to_hz=2000, paused_on=0)  # It crossed row 1.
    held = viewer.next("row")
    assert (held["sequence"], round(held["peak"]["db"])) == (0, -20)


def test_the_hold_and_the_stored_trace_have_every_bin_whatever_was_in_view(host):
    piped = Piped(host)
    viewer, strong = piped.viewer, (1000, -10)

    def after(signal, **view):
        viewer.ask(columns=64, **view)
        viewer.next("row")
        piped.give(signal)
        return viewer.next("row")

    def level(strips, hz):
        return strips[-1].db[list(strips[-1].hz).index(hz)]

    piped.give(samples(4096, strong, (3000, -40)))
    viewer.next("row")
    # The weaker tones share a cell with the strong one.
    after(samples(4096, strong, (5000, -30)), hold=1, store=1)
    row = after(samples(4096, strong, (3000, -33)), hold=1, store=1, from_hz=0, to_hz=6000)
    assert (
        level(row["held"], 5000) == pytest.approx(-30, abs=0.1) and level(row["held"], 4000) < -65
    )
    assert level(row["stored"], 3000) == pytest.approx(-40, abs=0.2)

    row = after(samples(4096, strong, (3000, -20)), store=1, over=1)
    assert row["stored_as"] == "over" and "held" not in row
    assert row["peak"]["db"] == pytest.approx(20, abs=0.5) and abs(row["peak"]["hz"] - 3000) <= 250


@pytest.mark.parametrize(
    "window, spectrum",
    [("hann", {}), ("flattop", {"scale": "density"}), ("hann", {"traces": ["max", "mean"]})],
)
def test_the_power_in_a_band_is_true_under_any_window_scale_and_trace(host, window, spectrum):
    signal = samples(RATE // 4, (100_300, -30), noise_db=-20)
    config = looped(host, signal, size=4096, spectrum=spectrum)
    config["fft"]["window"] = window
    viewer = Viewer(Served(host, config).port)
    view = {"trace": spectrum.get("traces", ["mean"])[0], "columns": 16}
    for low, high, tone in [(-400_000, -100_000, 0), (50_000, 150_000, 1e-3)]:
        band = [CENTRE + low, CENTRE + high]
        row = viewer.ask(**view, band=band).next("row", lambda row: row["band"] == band)
        exact = 10 * np.log10(0.01 * (high - low) / RATE + tone)
        assert row["power_db"] == pytest.approx(exact, abs=0.2)
    viewer.ask(**view, band=[CENTRE, CENTRE + RATE])
    assert viewer.next("row", lambda row: row["band"][0] == CENTRE)["power_db"] is None


def test_a_sweep_comes_whole_with_each_range_on_its_own_axis(host):
    config = swept(("88M", "108M"), ("433M", "435M"))
    viewer = Viewer(Served(host, config).port).ask("wide", columns=500)
    subscriber = published(host, config)
    first = subscriber.until(lambda m: m.kind == "spectrum" and m["range"] == 0)
    row = viewer.next("row", lambda row: row["sequence"] >= first["sequence"])
    assert row["swept"] and row["sequence"] % 2 == row["spectra"] % 2 == 0
    end = row["sequence"] + row["spectra"]
    subscriber.until(lambda m: m.kind == "spectrum" and m["sequence"] >= end - 1)
    assert [strip.band for strip in row["strips"]] == [0, 1]
    for strip in row["strips"]:
        parts = [m for m in subscriber.spectra() if row["sequence"] <= m["sequence"] < end]
        parts = [m for m in parts if m["range"] == strip.band]
        assert row["bands"][strip.band] == [parts[0][k] for k in ("start_hz", "step_hz", "bins")]
        parts[0].values = np.max([m.values for m in parts], axis=0)
        assert_reduced_from(strip, parts[0])


def test_a_late_viewer_learns_of_open_signals_and_of_channels(host):
    detect = {"channels": [{"name": "beacon", "start": "100.09M", "stop": "100.11M"}]}
    config = looped(host, samples(10_240, (100_000, -20), noise_db=-40), detect=detect)
    port = Served(host, config).port
    wait_until(lambda: metrics(port)['spectra_total{pipeline="test"}'] > 25, "an old signal")
    viewer = Viewer(port).ask()
    (signal,) = [Entry(*fields) for fields in viewer.next("news")["open"]]
    assert signal.low_hz < 100.1e6 < signal.high_hz < 100.11e6 and abs(signal.db + 20) < 0.1
    (channel,) = viewer.next("status")["pipelines"][0]["channels"]
    assert [channel[key] for key in ("name", "low_hz", "high_hz")] == ["beacon", 100.09e6, 100.11e6]


def test_a_viewer_follows_its_pipeline_through_a_reload(host):
    endpoint = free_endpoint()
    served = Served(host, band("test", endpoint))
    viewer = Viewer(served.port).ask()
    run = viewer.next("row")["run"]
    served.reload(band("test", endpoint, 512), http=served.http)
    assert viewer.next("row", lambda row: row["run"] != run)["bands"][0][2] == 512
    served.reload(band("test", endpoint, 512))
    assert viewer.await_close() is None


@pytest.mark.unsanitized
def test_a_stalled_viewer_loses_only_its_own_rows(host):
    config = looped(host, samples(8192), size=8000, spectrum={"average": 1})
    served = Served(host, config)
    wide = {"columns": 2048, "from_hz": CENTRE - RATE / 4 + 1000, "to_hz": CENTRE + RATE / 4}
    small_buffer = [(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)]
    stalled = Viewer(served.port, sockopt=small_buffer).ask(**wide)
    healthy = Viewer(served.port).ask(**wide)
    subscriber = published(host, config)
    first = stalled.next("row")
    for _ in range(60):  # Twice what the daemon and the kernel will hold.
        last = healthy.next("row")
    assert_unbroken(subscriber, "test")

    received = [first]
    while received[-1]["sequence"] < last["sequence"]:
        received.append(stalled.next("row"))
    assert sum(row["bytes"] for row in received) < 300_000
    assert received[-1]["sequence"] > received[-2]["sequence"] + received[-2]["spectra"]


@pytest.mark.full
def test_a_dead_viewer_gives_up_its_place(host):
    served = Served(host, band("test", free_endpoint()))
    dead, alive = Viewer(served.port), Viewer(served.port)
    for _ in range(40):
        alive.next("status")
    assert dead.await_close() is None
    assert alive.ask().next("row")
