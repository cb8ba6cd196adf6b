"""The page's commands, clips and labels, and who may have them, over plain HTTP."""

import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import zmq

from harness import free_endpoint, free_port, pipeline, wait_until
from live_rigs import SHAPE, SoapyRadio, assert_tone
from operator_rigs import (
    REFUSED,
    RELOADED,
    Controller,
    Keys,
    assert_unbroken,
    await_close,
    band,
    metrics,
    next_spectrum,
)
from page_rigs import Served, looped, samples
from test_curve import assert_turned_away
from tuner_rigs import OFF_LOOPBACK, TOKEN, Hand


def serve(program, *pipelines, token=None, address="127.0.0.1", top=None, **http):
    port = free_port()
    http = {"listen": f"{address}:{port}", "control": True, **http}
    if token:
        (program.folder / "token").write_text(token + "\n")
        http["token_file"] = "token"
    pipelines = pipelines or [with_clips(band("test", free_endpoint()))]
    served = Served(program, *pipelines, port=port, http=http, **(top or {}))
    served.hand = Hand(port, token).await_spectra(pipelines[0]["name"])
    return served


def with_clips(config, **keys):
    config["outputs"].append({"type": "iq", "path": "clips", "trigger": "manual", **keys})
    return config


def on_radio(program, radio, *others, **keys):
    endpoint = free_endpoint()
    served = serve(program, pipeline(radio.source(**keys), endpoint, **SHAPE), *others)
    return served, program.subscribe(endpoint)


def capture(hand, **fields):
    return Path(hand.do("capture", **fields)["clips"][0]["path"])


def test_a_retune_outlasts_changes_of_rate_and_size(host):
    radio = SoapyRadio(host, tone=145.52e6, most_gain=40)
    served, subscriber = on_radio(host, radio, gain=10)
    hand = served.hand
    reply = hand.do("tune", center_hz=145_500_020, gain_db=45)
    assert reply["warnings"] == ["the gain is 40 dB, not 45 dB"]
    served.path.unlink()  # No change may read it again.

    for change, rate, size in [({"sample_rate_hz": 1e6}, 1e6, 1024), ({"fft_size": 512}, 1e6, 512)]:
        assert hand.do("set", **change)["restarted"] == ["test"]
        spectrum = next_spectrum(subscriber, "test")
        keys = ["center_hz", "gain_db", "sample_rate_hz", "fft_size"]
        for told in (spectrum, hand.dials()["test"]):
            assert [told[key] for key in keys] == [145.5e6, 40, rate, size]
        assert_tone(spectrum, 145.52e6)
    assert metrics(served.port)['reloads_total{result="applied"}'] == 0


def sweeping(endpoint, *ranges):
    sweep = {"ranges": [{"start": start, "stop": stop} for start, stop in ranges]}
    source = {"type": "simulated", "sample_rate": "1M"}
    return pipeline(source, endpoint, sweep=sweep, fft={"size": 256}, spectrum={"average": 8})


def test_a_sweep_takes_another_range_until_a_reload(host):
    endpoint = free_endpoint()
    several = {**sweeping(free_endpoint(), (1e8, 1.01e8), (2e8, 2.01e8)), "name": "several"}
    served = serve(host, sweeping(endpoint, (100e6, 102e6)), several, band("one", free_endpoint()))
    hand, subscriber = served.hand, host.subscribe(endpoint)
    for name in ("several", "one"):
        assert "start_hz" not in hand.await_spectra(name).dials()[name]
    for name, start, stop, cause in [
        ("test", 102e6, 100e6, "stop must be above its start"),
        ("test", 100e6, None, "'stop_hz' must be a number"),
        ("test", 1e6, 9e11, "the page: "),
        ("several", 100e6, 101e6, "sweeps several ranges"),
        ("one", 100e6, 101e6, "does not sweep"),
    ]:
        assert cause in hand.refusal("set", pipeline=name, start_hz=start, stop_hz=stop)

    def assert_sweeps(start, stop):
        assert [hand.dials()["test"][key] for key in ("start_hz", "stop_hz")] == [start, stop]
        spectrum = next_spectrum(subscriber, "test")
        assert spectrum["start_hz"] == start
        assert len(spectrum.values) == pytest.approx((stop - start) / spectrum["step_hz"], abs=1)

    assert hand.do("set", pipeline="test", start_hz=433e6, stop_hz=436e6)["restarted"] == ["test"]
    assert_sweeps(433e6, 436e6)
    served.daemon.process.send_signal(signal.SIGHUP)
    served.daemon.await_log(RELOADED)
    assert_sweeps(100e6, 102e6)


