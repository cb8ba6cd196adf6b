"""The Python package, against the daemon and against a stand-in for what that seldom sends."""

import itertools
import shutil
from datetime import datetime, timezone

import numpy as np
import pytest
import spectrad
import zmq

from harness import PATIENCE_S, free_endpoint, pipeline, wait_until
from live_rigs import SHAPE, SoapyRadio
from operator_rigs import BAND, Keys, Service, band
from stand_in import StandIn


@pytest.fixture
def pair(host):
    """A stand-in, and a subscriber that hears it."""
    publisher = StandIn(host)
    with spectrad.Subscriber(publisher.endpoint) as subscriber:
        publisher.await_subscriptions()
        yield publisher, subscriber


def take(items, count):
    return list(itertools.islice(items, count))


def test_a_whole_run_arrives_as_a_plain_subscriber_reads_it(host):
    source = {**BAND, "center_frequency": "5.8G", "duration": 1, "realtime": False}
    shape = {"spectrum": {"traces": ["mean", "max"]}}
    expected, endpoint = host.run_to_end(source, **shape).spectra("max"), free_endpoint()
    host.start(host.write_config(pipeline(source, endpoint, lossless=True, **shape), node="mât"))
    with spectrad.Subscriber(endpoint, pipeline="test", trace="max", node="mât") as subscriber:
        spectra = list(subscriber.spectra(PATIENCE_S, until_end=True))
        assert subscriber.status["mât", "test"].state == "finished"
    assert len(spectra) == len(expected) > 5
    for ours, theirs in zip(spectra, expected):
        assert np.array_equal(ours.hz, theirs.hz) and np.abs(ours.db - theirs.values).max() < 0.01
        assert (ours.missed, ours.restarted, ours.sweep, ours.unit) == (0, False, None, "dBFS")
    assert spectra[0].hz[spectra[0].db.argmax()] == 5.8e9 + 100e3 / 8
    assert spectra[0].db.dtype == np.float32 and spectra[0].db.flags.writeable


def test_a_daemons_sweeps_and_signals(host):
    endpoint = free_endpoint()
    sweep = {"ranges": [{"start": "100.2M", "stop": "101.2M"}, {"start": "144M", "stop": "145M"}]}
    shape = {"sweep": sweep, "spectrum": {"average": 16, "traces": ["mean", "max"]}, "detect": {}}
    Service(host, pipeline({"type": "simulated"}, endpoint, **shape))
    with spectrad.Subscriber(endpoint, trace="mean") as subscriber:
        whole = next(subscriber.sweeps(PATIENCE_S))
        assert [each.range for each in whole.ranges] == [0, 1] and (np.diff(whole.hz) > 0).all()
        assert whole.hz[whole.db.argmax()] == pytest.approx(100.3e6, abs=whole.ranges[0].step_hz)
        assert whole.hz[0] < next(subscriber.events(PATIENCE_S)).center_hz < whole.hz[-1]
        assert next(subscriber.statuses(PATIENCE_S)).channels == [] and subscriber.ignored == 0


def test_it_follows_a_daemon_through_a_restart(host):
    endpoint = free_endpoint()
    service = Service(host, band("a", endpoint))
    with spectrad.Subscriber(endpoint) as subscriber:
        spectra = subscriber.spectra(PATIENCE_S)
        first = next(spectra)
        service.daemon.stop()
        host.start(service.path)
        later = next(each for each in spectra if each.run != first.run)
        assert (later.restarted, later.missed) == (True, later.sequence)
        assert not first.restarted and not next(spectra).restarted


def test_missed_spectra_are_counted_for_each_topic(pair):
    publisher, subscriber = pair
    for sequence, trace in [(7, "mean"), (7, "max"), (8, "max"), (11, "mean"), (12, "mean")]:
        publisher.spectrum(sequence, trace=trace, time_ns=1_700_000_000_123_456_789)
    spectra = take(subscriber.spectra(PATIENCE_S), 5)
    assert [each.missed for each in spectra] == [0, 0, 0, 3, 0]
    assert spectra[0].time == datetime(2023, 11, 14, 22, 13, 20, 123456, timezone.utc)


