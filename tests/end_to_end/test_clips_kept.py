"""Clips on demand, and what becomes of a folder of them: its cap, kills, and disks that fail."""

import json
import os
import random
import shutil
import signal
import time

import pytest
import spectrad

from clip_rigs import (
    NAME,
    RATE,
    SHAPE,
    Clip,
    band_with,
    bytes_in,
    clips_in,
    events_of,
    play,
    recording,
    with_clips,
)
from harness import free_endpoint, free_port, wait_until
from operator_rigs import BAND, RELOADED, Service, fetch, frozen_thread, metrics
from own_disk import as_seen_by, mount_own_disk


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "clips"


def flood(program, seconds, **keys):
    """100 signals a second, which take turns on 50 channels."""
    bursts = [(0.2 + n / 100, 0.03, (n * 13 % 50 - 25) * 4500, -35) for n in range(seconds * 100)]
    return recording(program, band_with(seconds + 0.5, *bursts, noise_db=-35), **keys)


class Daemon(Service):
    """With a control socket, metrics and a subscriber."""

    def __init__(self, program, source=BAND, shape={"fft": {"size": 256}}, **keys):
        self.program, self.source, self.shape = program, source, shape
        self.endpoint, self.port = free_endpoint(), free_port()
        self.control = spectrad.Control(free_endpoint())
        self.top = {
            "control": {"bind": self.control.endpoint},
            "http": {"listen": f"127.0.0.1:{self.port}"},
        }
        super().__init__(program, self.pipeline(**keys), **self.top)
        self.subscriber = program.subscribe(self.endpoint, ("event/", "status/"))

    def pipeline(self, **keys):
        return with_clips(self.source, self.endpoint, shape=self.shape, **keys)

    def ctl(self, *arguments):
        return self.program.call("ctl", *arguments, "--endpoint", self.control.endpoint)

    def status(self):
        return self.control.status().pipelines["test"]

    def await_samples(self, count):
        wanted = self.status().samples_in + count
        wait_until(lambda: self.status().samples_in >= wanted, "samples")

    def await_health(self, code):
        wait_until(lambda: fetch(self.port, "/healthz").status == code, f"the health {code}")
        return fetch(self.port, "/healthz").text


def test_capture_gives_the_latest_samples_of_the_latest_tuning(host, folder):
    daemon = Daemon(host, trigger="manual", buffer="1s")
    daemon.subscriber.status()
    daemon.await_samples(30_000)
    earlier = daemon.status().samples_in
    done = daemon.ctl("capture", "--last", "200ms")
    (clip,) = clips_in(folder)
    assert (done.returncode, done.stdout) == (0, f"{clip.path}\n"), done.stderr
    assert clip.count == 20_000 and clip.index + clip.count >= earlier
    assert daemon.subscriber.until(lambda m: m.kind == "event")["path"] == str(clip.path)
    assert f"{folder}: 1 written, 0 dropped" in daemon.ctl("status").stdout
    figures = metrics(daemon.port)
    labels = f'{{pipeline="test",path="{folder}"}}'
    assert figures["clip_written_total" + labels] == 1
    assert figures["clip_bytes_kept" + labels] == bytes_in(folder)

    done = daemon.ctl("capture", "--last", "2s")
    assert done.returncode == 2 and "at most 1 s; raise its 'buffer'" in done.stderr
    assert "--last is for" in daemon.ctl("status", "--last", "2s").stderr

    before_ns = time.time_ns()
    earlier = daemon.status().samples_in
    daemon.control.tune(101e6)
    daemon.await_samples(10_000)
    (reply,) = daemon.control.capture()
    retuned = clips_in(folder)[1]
    assert (reply.path, reply.center_hz) == (str(retuned.path), 101e6)
    assert retuned.index >= earlier and abs(reply.time_ns - before_ns) < 60e9
    daemon.daemon.stop()


