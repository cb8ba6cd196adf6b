"""`interval`, `bins`, `dtype` and `queue`, held against scipy and a plain output beside them."""

import subprocess
import threading

import numpy as np
import pytest
import zmq

import oracle
from harness import PATIENCE_S, file_source, free_endpoint, pipeline
from operator_rigs import BAND, Controller, Service, assert_unbroken, band, next_spectrum
from t760 import T760
from test_live_streams import RATE, TUNING, await_fresh_subscription, tagged

RULES = {"mean": np.mean, "max": np.max, "min": np.min}
SWEEP = {"ranges": [{"start": "100.2M", "stop": "101.2M"}, {"start": "144M", "stop": "144.5M"}]}


def launch(program, source, shape, lossless=True, compute=None, top=None, **sections):
    """Returns the daemon, and subscribers to a plain output and to a shaped one."""
    plain, shaped = free_endpoint(), free_endpoint()
    config = pipeline(source, plain, lossless=lossless, **sections)
    config["outputs"].append({"type": "zmq", "bind": shaped, "lossless": lossless, **shape})
    daemon = program.start(program.write_config(config, compute=compute, **(top or {})))
    return daemon, program.subscribe(plain), program.subscribe(shaped)


def to_the_end(*subscribers):
    for subscriber in subscribers:
        subscriber.status("finished")


def levels(message):
    if message["dtype"] == "<f4":
        return message.values
    return message["offset_db"] + message["step_db"] * message.values.astype(float)


def greatest(values, joined):
    return np.maximum.reduceat(values, np.arange(0, len(values), joined))


def growing_noise(program, frames):
    count = 128 * (frames + 1)
    data = oracle.encode(oracle.noise(count, -20) * np.linspace(0.01, 1, count), "cf32")
    (program.folder / "a.cf32").write_bytes(data)
    return file_source("a.cf32", "cf32"), oracle.frame_powers(oracle.decode(data, "cf32"), 1e6, 256)


def test_an_interval_is_all_its_frames_by_each_traces_rule_and_the_end_closes_it(each_build):
    source, powers = growing_noise(each_build, 103)
    sections = {"fft": {"size": 256}, "spectrum": {"average": 10, "traces": list(RULES)}}
    _, plain, shaped = launch(each_build, source, {"interval": "5.12ms"}, **sections)
    to_the_end(plain, shaped)
    for trace, rule in RULES.items():
        spectra = shaped.spectra(trace)
        places = [(m["sequence"], m["first_sample"], m["frames"]) for m in spectra]
        assert places == [(0, 0, 40), (1, 5120, 40), (2, 10240, 23)]
        for joined, first in zip(spectra, plain.spectra(trace)[::4]):
            frames = powers[40 * joined["sequence"] :][:40]
            oracle.assert_close(joined.values, rule(frames, axis=0), powers.max())
            assert joined["time_ns"] == first["time_ns"] and "joined_bins" not in joined.header
            assert joined["duration_s"] == pytest.approx(len(frames) * 128e-6)


@pytest.mark.parametrize("most, joined", [(100, 3), (64, 4), (1, 256), (256, 1)])
def test_bins_are_the_greatest_of_their_neighbours_and_lie_at_their_middle(host, most, joined):
    source, _ = growing_noise(host, 20)
    sections = {"fft": {"size": 256}, "spectrum": {"average": 10}}
    _, plain, shaped = launch(host, source, {"bins": most}, **sections)
    to_the_end(plain, shaped)
    assert len(shaped.spectra()) == 2
    for coarse, fine in zip(shaped.spectra(), plain.spectra()):
        assert np.array_equal(coarse.values, greatest(fine.values, joined))
        assert coarse["bins"] == len(coarse.values) <= most
        assert coarse.header.get("joined_bins", 1) == joined
        assert coarse["start_hz"] == pytest.approx(fine.hz[:joined].mean())
        assert (coarse["step_hz"], coarse["rbw_hz"]) == (joined * fine["step_hz"], fine["rbw_hz"])


