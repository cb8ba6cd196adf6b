"""The csv and jsonl outputs of the real daemon."""

import json
import os
import random
import resource
import signal
import subprocess
import time
from datetime import datetime, timedelta

import numpy as np
import pytest

from harness import free_endpoint, pipeline, wait_until
from live_rigs import SoapyRadio
from log_rigs import FAST, START, csv, lines_in, log_files, logged, read_sweeps, recording, run
from operator_rigs import BAND, REFUSED, RELOADED, Service
from own_disk import as_seen_by, mount_own_disk

OLD_ROW = "2020-01-01, 00:00:00, 100, 104, 2.00, 1, -1.00, -2.00\n"
RANGES = [{"start": f"{start}M", "stop": f"{start}.004M"} for start in (100, 200, 5800)]
SWEPT = {"fft": {"size": 1024}, "sweep": {"ranges": RANGES}, "spectrum": {"average": 1}}


def log_status(subscriber, condition):
    return subscriber.until(lambda m: m.kind == "status" and condition(m["logs"][0]))["logs"][0]


def test_a_second_of_spectra_is_one_row_by_each_traces_rule(each_build):
    folder, traces = each_build.folder, ["mean", "max", "min"]
    endpoint = free_endpoint()
    shape = {"fft": {"size": 48}, "spectrum": {"average": 11, "traces": traces}}
    source = recording(each_build, 5, center_frequency="5.8G")
    config = pipeline(source, endpoint, lossless=True, **shape)
    config["outputs"] += [csv(f"{trace}.csv", trace=trace, utc=True) for trace in traces]
    daemon = each_build.start(each_build.write_config(config))
    subscriber = each_build.subscribe(endpoint)
    subscriber.status("finished")
    assert daemon.wait() == 0

    assert subscriber.spectra()[-1]["frames"] < 11  # So the weights matter.
    for trace in traces:
        rows = [row for (row,) in read_sweeps((folder / f"{trace}.csv").read_text())]
        assert [row.stamp for row in rows] == [START + timedelta(seconds=n) for n in range(5)]
        spectra = subscriber.spectra(trace)
        for second, row in enumerate(rows):
            own = [m for m in spectra if m["first_sample"] // 1000 == second]
            values, frames = np.array([m.values for m in own], float), [m["frames"] for m in own]
            mean = 10 * np.log10(np.average(10 ** (values / 10), axis=0, weights=frames))
            expected = {"mean": mean, "max": values.max(axis=0), "min": values.min(axis=0)}
            assert row.values == pytest.approx(expected[trace], abs=0.0051)
            assert row.frames == sum(frames) and row.hz == pytest.approx(own[0].hz, abs=0.5, rel=0)


def test_a_sweep_across_a_seconds_boundary_has_one_stamp(each_build):
    endpoint, path = free_endpoint(), each_build.folder / "log.csv"
    config = pipeline({**FAST, "duration": 20}, endpoint, lossless=True, **SWEPT)
    config["outputs"].append(csv(path, utc=True))
    daemon = each_build.start(each_build.write_config(config))
    subscriber = each_build.subscribe(endpoint)
    subscriber.status("finished")
    assert daemon.wait() == 0
    starts = sorted({(m["sweep"], m["time_ns"]) for m in subscriber.spectra()})
    assert len(starts) > 3 and starts[1][1] - starts[0][1] > 1e9
    sweeps = read_sweeps(path.read_text())
    stamps = [datetime.utcfromtimestamp(start_ns // 10**9) for _, start_ns in starts]
    assert [sweep[0].stamp for sweep in sweeps] == stamps
    assert {tuple(row.low for row in s) for s in sweeps} == {(10**8, 2 * 10**8, 58 * 10**8)}


def test_local_time_and_its_repeated_hour(each_build):
    each_build.env["TZ"] = "CET-1CEST,M3.5.0,M10.5.0/3"
    path = each_build.folder / "log.csv"
    # After 2038, which a 32-bit time_t cannot hold.
    source = recording(each_build, 4, datetime(2040, 10, 28, 0, 59, 58))
    run(each_build, logged(source, csv(path), fft={"size": 16}))
    stamps = [[f"{s[0].stamp:%T}" for s in read_sweeps(f.read_text())] for f in log_files(path)]
    assert stamps == [["02:59:58", "02:59:59"], ["02:00:00", "02:00:01"]]


def test_days_start_at_local_midnight_also_across_a_restart(host):
    host.env["TZ"] = "IST-5:30"
    path = host.folder / "logs/log.csv"
    for start in (datetime(2026, 3, 4, 18, 29, 58), datetime(2026, 3, 5, 18, 30, 0)):
        output = csv(path, rotate_every="day")
        run(host, logged(recording(host, 4, start), output, fft={"size": 16}))
    assert [(file.name, lines_in(file)) for file in log_files(path)] == [
        ("log-20260304-235958.csv", 2),
        ("log-20260305-000000.csv", 2),
        ("log.csv", 4),
    ]


def test_the_cap_holds_and_deletes_only_what_the_log_wrote(host):
    path = host.folder / "log.csv"
    path.write_text(OLD_ROW)
    namesake = host.folder / "log-20190101-000000.csv"
    namesake.write_text(OLD_ROW * 1000)
    output = csv(path, max_size="20 kB", rotate_size="4kB")
    run(host, logged(recording(host, 30), output, fft={"size": 64}))
    _, inherited, edited, *_ = log_files(path)
    edited.write_text(edited.read_text().replace("2026", "2025"))
    kept = {file: file.read_text() for file in (namesake, inherited, edited)}
    assert kept[inherited].startswith(OLD_ROW)

    later = START + timedelta(hours=1)
    run(host, logged(recording(host, 200, later), output, fft={"size": 64}))
    assert {file: file.read_text() for file in kept} == kept
    own = [file.read_text() for file in log_files(path) if file not in kept]
    assert max(map(len, own)) <= 4000 and 16_000 < sum(map(len, own)) <= 20_000
    stamps = [sweep[0].stamp for sweep in read_sweeps("".join(own))]
    assert stamps == [later + timedelta(seconds=n) for n in range(200 - len(stamps), 200)]


def test_an_index_of_version_1_still_proves_its_files(each_build):
    """Every release must read this. It may have words and lines that a later one added."""
    folder, path = each_build.folder, each_build.folder / "log.csv"
    old, altered = folder / "log-20190101-000000_2.csv", folder / "log-20190102-000000.csv"
    old.write_text(OLD_ROW * 200)
    altered.write_text(OLD_ROW * 199 + OLD_ROW.replace("-1", "-3"))
    sweep = OLD_ROW + OLD_ROW.replace("100, 104", "200, 204")
    path.write_text(sweep + OLD_ROW.replace(":00,", ":01,"))
    (folder / ".log.csv.index").write_text(
        "spectrad-log-index 1\n"
        f"current {sweep[:96].encode().hex()} 1 1577836800 0 2 later\n"
        "later 1 2 3\n"
        "old 20190101-000000_2 10800 10590218884717238525 later\n"
        "old 20190102-000000 10800 10590218884717238525\n"
    )
    output = csv(path, max_size="8 kB", rotate_every="2 weeks")
    run(each_build, logged(recording(each_build, 1), output, fft={"size": 16}))
    assert (folder / "log-20200101-000000.csv").read_text() == sweep
    assert not old.exists() and altered.exists() and not list(folder.glob("*.unfinished"))


def without_privileges(program):
    """Even root must heed a file's mode in a user namespace that has no users."""
    if os.geteuid() == 0:
        program.command = ["unshare", "-U", *program.command]


@pytest.mark.full
def test_an_old_file_that_cannot_be_read_does_not_end_the_log(host):
    without_privileges(host)
    path = host.folder / "log.csv"
    output = csv(path, max_size="20 kB", rotate_size="4kB")
    run(host, logged(recording(host, 30), output, fft={"size": 64}))
    oldest = log_files(path)[0]
    oldest.chmod(0)
    for hour in (1, 2):
        source = recording(host, 60, START + timedelta(hours=hour))
        messages = run(host, logged(source, output, fft={"size": 64})).stderr
        assert "not written" not in messages and (oldest.name in messages) == (hour == 1)
        assert 16_000 < sum(f.stat().st_size for f in log_files(path) if f != oldest) <= 20_000
        assert oldest.exists() == (hour == 1)
        if hour == 1:
            oldest.chmod(0o600)


@pytest.mark.full
def test_a_writable_file_in_a_closed_folder_is_refused_at_the_start(host):
    without_privileges(host)
    path = host.folder / "closed/log.csv"
    path.parent.mkdir()
    path.touch()
    path.parent.chmod(0o500)
    result = run(host, logged(recording(host, 5), csv(path)), status=1)
    path.parent.chmod(0o700)
    assert "cannot write in its folder" in result.stderr


def test_appending_past_2_and_4_gib(each_build):
    path = each_build.folder / "log.csv"
    for size in (2**31 - 300, 2**32 - 300):
        with open(path, "w") as file:
            file.write(OLD_ROW)
            file.seek(size - len(OLD_ROW) - 1)
            file.write("\n" + OLD_ROW)
        for hour in (0, 1):
            source = recording(each_build, 3, START + timedelta(hours=hour))
            run(each_build, logged(source, csv(path), fft={"size": 32}))
            with open(path, "a") as file:
                file.write("2026-")
        with open(path) as file:
            file.seek(size)
            assert len(read_sweeps(file.read().removesuffix("2026-"))) == 6
    path.unlink()


@pytest.mark.parametrize("kills", [6, pytest.param(150, marks=pytest.mark.full)])
def test_kills_at_random_moments_cost_no_whole_sweep(host, kills):
    """The log is always busy: it is rotating, or in the middle of a sweep of three long rows."""
    rng, path = random.Random(kills), host.folder / "log.csv"
    ranges = [{"start": f"{n}M", "stop": f"{n}.02M"} for n in (100, 200, 300)]
    shape = {**SWEPT, "fft": {"size": 4096}, "sweep": {"ranges": ranges}}
    output = csv(path, rotate_size="2MB", sync_every=0)

    def sweeps_on_disk():
        found = []
        for file in host.folder.glob("log*.csv"):
            lines = file.read_bytes().split(b"\n")[:-1]
            found += [hash(tuple(lines[at - 3 : at])) for at in range(3, len(lines) + 1, 3)]
        return sorted(found)

    for _ in range(kills):
        daemon = host.start(host.write_config(logged(FAST, output, **shape)))
        wait_until(lambda: lines_in(path), "a first row")
        time.sleep(rng.uniform(0, 0.1))
        daemon.process.kill()
        daemon.wait()
        before = sweeps_on_disk()
        # Too short for a sweep, so it only mends.
        run(host, logged({**FAST, "duration": 2}, output, **shape))
        assert sweeps_on_disk() == before
        for file in host.folder.glob("log*.csv"):
            assert all(len(sweep) == 3 for sweep in read_sweeps(file.read_text()))
            file.unlink()


def start_watched(program, *outputs):
    endpoint = free_endpoint()
    config = pipeline(BAND, endpoint, fft={"size": 2048})
    config["outputs"] += outputs
    return Service(program, config), program.subscribe(endpoint), config


@pytest.mark.full
def test_a_really_full_disk_costs_no_row_and_writing_resumes(host):
    disk = mount_own_disk(host, "256k", filled=200_000)
    service, subscriber, _ = start_watched(host, csv(disk / "log.csv", max_size="1GB"))
    inside = as_seen_by(service.daemon, disk)
    full = log_status(subscriber, lambda log: log["problem"])
    assert "No space left" in full["problem"] and "No space left" in service.daemon.log
    for _ in range(3):
        subscriber.spectrum()
        subscriber.status("running")
    before = (inside / "log.csv").read_text().rpartition("\n")[0]
    assert len(read_sweeps(before + "\n")) == full["records_written"] > 0

    (inside / "filler").unlink()
    count = full["records_written"] + 4
    resumed = log_status(subscriber, lambda log: log["records_written"] >= count)
    assert resumed["records_dropped"] == 0 and "writing again" in service.daemon.log
    after = (inside / "log.csv").read_text().rpartition("\n")[0]
    stamps = [sweep[0].stamp for sweep in read_sweeps(after + "\n")]
    assert after.startswith(before) and (stamps[-1] - stamps[0]).seconds == len(stamps) - 1


def test_a_file_system_that_limits_a_files_size_gets_new_files(host):
    path = host.folder / "log.csv"
    config = host.write_config(logged(recording(host, 12), csv(path), fft={"size": 64}))
    limit = (resource.RLIMIT_FSIZE, (3000, 3000))
    assert host.call("run", config, preexec_fn=lambda: resource.setrlimit(*limit)).returncode == 0
    assert len(read_sweeps("".join(file.read_text() for file in log_files(path)))) == 12


def test_standard_output_goes_on_where_a_full_disk_stopped_it(host):
    path, most = host.folder / "out.csv", resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    config = logged(recording(host, 9, realtime=True, loop=True), csv("-"), fft={"size": 512})
    with open(path, "w") as file, subprocess.Popen(
        [*host.command, "run", host.write_config(config)],
        env=host.env,
        stdout=file,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, most)),
    ) as daemon:
        try:
            assert any(b"File too large" in line for line in daemon.stderr)
            resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (most, most))
            wait_until(lambda: lines_in(path), "a whole row")
        finally:
            daemon.terminate()
    assert len(read_sweeps(path.read_text())[0][0].values) == 512