def test_more_gain_is_louder_also_where_the_driver_counts_reductions(host):
    radio = SoapyRadio(host, key="sdrplay", most_gain=40)
    hand = on_radio(host, radio, gain=10)[0].hand
    assert hand.dials()["test"]["gain_db"] == 30
    for asked, has, sent in [(35, 35, 5), (50, 40, 0)]:
        reply = hand.do("tune", gain_db=asked)
        assert reply["gain_db"] == has
        assert reply["warnings"] == ["the gain is 40 dB, not 50 dB"] * (has != asked)
        assert radio.calls()[-1] == f"gain={sent}"
    assert hand.do("tune", gain_db="auto")["gain_db"] == "auto"


def test_zooms_open_move_and_close_while_their_parent_loses_nothing(host):
    served, subscriber = on_radio(host, SoapyRadio(host))
    hand = served.hand
    subscriber.spectrum()
    names = [hand.do("zoom", center_hz=100.05e6, span_hz=2e3)["started"] for _ in range(4)]
    assert names == [[f"zoom-{number}"] for number in (1, 2, 3, 4)]
    assert "4 zooms are open" in hand.refusal("zoom", center_hz=100e6, span_hz=2e3)
    assert "is in the config" in hand.refusal("close", pipeline="test")
    for name in ("zoom-1", "zoom-3", "zoom-4"):
        assert hand.do("close", pipeline=name)["stopped"] == [name]
    hand.await_spectra("zoom-2").do("tune", pipeline="zoom-2", center_hz=100.06e6)
    assert_unbroken(subscriber, "test")

    assert hand.do("set", pipeline="zoom-2", sample_rate_hz=1e6)["restarted"] == ["test", "zoom-2"]
    centres = {
        name: dial["center_hz"] for name, dial in hand.await_spectra("zoom-2").dials().items()
    }
    assert centres == {"test": 100e6, "zoom-2": 100.06e6}


def test_a_reload_puts_the_config_back_unless_it_is_refused(host):
    config = band("test", free_endpoint())
    served = serve(host, config)
    hand = served.hand
    first = hand.dials()
    hand.do("set", sample_rate_hz=250e3, fft_size=64)
    hand.do("zoom", center_hz=100e6, span_hz=2e3)
    changed = hand.dials()
    assert 100e3 in changed["test"]["rates_hz"]
    assert REFUSED in served.reload(config, http={**served.http, "controll": True})
    assert hand.dials() == changed
    assert served.reload(config, http=served.http).endswith("restarted test; stopped zoom-1")
    assert hand.dials() == first


def test_refusals_name_their_cause_and_change_nothing(host):
    endpoint = free_endpoint()
    hand = serve(host, band("test", endpoint), looped(host, samples(4096), name="file")).hand
    subscriber = host.subscribe(endpoint)
    subscriber.spectrum()
    hand.await_spectra("file")
    for command, fields, cause in [
        ("tune", {"gain_db": 3}, "has no gain to set"),
        ("tune", {"gain_db": "loud"}, "'gain_db' must be a number"),
        ("tune", {"centre_hz": 1}, "unknown field 'centre_hz'"),
        ("tune", {"pipeline": "file", "center_hz": 1}, "has no radio to tune"),
        ("tune", {"pipeline": "<b>", "center_hz": 1}, "there is no pipeline '<b>'"),
        ("set", {}, "give 'sample_rate_hz', 'fft_size', or a sweep's"),
        ("set", {"fft_size": 2**21}, "from 16 to 1048576"),
        ("set", {"fft_size": 100.5}, "whole number"),
        ("set", {"fft_size": 64, "sample_rate_hz": 7e5}, "there are 100 kS/s, 250 kS/s"),
        ("set", {"pipeline": "file", "sample_rate_hz": 1e6}, "no radio whose rate"),
        ("set", {"pipeline": "file", "fft_size": 8192}, "8192"),
        ("zoom", {"center_hz": 101e6, "span_hz": 2e3}, "outside the source's band"),
        ("zoom", {"center_hz": 100e6, "span_hz": 0}, "'span_hz' must be"),
        ("capture", {}, "no output of type 'iq'"),
        ("reload", {}, "unknown command 'reload'"),
    ]:
        assert cause in hand.refusal(command, **{"pipeline": "test", **fields}), (command, fields)
    assert_unbroken(subscriber, "test")


