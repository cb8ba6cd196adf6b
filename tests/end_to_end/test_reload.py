"""Reloads by SIGHUP."""

import signal
import socket
import time

import pytest

from harness import assert_accounted, file_source, free_endpoint, free_port, pipeline, wait_until
from live_rigs import SHAPE, SoapyRadio, assert_tone
from operator_rigs import (
    REFUSED,
    Controller,
    Service,
    assert_unbroken,
    band,
    busy_port,
    is_listening,
    next_spectrum,
    port_of,
    thread_ids,
)


def last_status(subscriber, run):
    def is_it(message):
        return message.kind == "status" and (message["run"], message["state"]) == (run, "finished")

    return next(filter(is_it, subscriber.seen), None) or subscriber.until(is_it)


def test_only_what_changed_is_touched(each_build):
    endpoint = free_endpoint()
    service = Service(each_build, *(band(name, endpoint) for name in ("same", "changed", "gone")))
    subscriber = each_build.subscribe(endpoint)
    runs = {name: next_spectrum(subscriber, name)["run"] for name in ("same", "changed", "gone")}

    respelled = band("same", endpoint.replace("127.0.0.1", "localhost"), size="0.256e3")
    verdict = service.reload(band("new", endpoint), band("changed", endpoint, 512), respelled)
    assert verdict.endswith("reloaded: kept same; restarted changed; started new; stopped gone")
    assert_unbroken(subscriber, "same")
    for name in ("changed", "gone"):
        assert_accounted(last_status(subscriber, runs[name]))
    for name, bins in (("changed", 512), ("new", 256)):
        run = next_spectrum(subscriber, name)["run"]
        first = next(m for m in subscriber.spectra() if m["run"] == run)
        assert (first["sequence"], first["bins"]) == (0, bins) and run not in runs.values()
    service.daemon.stop()


@pytest.mark.parametrize("top", [{"node": "other"}, {"compute": {"backend": "cpu", "threads": 1}}])
def test_the_node_and_the_engine_belong_to_every_pipeline(host, top):
    unchanged = band("a", free_endpoint())
    assert Service(host, unchanged).reload(unchanged, **top).endswith("restarted a")


def test_overrides_still_hold(host):
    endpoint = free_endpoint()
    service = Service(host, band("a", endpoint), arguments=["--set", "pipelines.0.fft.size=64"])
    assert service.reload(band("a", endpoint, 512)).endswith("kept a")


def test_a_config_that_cannot_be_applied_changes_nothing(host):
    endpoint, spare = free_endpoint(), free_endpoint()
    service = Service(host, band("a", endpoint))
    subscriber = host.subscribe(endpoint)
    subscriber.spectrum()
    changed = band("a", endpoint, 512)
    missing = pipeline(file_source(host.folder / "missing.cu8"), spare)
    no_engine = {"backend": "opencl", "opencl_library": "/nonexistent/libOpenCL.so"}

    with busy_port() as port:
        verdicts = {
            "did you mean 'node'": service.reload(changed, nodde="x"),
            "missing.cu8": service.reload(changed, missing),
            "OpenCL": service.reload(changed, band("b", spare), compute=no_engine),
            f"{port}: Address already in use": service.reload(
                changed, band("b", spare), band("c", f"tcp://127.0.0.1:{port}")
            ),
        }
    service.path.unlink()
    verdicts["No such file"] = service.hang_up()
    for cause, verdict in verdicts.items():
        assert REFUSED in verdict and cause in verdict
    assert_unbroken(subscriber, "a")
    assert {m["state"] for m in subscriber.seen if m.kind == "status"} <= {"running"}
    wait_until(lambda: not is_listening(port_of(spare)), "the spare port's release")
    assert service.reload(changed).endswith("restarted a")


def test_an_output_moves_and_frees_its_port(host):
    old, new = free_endpoint(), f"ipc://{host.folder}/spectra"
    service = Service(host, band("a", old))
    assert service.reload(band("a", new)).endswith("restarted a")
    host.subscribe(new).spectrum()
    wait_until(lambda: not is_listening(port_of(old)), "the old port's release")
    assert service.reload(band("a", new, lossless=True)).endswith("restarted a")
    assert host.subscribe(new).spectrum()["sequence"] == 0
    assert service.reload(band("b", new, lossless=True)).endswith("started b; stopped a")
    assert host.subscribe(new, ["spectrum/b/"]).spectrum()["sequence"] == 0


