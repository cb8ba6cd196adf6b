"""One run of the whole daemon, or of the FFTW chain, over a file."""

from __future__ import annotations

import json
import os
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy
import zmq

from armcount import Emulator
from ports import free_endpoint

PATIENCE_S = 600
RATE_HZ = 2_400_000
SWEPT_RANGE, HOPS = {"start": "100M", "stop": "102.6M"}, 2


@dataclass(frozen=True)
class Chain:
    size: int
    format: str = "cu8"
    overlap: float = 0
    traces: tuple[str, ...] = ("mean",)
    threads: int = 1
    instruction_set: str = "auto"
    frames_in_mean: int = 0  # 0: 64 frames, or 131,072 samples if that is more.
    backend: str = "cpu"
    remove_dc: bool = False
    watchful: bool = False  # With detection, a raster of 1,000 channels, and 256 alarms.
    source: str = "file"  # Or the simulated band, as "band" or "sweep", for as long as the file.

    @property
    def average(self) -> int:
        return self.frames_in_mean or max(64, 131_072 // self.size)

    @property
    def hop(self) -> int:
        return self.size - int(self.size * self.overlap)

    def spectra_in(self, samples: int) -> int:
        if self.source == "sweep":
            return samples // (HOPS * (self.size + (self.average - 1) * self.hop))
        return -(-((samples - self.size) // self.hop + 1) // self.average)


@dataclass(frozen=True)
class Recording:
    path: Path
    samples: int


@dataclass(frozen=True)
class Outcome:
    cpu_s: float
    last_peak_db: float
    streaming_s: float = 0  # From the first spectrum to the last.


def record(folder: Path, sample_format: str, samples: int) -> Recording:
    """A tone in noise. It is made once, and read back from the page cache."""
    path = folder / f"{samples}.{sample_format}"
    if not path.exists():
        block = 1 << 18
        noise = numpy.random.default_rng(1).normal(0, 0.05, (block, 2))
        phase = 2 * numpy.pi * 32_001 / block * numpy.arange(block)
        signal = noise + 0.4 * numpy.stack([numpy.cos(phase), numpy.sin(phase)], axis=1)
        dtype, scale, zero = {"cu8": ("u1", 128, 128), "cs8": ("i1", 128, 0),
                              "cs16": ("<i2", 32768, 0), "cf32": ("<f4", 1, 0)
                              }["c" + sample_format[1:]]
        stored = (signal * scale + zero).astype(dtype)[:, :1 if sample_format[0] == "r" else 2]
        with path.open("wb") as file:
            for done in range(0, samples, block):
                file.write(stored[:samples - done].tobytes())
    return Recording(path, samples)


def watching() -> dict[str, object]:
    """The alarms' ranges run from a few bins to nearly the whole band."""
    raster = {"name": "ch", "first": "-999k", "last": "999k", "step": "2k"}
    alarms = [{"name": f"alarm {n}", "center_frequency": (255 - n) * 4000 * (-1) ** n,
               "bandwidth": 5000 + n * 8000, "above": -20, "for": "1s"} for n in range(256)]
    return {"detect": {"channels": [raster]}, "alarms": alarms}


def write_config(chain: Chain, recording: Recording, endpoint: str) -> Path:
    config = recording.path.with_name("bench.yaml")
    source: dict[str, object] = {"type": "file", "path": str(recording.path)}
    if chain.source != "file":
        source = {"type": "simulated", "realtime": False, "duration": recording.samples / RATE_HZ}
    if chain.remove_dc:
        source["remove_dc"] = True
    config.write_text(json.dumps({
        "compute": {"backend": chain.backend, "threads": chain.threads,
                    "instruction_set": chain.instruction_set},
        "pipelines": [{
            "name": "bench",
            "source": source | {"format": chain.format, "sample_rate": RATE_HZ},
            **({"sweep": {"ranges": [SWEPT_RANGE]}} if chain.source == "sweep" else {}),
            **(watching() if chain.watchful else {}),
            "fft": {"size": chain.size, "window": "hann", "overlap": chain.overlap},
            "spectrum": {"average": chain.average, "traces": chain.traces},
            "outputs": [{"type": "zmq", "bind": endpoint, "lossless": True}],
        }],
    }))
    return config


def receive(endpoint: str, count: int, daemon: subprocess.Popen[str]) -> tuple[bytes, float]:
    """Takes that many spectra. Returns the last mean, and the time since the first spectrum."""
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.setsockopt(zmq.RECONNECT_IVL, 5)
        subscriber.setsockopt(zmq.RCVTIMEO, 1000)
        subscriber.setsockopt(zmq.SUBSCRIBE, b"spectrum/")
        subscriber.connect(endpoint)
        deadline, first, mean = time.monotonic() + PATIENCE_S, 0.0, b""
        while count > 0:
            try:
                topic, _, payload = subscriber.recv(), subscriber.recv(), subscriber.recv()
            except zmq.Again:
                if daemon.poll() is None and time.monotonic() < deadline:
                    continue
                daemon.kill()
                raise RuntimeError(f"{count} spectra never came: {daemon.communicate()[1]}")
            first = first or time.monotonic()
            mean = payload if b"/mean/" in topic else mean
            count -= 1
        return mean, time.monotonic() - first


def run_daemon(command: Sequence[str | Path], chain: Chain, recording: Recording) -> Outcome:
    """Runs it to the file's end, beside one subscriber that must receive every spectrum."""
    endpoint = free_endpoint()
    config = write_config(chain, recording, endpoint)
    messages = chain.spectra_in(recording.samples) * len(chain.traces)
    with subprocess.Popen([*command, "run", config], stderr=subprocess.PIPE, text=True) as daemon:
        mean, streaming_s = receive(endpoint, messages, daemon)
        _, status, usage = os.wait4(daemon.pid, 0)
        if status != 0:
            raise RuntimeError(f"the daemon failed: {daemon.communicate()[1]}")
    peak_db = float(numpy.frombuffer(mean, "<f4").max())
    return Outcome(usage.ru_utime + usage.ru_stime, peak_db, streaming_s)


def run_fftw(command: Sequence[str | Path], chain: Chain, recording: Recording) -> Outcome:
    """A plan made by counting instructions is kept. One made by timing is made anew each time, so
    that a busy moment does not leave FFTW with a poor one."""
    wisdom = Path(command[-1]).with_name(f"wisdom-{chain.size}")
    if len(command) == 1:
        wisdom.unlink(missing_ok=True)
    arguments = [str(x) for x in (*command, recording.path, chain.size, chain.average, wisdom)]
    result = json.loads(subprocess.run(arguments, stdout=subprocess.PIPE, check=True).stdout)
    return Outcome(result["cpu_s"], result["last_peak_db"])


def require_agreement(chain: Chain, outcomes: Sequence[Outcome]) -> None:
    if any(abs(x.last_peak_db - outcomes[0].last_peak_db) > 0.01 for x in outcomes):
        raise RuntimeError(f"the programs disagree at N={chain.size}: {outcomes}")


def counts_per_sample(emulator: Emulator, program: Path, chain: Chain,
                      folder: Path) -> dict[str, float]:
    """The difference between two runs of whole spectra, which takes away the start and the end."""
    run = run_fftw if program.name == "fftw_chain" else run_daemon
    spectrum = chain.average * chain.hop
    samples = max(1, (1 << 21) // spectrum) * spectrum
    if run is run_fftw:  # Plans, unless the wisdom is there already.
        run([*emulator.prefix(), program], chain, record(folder, chain.format, chain.size))

    def totals(length: int) -> dict[str, int]:
        recording = record(folder, chain.format, length)
        return emulator.profile(lambda prefix: run([*prefix, program], chain, recording)).totals()

    start = chain.size + (0 if chain.source == "file" else HOPS * spectrum)
    short, long = totals(start), totals(start + samples)
    return {name: (count - short[name]) / samples for name, count in long.items()}
