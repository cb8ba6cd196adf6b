"""What a history holds, and what becomes of it when the daemon, the disk or the file fails."""

import os
import random
import shutil
import signal
import sqlite3
import time
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest

from harness import free_endpoint, free_port, pipeline, wait_until
from history_rigs import Night, history, query, rows_in
from live_rigs import SoapyRadio
from log_rigs import FAST, START, logged, recording, run
from operator_rigs import BAND, RELOADED, Service, fetch, metrics
from own_disk import as_seen_by, mount_own_disk

SOUND = [("ok",)]


def serve(program, output, source=BAND):
    port, endpoint = free_port(), free_endpoint()
    config = pipeline(source, endpoint, fft={"size": 256})
    config["outputs"].append(output)
    service = Service(program, config, http={"listen": f"127.0.0.1:{port}"})
    return service, program.subscribe(endpoint), port, config


def await_written(subscriber, more):
    def written(message):
        return message["histories"][0]["records_written"]

    now = time.time_ns()
    goal = written(subscriber.until(lambda m: m.kind == "status" and m["time_ns"] > now)) + more
    return subscriber.until(lambda m: m.kind == "status" and written(m) >= goal)


@pytest.mark.parametrize("precision", [0.25, 0.005])
def test_each_level_has_what_subscribers_got(each_build, precision):
    path, endpoint = each_build.folder / "new/folder/h.db", free_endpoint()
    shape = {"fft": {"size": 16}, "spectrum": {"average": 7, "traces": ["max", "mean", "min"]}}
    config = pipeline(recording(each_build, 61), endpoint, lossless=True, **shape)
    config["outputs"].append(history(path, interval="100ms", precision=precision))
    daemon = each_build.start(each_build.write_config(config))
    subscriber = each_build.subscribe(endpoint)
    subscriber.status("finished")
    assert daemon.wait() == 0, daemon.log

    sent = {trace: subscriber.spectra(trace) for trace in ("mean", "max", "min")}
    levels = {trace: np.array([m.values for m in sent[trace]], float) for trace in sent}
    times, frames = (np.array([m[key] for m in sent["mean"]]) for key in ("time_ns", "frames"))
    recorded = rows_in(path)
    assert sum(row.frames for row in recorded) == frames.sum()

    def mean_in(row):
        own = (times >= row.start_ns) & (times < row.end_ns - 1000)
        assert frames[own].sum() == row.frames
        powers = 10 ** (levels["mean"][own] / 10)
        return own, 10 * np.log10(np.average(powers, axis=0, weights=frames[own]))

    for level in (0, 1, 2):
        rows = rows_in(path, level)
        assert max(row.recorded for row in rows) == 4**level
        for row in rows:
            own, mean = mean_in(row)
            right = {
                "mean": mean,
                "max": levels["max"][own].max(0),
                "min": levels["min"][own].min(0),
            }
            if row.recorded > 1:
                parts = [
                    one for one in recorded if row.start_ns <= one.start_ns < row.end_ns - 1000
                ]
                right["peak"] = np.max([one.planes["mean"] for one in parts], axis=0)
            assert right.keys() == row.planes.keys()
            for name, plane in row.planes.items():
                assert np.abs(plane - right[name]).max() <= precision
    first = sent["mean"][0]
    assert recorded[0].layout["bands"] == [(first["start_hz"], first["step_hz"], 16)]
    assert recorded[0].layout["unit"] == "dBFS"


def test_signals_alarms_and_channels_are_plain_tables(host):
    name = "'); DROP TABLE events; --"
    band = {"center_frequency": Night.burst_hz, "bandwidth": 48}
    alarms = [{"name": "loud", **band, "above": -30}]
    night = Night(host, detect={"channels": [{"name": name, **band}]}, alarms=alarms)
    start_s = night.start.timestamp() + night.burst_at_s
    events = query(night.path, "SELECT kind, name, time_ns, end_ns, level_db FROM events")
    assert sorted(event[:2] for event in events) == [("alarm", "loud"), ("signal", "")]
    for _, _, time_ns, end_ns, _ in events:
        assert (time_ns / 1e9, end_ns / 1e9) == pytest.approx((start_s, start_s + 30), abs=1.1)
    assert max(events)[4] == pytest.approx(night.burst_db, abs=0.25)
    sql = "SELECT name, time_ns, occupancy FROM channel_figures JOIN channels ON id = channel"
    last = query(night.path, sql)[-1]
    assert last == (
        name,
        pytest.approx((night.start.timestamp() + night.seconds) * 1e9, abs=1e9),
        0,
    )


