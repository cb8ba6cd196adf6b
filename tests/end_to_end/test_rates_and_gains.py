"""The rate and the gain that spectrad reports are those that the radio has."""

import pytest

from harness import free_endpoint, free_port, pipeline
from live_rigs import SHAPE, SoapyRadio, assert_tone, finish, use_real_module
from operator_rigs import Controller, Service, fetch
from sweep_rigs import BandRadio, ranges

STICK = {"type": "soapy", "device": "driver=rtlsdr", "sample_rate": "2.4M"}


def serve(host, source, **keys):
    """A subscriber, a controller and the port of /healthz."""
    endpoint, address, port = free_endpoint(), f"ipc://{host.folder}/control", free_port()
    top = {"control": {"bind": address}, "http": {"listen": f"127.0.0.1:{port}"}}
    Service(host, pipeline(source, endpoint, **SHAPE, **keys), **top)
    return host.subscribe(endpoint), Controller(host, address), port


def await_reason(subscriber, words):
    return subscriber.until(lambda m: m.kind == "status" and words in (m["reason"] or ""))


@pytest.mark.parametrize("rate", ["500k", "800k", "4M"])
def test_nothing_is_published_of_a_stick_that_stays_at_its_old_rate(host, server, rate):
    server.start()
    subscriber, _, port = serve(host, server.source(sample_rate=rate))
    status = await_reason(subscriber, "the frequency axis would be wrong")
    assert "delivers about 2.0" in status["reason"]
    assert (status["spectra"], status["samples_lost"]) == (0, 0) and status["spectra_withheld"] > 0
    assert fetch(port, "/healthz").status == 503


def test_a_shortfall_is_published_counted_and_unhealthy(host):
    subscriber, _, port = serve(host, SoapyRadio(host, keeps=0.7).source())
    # The count waits while the samples' time is in doubt, so the reason can come first.
    status = subscriber.until(
        lambda m: m.kind == "status"
        and "the rest is counted as lost" in (m["reason"] or "")
        and m["samples_lost"]
    )
    assert status["spectra"] > 0 and status["samples_lost"] > 0
    assert fetch(port, "/healthz").status == 503


@pytest.mark.parametrize("rate", ["250k", "1.024M"])
def test_nothing_is_withheld_of_a_stick_that_obeys(host, server, rate):
    server.start(tone=433.95e6)
    daemon, subscriber = host.launch(server.source(sample_rate=rate), **SHAPE)
    first = subscriber.spectrum()
    assert_tone(first, 433.95e6)
    subscriber.until(lambda m: m.kind == "spectrum" and m["time_ns"] > first["time_ns"] + 3e9)
    assert finish(daemon, subscriber)["spectra_withheld"] == 0


def test_headers_status_and_tune_have_the_step_that_the_tuner_took(host):
    use_real_module(host, "rtlsdr")
    subscriber, client, _ = serve(host, {**STICK, "center_frequency": "100M", "gain": 30})
    assert subscriber.spectrum()["gain_db"] == subscriber.status()["gain_db"] == 32.8
    assert client.ask("tune", center_hz=101e6)["gain_db"] == 32.8
    for asked, real in [(20, 20.7), ("auto", "auto")]:
        reply = client.ask("tune", gain=asked)
        assert reply["gain"] == reply["gain_db"] == real
        after = subscriber.until(lambda m: m.kind == "spectrum" and m["tuning"] == reply["tuning"])
        assert after["gain_db"] == client.ask("status")["pipelines"][0]["gain_db"] == real


@pytest.mark.parametrize("kind", ["soapy", "rtl_tcp"])
@pytest.mark.parametrize(
    "gain, keys, real",
    [
        ({}, {"sweep": ranges(("100M", "100.2M"))}, 25.4),
        ({}, {"detect": {}}, 25.4),
        ({"gain": "auto"}, {"detect": {}}, "auto"),
        ({}, {}, None),
    ],
)
def test_a_sweep_or_detection_with_no_gain_gets_mid_range(host, server, kind, gain, keys, real):
    if kind == "soapy":
        use_real_module(host, "rtlsdr")
        source = {**STICK, "center_frequency": "100M", **gain}
    else:
        server.start()
        source = server.source(**gain)
    if "sweep" in keys:
        del source["center_frequency"]
    _, subscriber = host.launch(source, **SHAPE, **keys)
    assert subscriber.spectrum()["gain_db"] == real


@pytest.mark.parametrize(
    "driver, advice", [("SDRplay", "the gain by raising 'gain'"), ("band", "lower the gain\n")]
)
def test_the_advice_on_clipping_knows_a_reduction(host, driver, advice):
    radio = BandRadio(host, {100.2e6: 3}, key=driver)
    daemon, _ = host.launch(radio.source(center_frequency="100M"), **SHAPE)
    daemon.await_log(advice)
