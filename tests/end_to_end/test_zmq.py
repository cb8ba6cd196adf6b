"""The wire, and what subscribers can and cannot do to the daemon."""

import os
import subprocess
import time

import pytest

import oracle
from harness import file_source, free_endpoint, pipeline

BAND = {"type": "simulated", "sample_rate": "250k"}

# Keeps what a subscriber does not read in the daemon's queue, rather than in its own.
NARROW = {"rcvhwm": 1, "rcvbuf": 4096}


@pytest.fixture
def noise_file(tmp_path):
    (tmp_path / "noise.cu8").write_bytes(oracle.encode(oracle.noise(1 << 21, -20), "cu8"))
    return file_source("noise.cu8")


def test_a_header_has_every_field(host, tmp_path):
    (tmp_path / "a.cs8").write_bytes(bytes(2 * 5000))
    before = time.time_ns()
    source = file_source("a.cs8", "cs8", "2M", center_frequency="100M", frequency_offset="-125M")
    subscriber = host.run_to_end(source, fft={"size": 1024}, spectrum={"average": 5})
    first, second = subscriber.spectra()
    assert before < first["time_ns"] < time.time_ns()
    assert second.header == {
        "version": 1,
        "node": first["node"],
        "pipeline": "test",
        "trace": "mean",
        "run": subscriber.seen[-1]["run"],
        "sequence": 1,
        "time_ns": first["time_ns"] + 2560 * 500,
        "first_sample": 2560,
        "frames": 3,
        "duration_s": 0.000768,
        "gain_db": None,
        "tuning": 0,
        "lost_samples": 0,
        "center_hz": 100e6,
        "sample_rate_hz": 2e6,
        "start_hz": 99e6,
        "step_hz": 1953.125,
        "bins": 1024,
        "fft_size": 1024,
        "window": "hann",
        "rbw_hz": 2929.6875,
        "unit": "dBFS",
        "dtype": "<f4",
        "backend": first["backend"],
    }
    last = subscriber.seen[-1]
    assert (last["samples_in"], last["samples_discarded"], last["spectra"]) == (5000, 392, 2)


def test_pipelines_share_an_endpoint_however_it_is_spelled(host):
    endpoint = free_endpoint()
    other_spelling = endpoint.replace("127.0.0.1", "localhost")
    host.start(
        host.write_config(
            pipeline(BAND, endpoint, name="a"), pipeline(BAND, other_spelling, name="ab")
        )
    )
    for name in ("a", "ab"):
        subscriber = host.subscribe(endpoint, [f"spectrum/{name}/"])
        assert {subscriber.receive()["pipeline"] for _ in range(4)} == {name}


@pytest.mark.parametrize("lossless", [False, True])
def test_connect_reaches_a_subscriber_that_binds_later(host, lossless):
    endpoint = free_endpoint()
    outputs = [{"type": "zmq", "connect": endpoint, "lossless": lossless}]
    daemon = host.start(host.write_config({"name": "test", "source": BAND, "outputs": outputs}))
    daemon.await_log("computing with")
    spectrum = host.subscribe(endpoint, bind=True).spectrum()
    assert spectrum["sequence"] == 0 or not lossless
    daemon.stop()


def test_ipc_never_takes_a_path_that_is_in_use(host, tmp_path):
    (tmp_path / "notes").write_text("precious")
    done = host.call("run", host.write_config(pipeline(BAND, f"ipc://{tmp_path}/notes")))
    assert (done.returncode, (tmp_path / "notes").read_text()) == (1, "precious")

    config = host.write_config(pipeline(BAND, f"ipc://{tmp_path}/s"))
    first = host.start(config)
    run = host.subscribe(f"ipc://{tmp_path}/s").spectrum()["run"]
    assert "in use" in host.call("run", config).stderr
    first.process.kill()
    first.wait()
    host.start(config)
    assert host.subscribe(f"ipc://{tmp_path}/s").spectrum()["run"] != run


def test_lossless_waits_for_a_subscription_to_its_spectra(host, noise_file):
    endpoint = free_endpoint()
    host.start(host.write_config(pipeline(noise_file, endpoint, lossless=True)))
    bystander = host.subscribe(endpoint, ["status/", "spectrum/other/", "spectrum/test/max/"])
    for _ in range(2):
        status = bystander.status()
        assert (status["state"], status["samples_in"]) == ("waiting_for_subscriber", 0)
    assert host.subscribe(endpoint, ["spec"], rcvhwm=0).spectrum()["sequence"] == 0
    assert bystander.status("running", "finished")["state"] == "running"


