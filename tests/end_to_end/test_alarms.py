"""Alarms, from samples in to events, status, metrics and clips."""

import math
import subprocess

import numpy as np
import pytest
from pytest import approx

from clip_rigs import CENTER, RATE, START_NS, band_with, clips_in, events_of, play, recording
from harness import file_source, free_endpoint, free_port, pipeline
from live_rigs import SoapyRadio
from operator_rigs import BAND, Controller, Service, band, metrics
from oracle import encode, noise

SPECTRUM_S = 0.0512
SHAPE = {"fft": {"size": 512}, "spectrum": {"average": 50}}
CHANNEL = {"center_frequency": CENTER + 40e3, "bandwidth": "10k"}


def turns(subscriber, name):
    """The state and the time of each of that alarm's events."""
    events = [event for event in events_of(subscriber, "alarm") if event["name"] == name]
    return [(event["state"], (event["time_ns"] - START_NS) / 1e9) for event in events]


def at(state, time_s):
    return state, approx(time_s, abs=SPECTRUM_S)


def watched(program, samples, *alarms, **shape):
    source = recording(program, samples, "cf32")
    return program.run_to_end(source, **{**SHAPE, **shape}, alarms=list(alarms))


def states(status):
    return [alarm["raised"] for alarm in status["alarms"]]


