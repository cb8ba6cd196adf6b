"""Measures the peak resident memory of a sweep of 24 to 1700 MHz in 1 kHz bins.

The radio is the simulated one at 2.4 MS/s, in real time with 4 frames a hop: a sweep every 2.3 s.
A live source's ring is larger by the bytes that `check` gives, which are printed too.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import zmq

SIMULATED = {"type": "simulated", "sample_rate": "2.4M"}
RTL_TCP = {"type": "rtl_tcp", "sample_rate": "2.4M"}


@dataclass
class Case:
    name: str
    sweeps: int = 5
    detect: bool = False
    csv: bool = False
    stalled: bool = False


CASES = [
    Case("one subscriber"),
    Case("with detection", detect=True),
    Case("with a CSV log", csv=True),
    Case("with both", detect=True, csv=True),
    Case("with a second subscriber that never reads", sweeps=22, stalled=True),
]


def write_config(folder: Path, case: Case, source: dict[str, str]) -> Path:
    outputs = [{"type": "zmq", "bind": f"ipc://{folder}/spectra"}]
    if case.csv:
        outputs.append({"type": "csv", "path": "band.csv"})
    pipeline = {
        "name": "wide",
        "source": source,
        "sweep": {"ranges": [{"start": "24M", "stop": "1700M"}]},
        "fft": {"bin_width": "1k"},
        "spectrum": {"average": 4},
        **({"detect": {"threshold": 15}} if case.detect else {}),
        "outputs": outputs,
    }
    path = folder / "config.yaml"
    path.write_text(json.dumps({"compute": {"backend": "cpu"}, "pipelines": [pipeline]}))
    return path


def subscribe(context: zmq.Context[zmq.Socket[bytes]], folder: Path) -> zmq.Socket[bytes]:
    socket = context.socket(zmq.SUB)
    socket.setsockopt(zmq.RCVHWM, 1)  # Else its own queue would take what the daemon must hold.
    socket.setsockopt(zmq.RCVTIMEO, 60_000)
    socket.subscribe("spectrum/")
    socket.connect(f"ipc://{folder}/spectra")
    return socket


def peak_mib(program: Path, folder: Path, case: Case) -> float:
    command = [str(program), "run", str(write_config(folder, case, SIMULATED))]
    context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon:
        try:
            sockets = [subscribe(context, folder) for _ in range(1 + case.stalled)]
            for _ in range(case.sweeps):
                assert len(sockets[0].recv_multipart()[2]) == 4 * 1_676_001
            status = Path(f"/proc/{daemon.pid}/status").read_text()
        finally:
            daemon.kill()
            context.destroy(linger=0)
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def buffers(program: Path, folder: Path, source: dict[str, str]) -> str:
    command = [str(program), "check", str(write_config(folder, CASES[0], source))]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return lines.partition("memory")[2].splitlines()[0].strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/host/spectrad"))
    program = parser.parse_args().program
    print("| Case | Peak resident, MiB |\n|---|---|")
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            print(f"| {case.name} | {peak_mib(program, Path(folder), case):.1f} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for source in (SIMULATED, RTL_TCP):
            print(f"{source['type']}: {buffers(program, Path(folder), source)}")


if __name__ == "__main__":
    main()
