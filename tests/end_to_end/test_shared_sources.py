"""Pipelines that take their samples from another."""

import subprocess
import time

import pytest

from harness import assert_accounted, file_source, free_endpoint, free_port, pipeline, wait_until
from live_rigs import (
    SHAPE,
    RtlTcpServer,
    SoapyRadio,
    assert_tone,
    await_outage,
    spectrum_after,
)
from operator_rigs import (
    REFUSED,
    Controller,
    Service,
    assert_unbroken,
    band,
    fetch,
    frozen_thread,
    metrics,
    next_spectrum,
    thread_ids,
)
from oracle import assert_spectra, decode, encode, frame_powers, noise, tone

FINE = {"fft": {"size": 4096, "window": "flat-top"}, "spectrum": {"interval": "50ms"}}


def follower(name, endpoint, owner="wide", **keys):
    return pipeline({"from": owner}, endpoint, name=name, **keys)


def opens(radio):
    return (radio.folder / "calls").read_text().count("open=1")


def last_status(subscriber, name):
    def is_it(m):
        return m.kind == "status" and (m["pipeline"], m["state"]) == (name, "finished")

    return next(filter(is_it, subscriber.seen), None) or subscriber.until(is_it)


def test_two_pipelines_on_one_file_each_equal_scipy(each_build):
    # Longer than the memory between them, so that the file must wait for the late subscriber.
    data = encode(tone(900_001, 0.123, -12) + noise(900_001, -30), "cu8")
    path = each_build.folder / "band.cu8"
    path.write_bytes(data)
    shapes = {"wide": (256, "hann", 0.5, 500), "fine": (6000, "blackman", 0.25, 7)}
    endpoints = {name: free_endpoint() for name in shapes}

    def keys(name):
        size, window, overlap, average = shapes[name]
        fft = {"size": size, "window": window, "overlap": overlap}
        return {"fft": fft, "spectrum": {"average": average}, "lossless": True}

    source = file_source(path, start_time="2026-03-01T12:00:00Z")
    wide = pipeline(source, endpoints["wide"], name="wide", **keys("wide"))
    daemon = each_build.start(
        each_build.write_config(follower("fine", endpoints["fine"], **keys("fine")), wide)
    )
    subscribers = {"wide": each_build.subscribe(endpoints["wide"])}
    assert subscribers["wide"].status("running")["position"] == 0
    assert subscribers["wide"].status()["position"] == 0
    subscribers["fine"] = each_build.subscribe(endpoints["fine"])

    for name, subscriber in subscribers.items():
        last = subscriber.status("finished", "failed")
        assert (last["state"], last["position"], last["samples_lost"]) == ("finished", 900_001, 0)
        assert_accounted(last)
        size, window, overlap, average = shapes[name]
        powers = frame_powers(decode(data, "cu8"), 1e6, size, window, overlap=overlap)
        assert_spectra(subscriber, powers, average)
        for m in subscriber.spectra():
            assert m["time_ns"] == 1_772_366_400 * 10**9 + m["first_sample"] * 1000
    assert daemon.wait() == 0
    assert len({subscriber.seen[0]["run"] for subscriber in subscribers.values()}) == 2


def test_they_use_one_connection_and_follow_one_retune(host):
    server = RtlTcpServer(host.folder)
    server.start()
    try:
        endpoint, control = free_endpoint(), free_endpoint()
        wide = pipeline(server.source(sample_rate="1.024M"), endpoint, name="wide", **SHAPE)
        service = Service(host, wide, follower("fine", endpoint, **FINE), control={"bind": control})
        subscriber = host.subscribe(endpoint)
        for name in ("wide", "fine"):
            assert_tone(next_spectrum(subscriber, name), 434.2e6)
        reply = Controller(host, control).ask(command="tune", center_hz=434.1e6)
        assert (reply["ok"], reply["pipeline"]) == (True, "wide")
        for name in ("wide", "fine"):
            moved = subscriber.until(
                lambda m: m.kind == "spectrum" and (m["pipeline"], m["tuning"]) == (name, 1)
            )
            assert moved["center_hz"] == 434.1e6
            assert_tone(moved, 434.2e6)
        told = {m["pipeline"] for m in subscriber.seen if m.header.get("kind") == "tuned"}
        assert told == {"wide", "fine"}
        assert server.calls().count("test_mode=0") == 1
        service.daemon.stop()
    finally:
        server.kill()


