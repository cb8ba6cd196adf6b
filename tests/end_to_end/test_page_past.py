"""What the page's WebSocket tells of the past."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

from harness import free_endpoint, wait_until
from history_rigs import Night, history, query
from operator_rigs import band, metrics
from page_rigs import CENTRE, TONE, Served, Viewer, bursty, looped, morning_after, tone
from tuner_rigs import Hand

KINDS = ["signal", "alarm", "clip", "floor_changed"]


def await_spectra(served, count):
    key = 'spectra_total{pipeline="test"}'
    wait_until(lambda: metrics(served.port).get(key, 0) >= count, "spectra")


def workers(served):
    count = 0
    for task in Path(f"/proc/{served.daemon.process.pid}/task").iterdir():
        with suppress(OSError):  # It has just ended.
            count += (task / "comm").read_text() == "past\n"
    return count


def all_that_is_kept(viewer, line_s=0.01, **view):
    start, end = viewer.answer(past={})["extent"]
    return viewer.past(start, end, line_s, **view)["lines"]


def test_a_burst_in_three_hours_is_found_at_any_zoom(host):
    night = Night(host)
    served = Served(host, morning_after(night))
    viewer = Viewer(served.port)
    start = night.start.timestamp()
    burst = start + night.burst_at_s
    for span in (31 * 86_400, 3 * 3600, 120, 1):
        first = min(start, burst - span / 2) if span > 3600 else burst + 15 - span / 2
        past = viewer.past(first, first + span, span / 300)
        loudest = max(past["lines"], key=lambda line: line.peak["db"])
        assert loudest.peak == {"hz": night.burst_hz, "db": pytest.approx(night.burst_db, abs=0.25)}
        assert max(loudest.strips[0].db) == pytest.approx(night.burst_db, abs=0.25)
        assert loudest.start < burst + night.burst_s and loudest.end > burst
        assert loudest.end - loudest.start <= max(2 * span / 300, 1) and len(past["lines"]) <= 410
        assert any(entry.low_hz < night.burst_hz < entry.high_hz for entry in past["entries"])
    assert viewer.past(start + night.seconds + 60, start + night.seconds + 3000, 10)["lines"] == []

    # The band's power is that of true means: the burst is spread over the three hours.
    hz = [night.burst_hz - 40, night.burst_hz + 40]
    lines = viewer.past(start, start + night.seconds, 60, band=hz)["lines"]
    powers, seconds = zip(*[(10 ** (line.power_db / 10), line.measured_s) for line in lines])
    exact = 10 ** (night.burst_db / 10) * night.burst_s / night.seconds + 1e-5 * 80 / night.rate
    assert 10 * np.log10(np.average(powers, weights=seconds) / exact) == pytest.approx(0, abs=0.25)

    def listed(**keys):
        return viewer.answer(list={"kinds": KINDS, "most": 10, **keys})["entries"]

    (signal,) = listed(least_db=-25, least_s=20)
    assert signal.start == pytest.approx(burst, abs=1.1) and not signal.open
    assert listed(least_db=-15) == listed(kinds=["alarm"]) == listed(time=[0, start + 60]) == []

    # Only the newest question need be answered, and the worker then ends.
    for question in range(100, 180):
        viewer.ask(past={"id": question, "time": [-1e300, 1e300], "line_s": 0})
    assert viewer.next("answer", lambda piece: piece["id"] == 179 and "done" in piece)
    wait_until(lambda: workers(served) == 0, "the worker to end")


def test_the_last_minutes_outlive_a_reload_and_keep_their_own_tuning(host):
    signal = bursty(0.6, (0.1, 0.2, TONE - CENTRE, -20))
    served = Served(host, looped(host, signal, detect={"max_pause": 0}))
    await_spectra(served, 12)
    served.reload(band("test", free_endpoint()), http=served.http)
    await_spectra(served, 20)
    viewer = Viewer(served.port)
    lines = all_that_is_kept(viewer)
    old = [line for line in lines if line.shape["bands"][0][2] == 1024]
    assert len(old) >= 12 and lines[: len(old)] == old and lines[-1].shape["bands"][0][2] == 256
    assert all(abs(a.end - b.start) < 0.001 for a, b in zip(old, old[1:]))
    assert max(line.peak["db"] for line in old) == pytest.approx(-20, abs=0.05)
    entries = viewer.answer(list={"kinds": KINDS, "most": 1})
    assert entries["has_more"] and entries["entries"][0].low_hz < TONE

    # Only a row of one spectrum has a true mean.
    lines = all_that_is_kept(viewer, band=[CENTRE - 40_000, CENTRE + 40_000])
    assert lines[0].power_db == pytest.approx(-50 + 10 * np.log10(80 / 1024), abs=0.25)
    assert lines[-1].power_db is None


def test_memory_has_the_time_before_a_history_began_and_no_time_twice(host):
    config, path = tone(host), host.folder / "kept.db"
    served = Served(host, config)
    await_spectra(served, 12)
    config["outputs"].append(history(path, interval="300ms", sync_every="1s"))
    served.reload(config, http=served.http)
    await_spectra(served, 1)
    wait_until(lambda: path.exists() and query(path, "SELECT 1 FROM blocks"), "a batch")
    viewer = Viewer(served.port)
    start, _ = viewer.answer(past={})["extent"]
    lines = sorted(all_that_is_kept(viewer, band=[CENTRE, TONE]), key=lambda line: line.start)
    assert lines[0].start == pytest.approx(start, abs=0.001)
    assert any(line.end - line.start > 0.25 for line in lines)
    assert all(a.end < b.start + 0.001 for a, b in zip(lines, lines[1:]))


def test_retunes_take_none_of_the_room_for_alarms_and_clips(host):
    config = band("test", free_endpoint(), alarms=[{"name": "any", "above": -200}])
    served = Served(host, config, http={"control": True})
    viewer = Viewer(served.port).ask()
    viewer.next("row")
    Hand(served.port).do("tune", center_hz=CENTRE + 1_000_000)
    viewer.next("row", lambda row: row["bands"][0][0] > CENTRE + 500_000)
    assert viewer.answer(list={"kinds": ["tuned"], "most": 10})["entries"] == []


@pytest.mark.full
def test_a_search_of_all_events_holds_up_no_picture_and_can_be_called_off(host):
    night = Night(host)
    with closing(sqlite3.connect(night.path)) as database, database:
        database.execute(
            "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 400000) "
            "INSERT INTO events (run, kind, time_ns, end_ns, level_db, unit, name, intermittent) "
            "SELECT 1, 'signal', i, i + 1, -60, 'dBFS', '', 0 FROM n"
        )
    served = Served(host, morning_after(night))
    viewer, other = Viewer(served.port), Viewer(served.port)
    rare = {"kinds": KINDS, "most": 10, "least_db": 0}

    def bytes_read():
        return int(Path(f"/proc/{served.daemon.process.pid}/io").read_text().split()[1])

    before = bytes_read()
    viewer.ask(list={**rare, "id": 99})
    wait_until(lambda: workers(served), "the search")
    assert other.answer(past={})["extent"]
    assert len(viewer.answer(list={"kinds": KINDS, "most": 10})["entries"]) == 10
    between = bytes_read()
    assert viewer.answer(list=rare)["entries"] == []
    assert between - before < 0.8 * (bytes_read() - between)


def test_nothing_is_kept_while_the_page_is_off(host):
    config = band("test", free_endpoint())
    served = Served(host, config, http={"page": False})
    await_spectra(served, 50)
    seen = host.subscribe(config["outputs"][0]["bind"]).spectrum()
    served.reload(config, http={**served.http, "page": True})
    viewer = Viewer(served.port)
    extent = wait_until(lambda: viewer.answer(past={}).get("extent"), "a past")
    assert extent[0] > seen["time_ns"] / 1e9


def test_memory_has_what_the_history_has_not_yet_or_cannot_give(host):
    config, path = tone(host), host.folder / "kept.db"
    config["outputs"].append(history(path))
    served = Served(host, config)
    await_spectra(served, 15)
    viewer = Viewer(served.port)
    for line_s in (0.01, 1):
        assert sum(line.observed_s for line in all_that_is_kept(viewer, line_s)) > 1.4
    assert viewer.answer(past={})["problem"] == ""
    with closing(sqlite3.connect(path, timeout=60)) as database:
        database.execute("PRAGMA user_version = 999")
    assert "newer" in viewer.answer(past={})["problem"] and all_that_is_kept(viewer)