def test_a_reload_keeps_the_run_or_the_counts_and_lets_go_of_the_folder(host, folder):
    daemon = Daemon(host, trigger="manual")
    daemon.await_samples(10_000)
    daemon.control.capture(0.05)
    assert daemon.control.reload().kept == ["test"]
    daemon.write(daemon.pipeline(trigger="manual", format="cu8"), **daemon.top)
    assert daemon.control.reload().restarted == ["test"]
    daemon.await_samples(10_000)
    assert daemon.control.capture(0.05)[0].path.endswith(".cu8")
    assert daemon.status().clips[0]["written"] == 2

    second = host.write_config(with_clips(BAND, free_endpoint()))
    done = host.call("run", second)
    assert done.returncode == 1 and "keeps its clips there" in done.stderr

    without = daemon.pipeline()
    del without["outputs"][1]
    assert RELOADED in daemon.reload(without, **daemon.top)
    assert "no pipeline has an output of type 'iq'" in daemon.ctl("capture").stderr
    assert RELOADED in daemon.reload(daemon.pipeline(trigger="manual"), **daemon.top)
    wait_until(lambda: daemon.status().clips[0]["bytes_kept"] == bytes_in(folder), "the count")


def test_a_folder_that_is_deleted_or_blocked_is_made_again(host, folder):
    daemon = Daemon(host, trigger="manual")
    daemon.await_samples(10_000)
    daemon.control.capture(0.05)
    folder.rename(host.folder / "moved")
    daemon.control.capture(0.05)
    assert len(clips_in(folder)) == 1
    assert daemon.status().clips[0]["bytes_kept"] == bytes_in(folder)

    # A link that leads nowhere cannot be made a folder.
    def block():
        shutil.rmtree(folder, ignore_errors=True)
        try:
            folder.symlink_to("nowhere/at/all")
        except FileExistsError:
            return False
        return True

    wait_until(block, "the link")
    assert "cannot write" in daemon.await_health(503)
    assert daemon.ctl("capture").returncode == 1 and daemon.status().clips[0]["dropped"] == 1
    folder.unlink()
    daemon.await_health(200)
    daemon.daemon.stop()


def test_a_stop_writes_the_clips_of_open_signals(host, folder):
    daemon = Daemon(host, shape=SHAPE, buffer="1 min")
    wait_until(lambda: daemon.status().signals_open > 2, "the carriers")
    daemon.daemon.stop()
    (clip,) = clips_in(folder)
    assert len(clip.annotations) > 2


@pytest.mark.parametrize(
    "keys", [{}, pytest.param({"sample_rate": "10k"}, marks=pytest.mark.full)], ids=str
)
def test_a_file_loses_no_clip_to_a_flood_and_the_folder_keeps_its_cap(host, folder, keys):
    small = {"before": "10ms", "after": "10ms", "buffer": "200ms", "max_size": "1 MB"}
    subscriber = play(host, flood(host, 6, sample_format="cf32"), **small, **keys)
    signals, events = events_of(subscriber, "signal"), events_of(subscriber, "clip")
    (status,) = subscriber.seen[-1]["clips"]
    assert len(signals) > 550 and (status["written"], status["dropped"]) == (len(events), 0)
    assert not keys or len(events) == len(signals)
    spans = [(e["time_ns"], e["time_ns"] + e["duration_s"] * 1e9) for e in events]
    for each in signals:
        start_ns, end_ns = each["time_ns"], each["time_ns"] + int(each["duration_s"] * 1e9)
        assert any(first <= start_ns and end_ns <= last for first, last in spans)
    kept = {str(clip.path) for clip in clips_in(folder)}
    assert 1 < len(kept) < len(events) and kept == {e["path"] for e in events[-len(kept) :]}
    assert status["bytes_kept"] == bytes_in(folder) <= 1_000_000


def test_a_restart_counts_earlier_clips_and_deletes_only_its_own(host, folder):
    bursts = [(0.3 + 0.5 * n, 0.05, 40e3, -20) for n in range(6)]
    source = recording(host, band_with(3.2, *bursts))
    play(host, source)
    renamed, cut, half_named, half_deleted, taken, old = clips_in(folder)
    for suffix in (".cs16", ".sigmf-meta"):
        renamed.path.with_suffix(suffix).rename(folder / f"keep{suffix}")
    os.truncate(cut.path, 1000)
    (folder / "20200101T000000.000Z_433.92M_250k.cu8").write_bytes(bytes(900_000))
    (folder / "20200101T000000.000Z_433.92M_250k.sigmf-meta").write_text('{"global": {}}')
    (folder / "notes.sigmf-meta").write_text("no JSON")
    ours = {clip.path.stem for clip in (half_named, half_deleted, taken, old)}
    foreign = {path: path.read_bytes() for path in folder.iterdir() if path.stem not in ours}
    half_named.path.with_suffix(".sigmf-meta").rename(folder / ".spectrad-meta.part")
    half_deleted.path.with_suffix(".sigmf-meta").rename(folder / ".spectrad-meta.old")
    (folder / ".spectrad-data.part").write_bytes(b"half")
    taken.path.unlink()

    events = events_of(play(host, source, max_size="1 MB"), "clip")
    assert len({event["path"] for event in events} - {str(cut.path)}) == 6
    for path, data in foreign.items():
        assert path.read_bytes() == data
        path.unlink()
    assert [str(clip.path) for clip in clips_in(folder)] == [e["path"] for e in events[-3:]]


