"""Losing the GPU in mid-run."""

import signal
import subprocess
import time

import pytest

import oracle
from harness import file_source, free_endpoint, pipeline, wait_until
from live_rigs import SoapyRadio
from t760 import T760

SIZE, HOP, RATE = 2048, 1024, 200_000
PERIOD = 101  # Frames, after which the looped file repeats.


class Run:
    """A looped file in real time on the T760, whose fault has not struck yet."""

    def __init__(self, program, fault, average=16):
        count = PERIOD * HOP
        data = oracle.encode(oracle.tone(count, 0.123, -6) + oracle.noise(count, -25), "cu8")
        path = program.folder / "signal.cu8"
        path.write_bytes(data)
        self.powers = oracle.frame_powers(oracle.decode(data + data[: 2 * HOP], "cu8"), RATE)
        self.t760 = T760(program, fault + " later")
        self.daemon, self.subscriber = program.launch(
            file_source(path, rate=RATE, loop=True, realtime=True),
            compute=self.t760.compute(),
            spectrum={"average": average},
            lossless=True,
        )
        self.await_spectra("opencl")

    def await_spectra(self, backend=None):
        for _ in range(3):
            self.subscriber.until(
                lambda m: m.kind == "spectrum" and (m["backend"] == "opencl") == bool(backend)
            )

    def await_event(self, kind):
        return self.subscriber.until(lambda m: m.kind == "event" and m["kind"] == kind)

    def is_right(self, spectrum):
        first = spectrum["first_sample"] // HOP
        frames = self.powers.take(range(first, first + spectrum["frames"]), 0, mode="wrap")
        try:
            oracle.assert_close(spectrum.values, frames.mean(axis=0), frames.max())
        except AssertionError:
            return False
        return True

    def finish(self):
        """Checks that the run was never broken, and returns the wrong spectra's numbers."""
        self.daemon.stop()
        spectra = self.subscriber.spectra()
        assert [m["sequence"] for m in spectra] == list(range(len(spectra)))
        assert len({m["run"] for m in self.subscriber.seen}) == 1
        for before, after in zip(spectra, spectra[1:]):
            skipped = after["first_sample"] - before["first_sample"] - before["frames"] * HOP
            assert (skipped > 0) == (after["lost_samples"] > 0)
        assert self.t760.entries("violation") == []
        return [m["sequence"] for m in spectra if not self.is_right(m)]

    def lost(self):
        return sum(m["lost_samples"] for m in self.subscriber.spectra())


def test_an_error_hands_over_without_loss_and_the_gpu_is_tried_again(host):
    run = Run(host, "fail call=kernel")
    run.t760.strike()
    event = run.await_event("gpu_failed")
    assert event["cause"] == "error" and "CL_OUT_OF_RESOURCES" in event["reason"]
    assert run.subscriber.status()["fallback_reason"] == event["reason"]
    run.await_spectra()
    run.t760.heal()
    run.await_event("gpu_recovered")
    assert run.subscriber.status()["fallback_reason"] is None
    run.await_spectra("opencl")
    assert run.finish() == []
    assert run.lost() == 0


@pytest.mark.parametrize("call", ["kernel", "clEnqueueNDRangeKernel"])
def test_a_hang_hands_over_and_the_loss_is_counted(host, call):
    run = Run(host, f"hang call={call}")
    run.t760.strike()
    assert run.await_event("gpu_failed")["cause"] == "hang"
    run.await_spectra()
    assert run.finish() == []


def test_a_retry_tries_the_driver_in_a_probe_first(host):
    run = Run(host, "fail call=kernel")
    daemon = run.daemon.process.pid
    run.t760.strike()
    run.await_event("gpu_failed")

    def probes():
        return {pid for pid, _, _ in run.t760.entries("fault")} - {daemon}

    wait_until(probes, "a probe")
    before = run.t760.sequence_in(run.daemon)
    # A retry makes two at most: with the cached kernels, and without.
    wait_until(lambda: len(probes()) > 2, "the next retry")
    assert run.t760.sequence_in(run.daemon) == before
    run.daemon.stop()


def test_a_busy_pipeline_does_not_delay_the_hand_over_of_a_hung_one(host):
    path = host.folder / "noise.cu8"
    path.write_bytes(oracle.encode(oracle.noise(16_000, -20), "cu8"))
    source = file_source(path, rate=2_400_000, loop=True, realtime=True)
    t760, endpoint = T760(host, "hang call=clWaitForEvents once later"), free_endpoint()
    sections = {"fft": {"size": 256}, "spectrum": {"interval": "100ms"}}
    pipelines = [pipeline(source, endpoint, name=name, **sections) for name in "ab"]
    daemon = host.start(host.write_config(*pipelines, compute=t760.compute()))
    subscriber = host.subscribe(endpoint)
    for name in "abab":
        subscriber.until(
            lambda m: m.kind == "spectrum" and (m["pipeline"], m["backend"]) == (name, "opencl")
        )
    t760.strike()
    struck = time.monotonic()
    event = subscriber.until(lambda m: m.kind == "event" and m["kind"] == "gpu_failed")
    # The daemon's own count of its wait does not depend on the machine's load.
    assert event["cause"] == "hang" and "no answer in 1.2 s" in event["reason"]
    assert time.monotonic() - struck < 8
    daemon.stop()


