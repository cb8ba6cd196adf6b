"""Takes 20 MS/s of cu8 from the real rtl_tcp on loopback, beside the FFTW chain.

The job is a Hann window, an FFT of 2048 and a mean of 64, with no overlap. spectrad also publishes
every spectrum to a subscriber, and its start counts. The FFTW chain does neither.
"""

from __future__ import annotations

import argparse
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import zmq

from ports import free_endpoint, free_port

RATE, SIZE, AVERAGE = 20_000_000, 2048, 64
FILE_SAMPLES = 2**26


@dataclass
class Run:
    samples: int
    lost: int
    missed_spectra: int
    shortfall_s: float  # Of the stream behind the clock, since rtl_tcp does not tell of loss.
    cpu_s: float
    wakeups: int
    resident_mib: list[float]  # Once a second.
    backend: str


@contextmanager
def running(command: list[str], **options: object) -> Iterator[subprocess.Popen[bytes]]:
    process: subprocess.Popen[bytes] = subprocess.Popen(command, **options)  # type: ignore
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def rtl_tcp(build: Path) -> Iterator[int]:
    """The server's port. No RTL stick is this fast, so the stand-in is told to take any rate."""
    fake = (build / "tests/fakes/rtlsdr/libfake_rtlsdr.so").resolve(strict=True)
    env = {"LD_PRELOAD": str(fake), "FAKE_RTLSDR_ANY_RATE": "1", "FAKE_RTLSDR_TONE": "101e6"}
    port = free_port()
    command = ["rtl_tcp", "-a", "127.0.0.1", "-p", str(port), "-s", str(RATE)]
    quiet = subprocess.DEVNULL
    with running(command, env={**os.environ, **env}, stdout=quiet, stderr=quiet):
        time.sleep(1)
        yield port


def resident_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) / 1024


def write_config(path: Path, port: int, endpoint: str) -> None:
    pipeline = {
        "name": "load",
        "source": {"type": "rtl_tcp", "address": f"127.0.0.1:{port}", "sample_rate": RATE,
                   "center_frequency": "100M"},
        "fft": {"size": SIZE, "window": "hann", "overlap": 0},
        "spectrum": {"average": AVERAGE},
        "outputs": [{"type": "zmq", "bind": endpoint}],
    }
    path.write_text(json.dumps({"compute": {"backend": "cpu"}, "pipelines": [pipeline]}))


def run_spectrad(build: Path, folder: Path, port: int, seconds: float) -> Run:
    endpoint = free_endpoint()
    write_config(folder / "config.yaml", port, endpoint)
    subscriber = zmq.Context.instance().socket(zmq.SUB)
    subscriber.rcvtimeo = 10_000
    subscriber.subscribe(b"")
    subscriber.connect(endpoint)
    spectra, resident, stopping = [], [], False
    with running([str(build / "spectrad"), "run", str(folder / "config.yaml")]) as daemon:
        while True:
            topic, text, _ = subscriber.recv_multipart()
            header = json.loads(text)
            if topic.startswith(b"spectrum/"):
                spectra.append(header)
                if not stopping and header["first_sample"] >= seconds * RATE:
                    daemon.terminate()
                    stopping = True
            elif header.get("state") in ("finished", "failed"):
                break
            elif spectra and not stopping:
                resident.append(resident_mib(daemon.pid))
        usage = os.wait4(daemon.pid, 0)[2]
        daemon.returncode = 0
    first, last = spectra[0], spectra[-1]
    streamed_s = (last["first_sample"] - first["first_sample"]) / RATE
    return Run(
        samples=header["samples_used"],
        lost=header["samples_lost"],
        missed_spectra=last["sequence"] - first["sequence"] + 1 - len(spectra),
        shortfall_s=(last["time_ns"] - first["time_ns"]) / 1e9 - streamed_s,
        cpu_s=usage.ru_utime + usage.ru_stime,
        wakeups=usage.ru_nvcsw,
        resident_mib=resident,
        backend=header["backend"],
    )


def fftw_command(build: Path, folder: Path, source: str) -> list[str]:
    chain = build / "bench/cpu/fftw_chain"
    return [str(chain), source, str(SIZE), str(AVERAGE), str(folder / "wisdom")]


def cpu_per_sample(report: bytes) -> float:
    figures = json.loads(report)
    return float(figures["cpu_s"] / figures["samples"])


def fftw_from_file(build: Path, folder: Path) -> list[float]:
    """At its best: never waiting, and reading from the page cache."""
    command = fftw_command(build, folder, str(folder / "samples"))
    return [cpu_per_sample(subprocess.check_output(command)) for _ in range(9)]


def fftw_from_server(build: Path, folder: Path, port: int, seconds: float) -> float:
    with socket.create_connection(("127.0.0.1", port)) as stream:
        stream.recv(12, socket.MSG_WAITALL)
        stream.sendall(struct.pack(">BI", 2, RATE))
        command = fftw_command(build, folder, "-")
        with running(command, stdin=stream, stdout=subprocess.PIPE) as chain:
            time.sleep(seconds)
            stream.shutdown(socket.SHUT_RDWR)
            return cpu_per_sample(chain.communicate()[0])


def report(run: Run, live_s: float, file_s: float) -> bool:
    settled = run.resident_mib[2:]
    print(f"{run.samples:,} samples on {run.backend}; {run.lost} lost; {run.missed_spectra} spectra"
          f" missed; the stream ended {run.shortfall_s * 1e3:.0f} ms behind the clock")
    print(f"Resident: {settled[0]:.1f} MiB after 2 s, at most {max(settled):.1f} MiB")
    print(f"Wake-ups: {run.wakeups * RATE / run.samples:.0f} a second\n")
    print("| Program | CPU seconds | spectrad's share of that |\n|---|---|---|")
    for name, cpu_s in [("spectrad", run.cpu_s), ("FFTW chain, same server", live_s),
                        ("FFTW chain, from a cached file", file_s)]:
        print(f"| {name} | {cpu_s:.2f} | {run.cpu_s / cpu_s:.2f} |")
    targets = {
        "nothing lost": run.lost == run.missed_spectra == 0 and run.shortfall_s < 0.05,
        "memory flat and under 40 MiB": max(settled) < min(40, settled[0] + 1),
        "no more CPU than the FFTW chain on the same server": run.cpu_s <= live_s,
    }
    print()
    for target, met in targets.items():
        print(f"{'Met' if met else 'MISSED'}: {target}")
    return all(targets.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build/host"))
    parser.add_argument("--seconds", type=int, default=60, choices=range(5, 3601), metavar="N")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, build = Path(name), options.build
        (folder / "samples").write_bytes(os.urandom(2 * FILE_SAMPLES))
        from_file = fftw_from_file(build, folder)
        with rtl_tcp(build) as port:
            run = run_spectrad(build, folder, port, options.seconds)
        from_file += fftw_from_file(build, folder)
        with rtl_tcp(build) as port:
            from_server = fftw_from_server(build, folder, port, options.seconds)
    median = sorted(from_file)[len(from_file) // 2]
    return 0 if report(run, from_server * run.samples, median * run.samples) else 1


if __name__ == "__main__":
    sys.exit(main())
