"""A log that is edited, blocked or out of room loses nothing, or else says so."""

import os
import signal
import subprocess
import time
from datetime import timedelta

import pytest

from harness import PATIENCE_S, ROOT, build_folder, free_endpoint, free_port, pipeline, wait_until
from log_rigs import FAST, START, csv, lines_in, log_files, logged, read_sweeps, recording, run
from operator_rigs import BAND, RELOADED, Service, fetch, metrics
from own_disk import as_seen_by, mount_own_disk

HEADER = "date, time, hz_low, hz_high, hz_step, samples, levels\n"


def serve(program, *outputs):
    port, config = free_port(), pipeline(BAND, free_endpoint(), fft={"size": 64})
    config["outputs"] += outputs
    return Service(program, config, http={"listen": f"127.0.0.1:{port}"}), port, config


def await_health(port, status):
    wait_until(lambda: fetch(port, "/healthz").status == status, f"health {status}")
    return fetch(port, "/healthz").text


def test_a_file_waits_for_a_reader_that_pauses(host):
    """For longer than a disk is given. One log fits in its queue, and the other does not."""
    daemons = {}
    for seconds in (100, 2000):
        config = logged({**FAST, "duration": seconds}, csv("-"), fft={"size": 1024})
        path = host.write_config(config).rename(host.folder / f"{seconds}.yaml")
        command = [*host.command, "run", path]
        daemons[seconds] = subprocess.Popen(command, env=host.env, stdout=subprocess.PIPE)
    try:
        first = {seconds: os.read(each.stdout.fileno(), 1) for seconds, each in daemons.items()}
        time.sleep(7)
        for seconds, daemon in daemons.items():
            rows = (first[seconds] + daemon.communicate(timeout=PATIENCE_S)[0]).count(b"\n")
            assert rows in (seconds, seconds + 1) and daemon.returncode == 0
    finally:
        for daemon in daemons.values():
            daemon.kill()


@pytest.mark.parametrize("seconds", [100, 2000])
def test_a_file_waits_for_a_named_pipes_reader_to_come(host, seconds):
    path = host.folder / "pipe"
    os.mkfifo(path)
    config = logged({**FAST, "duration": seconds}, csv(path), fft={"size": 1024})
    daemon = host.start(host.write_config(config))
    daemon.await_log("computing with")
    time.sleep(1)
    rows = subprocess.run(["cat", path], capture_output=True, timeout=PATIENCE_S).stdout
    assert rows.count(b"\n") in (seconds, seconds + 1) and daemon.wait() == 0


def test_a_header_typed_into_the_live_log_costs_no_row(host):
    path = host.folder / "log.csv"
    service, port, _ = serve(host, csv(path))
    wait_until(lambda: lines_in(path), "a row")
    with open(path, "r+") as file:
        rows = file.read()
        file.seek(0)
        file.write(HEADER + rows)
    wait_until(lambda: len(log_files(path)) == 2 and lines_in(path), "a new file")
    await_health(port, 200)
    service.daemon.stop()
    assert log_files(path)[0].read_text().startswith(HEADER + rows)
    assert read_sweeps(path.read_text()) and "has been edited" in service.daemon.log


def assert_goes_on_in_a_new_file(service, port, path):
    wait_until(lambda: len(log_files(path)) == 2 and lines_in(path), "a new file")
    await_health(port, 200)
    service.daemon.stop()
    sweeps = read_sweeps("".join(file.read_text() for file in log_files(path)))
    seconds = (sweeps[-1][0].stamp - sweeps[0][0].stamp).total_seconds()
    assert len(sweeps) == seconds + 1


@pytest.mark.unsanitized
def test_a_file_with_a_bad_block_is_left_for_a_new_one(host):
    path, bad = host.folder / "log.csv", host.folder / "bad"
    library = build_folder("host") / "tests/sinks/logs/libbad_block.so"
    assert library.exists()
    host.env.update(LD_PRELOAD=str(library), BAD_BLOCK_IN=str(bad))
    service, port, _ = serve(host, csv(path, utc=True))
    wait_until(lambda: lines_in(path), "a row")
    os.link(path, bad)
    assert_goes_on_in_a_new_file(service, port, path)