def test_bytes_are_within_half_a_step_of_noise_a_pure_tone_and_silence(each_build):
    parts = oracle.noise(256, -20), oracle.tone(256, 0.25), np.zeros(256)
    (each_build.folder / "a.cf32").write_bytes(oracle.encode(np.concatenate(parts), "cf32"))
    sections = {"fft": {"size": 256, "overlap": 0}, "spectrum": {"average": 1}}
    _, plain, shaped = launch(
        each_build, file_source("a.cf32", "cf32"), {"dtype": "u8"}, **sections
    )
    to_the_end(plain, shaped)
    assert [(m["dtype"], len(m.values)) for m in shaped.spectra()] == [("|u1", 256)] * 3
    for packed, exact in zip(shaped.spectra(), plain.spectra()):
        assert 0 < packed["step_db"] <= np.ptp(exact.values) / 255 + 0.0011
        assert np.abs(levels(packed) - exact.values).max() <= packed["step_db"] / 2 + 1e-6


def test_sweeps_are_joined_whole_and_none_is_left_out(host):
    shape = {"interval": "500ms", "bins": 50, "dtype": "u8"}
    sections = {"sweep": {**SWEEP, "interval": "200ms"}}
    source = {"type": "simulated", "sample_rate": "1M"}
    daemon, plain, shaped = launch(host, source, shape, fft={"size": 256}, **sections)
    shaped.until(lambda m: m.header.get("sequence") == 3)
    daemon.stop()
    to_the_end(plain, shaped)
    spectra = shaped.spectra()
    assert [(m["sequence"], m["range"]) for m in spectra] == [
        (k, k % 2) for k in range(len(spectra))
    ]
    assert len(spectra) < len(plain.spectra())
    starts = [m["sweep"] for m in spectra[::2]] + [np.inf]
    for joined in spectra:
        own = [m for m in plain.spectra() if m["range"] == joined["range"]]
        own = [
            m for m in own if joined["sweep"] <= m["sweep"] < starts[joined["sequence"] // 2 + 1]
        ]
        weights = [m["frames"] for m in own]
        assert joined["frames"] == sum(weights) and joined["bins"] <= 50
        span_s = (own[-1]["time_ns"] - own[0]["time_ns"]) / 1e9 + own[-1]["duration_s"]
        assert joined["duration_s"] == pytest.approx(span_s)
        mean = 10 * np.log10(np.average([10 ** (m.values / 10.0) for m in own], 0, weights))
        error = levels(joined) - greatest(mean, joined["joined_bins"])
        assert np.abs(error).max() <= joined["step_db"] / 2 + 0.001


def test_a_gap_a_retune_and_a_lost_source_each_close_an_interval(host):
    sender = host.context.socket(zmq.XPUB)
    sender.rcvtimeo, sender.xpub_verbose = PATIENCE_S * 1000, True
    sender.bind(endpoint := free_endpoint())
    source = {"type": "zmq", "connect": endpoint, **TUNING}
    sections = {"fft": {"size": 1024, "overlap": 0}, "spectrum": {"average": 2}}
    _, _, shaped = launch(host, source, {"interval": "1h"}, lossless=False, **sections)
    shaped.status("waiting_for_source")
    await_fresh_subscription(sender)
    sender.send(tagged(0, 4096))
    sender.send(tagged(5000, 10240, (11144, "rx_freq", 5.8e9)))
    for _ in range(3):
        shaped.spectrum()
    fields = ("sequence", "first_sample", "frames", "lost_samples", "center_hz", "sample_rate_hz")
    assert [tuple(m[field] for field in fields) for m in shaped.spectra()] == [
        (0, 0, 4, 0, 100e6, RATE),
        (1, 5000, 6, 904, 100e6, RATE),
        (2, 11144, 4, 0, 5.8e9, RATE),
    ]


def test_a_tune_to_the_same_frequency_closes_one_too_and_a_signal_the_last(host):
    control = free_endpoint()
    sections = {"fft": {"size": 256}, "spectrum": {"interval": "20ms"}}
    top = {"control": {"bind": control}}
    daemon, plain, shaped = launch(host, BAND, {"interval": "1h"}, top=top, **sections)
    plain.spectrum()
    assert Controller(host, control).ask("tune", center_hz=100e6)["ok"]
    plain.until(lambda m: m.kind == "spectrum" and m["tuning"] == 1)
    daemon.stop()
    to_the_end(plain, shaped)
    for tuning in (0, 1):
        frames = [
            sum(m["frames"] for m in s.spectra() if m["tuning"] == tuning) for s in (plain, shaped)
        ]
        assert frames[0] == frames[1] > 0


def test_the_first_suspect_spectrum_is_named_in_the_outputs_own_sequence(host):
    (host.folder / "noise.cu8").write_bytes(oracle.encode(oracle.noise(16_000, -20), "cu8"))
    t760 = T760(host, "wrong later")
    source = file_source("noise.cu8", rate=200_000, loop=True, realtime=True)
    keys = {"compute": t760.compute(), "spectrum": {"average": 8}}
    daemon, plain, shaped = launch(host, source, {"interval": "100ms"}, **keys)
    shaped.until(lambda m: m.header.get("sequence") == 4)
    t760.strike()
    theirs, ours = (
        s.until(lambda m: m.header.get("kind") == "gpu_failed") for s in (plain, shaped)
    )
    first_sample = plain.spectra()[theirs["first_suspect_sequence"]]["first_sample"]
    holder = [m for m in shaped.spectra() if m["first_sample"] <= first_sample][-1]
    assert ours["first_suspect_sequence"] == holder["sequence"]
    assert sum(m["frames"] for m in shaped.spectra()) == sum(m["frames"] for m in plain.spectra())
    assert shaped.spectrum()["backend"] != "opencl"
    daemon.stop()


def test_raw_framing_can_be_joined_and_coarsened(host):
    source, powers = growing_noise(host, 20)
    shape = {"framing": "raw", "trace": "max", "interval": "1s", "bins": 8}
    sections = {"fft": {"size": 256}, "spectrum": {"average": 10, "traces": list(RULES)}}
    _, plain, shaped = launch(host, source, shape, **sections)
    to_the_end(plain)
    assert shaped.socket.poll(PATIENCE_S * 1000)
    (values,) = shaped.socket.recv_multipart()
    oracle.assert_close(np.frombuffer(values, "<f4"), greatest(powers.max(0), 32), powers.max())


def test_a_reload_changes_the_shape_and_the_queue(host):
    def shaped(**keys):
        config = band("a", endpoint)
        config["outputs"][0].update(keys)
        return config

    endpoint = free_endpoint()
    service, subscriber = Service(host, shaped(interval="1h", bins=16)), host.subscribe(endpoint)
    first = subscriber.until(lambda m: m.kind == "status" and m["spectra"] > 0)
    assert service.reload(shaped(interval="1h", bins=16)).endswith("kept a")
    assert service.reload(shaped(bins=32)).endswith("restarted a")
    last = subscriber.spectrum()
    assert (last["run"], last["bins"]) == (first["run"], 16)
    subscriber.until(lambda m: m.header.get("bins") == 32)
    assert service.reload(shaped(bins=32, queue=8)).endswith("kept a")
    assert service.daemon.log.count("anew") == 1


def test_a_neighbours_new_size_leaves_a_short_queues_subscribers_connected(host):
    def both(size):
        pipelines = band("a", endpoint), band("b", endpoint, size)
        for one in pipelines:
            one["outputs"][0]["queue"] = 64
        return pipelines

    endpoint = free_endpoint()
    service, subscriber = Service(host, *both(1024)), host.subscribe(endpoint)
    next_spectrum(subscriber, "a")
    for size in 2048, 256, 4096:
        assert service.reload(*both(size)).endswith("kept a; restarted b")
    assert "anew" not in service.daemon.log
    assert_unbroken(subscriber, "a")
    service.reload(*both(8192))  # Twice the last, but eight times what the socket was made for.
    assert service.daemon.log.count("anew") == 1


def test_with_a_short_queue_a_slow_subscriber_costs_a_fast_one_nothing(host):
    endpoint, done = free_endpoint(), threading.Event()
    config = band("a", endpoint, 4096, spectrum={"interval": "100ms", "traces": list(RULES)})
    config["outputs"][0]["queue"] = 4
    Service(host, config)
    fast, slow = host.subscribe(endpoint), host.subscribe(endpoint, rcvhwm=1, rcvbuf=4096)

    def dawdle():
        while not done.wait(0.2):
            slow.receive()

    dawdler = threading.Thread(target=dawdle)
    dawdler.start()
    try:
        first = fast.spectrum()["sequence"] + 1
        fast.until(lambda m: m.header.get("sequence", 0) > first + 50)
    finally:
        done.set()
        dawdler.join()
    for trace in RULES:
        assert {m["sequence"] for m in fast.spectra(trace)} >= set(range(first, first + 50))
    heard = [m["sequence"] for m in slow.seen if m.kind == "spectrum"]
    assert len(heard) < len(RULES) * (heard[-1] - heard[0])  # It was slow enough to lose some.


@pytest.mark.parametrize("queue", [1, 8])
def test_a_short_queue_keeps_little_for_one_who_stalls_and_costs_a_reader_nothing(host, queue):
    endpoint = free_endpoint()
    shape = {"fft": {"size": 4096, "overlap": 0}, "spectrum": {"average": 1, "traces": list(RULES)}}
    config = pipeline(file_source("-", live=False), endpoint, **shape)
    config["outputs"][0]["queue"] = queue
    daemon = host.start(host.write_config(config), stdin=subprocess.PIPE)
    reader, stalled = host.subscribe(endpoint), host.subscribe(endpoint, rcvhwm=1, rcvbuf=4096)
    reader.status()
    stalled.status()
    for sequence in range(40):
        daemon.process.stdin.write(bytes(2 * 4096))
        daemon.process.stdin.flush()
        assert [reader.spectrum()["sequence"] for _ in RULES] == [sequence] * 3
    stalled.until(lambda m: m.kind == "status" and m["spectra"] == 40)
    # The subscriber has two of its own, and one is under way.
    assert 0 < sum(m.kind == "spectrum" for m in stalled.seen) <= queue + 5


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"interval": 0}, "'interval' must be from"),
        ({"bins": 0}, "'bins' must be from"),
        ({"queue": 0}, "'queue' must be from"),
        ({"dtype": "u16"}, "f32"),
        ({"dtype": "u8", "framing": "raw"}, "no header for the scale"),
        ({"framing": "iq", "interval": 1}, "'interval' shapes spectra"),
        ({"framing": "iq", "bins": 4}, "'bins' shapes spectra"),
        ({"framing": "iq", "dtype": "f32"}, "'dtype' shapes spectra"),
        ({"framing": "iq", "trace": "mean"}, "'trace' is only for 'framing: raw'"),
        ({"pass_tags": True}, "'pass_tags' is only for 'framing: iq'"),
        ({"framing": "iq"}, "iq framing needs an endpoint of its own"),
        ({"queue": 4}, "'queue' must be the same"),
    ],
)
def test_what_makes_no_sense_is_refused(host, keys, cause):
    first = band("a", endpoint := free_endpoint())
    first["outputs"][0].update(keys)
    done = host.call("check", host.write_config(first, band("b", endpoint)))
    assert done.returncode == 2 and cause in done.stderr


def test_check_tells_the_shape_and_warns_of_what_does_nothing_or_drops(host):
    config = band("a", free_endpoint(), spectrum={"traces": list(RULES)})
    config["outputs"][0].update(interval="2s", bins=512, dtype="u8", queue=2)
    done = host.call("check", host.write_config(config))
    said = done.stdout + done.stderr
    assert done.returncode == 0
    assert "joined over 2 s, at most 512 bins, a byte a bin, queueing up to 2 messages" in said
    assert "'bins' joins nothing" in said and "3 messages at once" in said
