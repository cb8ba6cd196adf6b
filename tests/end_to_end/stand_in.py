"""A publisher that says exactly what a test tells it to, in the daemon's format."""

import json
import time

import numpy as np
import zmq

from harness import PATIENCE_S, free_endpoint


class StandIn:
    def __init__(self, program):
        self.endpoint = free_endpoint()
        self.socket = program.context.socket(zmq.XPUB)
        self.socket.rcvtimeo = PATIENCE_S * 1000
        self.socket.bind(self.endpoint)

    def await_subscriptions(self, count=1):
        return {self.socket.recv()[1:].decode() for _ in range(count)}

    def send(self, family, payload=b"", **fields):
        who = {"version": 1, "node": "mast", "pipeline": "band", "run": "first"}
        header = {**who, "time_ns": time.time_ns(), **fields}
        names = [family, *(header[key] for key in ("pipeline", "trace", "node") if key in header)]
        topic = "/".join(names) + "/"
        self.socket.send_multipart([topic.encode(), json.dumps(header).encode(), payload])

    def spectrum(self, sequence, values=(-90, -30, -90, -90), **fields):
        axis = {"start_hz": 100e6, "step_hz": 1e3, "bins": len(values), "rbw_hz": 1.5e3}
        tuning = {"center_hz": 100e6, "sample_rate_hz": 1e6, "fft_size": 1024, "window": "hann"}
        place = {"sequence": sequence, "first_sample": 0, "frames": 1, "lost_samples": 0}
        kinds = {"trace": "mean", "unit": "dBFS", "dtype": "<f4", "backend": "plain"}
        payload = np.asarray(values, fields.get("dtype", "<f4")).tobytes()
        self.send("spectrum", payload, **{**axis, **tuning, **place, **kinds, **fields})

    def status(self, state="running", **fields):
        counts = "samples_in samples_lost samples_discarded spectra spectra_withheld".split()
        usual = {"backend": "plain", "device": "CPU", "load": 0.25, "clipped_fraction": 0.0}
        self.send("status", state=state, **{**dict.fromkeys(counts, 0), **usual, **fields})

    def event(self, kind, **fields):
        self.send("event", kind=kind, **fields)

    def signal(self, kind="signal", **fields):
        usual = {"id": 1, "duration_s": 1.5, "bandwidth_hz": 12e3, "peak_db": -31.5}
        self.event(kind, **{"center_hz": 100.002e6, **usual, **fields})