def test_a_rate_that_the_radio_refuses_brings_back_the_tuning_and_the_zoom(host):
    served, subscriber = on_radio(host, SoapyRadio(host, most_rate=1e6))
    hand = served.hand
    hand.do("tune", center_hz=100.02e6, gain_db=12)
    hand.do("zoom", center_hz=100e6, span_hz=2e3)
    hand.await_spectra("zoom-1").do("tune", pipeline="zoom-1", center_hz=100.05e6)
    assert "too fast for the bus" in hand.refusal("set", sample_rate_hz=2e6)
    assert_tone(next_spectrum(subscriber, "test"), 100.05e6)
    assert metrics(served.port)["last_reload_refused"] == 0


def test_commands_from_several_viewers_take_turns(host):
    hand = serve(host).hand
    commands = [("set", {"fft_size": 128}), ("tune", {"center_hz": 7e6})] * 2
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda given: hand.ask(given[0], **given[1]), commands))
    dial = hand.dials()["test"]
    assert [reply.get("error") for reply in replies] == [None] * 4
    assert (dial["center_hz"], dial["fft_size"]) == (7e6, 128)


@pytest.mark.parametrize("name", ["test", "zoom-1"])
def test_a_tune_on_the_socket_is_not_lost_in_a_change_from_the_page(host, name):
    address, config = free_endpoint(), pipeline(SoapyRadio(host).source(), free_endpoint(), **SHAPE)
    hand = serve(host, config, top={"control": {"bind": address}}).hand
    hand.do("zoom", center_hz=100e6, span_hz=2e3)
    hand.await_spectra("zoom-1")
    client, hz = Controller(host, address), 100e6
    with ThreadPoolExecutor(1) as pool:
        change = pool.submit(hand.do, "set", pipeline=name, fft_size=262144)
        while not change.done():
            reply = client.ask("tune", pipeline=name, center_hz=(hz := hz + 100))
            assert reply["ok"], reply
            # None in the middle of the restart.
            assert hand.dials().get(name, {}).get("center_hz") in (hz, None)
    assert change.result()["restarted"] == [name] and hand.dials()[name]["center_hz"] == hz


def test_no_rate_is_guessed_for_a_radio_that_is_away(host):
    radio = SoapyRadio(host)
    radio.fail("absent")
    served = Served(
        host, pipeline(radio.source(), free_endpoint(), **SHAPE), http={"control": True}
    )
    hand = Hand(served.port)
    for _ in ("never opened", "unplugged"):
        wait_until(lambda: not hand.dials()["test"]["rates_hz"], "no rates")
        served.daemon.await_log("waiting for the source")
        assert "while its radio is away: " in hand.refusal("set", sample_rate_hz=10e6)
        radio.mend()
        wait_until(lambda: 10e6 in hand.dials()["test"]["rates_hz"], "the rates")
        radio.fail("absent")


@pytest.mark.full
def test_a_range_is_for_the_radio_to_judge(host, server):
    source = {"type": "rtl_tcp", "address": server.source()["address"], "sample_rate": "2.4M"}
    server.start()
    hand = serve(host, {**sweeping(free_endpoint(), (100e6, 102e6)), "source": source}).hand
    assert "cannot tune to 2.4" in hand.do("set", start_hz=2400e6, stop_hz=2402e6)["warnings"][0]
    server.kill()
    wait_until(lambda: b"waiting_for_source" in hand.request("GET", "/healthz").data, "the outage")
    assert "while its radio is away" in hand.ask("set", start_hz=88e6, stop_hz=90e6)["error"]