def test_the_same_clip_twice_gets_two_names(host, folder):
    source = recording(host, band_with(0.6, (0.3, 0.05, 40e3, -20)))
    play(host, source)
    play(host, source)
    first, second = clips_in(folder)
    assert first.path != second.path and (first.time_ns, first.data) == (
        second.time_ns,
        second.data,
    )


@pytest.mark.parametrize("kills", [8, pytest.param(100, marks=pytest.mark.full)])
def test_a_kill_leaves_no_half_clip_under_a_final_name(host, folder, kills):
    keys = {"sample_rate": "50k", "max_size": "400 kB"}
    config = host.write_config(with_clips(flood(host, 2, loop=True), free_endpoint(), **keys))
    folder.mkdir()
    moments = random.Random(1)
    for _ in range(kills):
        before = set(folder.glob("*.cs16"))
        daemon = host.start(config)
        wait_until(lambda: set(folder.glob("*.cs16")) - before, "a clip")
        time.sleep(moments.uniform(0, 0.03))
        daemon.process.send_signal(signal.SIGKILL)
        daemon.wait()
        whole = {Clip(path).path for path in folder.glob("*.sigmf-meta")}
        for path in {path for path in folder.iterdir() if NAME.fullmatch(path.name)} - whole:
            # It came between two renames, and the next run will put the metadata in its place.
            (draft,) = folder.glob(".spectrad-meta.*")
            facts = json.loads(draft.read_text())["global"]
            assert (facts["core:dataset"], facts["spectrad:bytes"]) == (
                path.name,
                path.stat().st_size,
            )
        assert bytes_in(folder) <= 400_000
    play(host, recording(host, band_with(0.1)), **keys)
    assert len(clips_in(folder)) > 3


@pytest.mark.full
@pytest.mark.unsanitized
def test_a_writer_that_hangs_costs_clips_but_no_samples_or_memory(host, folder):
    source = flood(host, 4, loop=True, realtime=True)
    daemon = Daemon(host, source, SHAPE, buffer="1s", max_size="2 MB")
    daemon.await_samples(5 * RATE)
    memory_kib = daemon.daemon.proc_status("VmRSS")
    with frozen_thread(daemon.daemon, "clips"):
        daemon.await_samples(8 * RATE)
        frozen = daemon.status()
    assert frozen.clips[0]["dropped"] > 300 and frozen.samples_lost == 0
    written = frozen.clips[0]["written"]
    wait_until(lambda: daemon.status().clips[0]["written"] > written + 2, "more clips")
    assert daemon.daemon.proc_status("VmRSS") < memory_kib + 2048
    daemon.daemon.stop()
    assert bytes_in(folder) <= 2_000_000


@pytest.mark.full
def test_a_full_disk_is_unhealthy_until_there_is_room(host):
    disk = mount_own_disk(host, "1m", filled=1_040_000)
    daemon = Daemon(host, trigger="manual", path=str(disk / "clips"))
    inside = as_seen_by(daemon.daemon, disk)
    daemon.await_samples(30_000)
    assert "No space left" in daemon.ctl("capture", "--last", "200ms").stderr
    daemon.await_samples(150_000)
    assert "No space left" in daemon.await_health(503) and not clips_in(inside / "clips")
    os.truncate(inside / "filler", 0)
    daemon.await_health(200)
    daemon.control.capture(0.2)
    assert len(clips_in(inside / "clips")) == 1
    daemon.daemon.stop()
