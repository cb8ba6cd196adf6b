"""Losing the GPU in mid-run."""

import pytest

import oracle
from harness import file_source, wait_until
from t760 import T760

SIZE, HOP, RATE = 2048, 1024, 200_000
PERIOD = 101  # Frames, after which the looped file repeats.


class Run:
    """A looped file in real time on the T760, whose fault has not struck yet."""

    def __init__(self, program, fault):
        count = PERIOD * HOP
        data = oracle.encode(oracle.tone(count, 0.123, -6) + oracle.noise(count, -25), "cu8")
        path = program.folder / "signal.cu8"
        path.write_bytes(data)
        self.powers = oracle.frame_powers(oracle.decode(data + data[: 2 * HOP], "cu8"), RATE)
        self.t760 = T760(program, fault + " later")
        self.daemon, self.subscriber = program.launch(
            file_source(path, rate=RATE, loop=True, realtime=True),
            compute=self.t760.compute(),
            spectrum={"average": 16},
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


def test_a_wrong_result_names_the_first_suspect_spectrum(host):
    run = Run(host, "wrong")
    run.t760.strike()
    event = run.await_event("gpu_failed")
    run.await_spectra()
    assert event["cause"] == "wrong_result"
    wrong = run.finish()
    suspects = [m["sequence"] for m in run.subscriber.spectra() if m["backend"] == "opencl"]
    # A spectrum that the CPU finishes may hold frames that the GPU began.
    assert set(wrong) <= set(range(event["first_suspect_sequence"], suspects[-1] + 2))
    assert run.lost() == 0


@pytest.mark.parametrize("call", ["clWaitForEvents", "clReleaseContext"])
def test_sigterm_ends_the_daemon_while_the_driver_hangs(host, call):
    run = Run(host, f"hang call={call}")
    run.t760.strike()
    if call == "clWaitForEvents":
        wait_until(lambda: run.t760.entries("fault"), "the hang")
    assert run.finish() == []
    assert run.t760.entries("fault")
