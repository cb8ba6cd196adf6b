"""What the tests of IQ clips share."""

import json
import re
from datetime import datetime
from pathlib import Path

import numpy as np

import oracle
from harness import file_source, free_endpoint, pipeline

RATE, CENTER = 250_000, 433_920_000
START, START_NS = "2026-03-01T12:00:00Z", 1_772_366_400 * 10**9
# A spectrum lasts 20.48 ms.
SHAPE = {"fft": {"size": 512}, "spectrum": {"average": 20}, "detect": {"threshold": 12}}
NAME = re.compile(r"\d{8}T\d{6}\.\d{3}Z(_[\d.]+M)?_[\d.]+k\.([cr][usf]\d+|sigmf-data)")
CORE_KEYS = {
    "global": {"version", "datatype", "sample_rate", "recorder", "extensions", "dataset"},
    "captures": {"sample_start", "global_index", "frequency", "datetime"},
    "annotations": {
        *("sample_start", "sample_count", "freq_lower_edge", "freq_upper_edge"),
        *("label", "comment"),
    },
}


def time_ns_of(text):
    whole, decimals = re.fullmatch(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?Z", text).groups(
        ""
    )
    seconds = int(datetime.fromisoformat(whole + "+00:00").timestamp())
    return seconds * 10**9 + int(decimals.ljust(9, "0"))


class Clip:
    """Reads a clip, and holds it to the rules of SigMF 1.2."""

    def __init__(self, meta_path):
        meta = json.loads(Path(meta_path).read_text())
        assert set(meta) == set(CORE_KEYS)
        self.facts, self.captures = meta["global"], meta["captures"]
        self.annotations = meta["annotations"]
        conforming = "core:dataset" not in self.facts
        name = self.facts.get("core:dataset", Path(meta_path).with_suffix(".sigmf-data").name)
        assert NAME.fullmatch(name) and conforming == name.endswith(".sigmf-data")
        self.path = Path(meta_path).with_name(name)
        assert self.path.with_suffix(".sigmf-meta") == Path(meta_path)
        self.data = self.path.read_bytes()

        assert self.facts["core:version"] == "1.2.0"
        (extension,) = self.facts["core:extensions"]
        assert extension == {"name": "spectrad", "version": "1.0.0", "optional": True}
        for part, known in CORE_KEYS.items():
            for entry in [self.facts] if part == "global" else meta[part]:
                for space, key in (each.split(":") for each in entry):
                    assert space == "spectrad" or (space == "core" and key in known)
        datatype = self.facts["core:datatype"]
        assert re.fullmatch(r"[cr](u8|i8|i16_le|f32_le)", datatype)
        self.format = datatype.removesuffix("_le").replace("i", "s")
        size = int(self.format[2:]) // 8 * (2 if datatype[0] == "c" else 1)
        self.count, rest = divmod(len(self.data), size)
        assert rest == 0 and len(self.data) == self.facts["spectrad:bytes"] > 0

        for entries in (self.captures, self.annotations):
            starts = [entry["core:sample_start"] for entry in entries]
            assert starts == sorted(starts)
            assert all(type(start) is int and 0 <= start < self.count for start in starts)
        for each in self.annotations:
            assert 0 < each["core:sample_count"] <= self.count - each["core:sample_start"]
            assert each["core:freq_lower_edge"] < each["core:freq_upper_edge"]
        first = self.captures[0]
        assert first["core:sample_start"] == 0
        self.rate, self.center = self.facts["core:sample_rate"], first["core:frequency"]
        self.index, self.time_ns = first["core:global_index"], time_ns_of(first["core:datetime"])

    @property
    def samples(self):
        """At the radio's own scale."""
        return oracle.decode(self.data, self.format) / self.facts["spectrad:full_scale"]


def clips_in(folder):
    """In order of time. The folder must hold nothing else."""
    clips = [Clip(path) for path in folder.glob("*.sigmf-meta")]
    assert len(list(folder.iterdir())) == 2 * len(clips), sorted(folder.iterdir())
    return sorted(clips, key=lambda clip: (clip.time_ns, clip.center))


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def band_with(seconds, *bursts, noise_db=-50, rate=RATE):
    """Each burst is (start, length, offset in Hz, dBFS). Its edges are soft."""
    samples = oracle.noise(round(seconds * rate), noise_db)
    for start, length, hz, db in bursts:
        part = samples[round(start * rate) :][: round(length * rate)]
        n = np.arange(len(part))
        edges = np.minimum(np.minimum(n, n[::-1]) / (2e-3 * rate), 1)
        part += oracle.tone(len(part), hz / rate, db) * np.sin(edges * np.pi / 2) ** 2
    return samples


def recording(program, samples, sample_format="cs16", rate=RATE, **keys):
    path = program.folder / "band.bin"
    path.write_bytes(oracle.encode(samples, sample_format))
    return file_source(path, sample_format, rate, center_frequency=CENTER, start_time=START, **keys)


def with_clips(source, endpoint, lossless=False, shape=SHAPE, **keys):
    config = pipeline(source, endpoint, lossless=lossless, **shape)
    config["outputs"].append({"type": "iq", "path": "clips", **keys})
    return config


def play(program, source, shape=SHAPE, **keys):
    """Runs a source to its end. Returns the subscriber, whose last message is the last status."""
    endpoint = free_endpoint()
    daemon = program.start(program.write_config(with_clips(source, endpoint, True, shape, **keys)))
    subscriber = program.subscribe(endpoint)
    assert subscriber.status("finished", "failed")["state"] == "finished", daemon.log
    assert daemon.wait() == 0, daemon.log
    return subscriber


def events_of(subscriber, kind):
    return [m for m in subscriber.seen if m.kind == "event" and m["kind"] == kind]


def strongest_in(program, path):
    """The frequency and level that `analyze` finds."""
    flags = ["--size", 500, "--window", "flat-top", "--backend", "cpu", "-o", "-"]
    done = program.call("analyze", path, *flags)
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
    table = np.loadtxt(done.stdout.splitlines()[1:], delimiter=",", usecols=(0, 1))
    return table[table[:, 1].argmax()]