def test_only_whole_sweeps_are_yielded(pair):
    publisher, subscriber = pair
    # It joins in mid-sweep, and later loses the end of one sweep and the start of the next.
    for run, sequences in [("first", [1, 2, 3, 4, 7, 8, 9, 10]), ("second", [1, 2, 3])]:
        for sequence in sequences:
            sweep, index = divmod(sequence, 2)
            place = {"sweep": sweep, "range": index, "ranges": 2, "start_hz": 1e8 * (1 + index)}
            publisher.spectrum(sequence, [sequence] * (2 + index), run=run, **place)
    sweeps = take(subscriber.sweeps(PATIENCE_S), 3)
    assert [(each.missed, each.restarted) for each in sweeps] == [(0, False), (2, False), (1, True)]
    assert sweeps[1].db.tolist() == [8, 8, 9, 9, 9]
    assert sweeps[1].hz.tolist() == [1e8, 1e8 + 1e3, 2e8, 2e8 + 1e3, 2e8 + 2e3]


def test_new_fields_topics_and_values_are_tolerated(pair):
    publisher, subscriber = pair
    publisher.spectrum(0, backend="quantum", novel=[1], missed="not ours", db=3)
    publisher.status("dozing", channels=[{"name": "a", "power_db": None}])
    publisher.event("eclipse", depth=0.5)
    publisher.signal()
    publisher.send("weather", b"abc", wind=3)
    spectrum, status, event, signal, other = take(subscriber.messages(PATIENCE_S), 5)
    assert (spectrum.backend, spectrum.header["novel"], spectrum.missed) == ("quantum", [1], 0)
    assert (status.state, status.channels[0]["name"], status.logs) == ("dozing", "a", [])
    assert (type(event), event.kind, event.header["depth"]) == (spectrad.Event, "eclipse", 0.5)
    assert (type(signal), signal.peak_db) == (spectrad.Signal, -31.5)
    assert (type(other), other.header["wind"], subscriber.ignored) == (spectrad.Message, 3, 0)


def test_foreign_messages_are_counted_and_passed_over(pair, caplog):
    publisher, subscriber = pair
    publisher.socket.send(bytes(64))
    for header in (b"\xff", b"[]", b"[" * 100_000):
        publisher.socket.send_multipart([b"status/", header, b""])
    for fault in ({"bins": 5}, {"dtype": "<f8"}, {"version": 2}, {"step_hz": "1k"}):
        publisher.spectrum(0, **fault)
    publisher.spectrum(1)
    assert (subscriber.receive(PATIENCE_S).sequence, subscriber.ignored) == (1, 8)
    assert len(caplog.records) == 1 and "is the framing 'raw'?" in caplog.text


def test_a_timeout_names_its_cause_and_does_no_harm(pair):
    with spectrad.Subscriber(free_endpoint()) as lonely:
        with pytest.raises(TimeoutError, match="is the daemon running"):
            lonely.receive(0.05)
    publisher, subscriber = pair
    publisher.status("waiting_for_source", reason="no radio")
    subscriber.receive(PATIENCE_S)
    with pytest.raises(spectrad.Timeout, match=r"no spectrum .* waiting_for_source \(no radio\)"):
        next(subscriber.spectra(0.05))
    publisher.spectrum(4)
    assert subscriber.receive(PATIENCE_S).sequence == 4


def test_the_end_is_that_of_every_pipeline_and_a_failure_is_raised(pair):
    publisher, subscriber = pair
    publisher.spectrum(0, pipeline="long")
    publisher.status("finished", pipeline="short")
    publisher.spectrum(1, pipeline="long")
    publisher.status("finished", pipeline="long")
    assert len(list(subscriber.spectra(PATIENCE_S, until_end=True))) == 2
    publisher.status("failed", reason="a bad disk")
    with pytest.raises(spectrad.PipelineFailed, match="a bad disk"):
        next(subscriber.events(PATIENCE_S, until_end=True))


def test_it_takes_only_what_was_asked_for(host):
    publisher = StandIn(host)
    with spectrad.Subscriber(publisher.endpoint, node="shed", spectra=False) as subscriber:
        assert publisher.await_subscriptions(2) == {"status/", "event/"}
        for node in ("shed2", "shed"):
            publisher.status(node=node)
        assert next(subscriber.statuses(PATIENCE_S)).node == "shed"


