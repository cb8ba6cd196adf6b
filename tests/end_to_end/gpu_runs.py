"""Runs of a file on a GPU's backend, held against scipy."""

import oracle
from harness import file_source

RATE = 1_000_000
SIMULATED = {"type": "simulated", "sample_rate": 200_000}


def run_to_end(program, source, **keys):
    """As Program.run_to_end, with time for an OpenCL compiler under emulation."""
    daemon, subscriber = program.launch(source, lossless=True, **keys)
    last = subscriber.until(lambda m: m.header.get("state") in ("finished", "failed"), 1200)
    assert (last["state"], last["samples_lost"], daemon.wait()) == ("finished", 0, 0), daemon.log
    return subscriber


def run_file(program, compute, size=2048, frames=200, average=64):
    """Runs a signal to its end, checks every spectrum, and returns the subscriber."""
    count = size // 2 * (frames + 1)
    data = oracle.encode(oracle.tone(count, 0.123, -6) + oracle.noise(count, -25), "cu8")
    path = program.folder / "signal.cu8"
    path.write_bytes(data)
    source = file_source(path)
    subscriber = run_to_end(
        program, source, compute=compute, fft={"size": size}, spectrum={"average": average}
    )
    powers = oracle.frame_powers(oracle.decode(data, "cu8"), RATE, size)
    oracle.assert_spectra(subscriber, powers, average)
    return subscriber


def assert_on(backend, subscriber):
    assert subscriber.seen[-1]["fallback_reason"] is None
    assert {m["backend"] for m in subscriber.spectra()} == {backend}