def test_a_clip_never_has_the_tuning_before(host):
    config = pipeline(SoapyRadio(host).source(settle="300ms"), free_endpoint(), **SHAPE)
    hand = serve(host, with_clips(config)).hand
    hand.do("tune", center_hz=145e6)
    reply = hand.ask("capture")
    if not reply["ok"]:  # On a machine that is too busy.
        assert "no samples yet since it was tuned to 145 MHz" in reply["error"]
        reply = wait_until(lambda: (again := hand.ask("capture"))["ok"] and again, "a clip")
    assert reply["clips"][0]["center_hz"] == 145e6


def test_a_zoom_that_is_left_behind_is_warned_of_and_leaves_health_alone(host):
    address = free_endpoint()
    config = pipeline(SoapyRadio(host).source(sample_rate="1M"), free_endpoint(), **SHAPE)
    served = serve(host, config, top={"control": {"bind": address}})
    hand, client = served.hand, Controller(host, address)
    hand.do("zoom", center_hz=100.3e6, span_hz=2e3)
    rate = ("set", "sample_rate_hz", 250e3, 1e6)
    for command, key, away, back in [rate, ("tune", "center_hz", 145e6, 100e6), rate]:
        (warning,) = hand.do(command, **{key: away})["warnings"]
        assert warning.startswith("zoom-1 has no spectra") and "move or close it" in warning
        hand.await_spectra()
        assert hand.request("GET", "/healthz").status == 200
        assert metrics(served.port)['healthy{pipeline="zoom-1"}'] == 1
        status = client.ask("status")
        assert status["healthy"] and status["pipelines"][1]["state"] == "waiting_for_source"
        assert hand.do(command, **{key: back})["warnings"] == []


def test_a_reload_that_only_undoes_the_pages_change_keeps_the_tuning(host):
    radio, endpoint = SoapyRadio(host), free_endpoint()
    served = serve(host, pipeline(radio.source(gain=10), endpoint, **SHAPE))
    served.hand.do("tune", center_hz=145e6, gain_db=20)
    for gain, wanted in [(10, [145e6, 20, 1024]), (12, [100e6, 12, 1024])]:
        served.hand.do("set", fft_size=512)
        config = pipeline(radio.source(gain=gain), endpoint, **SHAPE)
        assert served.reload(config, http=served.http).endswith("restarted test")
        dial = served.hand.dials()["test"]
        assert [dial[key] for key in ("center_hz", "gain_db", "fft_size")] == wanted


def test_a_change_does_not_bring_back_a_key_that_was_withdrawn(host):
    node, gone = Keys(host, "node"), Keys(host, "gone")
    config = band("test", free_endpoint())
    curve = {"secret_key": node.secret_file, "allowed_clients": [gone.public_file]}
    config["outputs"][0]["curve"] = curve
    served = serve(host, config)
    os.remove(gone.public_file)
    assert REFUSED in served.reload(config, http=served.http, slip=1)
    served.hand.do("set", fft_size=64)
    assert_turned_away(host, zmq.SUB, config["outputs"][0]["bind"], **gone.client_of(node))


OTHER_SITES = [
    {"Origin": "http://a.example"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "null"},
    {"Host": "a.example", "Origin": "http://a.example"},
    {"Sec-Fetch-Site": "cross-site"},
    {"Sec-Fetch-Site": "same-site"},
]
PROXIES = [{"X-Forwarded-For": "192.0.2.1"}, {"Forwarded": "for=192.0.2.1"}, {"Via": "1.1 a"}]
WRONG_TOKENS = [
    {"X-Spectrad-Token": token} for token in (None, "", TOKEN[:-1], TOKEN + "x", TOKEN.upper())
]