def test_lossless_gives_the_slowest_subscriber_everything(host, noise_file):
    endpoint = free_endpoint()
    config = pipeline(noise_file, endpoint, lossless=True, spectrum={"average": 1})
    daemon = host.start(host.write_config(config))
    subscriber = host.subscribe(endpoint, **NARROW)
    subscriber.spectrum()
    time.sleep(1.5)
    subscriber.until(lambda message: message.header.get("sequence") == 1990)
    time.sleep(1.5)  # Longer than any linger, with the rest of the file queued.
    assert subscriber.status("finished")["spectra"] == 2047
    assert [message["sequence"] for message in subscriber.spectra()] == list(range(2047))
    assert daemon.wait() == 0


@pytest.mark.parametrize("transport", ["ipc", "tcp"])
def test_lossless_delivers_the_end_to_a_subscriber_that_is_behind(host, tmp_path, transport):
    """All of it fits in the kernel's buffers, so ZeroMQ is done long before the subscriber."""
    endpoint = free_endpoint() if transport == "tcp" else f"ipc://{tmp_path}/s"
    (tmp_path / "a.cu8").write_bytes(bytes(2 * 16 * 150))
    keys = {"fft": {"size": 16, "overlap": 0}, "spectrum": {"average": 1}}
    config = pipeline(file_source("a.cu8"), endpoint, lossless=True, **keys)
    daemon = host.start(host.write_config(config))
    subscriber = host.subscribe(endpoint, rcvhwm=1)
    daemon.await_log("finished")
    for topic in ("late", "later"):
        time.sleep(0.3)
        subscriber.socket.subscribe(topic)
    assert subscriber.status("finished")["spectra"] == len(subscriber.spectra()) == 150
    assert daemon.wait() == 0


@pytest.mark.unsanitized  # Under one, the slots in flight take longer than a stop allows.
@pytest.mark.parametrize("topic", ["spectrum/", ""])
def test_a_signal_ends_a_held_up_lossless_pipeline_in_good_order(host, noise_file, topic):
    endpoint = free_endpoint()
    config = pipeline(
        {**noise_file, "loop": True}, endpoint, lossless=True, spectrum={"average": 1}
    )
    daemon = host.start(host.write_config(config))
    monitor = host.subscribe(endpoint, ["status/"])
    monitor.status()
    stalled = host.subscribe(endpoint, [topic], **NARROW)
    stalled.spectrum()
    daemon.await_log("not reading")
    daemon.stop()
    assert f"finished: {monitor.status('finished')['spectra']} spectra" in daemon.log
    assert "did not stop in time" not in daemon.log


def test_lossless_waits_again_when_its_subscriber_leaves(host, noise_file):
    endpoint = free_endpoint()
    host.start(host.write_config(pipeline({**noise_file, "loop": True}, endpoint, lossless=True)))
    bystander, leaver = host.subscribe(endpoint, ["status/"]), host.subscribe(
        endpoint, ["spectrum/"]
    )
    leaver.spectrum()
    leaver.socket.close()
    waiting = bystander.until(lambda m: m["state"] == "waiting_for_subscriber" and m["spectra"] > 0)
    assert host.subscribe(endpoint).spectrum()["sequence"] == waiting["spectra"]


def test_a_subscriber_that_never_reads_cannot_hold_up_a_signal(host, noise_file):
    endpoint = free_endpoint()
    config = pipeline({**noise_file, "loop": True}, endpoint, spectrum={"average": 1})
    daemon = host.start(host.write_config(config))
    stalled = host.subscribe(endpoint, **NARROW)
    stalled.spectrum()
    time.sleep(0.5)
    daemon.stop()


def test_a_subscriber_that_never_reads_harms_no_other(host, tmp_path):
    """With the largest messages, of 4 MiB. Each is sent only when the last has been received."""
    endpoint = free_endpoint()
    fft = {"size": 1 << 20, "overlap": 0}
    config = pipeline(file_source("-", live=False), endpoint, fft=fft, spectrum={"average": 1})
    daemon = host.start(host.write_config(config), stdin=subprocess.PIPE)
    healthy, stalled = host.subscribe(endpoint), host.subscribe(endpoint, **NARROW)
    healthy.status()
    stalled.status()

    def pass_one():
        daemon.process.stdin.write(bytes(2 << 20))
        daemon.process.stdin.flush()
        healthy.seen.clear()
        return healthy.spectrum()["sequence"]

    assert [pass_one() for _ in range(3)] == [0, 1, 2]
    before_kib = daemon.proc_status("VmRSS")
    assert [pass_one() for _ in range(3, 45)] == list(range(3, 45))
    # A sanitizer keeps freed memory, so the budget holds only for the real build.
    if "SPECTRAD_BUILD" not in os.environ:
        queue_kib, in_transit_kib = 16 * 4096, 3 * 4096
        assert daemon.proc_status("VmHWM") - before_kib <= queue_kib + in_transit_kib

    stalled.until(lambda message: message.kind == "status" and message["spectra"] == 45)
    pass_one()
    stalled.until(lambda message: message.header.get("sequence") == 45)
    sequences = [message["sequence"] for message in stalled.spectra()]
    assert sequences[0] == 0 and len(sequences) < 25