def test_control(host):
    address, endpoint = f"ipc://{host.folder}/control", free_endpoint()
    Service(host, pipeline(SoapyRadio(host).source(), endpoint, **SHAPE), control={"bind": address})
    control = spectrad.Control(address, timeout=PATIENCE_S)
    with spectrad.Subscriber(endpoint) as subscriber:
        next(subscriber.spectra(PATIENCE_S))
        tuning = control.tune(np.int64(100_100_000), gain="auto")
        assert (tuning.center_hz, tuning.gain, tuning.confirmed) == (100.1e6, "auto", True)
        assert next(subscriber.events(PATIENCE_S)).kind == "tuned"
    status = control.status().pipelines["test"]
    assert (status.state, status.header["center_hz"]) == ("running", 100.1e6)
    assert control.reload().kept == ["test"]
    with pytest.raises(spectrad.ControlError, match="there is no pipeline 'x'") as refusal:
        control.tune(1e8, pipeline="x")
    assert refusal.value.code == "invalid"


def test_after_a_retune_no_spectrum_of_the_old_tuning_is_yielded(host):
    address, endpoint = f"ipc://{host.folder}/control", free_endpoint()
    source = {"type": "simulated", "sample_rate": "100k", "center_frequency": "100M"}
    Service(host, pipeline(source, endpoint), control={"bind": address})
    control = spectrad.Control(address, timeout=PATIENCE_S)
    with spectrad.Subscriber(endpoint) as subscriber:
        for count, hz in enumerate((101e6, 102e6), 1):
            read = next(subscriber.spectra(PATIENCE_S)).sequence
            wait_until(lambda: control.status().pipelines["test"].spectra > read + 2, "a queue")
            assert control.tune(hz).tuning == count
            spectrum = next(subscriber.spectra(PATIENCE_S))
            assert (spectrum.center_hz, spectrum.tuning, spectrum.missed) == (hz, count, 0)


def test_control_tells_a_request_that_was_not_sent_from_one_that_was(host):
    address = free_endpoint()
    with pytest.raises(spectrad.Timeout, match="cannot reach"):
        spectrad.Control(address, timeout=0.05).reload()
    mute = host.context.socket(zmq.REP)
    mute.bind(address)
    for timeout in (0.2, 2, 20):
        with pytest.raises(spectrad.Timeout) as late:
            spectrad.Control(address, timeout=timeout).status()
        if "may yet take effect" in str(late.value):
            break
    assert mute.poll(PATIENCE_S * 1000) and mute.recv_json()["command"] == "status"


def test_curve_says_why_a_key_is_refused_and_gets_in_once_it_is_admitted(host):
    (host.folder / "clients").mkdir()
    node, laptop = Keys(host, "node"), Keys(host, "laptop")
    keys = {"secret_key": "node.key_secret", "allowed_clients": "clients"}
    endpoint, address = free_endpoint(), free_endpoint()
    guarded = band("a", endpoint)
    guarded["outputs"][0]["curve"] = keys
    service = Service(host, guarded, control={"bind": address, "curve": keys})
    curve = spectrad.Curve(laptop.secret_file, node.public_file)
    with spectrad.Subscriber(endpoint, curve=curve) as subscriber:
        for _ in range(10 * PATIENCE_S):
            with pytest.raises(spectrad.Timeout) as silence:
                subscriber.receive(0.1)
            if "does not admit this key" in str(silence.value):
                break
        silence.match("does not admit this key")
        shutil.copy(laptop.public_file, host.folder / "clients")
        service.hang_up()
        assert subscriber.receive(PATIENCE_S).pipeline == "a"
    assert list(spectrad.Control(address, curve).status().pipelines) == ["a"]
    with pytest.raises(ValueError, match="give the .key_secret file"):
        spectrad.Subscriber(endpoint, curve=spectrad.Curve(laptop.public_file, node.public_file))


def test_an_address_that_is_none_is_refused():
    with pytest.raises(ValueError, match="'5555' is not an endpoint"):
        spectrad.Subscriber("5555")