def test_a_file_that_becomes_read_only_is_left_for_a_new_one(host):
    """As after an editor under sudo has saved it."""
    if os.geteuid() == 0:
        host.command = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *host.command]
    path, saved = host.folder / "log.csv", host.folder / "saved"
    service, port, _ = serve(host, csv(path, utc=True))
    wait_until(lambda: lines_in(path), "a row")
    service.daemon.process.send_signal(signal.SIGSTOP)
    os.waitpid(service.daemon.process.pid, os.WUNTRACED)
    saved.write_bytes(path.read_bytes())
    saved.chmod(0o444)
    saved.replace(path)
    service.daemon.process.send_signal(signal.SIGCONT)
    assert_goes_on_in_a_new_file(service, port, path)
    assert "can no longer be written" in service.daemon.log


@pytest.mark.parametrize(
    "edit",
    [lambda text: HEADER + text, lambda text: "\ufeff" + text, lambda text: text.replace(",", ";")],
)
def test_the_next_start_keeps_an_edited_log_and_goes_on(host, edit):
    path, shape = host.folder / "log.csv", {"fft": {"size": 64}}
    run(host, logged(recording(host, 3), csv(path), **shape))
    edited = edit(path.read_text())
    path.write_text(edited)
    later = recording(host, 40, START + timedelta(hours=1))
    run(host, logged(later, csv(path, max_size="8 kB"), **shape))
    assert (host.folder / "log-20260304-180052.csv").read_text() == edited
    assert read_sweeps(path.read_text())[-1][0].stamp == START + timedelta(hours=1, seconds=39)


def test_a_log_that_cannot_write_is_unhealthy_and_the_run_ends_with_1(host):
    service, port, config = serve(host, csv("/dev/full"))
    assert await_health(port, 503) == "test: log /dev/full: cannot write: No space left on device\n"
    assert metrics(port)['healthy{pipeline="test"}'] == 0
    # The loss is remembered when the log itself is gone.
    config["outputs"].pop()
    assert RELOADED in service.reload(config, http={"listen": f"127.0.0.1:{port}"})
    await_health(port, 200)
    service.daemon.process.terminate()
    assert service.daemon.wait() == 1 and "the logs lost" in service.daemon.log


@pytest.mark.full
def test_a_log_with_no_cap_leaves_a_twentieth_of_its_disk(host):
    disk = mount_own_disk(host, "4m", filled=4_000_000)
    service, port, _ = serve(host, csv(disk / "log.csv"), csv(disk / "capped.csv", max_size="1MB"))
    inside = as_seen_by(service.daemon, disk)
    assert "log.csv: paused while less than" in await_health(port, 503)
    wait_until(lambda: lines_in(inside / "capped.csv") >= 3, "the capped log's rows")
    assert lines_in(inside / "log.csv") == 0

    os.truncate(inside / "filler", 3_800_000)
    await_health(port, 200)
    wait_until(lambda: lines_in(inside / "log.csv") >= 3, "the rows that waited")
    assert (inside / "log.csv").read_text()[:100] == (inside / "capped.csv").read_text()[:100]
    service.daemon.stop()


def test_each_kind_of_level_has_its_own_file(host):
    path = host.folder / "log.csv"
    kinds = [
        {},
        {},
        {"calibration": {"offset": -40}},
        {"calibration": {"offset": -40}},
        {"calibration": {"offset": -41}},
        {"spectrum": {"scale": "density"}},
    ]
    for hour, sections in enumerate(kinds):
        source = recording(host, 2, START + timedelta(hours=hour))
        run(host, logged(source, csv(path), fft={"size": 16}, **sections))
    assert [lines_in(file) for file in log_files(path)] == [4, 4, 2, 2]
    words = (host.folder / ".log.csv.index").read_text().split()
    units = [word.removeprefix("unit=") for word in words if word.startswith("unit=")]
    assert units == ["dBFS/Hz", "dBFS", "dBm", "dBm"]


@pytest.mark.parametrize("unit", ["spectrad.service", "spectrad@.service"])
def test_the_units_start_once_the_clock_is_set(unit):
    lines = (ROOT / "systemd" / unit).read_text().splitlines()
    assert any(line.startswith("After=") and "time-sync.target" in line for line in lines)