def test_a_sweep_keeps_its_ranges(host):
    path = host.folder / "h.db"
    ranges = [{"start": "99M", "stop": "100M"}, {"start": "103M", "stop": "106M"}]
    shape = {"sweep": {"ranges": ranges, "interval": "50ms"}, "fft": {"bin_width": "20k"}}
    config = pipeline({"type": "simulated"}, endpoint := free_endpoint(), **shape)
    config["outputs"].append(history(path, interval="10ms", sync_every=0))
    service, subscriber = Service(host, config), host.subscribe(endpoint)
    await_written(subscriber, 3)
    service.daemon.stop()
    rows = {row.start_ns: row for row in rows_in(path)}
    low = next(m for m in subscriber.spectra() if m["start_hz"] < 101e6)
    high = next(m for m in subscriber.spectra() if m["sequence"] == low["sequence"] + 1)
    both = np.concatenate([low.values, high.values])
    assert rows[low["time_ns"]].planes["mean"] == pytest.approx(both, abs=0.126)


def test_a_signal_to_stop_loses_nothing_of_a_batch_that_is_not_due(host):
    path = host.folder / "h.db"
    service, subscriber, port, config = serve(host, history(path))
    subscriber.spectrum()
    config["fft"]["size"] = 128
    assert RELOADED in service.reload(config, http={"listen": f"127.0.0.1:{port}"})
    subscriber.until(lambda m: m.header.get("bins") == 128)
    assert (
        rows_in(path) == []
        and metrics(port)[f'history_failing{{pipeline="test",path="{path}"}}'] == 0
    )
    service.daemon.stop()
    subscriber.until(lambda m: m.header.get("state") == "finished")
    for bins in (256, 128):
        kept = [row for row in rows_in(path) if len(row.planes["mean"]) == bins]
        last = [m for m in subscriber.spectra() if m["bins"] == bins][-1]
        assert kept[-1].end_ns == pytest.approx(last["time_ns"] + last["duration_s"] * 1e9, abs=1e6)
    assert [file.name for file in host.folder.glob("h.db*")] == ["h.db"]


def newer(host, path):
    run(host, logged({**FAST, "duration": 2}, history(path)))
    query(path, "PRAGMA user_version = 2")


def foreign(host, path):
    query(path, "CREATE TABLE mine (x)")


def foreign_with_a_log_ahead(host, path):
    database = sqlite3.connect(other := host.folder / "other")
    database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE mine (x)")
    for suffix in ("", "-wal"):
        shutil.copy(f"{other}{suffix}", f"{path}{suffix}")
    database.close()


@pytest.mark.parametrize(
    "make, cause",
    [
        (newer, "a newer spectrad wrote it, in format version 2"),
        (foreign, "another program's SQLite database"),
        (foreign_with_a_log_ahead, "another program's SQLite database"),
        (lambda _, path: path.write_text("notes\n"), "another kind of file"),
        (lambda _, path: path.write_bytes(bytes(4096)), "another kind of file"),
    ],
)
def test_another_file_is_refused_untouched(host, make, cause):
    make(host, path := host.folder / "h.db")

    def state():
        return {f.name: (f.read_bytes(), f.stat().st_mtime_ns) for f in host.folder.glob("h.db*")}

    before = state()
    assert cause in run(host, logged({**FAST, "duration": 2}, history(path)), status=2).stderr
    assert state() == before


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"path": "-"}, "cannot go to standard output"),
        ({"precision": 0.001}, "'precision'"),
        ({"max_size": "1 MB"}, "'max_size' of at least 4 MB"),
    ],
)
def test_a_bad_key_is_named(host, keys, cause):
    config = host.write_config(logged(FAST, {**history("h.db"), **keys}))
    result = host.call("check", config)
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr


def test_it_has_one_writer_and_follows_a_file_that_is_moved(host):
    path = host.folder / "h.db"
    _, subscriber, _, _ = serve(host, history(path, interval="100ms", sync_every="200ms"))
    assert "is writing it" in run(host, logged(FAST, history(path)), status=1).stderr
    moved = path.rename(host.folder / "moved.db")
    assert await_written(subscriber, 10)["histories"][0]["records_dropped"] == 0
    assert rows_in(moved)[-1].end_ns == pytest.approx(rows_in(path)[0].start_ns, abs=1e7)


def test_a_damaged_file_is_set_aside_behind_its_link(host):
    link, path = host.folder / "h.db", host.folder / "usb/real.db"
    path.parent.mkdir()
    link.symlink_to(path)
    config = logged(recording(host, 40), history(link), fft={"size": 64})
    run(host, config)
    path.write_bytes(damaged := path.read_bytes()[:-8192])
    assert "a new history begins" in run(host, config).stderr
    (aside,) = path.parent.glob("real.db.damaged-*")
    assert aside.read_bytes() == damaged and link.is_symlink()
    assert sum(row.observed_ns for row in rows_in(path)) / 1e9 == pytest.approx(40, abs=0.1)


def test_a_damaged_block_costs_only_its_own_time(host):
    path = host.folder / "h.db"
    run(host, logged(recording(host, 20), history(path), fft={"size": 64}))
    with sqlite3.connect(path) as database:
        database.execute("UPDATE block_data SET packed = zeroblob(length(packed))")
    later = recording(host, 100, START + timedelta(seconds=20))
    assert "are damaged" in run(host, logged(later, history(path), fft={"size": 64})).stderr
    table = ["-o", host.folder / "mean.csv"]
    refused = host.call("analyze", path, *table)
    assert refused.returncode == 2 and "spectra from 2026-03-04T18:00:52" in refused.stderr
    assert host.call("analyze", path, "--start", "30s", *table).returncode == 0


def test_the_first_format_is_read_and_added_to(host):
    path = Path(shutil.copy(Path(__file__).with_name("history_version_1.db"), host.folder))
    before = rows_in(path)
    run(host, logged(recording(host, 100), history(path), fft={"size": 16}))
    assert [row.start_ns for row in rows_in(path)[: len(before)]] == [r.start_ns for r in before]
    table = host.folder / "mean.csv"
    result = host.call("analyze", Path(__file__).with_name("history_version_1.db"), "-o", table)
    assert result.returncode == 0, result.stderr
    powers = [10 ** (row.planes["mean"] / 10) for row in before]
    mean = 10 * np.log10(np.average(powers, axis=0, weights=[row.frames for row in before]))
    assert np.loadtxt(table, delimiter=",", skiprows=1)[:, 1] == pytest.approx(mean, abs=0.13)


def killed(host, config, topics, after_s):
    """A subscriber, with all that was sent until the kill, once a first batch has been written."""
    daemon = host.start(host.write_config(config))
    subscriber = host.subscribe(config["outputs"][0]["bind"], topics)
    subscriber.until(lambda m: m.kind == "status" and m["histories"][0]["records_written"])
    time.sleep(after_s)
    daemon.process.kill()
    daemon.wait()
    while subscriber.socket.poll(50):
        subscriber.receive()
    subscriber.socket.close()
    return subscriber


@pytest.mark.parametrize("kills", [2, pytest.param(100, marks=pytest.mark.full)])
def test_a_kill_leaves_a_sound_file_within_its_cap(host, kills):
    """A source at full speed keeps the writer in a transaction for much of the time."""
    path, chance = host.folder / "h.db", random.Random(1)
    shape = {"fft": {"size": 1024, "overlap": 0}, "spectrum": {"average": 10}}
    config = pipeline({**FAST, "sample_rate": "1M"}, free_endpoint(), **shape)
    config["outputs"].append(history(path, interval="10ms", max_size="4 MB", sync_every="50ms"))
    in_mid_commit = 0
    for _ in range(kills):
        killed(host, config, ["status"], chance.uniform(0, 0.2))
        in_mid_commit += os.path.exists(f"{path}-journal")
        assert query(path, "PRAGMA integrity_check") == SOUND
        assert path.stat().st_size <= 4_000_000
    assert kills < 100 or in_mid_commit >= 10
    assert host.call("analyze", path, "-o", host.folder / "mean.csv").returncode == 0