def test_a_full_device_is_reported_and_counted(host):
    result = run(host, logged(recording(host, 7), csv("/dev/full"), fft={"size": 64}), status=1)
    assert "No space left" in result.stderr and "7 record(s) were not written" in result.stderr


@pytest.mark.full
def test_a_hung_log_stalls_neither_spectra_nor_a_reload_nor_the_exit(host):
    path = host.folder / "pipe"
    os.mkfifo(path)
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    service, subscriber, config = start_watched(host, csv(path))
    assert "stalled" in log_status(subscriber, lambda log: log["problem"])["problem"]
    service.daemon.await_log("writing has stalled")
    assert RELOADED in service.reload({**config, "fft": {"size": 512}})
    subscriber.until(lambda m: m.kind == "spectrum" and m["bins"] == 512)
    service.daemon.process.terminate()
    assert service.daemon.wait(2) == 1
    os.close(reader)


def test_a_reload_hands_the_log_over_and_a_deleted_file_comes_back(host):
    path, other = host.folder / "log.csv", host.folder / "other.csv"
    service, subscriber, config = start_watched(host, csv(path))
    subscriber.spectrum()
    assert "kept test" in service.hang_up()
    first_run = subscriber.spectrum()["run"]
    config["outputs"][1] = csv(path, rotate_size="1GB")
    assert RELOADED in service.reload(config)
    subscriber.until(lambda m: m.kind == "spectrum" and m["run"] != first_run)

    other.write_text("my notes\n")
    assert REFUSED in service.reload({**config, "outputs": [config["outputs"][0], csv(other)]})
    second = run(host, logged(BAND, csv(path)), status=1)
    assert "another log or process is writing it" in second.stderr
    wait_until(lambda: lines_in(path) >= 2, "rows")
    moved = path.rename(host.folder / "moved.txt")
    wait_until(lambda: lines_in(path), "a new file")
    service.daemon.stop()
    rows = [row for (row,) in read_sweeps(moved.read_text() + path.read_text())]
    assert log_files(path) == [path] and other.read_text() == "my notes\n"
    assert "not written" not in service.daemon.log and len(rows) >= 3