def test_reloading_one_disturbs_neither_the_radio_nor_the_others(host):
    radio, endpoint = SoapyRadio(host), free_endpoint()

    def wide(**keys):
        return pipeline(radio.source(gain=20), endpoint, name="wide", **{**SHAPE, **keys})

    fine = follower("fine", endpoint, **FINE)
    service = Service(host, wide())
    subscriber = host.subscribe(endpoint)
    next_spectrum(subscriber, "wide")

    opened = opens(radio)  # Twice after a slow start.
    assert service.reload(wide(), fine).endswith("kept wide; started fine")
    joined = next_spectrum(subscriber, "fine")
    assert_tone(joined, 100.05e6)
    first = next(m for m in subscriber.spectra() if m["pipeline"] == "fine")
    assert (first["sequence"], first["first_sample"], first["lost_samples"]) == (0, 0, 0)
    assert abs(joined["time_ns"] - time.time_ns()) < 2e9

    other = follower("other", endpoint, **SHAPE)
    assert service.reload(wide(), other).endswith("kept wide; started other; stopped fine")
    assert_accounted(last_status(subscriber, "fine"))
    assert service.reload(wide()).endswith("kept wide; stopped other")
    assert service.reload(wide(), follower("last", endpoint, **FINE)).endswith("started last")
    assert_unbroken(subscriber, "wide")

    changed = wide(fft={"size": 512, "window": "flat-top"}, detect=True)
    verdict = service.reload(changed, follower("last", endpoint, **FINE))
    assert verdict.endswith("kept last; restarted wide")
    assert_tone(next_spectrum(subscriber, "wide"), 100.05e6)
    assert_unbroken(subscriber, "last")
    assert opens(radio) == opened
    service.daemon.stop()


def test_a_new_setting_of_the_source_restarts_all_and_a_refused_one_brings_them_back(host):
    radio, endpoint = SoapyRadio(host), free_endpoint()

    def both(**keys):
        wide = pipeline(radio.source(**keys), endpoint, name="wide", **SHAPE)
        return follower("fine", endpoint, **FINE), wide

    service = Service(host, *both())
    subscriber = host.subscribe(endpoint)
    assert service.reload(*both(center_frequency="100.02M")).endswith("restarted fine, wide")
    assert REFUSED in service.reload(*both(antenna="none such"))
    for name in ("fine", "wide"):
        assert next_spectrum(subscriber, name)["center_hz"] == 100.02e6
    service.daemon.stop()


def test_an_outage_is_a_gap_in_each(host):
    radio = SoapyRadio(host)
    endpoints = free_endpoint(), free_endpoint()
    wide = pipeline(radio.source(), endpoints[0], name="wide", **SHAPE)
    service = Service(host, wide, follower("fine", endpoints[1], **FINE))
    subscribers = [host.subscribe(endpoint) for endpoint in endpoints]
    for subscriber in subscribers:
        subscriber.spectrum()
    since_ns = radio.fail("absent")
    for subscriber in subscribers:
        await_outage(subscriber, since_ns)
    mended_ns = time.time_ns()
    radio.mend()
    wide, fine = [spectrum_after(subscriber, mended_ns) for subscriber in subscribers]
    assert wide["lost_samples"] == fine["lost_samples"] > 0
    assert wide["first_sample"] == fine["first_sample"]
    assert wide["time_ns"] == pytest.approx(fine["time_ns"], abs=50e6, rel=0)
    service.daemon.stop()