def test_a_port_can_move_to_another_address_or_else_comes_back(host):
    port = free_port()
    first, second, taken = (f"tcp://127.0.0.{last}:{port}" for last in (1, 2, 3))
    service = Service(host, band("a", first))
    assert service.reload(band("a", second)).endswith("restarted a")
    with socket.create_server(("127.0.0.3", port)):
        assert "Address already in use" in service.reload(band("a", taken, 512))
    assert host.subscribe(second).spectrum()["bins"] == 256


def test_queues_follow_the_longest_spectrum_on_an_endpoint(host):
    endpoint = free_endpoint()
    service = Service(host, band("a", endpoint), band("b", endpoint))
    assert "kept a" in service.reload(band("a", endpoint), band("b", endpoint, 8192))
    assert service.daemon.log.count("anew") == 1
    subscriber = host.subscribe(endpoint)
    assert next_spectrum(subscriber, "b")["bins"] == 8192
    assert "kept a" in service.reload(band("a", endpoint))
    next_spectrum(subscriber, "a")
    assert_unbroken(subscriber, "a")


def test_a_queue_made_for_huge_spectra_is_replaced_when_they_go(host):
    endpoint = free_endpoint()
    service = Service(host, band("a", endpoint), band("b", endpoint, 65536))
    assert "kept a" in service.reload(band("a", endpoint))
    assert service.daemon.log.count("anew") == 1
    next_spectrum(host.subscribe(endpoint), "a")