@pytest.mark.parametrize("average", [16, 301])
def test_a_wrong_result_names_the_first_suspect_spectrum(host, average):
    run = Run(host, "wrong", average)
    run.t760.strike()
    event = run.await_event("gpu_failed")
    run.await_spectra()
    assert event["cause"] == "wrong_result"
    wrong = run.finish()
    seen, spectra = run.subscriber.seen, run.subscriber.spectra()
    at = next(k for k, m in enumerate(seen) if m is event)
    before = [m for m in seen[:at] if m.kind == "spectrum"]
    assert [m["sequence"] for m in spectra if m["backend"] == "opencl"] == list(range(len(before)))
    assert set(wrong) <= set(range(event["first_suspect_sequence"], len(before)))
    # Only the hand-over and the stop may end a spectrum off the grid.
    off_grid = [m for m in spectra if (m["first_sample"] // HOP + m["frames"]) % average]
    assert {m["sequence"] for m in off_grid} <= {len(before) - 1, len(spectra) - 1}
    assert run.lost() == 0


def test_a_spectrum_that_the_gpu_began_is_not_labelled_as_the_cpus(host):
    path = host.folder / "noise.cu8"
    path.write_bytes(oracle.encode(oracle.noise(16_000, -20), "cu8"))
    t760 = T760(host, "fail call=kernel later")
    daemon, subscriber = host.launch(
        file_source(path, rate=RATE, loop=True, realtime=True),
        compute=t760.compute(),
        spectrum={"average": 100_000},
        lossless=True,
    )
    subscriber.until(lambda m: m.kind == "status" and m["samples_used"] > 0)
    t760.strike()
    subscriber.until(lambda m: m.kind == "event" and m["kind"] == "gpu_failed")
    daemon.stop()
    assert subscriber.spectrum()["backend"] == "opencl"


def test_a_driver_that_crashes_is_left_alone_for_a_while_after_the_restart(host):
    run = Run(host, "crash call=kernel")
    run.t760.strike()
    assert run.daemon.wait() == -signal.SIGSEGV
    daemon = host.start(run.daemon.process.args[-1])
    subscriber = host.subscribe(run.subscriber.socket.last_endpoint)
    assert subscriber.spectrum()["backend"] != "opencl"
    reason = subscriber.status()["fallback_reason"]
    assert "spectrad crashed" in reason and "30 s" in reason and reason in daemon.log
    assert run.t760.sequence_in(daemon) == []
    daemon.stop()
    run.t760.heal()
    assert "Problem: Mali-T760: spectrad crashed" in host.call(
        "doctor", "--opencl-library", run.t760.library
    ).stdout


@pytest.mark.full
def test_the_gpu_comes_back_when_that_while_is_over(host):
    run = Run(host, "crash call=kernel")
    run.t760.strike()
    run.daemon.wait()
    run.t760.heal()
    daemon = host.start(run.daemon.process.args[-1])
    subscriber = host.subscribe(run.subscriber.socket.last_endpoint)
    assert subscriber.until(lambda m: m.kind == "event")["kind"] == "gpu_recovered"
    subscriber.until(lambda m: m.kind == "spectrum" and m["backend"] == "opencl")
    daemon.stop()


def test_a_daemon_that_was_stopped_inside_the_driver_does_not_blame_the_gpu(host):
    run = Run(host, "hang call=clReleaseContext")
    run.t760.strike()
    run.daemon.stop()
    run.t760.heal()
    host.start(run.daemon.process.args[-1]).await_log("computing with opencl")


def test_under_auto_a_gpu_that_a_radio_outruns_hands_over(host):
    t760 = T760(host, "delay=0.15 call=clWaitForEvents later")
    daemon, subscriber = host.launch(SoapyRadio(host).source(), compute=t760.compute())
    subscriber.until(lambda m: m.kind == "spectrum" and m["backend"] == "opencl")
    t760.strike()
    event = subscriber.until(lambda m: m.kind == "event" and m["kind"] == "gpu_failed")
    assert event["cause"] == "too_slow" and "too slow" in event["reason"]
    subscriber.until(lambda m: m.kind == "spectrum" and m["backend"] != "opencl")
    assert subscriber.status()["samples_lost"] < 2 * 250_000
    daemon.stop()


def test_so_does_one_that_a_live_pipe_outruns(host):
    t760 = T760(host, "delay=0.3 call=clWaitForEvents later")
    with subprocess.Popen(["cat", "/dev/zero"], stdout=subprocess.PIPE) as radio:
        daemon, subscriber = host.launch(
            file_source("-", rate=2_400_000),
            compute=t760.compute(),
            spectrum={"interval": "1s"},
            stdin=radio.stdout,
        )
        t760.strike()
        try:
            event = subscriber.until(lambda m: m.kind == "event" and m["kind"] == "gpu_failed")
        finally:
            radio.kill()
    assert event["cause"] == "too_slow"


def test_a_stop_during_a_slow_batch_is_not_a_failure(host):
    run = Run(host, "delay=60 call=clWaitForEvents")
    run.t760.strike()
    wait_until(lambda: run.t760.entries("fault"), "the slow batch")
    run.daemon.stop()
    assert "GPU failed" not in run.daemon.log


@pytest.mark.parametrize("call", ["clWaitForEvents", "clReleaseContext"])
def test_sigterm_ends_the_daemon_while_the_driver_hangs(host, call):
    run = Run(host, f"hang call={call}")
    run.t760.strike()
    if call == "clWaitForEvents":
        wait_until(lambda: run.t760.entries("fault"), "the hang")
    assert run.finish() == []
    assert run.t760.entries("fault")