def test_one_that_falls_behind_a_radio_loses_only_its_own_samples(host):
    radio, endpoint, port = SoapyRadio(host), free_endpoint(), free_port()
    wide = pipeline(radio.source(sample_rate="1M"), endpoint, name="wide", **SHAPE)
    http = {"listen": f"127.0.0.1:{port}"}
    service = Service(host, wide, http=http)
    subscriber = host.subscribe(endpoint)
    next_spectrum(subscriber, "wide")
    # Only the first pipeline's threads are there yet.
    threads = thread_ids(service.daemon, "compute")
    service.reload(wide, follower("fine", endpoint, **FINE), http=http)
    next_spectrum(subscriber, "fine")

    with frozen_thread(service.daemon, "compute", among=threads):
        until_ns = time.time_ns() + 3_500_000_000
        subscriber.until(lambda m: m.kind == "spectrum" and m["time_ns"] > until_ns)
    assert_tone(next_spectrum(subscriber, "wide"), 100.05e6)
    assert_unbroken(subscriber, "fine")
    wait_until(lambda: metrics(port)['samples_lost_total{pipeline="wide"}'] > 0, "the loss")
    service.daemon.stop()
    slow, quick = (last_status(subscriber, name) for name in ("wide", "fine"))
    assert_accounted(slow)
    assert quick["samples_lost"] == 0 and slow["samples_lost"] > 500_000


def test_a_newcomer_holds_the_others_up_only_once_it_has_begun_and_they_then_say_so(host):
    endpoint, own, port = free_endpoint(), free_endpoint(), free_port()
    wide, http = band("wide", endpoint), {"listen": f"127.0.0.1:{port}"}
    wide["source"] = {**wide["source"], "sample_rate": "1M"}
    service = Service(host, wide, follower("fine", endpoint, **FINE), http=http)
    subscriber = host.subscribe(endpoint)
    next_spectrum(subscriber, "wide")
    late = follower("late", own, lossless=True, **FINE)
    service.reload(wide, follower("fine", endpoint, **FINE), late, http=http)
    service.daemon.await_log("late: waiting for a subscriber")

    def reason_is(text):
        subscriber.until(lambda m: m.topic.startswith("status/wide") and m["reason"] == text)

    def goes_on():
        """For longer than the memory between them lasts."""
        goal = metrics(port)['spectra_total{pipeline="wide"}'] + 50
        wait_until(lambda: metrics(port)['spectra_total{pipeline="wide"}'] > goal, "spectra")

    goes_on()
    leaver = host.subscribe(own)
    assert leaver.spectrum()["first_sample"] == 0
    leaver.socket.close()
    reason_is("held up by pipeline 'late', which shares its source")
    health = fetch(port, "/healthz")
    assert health.status == 503 and "wide: held up by pipeline 'late'" in health.text
    service.reload(wide, http=http)
    reason_is(None)
    goes_on()


def test_a_newcomer_that_begins_after_the_end_of_a_pipe_just_finishes(host):
    endpoint, own = free_endpoint(), free_endpoint()
    wide = pipeline(file_source("-"), endpoint, name="wide", spectrum={"average": 1})
    service = Service(host, wide, stdin=subprocess.PIPE)
    pipe, subscriber = service.daemon.process.stdin, host.subscribe(endpoint)
    subscriber.status()
    pipe.write(bytes(1 << 17))
    subscriber.spectrum()
    service.reload(wide, follower("late", own, lossless=True))
    pipe.close()
    service.daemon.await_log("wide: finished")
    last = host.subscribe(own).status("finished", "failed")
    assert (last["state"], last["position"]) == ("finished", 0)


