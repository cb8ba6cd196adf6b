"""Measures the daemon with ten viewers, one of them stalled, beside the same daemon with none.

The source is 2.4 MS/s of cu8 over UDP. That is live, so a daemon that waited would lose samples,
and each one sent is counted. Every viewer is 1,920 pixels wide, with a zoom of its own.
"""

from __future__ import annotations

import argparse
import json
import random
import select
import socket
import struct
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import websocket

from ports import free_port

RATE, DATAGRAM_SAMPLES = 2_400_000, 4096
VIEWERS, TARGET = 10, 0.05
CASES = [(2048, "100ms"), (65_536, "30ms")]  # The defaults, and as many rows as the page takes.


@dataclass
class Run:
    core_share: float
    resident_mib: float
    samples_lost: int
    rows_a_second: float  # Of each viewer that reads.
    gaps: int  # In their rows.


class Viewer:
    def __init__(self, port: int, index: int) -> None:
        self.link = websocket.create_connection(
            f"ws://127.0.0.1:{port}/live", timeout=10, http_no_proxy=["127.0.0.1"]
        )
        half = RATE / 2 / (1 + index)
        view = {"pipeline": "bench", "trace": "mean", "columns": 1920}
        self.link.send(json.dumps({**view, "from_hz": -half, "to_hz": half}))
        self.rows = self.gaps = self.next_sequence = 0

    def fileno(self) -> int:
        return int(self.link.fileno())

    def read(self) -> None:
        opcode, data = self.link.recv_data(control_frame=True)
        if opcode != websocket.ABNF.OPCODE_BINARY:
            return
        (length,) = struct.unpack_from("<I", data)
        row = json.loads(data[4 : 4 + length])
        self.gaps += self.rows > 0 and row["sequence"] > self.next_sequence
        self.rows += 1
        self.next_sequence = row["sequence"] + row["spectra"]


def metric(port: int, name: str) -> float:
    connection = HTTPConnection("127.0.0.1", port, timeout=10)
    connection.request("GET", "/metrics")
    lines = connection.getresponse().read().decode().splitlines()
    return next(float(line.split()[-1]) for line in lines if line.startswith("spectrad_" + name))


def cpu_seconds(pid: int) -> float:
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) * 1e-9


def stream(port: int, viewers: list[Viewer], seconds: float) -> int:
    """Sends noise at its rate while the viewers read, and returns how many samples that was."""
    reading, stalled = viewers[1:], viewers[:1]
    noise = [random.randbytes(2 * DATAGRAM_SAMPLES) for _ in range(64)]
    sent, start = 0, time.monotonic()
    with socket.socket(type=socket.SOCK_DGRAM) as radio:
        while sent < seconds * RATE:
            wait = start + sent / RATE - time.monotonic()
            for viewer in select.select(reading, [], [], max(wait, 0))[0]:
                viewer.read()
            if wait > 0:
                continue
            radio.sendto(random.choice(noise), ("127.0.0.1", port))
            sent += DATAGRAM_SAMPLES
            if sent % RATE < DATAGRAM_SAMPLES:
                for viewer in stalled:
                    viewer.link.pong()  # Or the daemon would drop it, and have less to do.
    return sent


def measure(program: Path, size: int, interval: str, count: int, seconds: float) -> Run:
    http_port, udp_port = free_port(), free_port(socket.SOCK_DGRAM)
    source = dict(type="udp", listen=f"127.0.0.1:{udp_port}", format="cu8", sample_rate=RATE)
    with tempfile.TemporaryDirectory() as folder:
        pipeline = {
            "name": "bench",
            "source": source,
            "fft": {"size": size},
            "spectrum": {"interval": interval},
            "outputs": [{"type": "zmq", "bind": f"ipc://{folder}/spectra"}],
        }
        top = {"compute": {"backend": "cpu"}, "http": {"listen": f"127.0.0.1:{http_port}"}}
        config = Path(folder, "config.yaml")
        config.write_text(json.dumps({**top, "pipelines": [pipeline]}))
        with subprocess.Popen([program, "run", config], stderr=subprocess.DEVNULL) as daemon:
            try:
                time.sleep(0.5)
                return observe(daemon.pid, http_port, udp_port, count, seconds)
            finally:
                daemon.kill()


def observe(pid: int, http_port: int, udp_port: int, count: int, seconds: float) -> Run:
    viewers = [Viewer(http_port, index) for index in range(count)]
    before = cpu_seconds(pid)
    sent = stream(udp_port, viewers, seconds)
    used = cpu_seconds(pid) - before
    # The last samples are counted once the daemon sees that the stream has stopped.
    deadline = time.monotonic() + 5
    while (taken := metric(http_port, "samples_in_total")) < sent and time.monotonic() < deadline:
        time.sleep(0.1)
    return Run(
        core_share=used / seconds,
        resident_mib=metric(http_port, "resident_memory_bytes") / 2**20,
        samples_lost=sent - int(taken),
        rows_a_second=min((viewer.rows for viewer in viewers[1:]), default=0) / seconds,
        gaps=sum(viewer.gaps for viewer in viewers[1:]),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="of each of the four runs")
    parser.add_argument("--program", type=Path, default=Path("build/host/spectrad"))
    arguments = parser.parse_args()
    print("| FFT | Interval | Viewers | Of a core | Resident | Samples lost | Rows/s | Gaps |")
    print("|---|---|---|---|---|---|---|---|")
    costs, sound = [], True
    for size, interval in CASES:
        runs = {
            count: measure(arguments.program, size, interval, count, arguments.seconds)
            for count in (0, VIEWERS)
        }
        for count, run in runs.items():
            print(
                f"| {size} | {interval} | {count} | {run.core_share:.2%} "
                f"| {run.resident_mib:.1f} MiB | {run.samples_lost} "
                f"| {run.rows_a_second:.1f} | {run.gaps} |"
            )
        watched = runs[VIEWERS]
        costs.append(watched.core_share - runs[0].core_share)
        sound = sound and watched.samples_lost == watched.gaps == 0 and watched.rows_a_second > 0
    met = sound and max(costs) < TARGET
    print(f"\nThe viewers add {' and '.join(f'{cost:.2%}' for cost in costs)} of a core.")
    print(f"Under {TARGET:.0%}, with nothing lost: {'met' if met else 'NOT MET'}.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