@pytest.mark.full
def test_a_kill_of_a_radio_costs_at_most_the_last_batch(host):
    path, chance = host.folder / "h.db", random.Random(2)
    config = pipeline(SoapyRadio(host).source(), free_endpoint(), fft={"size": 64})
    config["outputs"].append(history(path, interval="10ms", sync_every="700ms"))
    for _ in range(100):
        subscriber = killed(host, config, [""], chance.uniform(0, 0.7))
        assert query(path, "PRAGMA integrity_check") == SOUND
        sent = subscriber.spectra()
        assert not any(spectrum["lost_samples"] for spectrum in sent)
        ((kept_until_ns,),) = query(path, "SELECT max(to_ns) FROM blocks WHERE level = 0")
        # The batch that was being written, and what had come meanwhile.
        assert sent[-1]["time_ns"] - kept_until_ns < 2 * 0.7e9
    kept = {row.start_ns for row in rows_in(path)}
    assert {m["time_ns"] for m in sent if m["time_ns"] < kept_until_ns - 1e6} <= kept


@pytest.mark.full
def test_a_full_disk_costs_no_sample_and_what_waited_is_written(host):
    disk = mount_own_disk(host, "4m", filled=0)
    output = history(disk / "h.db", interval="100ms", sync_every="300ms")
    service, subscriber, port, _ = serve(host, output, SoapyRadio(host).source())
    inside = as_seen_by(service.daemon, disk)
    await_written(subscriber, 5)
    with open(inside / "filler", "wb", buffering=0) as filler, pytest.raises(OSError):
        while True:
            filler.write(bytes(4096))
    wait_until(lambda: fetch(port, "/healthz").status == 503, "ill health")
    assert "h.db: database or disk is full" in fetch(port, "/healthz").text
    for _ in range(3):
        subscriber.status()

    def copy():
        service.daemon.process.send_signal(signal.SIGSTOP)
        for file in inside.glob("h.db*"):
            shutil.copy(file, host.folder)
        service.daemon.process.send_signal(signal.SIGCONT)
        assert query(host.folder / "h.db", "PRAGMA integrity_check") == SOUND
        return rows_in(host.folder / "h.db")

    before = copy()
    os.truncate(inside / "filler", 0)
    told = await_written(subscriber, 20)
    assert (told["samples_lost"], told["histories"][0]["records_dropped"]) == (0, 0)
    assert fetch(port, "/healthz").status == 200
    rows = copy()
    assert len(rows) >= len(before) + 20
    assert [row.start_ns for row in rows[1:]] == pytest.approx(
        [r.end_ns for r in rows[:-1]], abs=1e7
    )
    service.daemon.stop()


@pytest.mark.full
def test_on_a_small_disk_it_ages_and_leaves_a_twentieth(host):
    disk = mount_own_disk(host, "12m", filled=4_000_000)
    config = pipeline({**FAST, "sample_rate": "1M"}, free_endpoint(), spectrum={"average": 10})
    config["outputs"].append(history(disk / "h.db", interval="10ms", sync_every="20ms"))
    service = Service(host, config)
    service.daemon.await_log("its disk is nearly full")
    subscriber = host.subscribe(config["outputs"][0]["bind"], ["status"])
    told = await_written(subscriber, 4000)["histories"][0]
    assert told["records_dropped"] == 0
    assert 6e6 < told["size_bytes"] <= 12 * 2**20 * 0.95 - 4_000_000 + 8192

    config["outputs"][1]["max_size"] = "4 MB"
    assert RELOADED in service.reload(config)
    subscriber.until(lambda m: m["histories"][0]["size_bytes"] <= 4e6)
    assert subscriber.status()["histories"][0]["records_dropped"] == 0
