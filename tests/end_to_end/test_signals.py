"""Signal events and named channels, from samples in to messages out."""

import subprocess
import threading

import numpy as np
import pytest

from bursts import CENTER, NOISE_RMS, RATE, Burst, Recording, mismatches, scatter
from harness import file_source, free_endpoint, free_port, pipeline, wait_until
from live_rigs import SHAPE, SoapyRadio
from log_rigs import read_sweeps
from operator_rigs import Controller, Service, metrics


def is_event(message, kind):
    return message.kind == "event" and message["kind"] == kind


def events(subscriber, kind="signal"):
    return [message for message in subscriber.seen if is_event(message, kind)]


def next_event(subscriber, kind, hz):
    return subscriber.until(lambda m: is_event(m, kind) and abs(m["center_hz"] - hz) < 1000)


def found_in(program, recording, detect=None, **spectrum):
    keys = recording.pipeline(program.folder, **spectrum)
    subscriber = program.run_to_end(**keys, detect=detect or {"threshold": 10})
    signals = events(subscriber)
    assert len({signal["id"] for signal in signals}) == subscriber.seen[-1]["signals"]
    return [recording.burst_of(signal) for signal in signals]


@pytest.mark.parametrize(
    "size, most_snr_db, seed",
    [
        (512, 60, 1),
        pytest.param(512, 60, 8, marks=pytest.mark.full),
        pytest.param(512, 16, 2, marks=pytest.mark.full),
        pytest.param(256, 40, 3, marks=pytest.mark.full),
        pytest.param(2048, 60, 4, marks=pytest.mark.full),
    ],
)
def test_each_of_a_thousand_bursts_gives_one_signal(host, size, most_snr_db, seed):
    recording = Recording(768_000 // size, size, seed=seed)
    sent = scatter(recording, 1000, 16, most_snr_db)
    assert mismatches(found_in(host, recording), sent) == ([], [])


@pytest.mark.parametrize(
    "first, second",
    [
        (Burst(40.9, 3.4, 102.1, 25), Burst(46.015, 12, 128.3, 59.5)),
        (Burst(41.02, 8.9, 77.4, 57), Burst(41.6, 4.4, 98, 55)),
        (Burst(41.02, 3.7, 173.2, 59), Burst(41.8, 7.9, 147, 40.6)),
    ],
)
def test_the_smear_of_a_bursts_first_sliver_joins_it_to_no_neighbour(host, first, second):
    recording = Recording(70, size=1024)
    recording.add(first)
    recording.add(second)
    assert mismatches(found_in(host, recording), [first, second]) == ([], [])


def test_events_cost_a_csv_log_no_spectra(host):
    recording, log = Recording(300), host.folder / "log.csv"
    scatter(recording, 30, 25, 40)
    config = {"name": "test", **recording.pipeline(host.folder), "detect": {}}
    config["outputs"] = [{"type": "csv", "path": str(log)}]
    daemon = host.start(host.write_config(config))
    assert daemon.wait() == 0, daemon.log
    rows = [row for [row] in read_sweeps(log.read_text())]
    assert (len(rows), sum(row.frames for row in rows)) == (5, 300 * 16 - 1)


@pytest.mark.parametrize("rate", [8000, pytest.param(250_000, marks=pytest.mark.full)])
def test_an_hour_of_noise_gives_no_signal(host, rate):
    daemon, subscriber = host.launch(
        file_source("-", rate=rate, live=False),
        stdin=subprocess.PIPE,
        lossless=True,
        spectrum={"average": 16},
        detect={"threshold": 10},
    )

    def feed():
        # Uniform bytes are white, and a frame's sum of them is Gaussian.
        random = np.random.SFC64(1)
        with daemon.process.stdin as pipe:
            for _ in range(36_000):
                pipe.write(random.random_raw(rate // 40).tobytes())

    threading.Thread(target=feed, daemon=True).start()
    while (last := subscriber.receive()).kind != "status" or last["state"] != "finished":
        assert last.kind != "event", last.header
        subscriber.seen.clear()
    assert (last["position"], last["signals"]) == (3600 * rate, 0)


@pytest.mark.parametrize("shape", [{}, {"fft": {"size": 256}, "spectrum": {"average": 16}}])
def test_a_real_transmission_is_found(host, recordings, shape):
    source = {"type": "file", "path": str(recordings / "g001_433.92M_250k.cu8")}
    subscriber = host.run_to_end(source, detect={}, **shape)
    [signal] = [event for event in events(subscriber) if event["peak_db"] > -15]
    start_s = (signal["time_ns"] - subscriber.spectra()[0]["time_ns"]) / 1e9
    assert signal["center_hz"] == pytest.approx(433_926_000, abs=500)
    assert (start_s, start_s + signal["duration_s"]) == pytest.approx((0.28, 0.49), abs=0.1)


@pytest.mark.parametrize(
    "spectrum",
    [{"scale": "density"}, {"traces": ["max"]}, {"traces": ["min", "max", "mean"]}],
    ids=str,
)
def test_any_scale_or_trace_will_do(each_build, spectrum):
    recording = Recording(200)
    sent = scatter(recording, 30, 25, 40)
    assert mismatches(found_in(each_build, recording, **spectrum), sent) == ([], [])


@pytest.mark.parametrize("snr_db", [42, 55])
@pytest.mark.parametrize(
    "modulation",
    [
        {"shift_bins": lambda n: np.where(n // 200 % 2, 20, -20)},
        {"shift_bins": lambda n: 30 * np.sin(n / 150)},
        {"keying": lambda n: np.random.default_rng(1).integers(0, 2, len(n))[n // 100]},
    ],
    ids=["fsk", "fm", "ook"],
)
def test_a_modulated_burst_is_one_signal(host, modulation, snr_db):
    recording, sent = Recording(150), Burst(70.3, 20, 100, snr_db)
    recording.add(sent, **modulation)
    assert mismatches(found_in(host, recording), [sent]) == ([], [])


def test_a_tone_in_digital_silence_is_one_signal(host):
    recording, sent = Recording(100), Burst(30.5, 20, 100.3, 60)
    recording.samples[:] = 0
    recording.add(sent)
    assert mismatches(found_in(host, recording), [sent]) == ([], [])


def test_a_short_last_spectrum_and_a_dc_offset_are_no_signal(host):
    recording = Recording(10 + 2 / 64, size=16_384, average=64)
    recording.samples += 0.01
    assert found_in(host, recording, {"threshold": 5}) == []


def test_a_flood_of_events_reaches_a_lossless_subscriber_before_the_end(host):
    recording = Recording(4, size=65_536, average=8)
    lines = np.zeros(recording.size, complex)
    lines[10::21] = 10 ** (recording.floor_db / 20 + 1.5) * recording.size
    recording.samples += np.resize(np.fft.ifft(lines), len(recording.samples))
    keys = recording.pipeline(host.folder)
    subscriber = host.run_to_end(**keys, detect={"max_open": 3000})
    started, ended = events(subscriber, "signal_started"), events(subscriber)
    assert [e["id"] for e in started] == [e["id"] for e in ended] == list(range(1, 3001))
    assert subscriber.seen[-1]["signals_dropped"] == np.count_nonzero(lines) - 3000
    assert "raise 'threshold' or 'max_open'" in host.daemons[0].log


@pytest.mark.parametrize("scale", ["power", "density"])
@pytest.mark.parametrize("window", ["hann", "flat-top"])
def test_a_channel_has_the_power_that_is_in_it(host, scale, window):
    recording = Recording(120)
    recording.add(Burst(0, 120, 100.37, 50))
    recording.add(Burst(30, 30, -200, 30))
    channels = [
        {"name": "tone", "center_frequency": CENTER + 49_000, "bandwidth": "12.5k"},
        {"name": "noise", "start": CENTER - 60_000, "stop": CENTER - 10_000},
        {"name": "burst", "start": CENTER - 110_000, "stop": CENTER - 90_000},
        {"name": "elsewhere", "start": "144M", "stop": "146M"},
    ]
    keys = recording.pipeline(host.folder, scale=scale)
    keys["fft"]["window"] = window
    last = host.run_to_end(**keys, detect={"channels": channels}).seen[-1]
    tone, noise, burst, elsewhere = last["channels"]
    assert last["channel_unit"] == "dBFS"
    assert tone["power_db"] == pytest.approx(recording.floor_db + 50, abs=0.01)
    assert noise["power_db"] == pytest.approx(10 * np.log10(NOISE_RMS**2 * 50e3 / RATE), abs=0.1)
    shares = [channel["occupancy"] for channel in (tone, noise, burst)]
    assert shares == pytest.approx([1, 0, 0.25], abs=0.02)
    assert elsewhere == dict(name="elsewhere", power_db=None, occupancy=None, duty_cycle=None)


def test_a_retune_an_outage_a_reload_and_a_stop_each_close_a_signal(host):
    radio, endpoint, hz = SoapyRadio(host), free_endpoint(), 100.05e6
    top = {"control": {"bind": f"ipc://{host.folder}/control"}}

    def config(threshold):
        return pipeline(radio.source(), endpoint, detect={"threshold": threshold}, **SHAPE)

    service = Service(host, config(30), **top)
    subscriber, client = host.subscribe(endpoint), Controller(host, top["control"]["bind"])
    subscriber.spectrum()
    assert client.ask("tune", center_hz=100.01e6)["ok"]
    subscriber.until(lambda m: m.kind == "spectrum" and m["center_hz"] == 100.01e6)

    def closed_by(action):
        started = next_event(subscriber, "signal_started", hz)
        action()
        ended = next_event(subscriber, "signal", hz)
        assert [ended[key] for key in ("run", "id")] == [started[key] for key in ("run", "id")]
        return ended

    closed_by(lambda: client.ask("tune", gain=20))
    closed_by(lambda: radio.fail("absent"))
    radio.mend()
    for action in (lambda: service.reload(config(31), **top), service.daemon.stop):
        ended = closed_by(action)
        last = subscriber.status("finished")
        assert (last["run"], last["signals_open"]) == (ended["run"], 0)


def test_a_sweep_finds_a_carrier_and_times_it_by_sweeps(host):
    subscriber = host.run_to_end(
        {"type": "simulated", "sample_rate": "2.4M", "realtime": False, "duration": "2s"},
        sweep={"ranges": [{"start": "90M", "stop": "95M"}, {"start": "97M", "stop": "103M"}]},
        fft={"bin_width": "5k"},
        spectrum={"average": 64},
        detect={},
    )
    [carrier] = [event for event in events(subscriber) if abs(event["center_hz"] - 100.3e6) < 5e3]
    times = sorted({spectrum["time_ns"] for spectrum in subscriber.spectra()})
    assert carrier["time_ns"] == times[0]
    assert carrier["duration_s"] * 1e9 == pytest.approx(2 * times[-1] - times[-2] - times[0])
    assert carrier["peak_db"] == pytest.approx(-20, abs=1.5)


def test_a_channels_name_stays_text_in_metrics_and_ctl(host):
    name, port, control = 'a "b" \\ é', free_port(), f"ipc://{host.folder}/control"
    source = {"type": "simulated", "sample_rate": "250k", "center_frequency": "100M"}
    channels = [{"name": name, "center_frequency": 100_031_250, "bandwidth": "5k"}]
    config = pipeline(source, free_endpoint(), detect={"channels": channels})
    Service(host, config, http={"listen": f"127.0.0.1:{port}"}, control={"bind": control})
    labels = r'pipeline="test",channel="a \"b\" \\ é"'
    wait_until(lambda: metrics(port).get(f"channel_occupancy_ratio{{{labels}}}") == 1, "a figure")
    figures = metrics(port)
    assert figures[f'channel_power_decibels{{{labels},unit="dBFS"}}'] == pytest.approx(-20, abs=0.1)
    assert figures['signals_open{pipeline="test"}'] > 0
    said = host.call("ctl", "status", "--endpoint", control).stdout
    assert f"{name}: -20.0 dBFS, 100.0% occupied" in said


def test_a_threshold_that_noise_will_cross_is_warned_of(host):
    found_in(host, Recording(20, average=1), {"threshold": 10})
    assert "noise alone will cross a threshold of 10 dB; raise it to 14" in host.daemons[0].log


CHANNEL = {"name": "a", "start": "1M", "stop": "2M"}


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"detect": {"treshold": 10}}, "did you mean 'threshold'"),
        ({"detect": {"threshold": -60}}, "'threshold' must be from"),
        ({"detect": {"hysteresis": 6}}, "at most half of 'threshold'"),
        ({"detect": {"ignore": [{"start": "2M", "stop": "1M"}]}}, "not above 'start'"),
        ({"detect": {"ignore": [{"start": "2M", "bandwidth": "1M"}]}}, "give either"),
        ({"detect": {"channels": [CHANNEL, CHANNEL]}}, "as another channel's is"),
        ({"detect": {"channels": [{**CHANNEL, "name": "a\x1b"}]}}, "printable"),
        ({"detect": {"channels": [CHANNEL]}, "spectrum": {"traces": "max"}}, "needs 'mean'"),
        ({"detect": {"occupancy_window": "1h"}}, "only for 'channels'"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(host, keys, cause):
    config = host.write_config(pipeline({"type": "simulated"}, free_endpoint(), **keys))
    done = host.call("check", config)
    assert done.returncode == 2 and cause in done.stderr, done.stderr