@pytest.mark.parametrize("scale", ["power", "density"])
def test_a_carrier_and_a_jammer_raise_and_clear_at_their_times(each_build, scale):
    samples = band_with(4, (0.5, 0.2, 40e3, -20), (1, 1, 40e3, -20))
    samples[5 * RATE // 2 : 7 * RATE // 2] += noise(RATE, -15, seed=1)
    subscriber = watched(
        each_build,
        samples,
        {"name": "carrier", **CHANNEL, "above": -25, "for": "300ms"},
        {"name": "jammer", "above": -18},
        {"name": "silence", **CHANNEL, "below": -50, "for": "400ms"},
        spectrum={"average": 50, "scale": scale},
    )
    assert turns(subscriber, "carrier") == [at("raised", 1), at("cleared", 2)]
    assert turns(subscriber, "jammer") == [at("raised", 2.5), at("cleared", 3.5)]
    assert turns(subscriber, "silence") == [
        *(at("raised", 0), at("cleared", 1), at("raised", 2), at("cleared", 2.5)),
        at("raised", 3.5),
    ]
    raised = next(event for event in events_of(subscriber, "alarm") if event["name"] == "carrier")
    assert (raised["level_db"], raised["unit"]) == (approx(-20, abs=0.05), "dBFS")
    last = subscriber.seen[-1]
    assert states(last) == [False, False, True]
    assert last["alarms"][1]["level_db"] == approx(-50, abs=0.3)


def test_an_alarm_waits_for_its_time_and_keeps_through_its_hysteresis(host):
    samples = band_with(3, (0, 1, 40e3, -20), (1, 1, 40e3, -27), (2, 1, 40e3, -29))
    subscriber = watched(host, samples, {"name": "a", **CHANNEL, "above": -25, "for": "500ms"})
    assert turns(subscriber, "a") == [at("raised", 0), at("cleared", 2)]
    first = subscriber.seen.index(events_of(subscriber, "alarm")[0])
    before = [m for m in subscriber.seen[:first] if m.kind == "spectrum"]
    assert len(before) + 1 == math.ceil(0.5 / SPECTRUM_S)


def test_a_quiet_range_is_right_beside_a_far_stronger_one(host):
    samples = band_with(0.3, (0, 0.3, -100e3, 0), noise_db=-110)[RATE // 100 : -RATE // 100]
    keys = {"fft": {"size": 500, "window": "kaiser", "beta": 20}, "calibration": {"offset": -10}}
    quiet = {"name": "quiet", "start": CENTER, "stop": CENTER + 100e3, "above": 0}
    (alarm,) = watched(host, samples, quiet, **keys).seen[-1]["alarms"]
    assert (alarm["level_db"], alarm["unit"]) == (approx(-124, abs=0.5), "dBm")


@pytest.fixture
def quiet_table(host):
    source = recording(host, band_with(2, (0, 2, -60e3, -20)), "cf32")
    flags = ["--format", "cf32", "--rate", RATE, "--center", CENTER, "--size", 512]
    done = host.call("analyze", source["path"], *flags, "-o", host.folder / "quiet.csv")
    assert done.returncode == 0, done.stderr
    return {"name": "intruder", "reference": "quiet.csv", "over": 6}


def test_a_newcomer_is_over_the_reference_and_an_old_station_is_not(host, quiet_table):
    # The last spectrum has one frame, whose noise is far over the reference.
    samples = band_with(3, (0, 3, -60e3, -20), (1, 1, 40e3, -60))[: 58 * 50 * 256 + 512]
    elsewhere = {**quiet_table, "name": "elsewhere", "start": CENTER - 1e5, "stop": CENTER}
    subscriber = watched(host, samples, quiet_table, elsewhere)
    assert turns(subscriber, "intruder") == [at("raised", 1), at("cleared", 2)]
    assert turns(subscriber, "elsewhere") == []
    assert events_of(subscriber, "alarm")[0]["unit"] == "dB"


@pytest.mark.parametrize(
    "alarm, shape, words",
    [
        ({}, {"fft": {"size": 256}}, "it has bins of 488.28125 Hz"),
        ({}, {"fft": {"size": 1024}}, "its reference lacks"),
        ({}, {"spectrum": {"scale": "density"}}, "is in dBFS, and the spectra are in dBFS/Hz"),
        ({}, {"spectrum": {"traces": ["max"]}}, "needs 'mean'"),
        ({"reference": "gone.csv"}, {}, "gone.csv"),
        ({"reference": "log.csv"}, {}, "is a log; make a table"),
        ({"above": -30}, {}, "just one of"),
        ({"hysteresis": 6}, {}, "would never clear"),
        ({"start": "434M", "stop": "435M"}, {}, "is not all within the band"),
        ({"start": "434M"}, {}, "'stop'"),
        ({"name": "a\nb"}, {}, "printable"),
    ],
)
def test_an_alarm_that_could_not_work_is_refused(host, quiet_table, alarm, shape, words):
    source = recording(host, band_with(0.1), "cf32")
    (host.folder / "log.csv").write_text("2026-03-01, 12:00:00, 1000, 1020, 10.00, 1, -60, -61\n")
    keys = {**SHAPE, **shape, "alarms": [{**quiet_table, **alarm}]}
    done = host.call("check", host.write_config(pipeline(source, free_endpoint(), **keys)))
    assert done.returncode == 2 and words in done.stderr, done.stderr


def test_the_state_is_unknown_while_the_radio_is_away_or_tuned_elsewhere(host):
    radio, endpoint, control, port = SoapyRadio(host), free_endpoint(), free_endpoint(), free_port()
    name = 'a "b"'
    alarm = {"name": name, "center_frequency": "100.05M", "bandwidth": "5k", "above": -16}
    config = pipeline(radio.source(), endpoint, fft={"size": 256}, alarms=[alarm])
    Service(host, config, control={"bind": control}, http={"listen": f"127.0.0.1:{port}"})
    subscriber = host.subscribe(endpoint, ("status/", "event/"))
    metric = r'alarm_raised{pipeline="test",alarm="a \"b\""}'

    def await_state(raised):
        subscriber.until(lambda m: m.kind == "status" and states(m) == [raised])

    await_state(True)
    assert metrics(port)[metric] == 1
    subscriber.seen.clear()
    radio.fail("absent")
    away = subscriber.status("waiting_for_source")
    assert away["alarms"] == [{"name": name, "raised": None, "level_db": None, "unit": "dBFS"}]
    assert math.isnan(metrics(port)[metric])
    radio.mend()
    await_state(True)
    for hz, raised in [(105e6, None), (100.01e6, True)]:
        assert Controller(host, control).ask("tune", center_hz=hz)["ok"]
        await_state(raised)
    assert events_of(subscriber, "alarm") == []


def test_a_condition_that_holds_from_the_start_or_to_a_pipes_end_is_never_clear(host):
    alarms = [{"name": "loud", "above": -30, "for": "1.5s"}, {"name": "calm", "above": 0}]
    source = file_source("-", "cf32", RATE)
    daemon, subscriber = host.launch(source, stdin=subprocess.PIPE, **SHAPE, alarms=alarms)

    def play_until(seconds, wanted):
        daemon.process.stdin.write(encode(noise(seconds * RATE, -15), "cf32"))
        daemon.process.stdin.flush()
        subscriber.until(lambda m: m.kind == "status" and states(m) == wanted)

    subscriber.status()
    play_until(1, [None, False])
    play_until(2, [True, False])
    daemon.process.stdin.close()
    assert states(subscriber.status("finished")) == [None, None]
    assert False not in [states(m)[0] for m in subscriber.seen if m.kind == "status"]


def test_zooms_and_sweeps_have_alarms(host):
    endpoint = free_endpoint()
    carrier = {"name": "carrier", "center_frequency": "100.0125M", "bandwidth": "2k", "above": -23}
    zoom = {"from": "wide", "center_frequency": "100.012M", "span": "5k"}
    sweep = {"ranges": [{"start": "99.9M", "stop": "100M"}, {"start": "100M", "stop": "100.1M"}]}
    across = {"name": "across", "start": "99.999M", "stop": "100.02M", "below": -60}
    swept = {"type": "simulated", "sample_rate": "100k"}
    shape = {"fft": {"size": 256}, "spectrum": {"average": 4}}
    Service(
        host,
        band("wide", endpoint),
        pipeline(zoom, endpoint, name="zoom", **shape, alarms=[carrier]),
        pipeline(swept, endpoint, name="sweep", **shape, sweep=sweep, alarms=[carrier, across]),
    )
    for name, wanted in [("zoom", [True]), ("sweep", [True, False])]:
        subscriber = host.subscribe(endpoint, (f"status/{name}/",))
        status = subscriber.until(lambda message: None not in states(message))
        assert states(status) == wanted
        assert [alarm["level_db"] for alarm in status["alarms"]] == approx(
            [-20] * len(wanted), abs=0.3
        )


def test_a_reload_keeps_a_pipeline_unless_its_reference_has_changed(host):
    table = host.folder / "quiet.csv"
    hz = 100e6 + (np.arange(256) - 128) * 100e3 / 256

    def write(db):
        table.write_text("frequency_hz,mean_dbfs\n" + "".join(f"{each},{db}\n" for each in hz))

    write(0)
    endpoint = free_endpoint()
    alarms = [{"name": "new", "reference": "quiet.csv", "over": 10}]
    service = Service(host, pipeline(BAND, endpoint, fft={"size": 256}, alarms=alarms))
    subscriber = host.subscribe(endpoint, ("status/",))
    run = subscriber.until(lambda message: states(message) == [False])["run"]
    service.hang_up()
    assert subscriber.status()["run"] == subscriber.status()["run"] == run
    write(-60)
    service.hang_up()
    assert subscriber.until(lambda message: states(message) == [True])["run"] != run


@pytest.mark.parametrize("hold, start_s, end_s", [("200ms", 0.9, 3.1), ("1.8s", 1.8, 2.87)])
def test_an_alarm_makes_a_clip_that_has_its_rise(host, hold, start_s, end_s):
    samples = band_with(6, (1, 2, 40e3, -20))
    shape = {**SHAPE, "alarms": [{"name": "a/b", **CHANNEL, "above": -30, "for": hold}]}
    buffer = "5s" if hold == "200ms" else "1.07s"
    play(host, recording(host, samples), shape, trigger="alarm", sample_rate="25k", buffer=buffer)
    (clip,) = clips_in(host.folder / "clips")
    assert clip.center == CENTER + 40e3
    assert clip.index / clip.rate == approx(start_s, abs=SPECTRUM_S)
    assert (clip.index + clip.count) / clip.rate == approx(end_s, abs=SPECTRUM_S)
    assert [each["spectrad:alarm"] for each in clip.annotations] == ["a/b"]
