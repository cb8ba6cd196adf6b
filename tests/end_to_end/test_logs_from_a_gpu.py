"""No row that a GPU computed wrongly reaches a log or a history, and no other row is held back."""

import subprocess
from datetime import timezone

import numpy as np
import pytest

import oracle
from harness import file_source, free_endpoint, pipeline, wait_until
from history_rigs import history, rows_in
from log_rigs import START, csv, lines_in, read_sweeps
from t760 import T760


class Run:
    """Each frame is a second, a spectrum and a row, and all are alike."""

    def __init__(self, program, fault, size=256):
        self.frame = oracle.encode(oracle.tone(size, 0.123, -6) + oracle.noise(size, -25), "cu8")
        (power,) = oracle.frame_powers(oracle.decode(self.frame, "cu8"), size, size)
        self.right_db = 10 * np.log10(power)
        self.t760, self.path = T760(program, fault + " later"), program.folder / "log.csv"
        source = file_source("-", rate=size, start_time=START.isoformat() + "Z")
        shape = {"fft": {"size": size, "overlap": 0}, "spectrum": {"average": 1}}
        endpoint = free_endpoint()
        config = pipeline(source, endpoint, lossless=True, **shape)
        self.history = program.folder / "history.db"
        config["outputs"] += [csv(self.path, utc=True), history(self.history, precision=0.005)]
        path = program.write_config(config, compute=self.t760.compute())
        self.daemon = program.start(path, stdin=subprocess.PIPE)
        self.subscriber = program.subscribe(endpoint)
        self.given = 0

    def send(self):
        self.daemon.process.stdin.write(self.frame)
        self.daemon.process.stdin.flush()

    def give(self, frames=1):
        """Returns the last spectrum."""
        for _ in range(frames):
            self.send()
            spectrum = self.subscriber.spectrum()
            self.given += 1
        return spectrum

    def is_right(self, values):
        return np.allclose(values, self.right_db, atol=0.02)

    def finish(self, by_signal=False):
        """The exit status, and the numbers of the spectra that have no row."""
        if by_signal:
            self.daemon.process.terminate()
        else:
            self.daemon.process.stdin.close()
        last = self.subscriber.status("finished", "failed")
        self.subscriber.socket.close()
        status = self.daemon.wait()
        rows = [row for (row,) in read_sweeps(self.path.read_text())]
        assert all(self.is_right(row.values) for row in rows)
        assert last["logs"][0]["records_dropped"] == self.given - len(rows)
        written = {(row.stamp - START).seconds for row in rows}
        kept = rows_in(self.history)
        assert all(self.is_right(row.planes["mean"]) for row in kept)
        assert last["histories"][0]["records_dropped"] == self.given - len(kept)
        start_s = START.replace(tzinfo=timezone.utc).timestamp()
        assert {round(row.start_ns / 1e9 - start_s) for row in kept} == written
        return status, sorted(set(range(self.given)) - written)

    def suspects(self):
        """By what subscribers were told. Some of them were truly wrong."""
        (event,) = (m for m in self.subscriber.seen if m.header.get("kind") == "gpu_failed")
        on_gpu = [m for m in self.subscriber.spectra() if m["backend"] == "opencl"]
        assert event["cause"] == "wrong_result" and not self.is_right(on_gpu[-1].values)
        return list(range(event["first_suspect_sequence"], len(on_gpu)))


def test_a_sound_gpu_costs_no_row(host):
    run = Run(host, "wrong")
    assert run.give(20)["backend"] == "opencl"
    assert run.finish() == (0, [])


def test_a_fault_in_mid_run_costs_the_rows_since_the_last_good_check(host):
    run = Run(host, "wrong")
    wait_until(lambda: run.give() and lines_in(run.path) >= 50, "a second check")
    run.t760.strike()
    wait_until(lambda: run.give()["backend"] != "opencl", "the check that fails")
    run.give(3)
    assert run.finish() == (1, run.suspects())


@pytest.mark.parametrize("by_signal", [False, True])
def test_a_fault_just_before_the_end_is_caught(host, by_signal):
    run = Run(host, "wrong")
    run.give(5)
    run.t760.strike()
    assert run.give(2)["backend"] == "opencl"
    assert run.finish(by_signal) == (1, run.suspects())


@pytest.mark.parametrize("fault", ["fail call=kernel", "hang call=kernel"])
def test_rows_do_not_wait_for_a_gpu_that_has_been_given_up(host, fault):
    run = Run(host, fault)
    run.give(5)
    run.t760.strike()
    wait_until(lambda: run.send() or lines_in(run.path) >= 10, "the rows")
    assert "the GPU failed" in run.daemon.log
    rows = read_sweeps("".join(run.path.read_text().splitlines(True)[:5]))
    assert [(row.stamp - START).seconds for (row,) in rows] == list(range(5))


@pytest.mark.full
def test_large_rows_bring_the_next_check_forward(host):
    """A check is otherwise due after 100 frames, and these rows take 1 MiB each."""
    run = Run(host, "wrong", size=1 << 18)
    run.give(2)
    run.t760.strike()
    assert run.give(12)["backend"] != "opencl"
    assert run.finish() == (1, run.suspects())