def test_events_are_logged_as_they_are_published(host):
    radio, path = SoapyRadio(host), host.folder / "events.jsonl"
    endpoint, control = free_endpoint(), free_endpoint()
    config = pipeline(radio.source(), endpoint, fft={"size": 64})
    config["outputs"] += [{"type": "jsonl", "path": path.name}, csv("log.csv")]
    service = Service(host, config, node='a "b", c', control={"bind": control})
    subscriber = host.subscribe(endpoint)
    subscriber.spectrum()
    assert host.call("ctl", "tune", "--endpoint", control, "--frequency", "101M").returncode == 0
    event = subscriber.until(lambda m: m.kind == "event")
    subscriber.until(lambda m: m.kind == "spectrum" and m["center_hz"] == 101e6)
    service.daemon.stop(signal.SIGINT)
    assert [json.loads(line) for line in path.read_text().splitlines()] == [event.header]
    lows = [row.low for (row,) in read_sweeps((host.folder / "log.csv").read_text())]
    assert (lows[0], lows[-1]) == (99_875_000, 100_875_000)


@pytest.mark.parametrize(
    "outputs, words",
    [
        ([{"type": "csv"}], "'path' is missing"),
        ([csv("a"), {"type": "jsonl", "path": "./a"}], "is already a log of 'test'"),
        ([csv("noise.cf32")], "is already the source of 'test'"),
        ([csv("a", trace="max")], "not among 'spectrum.traces'"),
        ([csv("a", lossless=True)], "belongs to an output of type 'zmq'"),
        ([csv("a", max_size="500 B")], "must be from 4 kB"),
        ([csv("a", max_size=16000)], "needs a unit: write 16000 MB, or 16000 B"),
        ([csv("a", max_size="1,5 GB")], "decimal comma"),
        ([csv("a", max_size="5 furlongs")], "must be a size"),
        ([csv("a", max_size="1GB", rotate_size="600MB")], "at least twice"),
        ([csv("a", rotate_every="100ms")], "whole seconds"),
        ([csv("-", rotate_every="1d")], "not for standard output"),
        ([csv("a.csv.gz")], "plain text"),
        ([csv("config0.yaml")], "holds something other than rtl_power's CSV"),
        ([csv("/dev/null", max_size="1GB")], "cannot be rotated"),
        ([csv(".")], "not a folder"),
    ],
)
def test_refusals(host, outputs, words):
    assert words in run(host, logged(recording(host, 5), *outputs), status=2).stderr