def test_a_run_that_joins_a_retuned_source_counts_its_own_tunings(host):
    endpoint, top = free_endpoint(), {"control": {"bind": free_endpoint()}}
    fine = follower("fine", endpoint, **FINE)
    service = Service(host, band("wide", endpoint), fine, **top)
    subscriber, controller = host.subscribe(endpoint), Controller(host, top["control"]["bind"])
    old = next_spectrum(subscriber, "wide")["run"]

    def first(kind, name, condition=lambda m: True):
        def is_it(m):
            return (m.kind, m["pipeline"]) == (kind, name) and m["run"] != old and condition(m)

        return next(filter(is_it, subscriber.seen), None) or subscriber.until(is_it)

    assert controller.ask("tune", center_hz=101e6)["tuning"] == 1
    first("spectrum", "fine", lambda m: m["tuning"] == 1)
    service.reload(band("wide", endpoint, 512), fine, **top)
    spectrum = first("spectrum", "wide")
    assert (spectrum["center_hz"], spectrum["tuning"]) == (101e6, 0)
    assert first("status", "wide")["tuning"] == 0
    service.daemon.await_log("wide: joins ")

    assert controller.ask("tune", center_hz=102e6)["tuning"] == 1
    for name, tuning in ("wide", 1), ("fine", 2):
        assert first("spectrum", name, lambda m: m["center_hz"] == 102e6)["tuning"] == tuning
    assert first("status", "wide", lambda m: m["tuning"])["tuning"] == 1


def test_a_pipeline_needs_no_outputs(host):
    port = free_port()
    wide = {**band("wide", ""), "outputs": []}
    service = Service(
        host,
        wide,
        {"name": "fine", "source": {"from": "wide"}},
        http={"listen": f"127.0.0.1:{port}"},
    )
    wait_until(lambda: metrics(port)['spectra_total{pipeline="fine"}'] > 0, "spectra")
    service.daemon.stop()


def test_a_file_that_has_ended_is_read_again_for_a_newcomer(host):
    path = host.folder / "short.cu8"
    path.write_bytes(encode(noise(10_000, -20), "cu8"))
    endpoint = free_endpoint()
    wide = {"name": "wide", "source": file_source(path)}
    service = Service(host, wide, band("endless", free_endpoint()))
    service.daemon.await_log("wide: finished")
    verdict = service.reload(
        wide, follower("fine", endpoint, lossless=True), band("endless", free_endpoint())
    )
    assert "restarted wide" in verdict
    assert host.subscribe(endpoint).status("finished")["position"] == 10_000


SWEEP = {"ranges": [{"start": "88M", "stop": "90M"}]}
SIMULATED = {"type": "simulated"}


@pytest.mark.parametrize(
    "wide, fine, words",
    [
        ({}, {"source": {"from": "wid"}}, "no pipeline has that name; did you mean 'wide'?"),
        ({}, {"source": {"from": "fine"}}, "'from' is 'fine', which has no source of its own"),
        ({"sweep": SWEEP}, {}, "'from' is 'wide', which sweeps"),
        ({}, {"sweep": SWEEP}, "'sweep' needs a radio of its own"),
        ({}, {"source": {"from": "wide", "gain": 20}}, "'gain' cannot stand beside 'from'"),
        ({}, {"source": {"from": "wide", "type": "file"}}, "'type' cannot stand beside 'from'"),
        ({}, {"source": {"form": "wide"}}, "unknown key 'form'"),
        ({}, {"calibration": {"offset": 3}}, "give it to pipeline 'wide'"),
    ],
)
def test_what_cannot_be_shared_is_refused(host, wide, fine, words):
    wide = {"name": "wide", "source": SIMULATED, **wide}
    done = host.call(
        "check", host.write_config(wide, {"name": "fine", "source": {"from": "wide"}, **fine})
    )
    assert done.returncode == 2 and words in done.stderr, done.stderr


def test_the_source_brings_its_converter_and_calibration(host):
    source = {**SIMULATED, "center_frequency": "10.1G", "frequency_offset": "10G"}
    wide = {"name": "wide", "source": source, "calibration": {"offset": -20}}
    done = host.call("check", host.write_config(wide, {"name": "fine", "source": {"from": "wide"}}))
    fine = done.stdout.partition("pipeline fine")[2]
    assert "that of pipeline wide" in fine and "from 10.09" in fine and "dBm" in fine
