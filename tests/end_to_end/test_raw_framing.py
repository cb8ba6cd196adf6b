"""`framing: raw`: one trace's values, and nothing else."""

import signal

import numpy as np
import pytest

import oracle
from harness import PATIENCE_S, file_source, free_endpoint, pipeline

BAND = {"type": "simulated", "sample_rate": "250k"}


def raw_subscriber(host, endpoint):
    socket = host.subscribe(endpoint).socket
    socket.rcvtimeo = PATIENCE_S * 1000
    return socket


@pytest.mark.parametrize("keys, trace", [({}, "max"), ({"trace": "mean"}, "mean")])
def test_it_sends_the_values_of_one_trace_and_nothing_else(host, tmp_path, keys, trace):
    (tmp_path / "a.cu8").write_bytes(oracle.encode(oracle.noise(100_000, -20), "cu8"))
    framed, raw = free_endpoint(), free_endpoint()
    spectrum = {"average": 10, "traces": ["max", "mean"]}
    both = pipeline(file_source("a.cu8"), framed, lossless=True, spectrum=spectrum)
    both["outputs"].append({"type": "zmq", "bind": raw, "lossless": True, "framing": "raw", **keys})
    daemon = host.start(host.write_config(both))
    subscriber, socket = host.subscribe(framed), raw_subscriber(host, raw)
    subscriber.status("finished")
    expected = [[spectrum.values.tobytes()] for spectrum in subscriber.spectra(trace)]
    assert len(expected) == 10 and [socket.recv_multipart() for _ in expected] == expected
    assert daemon.wait() == 0 and not socket.poll(200)


def test_a_reload_changes_the_framing(host):
    endpoint = free_endpoint()
    band = pipeline(BAND, endpoint)
    config = host.write_config(band)
    daemon = host.start(config)
    socket = raw_subscriber(host, endpoint)
    assert len(socket.recv_multipart()) == 3
    band["outputs"][0]["framing"] = "raw"
    host.write_config(band).rename(config)
    daemon.process.send_signal(signal.SIGHUP)
    while len(socket.recv_multipart()) == 3:
        pass
    for _ in range(12):  # Longer than from one status to the next.
        (values,) = socket.recv_multipart()
        assert np.frombuffer(values, "<f4").shape == (2048,)


@pytest.mark.parametrize(
    "keys, shared, cause",
    [
        ({"framing": "raw"}, True, "raw framing needs an endpoint of its own"),
        ({"framing": "raw", "trace": "min"}, False, "not among 'spectrum.traces'"),
        ({"trace": "mean"}, False, "'trace' is only for 'framing: raw'"),
    ],
)
def test_what_cannot_work_is_refused(host, keys, shared, cause):
    endpoint = free_endpoint()
    first = pipeline(BAND, endpoint)
    first["outputs"][0].update(keys)
    second = pipeline(BAND, endpoint if shared else free_endpoint(), name="other")
    done = host.call("check", host.write_config(first, second))
    assert done.returncode == 2 and cause in done.stderr