def test_a_radio_is_released_first_and_its_refusal_undoes_the_reload(host):
    radio, endpoint = SoapyRadio(host), free_endpoint()
    other = band("other", endpoint)
    service = Service(host, pipeline(radio.source(), endpoint, **SHAPE), other)
    subscriber = host.subscribe(endpoint)
    next_spectrum(subscriber, "test")

    moved = radio.source(center_frequency="100.1M")
    assert "restarted test" in service.reload(pipeline(moved, endpoint, **SHAPE), other)
    opens = [call for call in (radio.folder / "calls").read_text().split() if "open=" in call]
    assert opens == ["open=1", "open=0"] * (len(opens) // 2) + ["open=1"] and len(opens) > 1

    verdict = service.reload(pipeline(radio.source(antenna="none"), endpoint, **SHAPE), other)
    assert REFUSED in verdict and "no antenna 'none'" in verdict
    spectrum = next_spectrum(subscriber, "test")
    assert spectrum["center_hz"] == 100.1e6
    assert_tone(spectrum, 100.05e6)
    assert_unbroken(subscriber, "other")


def test_a_value_that_the_driver_refuses_undoes_the_reload_but_no_retune(host):
    radio, endpoint, control = SoapyRadio(host), free_endpoint(), {"bind": free_endpoint()}

    def tuned_to(hz):
        source = radio.source(center_frequency=hz, frequency_offset="1M", gain=10)
        return pipeline(source, endpoint, **SHAPE)

    service = Service(host, tuned_to("101M"), control=control)
    subscriber, client = host.subscribe(endpoint), Controller(host, control["bind"])
    first_run = subscriber.spectrum()["run"]
    wait_until(lambda: client.ask("tune", center_hz=101.1e6)["ok"], "the retune")
    wait_until(lambda: client.ask("tune", gain=30)["ok"], "the retune")
    for _ in range(2):
        verdict = service.reload(tuned_to("433.92G"), control=control)
        assert "the old config holds" in verdict and "does not lock" in verdict
        assert_tone(next_spectrum(subscriber, "test"), 101.05e6)
        assert "gain=30" in radio.calls()
    assert {m["center_hz"] for m in subscriber.spectra() if m["run"] != first_run} == {101.1e6}
    assert service.reload(tuned_to("101M"), control=control).endswith("kept test")

    radio.fail("absent")
    assert service.reload(tuned_to("433.92G"), control=control).endswith("restarted test")
    radio.mend()
    for _ in range(2):  # Outside a reload, it goes on trying.
        opens = (radio.folder / "calls").read_text().count("open=1")
        wait_until(lambda: (radio.folder / "calls").read_text().count("open=1") > opens, "a try")


def test_a_recording_that_is_gone_spoils_only_its_own_way_back(host):
    endpoint, control = free_endpoint(), {"bind": free_endpoint()}
    path, elsewhere = host.folder / "recording", host.folder / "renamed"
    path.write_bytes(bytes(20_000))
    source = file_source(path, rate=10_000, loop=True, realtime=True)
    playing = pipeline(source, endpoint, name="file", fft={"size": 64})
    service = Service(host, playing, band("a", endpoint), control=control)
    subscriber, client = host.subscribe(endpoint), Controller(host, control["bind"])
    next_spectrum(subscriber, "file")
    path.rename(elsewhere)
    assert client.ask("reload")["kept"] == ["file", "a"]
    service.daemon.await_log("kept file, a")

    with busy_port(socket.SOCK_DGRAM) as port:
        udp = {"type": "udp", "listen": f"127.0.0.1:{port}", "format": "cu8", "sample_rate": 1e3}
        refused = pipeline(udp, endpoint, name="a")
        assert "the old config holds" in service.reload(playing, refused, control=control)
        service.write(refused, control=control)
        error = client.ask("reload")["error"]
    assert "Address already in use" in error and "going back failed too: file: " in error
    service.daemon.await_log("going back failed too")
    assert "holds" not in service.verdicts()[-1]
    next_spectrum(subscriber, "a")
    status = client.ask("status")
    assert status["reload_error"] == error and not status["healthy"]
    assert [one["state"] for one in status["pipelines"]] == ["failed", "running"]

    elsewhere.rename(path)
    verdict = service.reload(playing, band("a", endpoint), control=control)
    assert verdict.endswith("kept a; restarted file")


def test_a_udp_port_is_released_first_and_a_busy_one_refused(host):
    endpoint, port = free_endpoint(), free_port()

    def listener(port, size):
        source = {"type": "udp", "listen": f"127.0.0.1:{port}", "format": "cu8", "sample_rate": 1e3}
        return pipeline(source, endpoint, fft={"size": size}, spectrum={"average": 1})

    service = Service(host, listener(port, 64))
    subscriber = host.subscribe(endpoint, ["spectrum/"])
    assert service.reload(listener(port, 128)).endswith("restarted test")
    with busy_port(socket.SOCK_DGRAM) as taken:
        assert "Address already in use" in service.reload(listener(taken, 256))
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        wait_until(
            lambda: sender.sendto(bytes(512), ("127.0.0.1", port)) and subscriber.socket.poll(100),
            "a spectrum",
        )
    assert subscriber.spectrum()["bins"] == 128


def test_a_failed_pipeline_gets_another_try_and_a_finished_one_does_not(host):
    endpoint = free_endpoint()
    (host.folder / "short").write_bytes(bytes(8192))
    service = Service(
        host,
        band("a", endpoint),
        pipeline(file_source(host.folder / "short"), endpoint, name="done"),
        pipeline(SoapyRadio(host).source(antenna="none"), endpoint, name="wrong"),
    )
    service.daemon.await_log("no antenna")
    service.daemon.await_log("done: finished")
    host.subscribe(endpoint, ("status/wrong/",)).status("failed")
    assert service.hang_up().endswith("kept a, done; restarted wrong")


def test_sigterm_is_heard_while_a_reload_waits_for_a_hung_driver(host):
    radio, endpoint = SoapyRadio(host), free_endpoint()
    service = Service(host, pipeline(radio.source(), endpoint, **SHAPE))
    subscriber = host.subscribe(endpoint)
    subscriber.spectrum()
    radio.fail("hang")
    subscriber.status("waiting_for_source")
    service.write(band("a", endpoint))
    service.daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: thread_ids(service.daemon, "reload"), "the reload")
    service.daemon.stop()
    assert_accounted(subscriber.status("finished"))


def test_a_storm_of_signals_ends_with_the_last_config(host):
    endpoint = free_endpoint()
    service = Service(host, band("a", endpoint), band("b", endpoint))
    subscriber = host.subscribe(endpoint)
    subscriber.spectrum()
    for size in range(128, 228):
        service.write(band("a", endpoint), band("b", endpoint, size))
        service.daemon.process.send_signal(signal.SIGHUP)
        time.sleep(0.002)
    subscriber.until(lambda m: m.kind == "spectrum" and m["bins"] == 227)
    assert_unbroken(subscriber, "a")
    service.daemon.process.send_signal(signal.SIGHUP)
    service.daemon.stop()