@pytest.mark.parametrize(
    "keys, strangers",
    [
        ({}, OTHER_SITES + PROXIES),
        ({"token": TOKEN}, OTHER_SITES + WRONG_TOKENS),
        ({"token": TOKEN, "address": OFF_LOOPBACK}, OTHER_SITES + WRONG_TOKENS),
    ],
    ids=["loopback", "token", "network"],
)
def test_without_the_token_or_from_another_site_nothing_can_be_changed(host, keys, strangers):
    served = serve(host, **keys)
    hand = served.hand
    clip = capture(hand, last_s=0.01)
    hand.do("zoom", center_hz=100e6, span_hz=2e3)
    before = hand.dials()
    for command, fields in [
        ("tune", {"center_hz": 1e6}),
        ("set", {"fft_size": 64}),
        ("zoom", {"center_hz": 100e6, "span_hz": 2e3}),
        ("close", {"pipeline": "zoom-1"}),
        ("capture", {}),
    ]:
        for headers in strangers:
            assert hand.post(command, headers, **fields).status == 403, (command, headers)
    for headers in strangers:
        assert hand.clip(clip.name, headers=headers).status == 403, headers
    for kind in (None, "text/plain", "application/x-www-form-urlencoded", "a/b;application/json"):
        assert hand.post("tune", {"Content-Type": kind}, center_hz=1e6).status == 415, kind
    preflight = hand.request("OPTIONS", "/control", headers=OTHER_SITES[0])
    assert preflight.status == 405 and "Access-Control" not in str(preflight.headers)
    assert hand.dials() == before and len(list(clip.parent.iterdir())) == 2

    own = {"Origin": f"http://127.0.0.1:{served.port}", "Sec-Fetch-Site": "same-origin"}
    assert json.loads(hand.post("tune", own, center_hz=1e6).data)["center_hz"] == 1e6
    told = [hand.request("GET", path).data.decode() for path in ("/metrics", "/control", "/")]
    assert TOKEN not in "".join(told) + served.daemon.log


def test_control_is_off_by_default_and_follows_reloads(host):
    config = band("test", free_endpoint())
    served = Served(host, config)
    hand = Hand(served.port).await_spectra()
    assert b"control is off" in hand.post("tune", center_hz=1e6).data
    assert hand.offer() == {"version": 1, "ok": False, "control": False, "wants_token": False}

    http = {**served.http, "control": True, "token_file": "token", "hosts": ["radio.example"]}
    proxied = {"Origin": "https://radio.example", **PROXIES[0]}
    for old, new in [(None, TOKEN), (TOKEN, TOKEN[::-1])]:
        (host.folder / "token").write_text(f"{new}\r\n", encoding="utf-16")
        served.reload(config, http=http)
        assert Hand(served.port, old).offer()["wants_token"]
        assert Hand(served.port, old).post("tune", proxied, center_hz=1e6).status == 403
        assert json.loads(Hand(served.port, new).post("tune", proxied, center_hz=1e6).data)["ok"]


@pytest.mark.parametrize(
    "http, text, cause",
    [
        ({"listen": "192.0.2.1:8080"}, None, "the address in 'listen' tune the radio"),
        ({"hosts": ["radio.example"]}, None, "a name in 'hosts' tune the radio"),
        ({"page": False}, None, "'control' is for the page, which is off"),
        ({"token_file": "absent"}, None, "cannot be read"),
        ({"token_file": "given"}, "hush-hush", "16 to 256"),
        ({"token_file": "given"}, "hush-hush hush-hush hush-hush", "one word"),
        ({"labels": "given"}, "start,stop,label\n2M,1M,a\n1M,nowhere,b\n", "given"),
    ],
)
def test_a_config_that_will_not_do_is_refused(host, http, text, cause):
    (host.folder / "given").write_text(text or "")
    http = {"listen": "127.0.0.1:8080", "control": True, **http}
    done = host.call("check", host.write_config(band("a", free_endpoint()), http=http))
    assert done.returncode == 2 and cause in done.stderr and "hush" not in done.stderr


def test_a_command_may_come_in_pieces_but_not_at_any_length(host):
    hand = serve(host).hand
    body = b'{"command": "tune", "center_hz": 5e6}'.ljust(4096)
    start = b"POST /control HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    for pieces, status in [
        ([b"Content-Length: 4096\r\n\r\n" + body[:9], body[9:30], body[30:]], b"200"),
        ([b"Content-Length: 4097\r\n\r\n"], b"413"),
        ([b"Transfer-Encoding: chunked\r\n\r\n"], b"411"),
    ]:
        with socket.create_connection(("127.0.0.1", hand.port)) as client:
            for piece in [start, *pieces]:
                assert hand.dials()  # Others are served meanwhile.
                client.sendall(piece)
            assert await_close(client).split()[1] == status
    assert hand.dials()["test"]["center_hz"] == 5e6
    for text in ("", "[" * 4000, '{"command": 1}'):
        response = hand.request("POST", "/control", text, {"Content-Type": "application/json"})
        assert json.loads(response.data)["code"] == "invalid"


