"""`analyze` learns from a log's index what the daemon's rows are."""

import gzip
import re
from datetime import timedelta

import pytest

from harness import free_endpoint, pipeline, wait_until
from live_rigs import SoapyRadio
from log_rigs import START, csv, lines_in, log_files, logged, recording, run
from operator_rigs import Service


def log_an_hour_on(program, hours, *outputs, seconds=4, **sections):
    source = recording(program, seconds, START + timedelta(hours=hours))
    run(program, logged(source, *outputs, fft={"size": 16}, **sections))


def table(program, *arguments):
    done = program.call("analyze", *arguments, "-o", "-")
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(program, *arguments):
    done = program.call("analyze", *arguments, "-o", "-")
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    return done.stderr


def test_a_mean_and_a_max_log_make_no_one_mean(host):
    mean, peak = host.folder / "a.csv", host.folder / "b.csv"
    traces = {"spectrum": {"traces": ["mean", "max"]}}
    log_an_hour_on(host, 0, csv(mean), csv(peak, trace="max"), **traces)
    words = refusal(host, mean, peak)
    assert re.search(r"a\.csv' has (the trace )?mean", words)
    assert re.search(r"b\.csv' has (the trace )?max", words)
    for index in host.folder.glob(".*.index"):
        index.unlink()
    words = refusal(host, mean, peak)
    assert "a.csv" in words and "b.csv" in words and "a mean and a max" in words


@pytest.mark.parametrize(
    "change, unit",
    [({"calibration": {"offset": -40}}, "dBm"), ({"spectrum": {"scale": "density"}}, "dBFS/Hz")],
)
def test_units_are_not_mixed(host, change, unit):
    path = host.folder / "log.csv"
    log_an_hour_on(host, 0, csv(path))
    before = table(host, path)
    log_an_hour_on(host, 1, csv(path), **change)
    files = log_files(path)
    words = refusal(host, *files)
    assert "has the unit dBFS," in words and f"log.csv' has {unit};" in words
    assert table(host, *files, "--end", "19:00") == before
    assert table(host, *files, "--start", "19:00") == table(host, path) != before


def pack(path):
    path.with_name(path.name + ".gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


def add_a_header(path):
    path.write_text("date, time, low, high, step, frames, levels\n" + path.read_text())


def cut_the_first_row(path):
    path.write_text(path.read_text().partition("\n")[2])


@pytest.mark.parametrize(
    "handle, is_old",
    [(pack, True), (add_a_header, True), (add_a_header, False), (cut_the_first_row, False)],
)
def test_a_file_keeps_its_unit_when_it_is_packed_or_edited(host, handle, is_old):
    path, calibrated = host.folder / "log.csv", {"calibration": {"offset": -40}}
    output = csv(path, rotate_every="hour")
    log_an_hour_on(host, 0, output, **calibrated)
    if is_old:
        log_an_hour_on(host, 1, output)
    handle(log_files(path)[0])
    log_an_hour_on(host, 2, output)
    log_an_hour_on(host, 3, output)
    (first,) = host.folder.glob("log-20260304-18*")
    assert "has the unit dBm," in refusal(host, first, path)

    first.unlink()
    log_an_hour_on(host, 4, output)
    assert "dBm" not in (host.folder / ".log.csv.index").read_text()


def test_a_gain_that_ctl_sets_starts_a_file_and_is_told(host):
    path, control = host.folder / "log.csv", f"ipc://{host.folder}/control"
    config = pipeline(SoapyRadio(host).source(gain=10), free_endpoint(), fft={"size": 64})
    config["outputs"].append(csv(path))
    service = Service(host, config, control={"bind": control})
    wait_until(lambda: lines_in(path), "a row")
    done = host.call("ctl", "tune", "--gain", "30", "--endpoint", control)
    assert done.returncode == 0, done.stderr
    wait_until(lambda: len(log_files(path)) == 2 and lines_in(path), "a new file")
    service.daemon.stop()
    words = host.call("analyze", *log_files(path), "-o", "-").stderr
    assert "has the gain_db 10," in words and "log.csv' has 30," in words


@pytest.mark.parametrize("utc", [False, True])
@pytest.mark.parametrize("start", ["2026-03-04T19:00Z", "2026-03-04T20:00+01:00", "19:00Z"])
def test_an_instant_is_found_whichever_clock_the_log_keeps(host, utc, start):
    host.env["TZ"] = "JST-9"
    whole, later = host.folder / "whole.csv", host.folder / "later.csv"
    log_an_hour_on(host, 0, csv(whole, utc=utc), seconds=9)
    log_an_hour_on(host, 1, csv(whole, utc=utc), csv(later, utc=utc))
    assert table(host, whole, "--start", start) == table(host, later) != table(host, whole)


def test_local_stamps_and_utc_share_no_file(host):
    host.env["TZ"] = "EST5"
    path = host.folder / "log.csv"
    log_an_hour_on(host, 0, csv(path))
    log_an_hour_on(host, 1, csv(path, utc=True))
    assert [lines_in(file) for file in log_files(path)] == [4, 4]
