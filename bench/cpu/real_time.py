"""Counts a job as it would run in real time, with one status for each second of samples.

Statuses go by the clock, and the emulator is far slower than a radio. So runs of different lengths
and pauses are solved for the cost of a sample and that of a status.
"""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

import numpy
import zmq

from armcount import Emulator
from ports import free_endpoint
from runs import PATIENCE_S, RATE_HZ, Chain, record, write_config


def statuses_in_run(command: list[str], chain: Chain, folder: Path, samples: int,
                    idle_statuses: int) -> int:
    """Feeds it through a pipe, which stays open for that many more statuses."""
    endpoint, recording = free_endpoint(), record(folder, chain.format, samples)
    config = write_config(chain, recording, endpoint)
    piped = ["--set", "pipelines.0.source.path=-", "--set", "pipelines.0.source.live=false"]
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.setsockopt(zmq.RCVTIMEO, PATIENCE_S * 1000)
        subscriber.setsockopt(zmq.SUBSCRIBE, b"")
        subscriber.connect(endpoint)
        with subprocess.Popen([*command, "run", str(config), *piped], stdin=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as daemon:
            assert daemon.stdin
            daemon.stdin.write(recording.path.read_bytes())
            daemon.stdin.flush()
            statuses = spectra = 0
            while True:
                topic, header, _ = subscriber.recv_multipart()
                spectra += topic.startswith(b"spectrum/")
                if not topic.startswith(b"status/"):
                    continue
                statuses += 1
                if json.loads(header)["state"] in ("finished", "failed"):
                    break
                idle_statuses -= spectra >= chain.spectra_in(samples) - 2
                if idle_statuses < 0:
                    daemon.stdin.close()
    if daemon.returncode != 0 or spectra != chain.spectra_in(samples):
        raise RuntimeError(f"the daemon gave {spectra} spectra, and status {daemon.returncode}")
    return statuses


def count_in_real_time(emulator: Emulator, program: Path, chain: Chain, folder: Path) -> float:
    """Instructions per sample."""
    rows: list[tuple[int, int, int]] = []
    counts = []
    for spectra, idle_statuses in ((20, 0), (20, 12), (80, 0)):
        samples = chain.size + spectra * chain.average * chain.hop

        def run(prefix: list[str]) -> None:
            count = statuses_in_run([*prefix, str(program)], chain, folder, samples, idle_statuses)
            rows.append((1, samples, count))

        counts.append(emulator.profile(run).totals()["instructions"])
    _, for_a_sample, for_a_status = numpy.linalg.solve(numpy.array(rows, float), counts)
    return float(for_a_sample + for_a_status / RATE_HZ)