def test_only_the_pipelines_own_clips_are_downloaded(host):
    hand = serve(host, with_clips(band("test", free_endpoint()), lazy=True)).hand
    assert not (host.folder / "clips").exists()
    clip, cut, linked = (capture(hand, last_s=0.01) for _ in range(3))
    for path in (clip, clip.with_suffix(".sigmf-meta")):
        response = hand.clip(path.name)
        assert response.data == path.read_bytes()
        assert response.getheader("Content-Disposition") == f'attachment; filename="{path.name}"'
    assert hand.clip(clip.name, method="HEAD").getheader("Content-Length") == "4000"

    (clip.parent / "notes.txt").write_text("mine")
    clip.with_suffix(".txt").write_text("mine")
    cut.write_text("mine")
    linked.unlink()
    linked.symlink_to(clip)
    others = ["notes.txt", clip.with_suffix(".txt").name, cut.name, linked.name, "", "..", "a\r\nb"]
    for name in [*others, "../config0.yaml", f"../clips/{clip.name}", clip, clip.name + "\0"]:
        response = hand.clip(name)
        assert response.status == 404 and b"no such clip" in response.data, name
    assert hand.clip(clip.name, "other").status == 404
    clip.unlink()
    assert hand.clip(clip.name).status == 404


@pytest.mark.parametrize("keys", [{"address": OFF_LOOPBACK}, {"hosts": ["radio.example"]}])
def test_with_no_token_the_network_gets_no_clip(host, keys):
    response = serve(host, control=False, **keys).hand.clip("a.cu8")
    assert response.status == 403 and b"token_file" in response.data


def test_slow_downloads_of_a_huge_clip_take_no_memory_and_hold_nothing_up(host):
    served = serve(host)
    hand, size = served.hand, 5 << 30
    clip = capture(hand, last_s=0.01)
    metadata = clip.with_suffix(".sigmf-meta")
    metadata.write_text(metadata.read_text().replace(':bytes": 4000', f':bytes": {size}'))
    os.truncate(clip, size)
    before = served.daemon.proc_status("VmHWM")
    clients = [socket.create_connection(("127.0.0.1", hand.port)) for _ in range(4)]
    for client in clients:
        request = f"GET /clip?pipeline=test&name={clip.name} HTTP/1.1\r\nHost: localhost\r\n\r\n"
        client.sendall(request.encode())
        assert f"Content-Length: {size}\r\n".encode() in client.recv(1 << 22, socket.MSG_WAITALL)
    assert hand.clip(metadata.name).status == 503
    hand.do("tune", center_hz=1e6)
    assert served.daemon.proc_status("VmHWM") - before < 50_000
    clients.pop().close()
    wait_until(lambda: hand.clip(metadata.name).status == 200, "the free place")
    served.daemon.stop()
    for client in clients:
        client.close()


def test_labels_are_served_and_read_again(host):
    config = band("test", free_endpoint())
    served = serve(host, config)
    assert served.hand.request("GET", "/labels").data == b"[]"
    (host.folder / "plan.csv").write_text('start,stop,label\n144M,146M,"<b>2 m</b> ""é"""\n')
    served.reload(config, http={**served.http, "labels": "plan.csv"})
    labels = json.loads(served.hand.request("GET", "/labels").data)
    assert labels == [{"start_hz": 144e6, "stop_hz": 146e6, "label": '<b>2 m</b> "é"'}]
    assert served.hand.request("GET", "/labels", headers={"Host": "a.example"}).status == 403


def test_the_content_policy_names_the_socket_and_takes_nothing_else_from_host(host):
    hand = serve(host, control=False, address=OFF_LOOPBACK, hosts=["radio.example"]).hand
    proxy = " ws://radio.example:* wss://radio.example:*"
    for name, sources in [
        ("Attic.local:8080", " ws://attic.local:8080 wss://attic.local:8080"),
        ("192.0.2.1", " ws://192.0.2.1 wss://192.0.2.1"),
        ("[2001:db8::1]:80", " ws: wss:"),
        ("a; script-src *", ""),
        ("a,b:80", ""),
        ("*", ""),
    ]:
        response = hand.request("GET", "/", headers={"Host": name})
        policy = response.getheader("Content-Security-Policy")
        assert policy.partition("connect-src 'self'")[2] == sources + proxy, name
