"""The output `mqtt`, against the real mosquitto."""

import json
import re
import signal
import subprocess

import pytest

import oracle
from clip_rigs import CENTER, START, START_NS, band_with, recording
from harness import build_folder, file_source, free_endpoint, free_port, wait_until
from mqtt_rigs import LOUD, QUIET, certificate, warnings_in, watch
from operator_rigs import RELOADED, REFUSED, Controller, Service, fetch, metrics

AVAILABILITY, BAND = "spectrad/mast/availability", "spectrad/mast/band"
PRESENT = {AVAILABILITY: "online", f"{BAND}/alarm/loud": "raised", f"{BAND}/alarm/quiet": "cleared"}
SECRET = "c0rrect h0rse "


def is_present(retained):
    return PRESENT.items() <= retained.items()


@pytest.mark.parametrize("jammer", ["carrier", "noise"])
def test_a_jammer_raises_and_clears_an_alarm_at_the_right_times(host, broker, jammer):
    rate, listener = 50_000, broker.start().listen()
    samples = oracle.noise(9 * rate, -50)
    # Each has -20 dBFS in the alarm's 20 kHz.
    carrier, noise = oracle.tone(3 * rate, 0.1, -20), oracle.noise(3 * rate, -16.02, 1)
    samples[3 * rate : 6 * rate] += carrier if jammer == "carrier" else noise
    alarm = {"name": "jam", "center_frequency": CENTER, "bandwidth": "20k", "above": -35, "for": 1}
    source = file_source("-", "cs16", rate, center_frequency=CENTER, start_time=START)
    config = host.write_config(watch(broker.output(), alarms=[alarm], source=source), node="mast")
    daemon, topic = host.start(config, stdin=subprocess.PIPE), f"{BAND}/alarm/jam"

    for part, state in enumerate(["cleared", "raised", "cleared"]):
        daemon.process.stdin.write(oracle.encode(samples[3 * rate * part :][: 3 * rate], "cs16"))
        daemon.process.stdin.flush()
        listener.await_last(topic, state)
        assert broker.retained()[topic] == state
    daemon.process.stdin.close()
    assert daemon.wait() == 0 and warnings_in(daemon) == []

    listener.await_last(AVAILABILITY, "offline")
    states = [each for each in listener.on(topic) if each != "unknown"]
    assert states[states.index("raised") :] == ["raised", "cleared"]
    raised, cleared = listener.events(f"{BAND}/event", "alarm")
    assert (raised["name"], raised["state"], cleared["state"]) == ("jam", "raised", "cleared")
    times = [(each["time_ns"] - START_NS) / 1e9 for each in (raised, cleared)]
    assert times == pytest.approx([3, 6], abs=0.06)
    assert raised["level_db"] == pytest.approx(-20, abs=0.7)
    retained = broker.retained()
    assert json.loads(retained[f"{BAND}/status"])["state"] == "finished"
    assert set(retained) == {AVAILABILITY, topic, f"{BAND}/status"}


def test_pipelines_share_a_connection_whose_will_tells_of_a_kill(host, broker):
    output = broker.start().output(interval="1s")
    other = watch({**output, "url": broker.url.upper() + "/"}, name="other")
    daemon = Service(host, watch(output), other, node="mast").daemon
    broker.await_retained(lambda x: is_present(x) and "spectrad/mast/other/status" in x)
    listener = broker.listen()
    wait_until(lambda: len(listener.on(f"{BAND}/status")) >= 3, "more statuses")
    assert broker.log.count(" as spectrad") == 1

    listener.client.publish(AVAILABILITY, "offline", retain=True)  # As a late will would.
    wait_until(lambda: listener.on(AVAILABILITY) == ["online", "offline", "online"], "the answer")
    daemon.process.kill()
    listener.await_last(AVAILABILITY, "offline")
    assert broker.retained()[AVAILABILITY] == "offline"


def test_a_broker_that_comes_late_and_restarts_gets_the_present_state(host, broker):
    control, port = free_endpoint(), free_port()
    top = {"node": "mast", "control": {"bind": control}, "http": {"listen": f"127.0.0.1:{port}"}}
    output = broker.output(interval="1h", queue=3)
    daemon = Service(host, watch(output), **top).daemon
    daemon.await_log(f"{broker.url}: Connection refused")
    assert f"broker {broker.url}: Connection refused" in fetch(port, "/healthz").text
    broker.start().await_retained(is_present)

    def figure(name):
        return metrics(port)[f'broker_{name}{{pipeline="band",url="{broker.url}"}}']

    wait_until(lambda: figure("events_sent_total") == 1, "the alarm's event")
    broker.stop()
    wait_until(lambda: figure("connected") == 0, "the news of the loss")
    # Nothing is in the alarms' ranges after this, so their state is unknown.
    controller = Controller(host, control)
    for step in range(5):
        assert controller.ask("tune", center_hz=200e6 + step)["ok"]
    wait_until(
        lambda: controller.ask("status")["pipelines"][0]["alarms"][0]["raised"] is None, "it"
    )
    shown = host.call("ctl", "status", "--endpoint", control).stdout
    assert f"broker    {broker.url}: 1 event(s) sent, 3 waiting, 2 dropped; " in shown
    assert "alarm     loud: unknown, not observed" in shown

    daemon.process.send_signal(signal.SIGSTOP)
    listener = broker.start().listen()
    daemon.process.send_signal(signal.SIGCONT)
    listener.await_last(f"{BAND}/alarm/loud", "unknown")
    wait_until(lambda: figure("events_sent_total") == 4 and figure("failing") == 0, "the events")
    daemon.stop()
    listener.await_last(AVAILABILITY, "offline")
    assert [x["center_hz"] - 200e6 for x in listener.events(f"{BAND}/event", "tuned")] == [2, 3, 4]
    assert listener.on(AVAILABILITY) == ["online", "offline"]
    assert json.loads(listener.on(f"{BAND}/status")[0])["brokers"][0]["problem"] is None
    assert daemon.log.count("Connection refused") == 1


def test_all_events_of_a_recording_come_before_its_end(host, broker):
    listener = broker.start().listen(f"{BAND}/#")
    bursts = [(0.3 + 0.2 * i, 0.05, hz, -25) for i in range(30) for hz in (-15e3, 5e3, 18e3)]
    source = recording(host, band_with(6.5, *bursts, rate=50_000), rate=50_000)
    keys = {"source": source, "detect": {"threshold": 15}, "spectrum": {"interval": "20ms"}}
    config = watch(broker.output(events=["signal"]), alarms=[], **keys)
    assert host.start(host.write_config(config, node="mast")).wait() == 0
    wait_until(lambda: '"finished"' in "".join(listener.on(f"{BAND}/status")), "the end")
    last = json.loads(listener.heard[-1].text)
    assert last["state"] == "finished" and last["signals"] >= len(bursts)
    assert len(listener.on(f"{BAND}/event")) == last["signals"]


def test_a_frozen_broker_delays_nothing_and_misses_no_event(host, broker):
    endpoint, control = free_endpoint(), free_endpoint()
    outputs = broker.start().output(), {"type": "zmq", "bind": endpoint}
    daemon = Service(host, watch(*outputs), node="mast", control={"bind": control}).daemon
    broker.await_retained(is_present)
    listener, controller = broker.listen(), Controller(host, control)
    broker.process.send_signal(signal.SIGSTOP)
    for step in range(30):
        assert controller.ask("tune", center_hz=100e6 + step)["ok"]
    host.subscribe(endpoint).spectrum()
    assert controller.ask("status")["pipelines"][0]["brokers"][0]["events_waiting"] >= 10
    broker.process.send_signal(signal.SIGCONT)
    wait_until(lambda: len(listener.events(f"{BAND}/event", "tuned")) == 30, "the events")

    broker.process.send_signal(signal.SIGSTOP)
    assert controller.ask("tune", center_hz=100e6)["ok"]
    daemon.stop()
    broker.process.send_signal(signal.SIGCONT)
    listener.await_last(AVAILABILITY, "offline")


@pytest.mark.full
def test_a_broker_that_stops_answering_is_given_up_and_found_again(host, broker):
    daemon = Service(host, watch(broker.start().output(keepalive="5s")), node="mast").daemon
    broker.await_retained(is_present)
    broker.process.send_signal(signal.SIGSTOP)
    daemon.await_log("the broker does not answer")
    broker.stop()
    broker.start().await_retained(is_present)


@pytest.mark.unsanitized
def test_a_slow_name_holds_up_neither_spectra_nor_the_exit(host, broker):
    library = build_folder("host") / "tests/sinks/libstand_in_names.so"
    assert library.exists()
    host.env.update(LD_PRELOAD=str(library), NAMES_ANSWER_ONCE=str(host.folder / "never"))
    endpoint = free_endpoint()
    outputs = broker.output(url=f"mqtt://slow.test:{broker.port}"), {
        "type": "zmq",
        "bind": endpoint,
    }
    daemon = Service(host, watch(*outputs)).daemon
    host.subscribe(endpoint).spectrum()
    daemon.stop()


def test_a_name_stays_one_level(host, broker):
    names = {"a/b": "a%2Fb", "+": "%2B", "#1": "%231", "a%2Fb": "a%252Fb", "Süd 1": "Süd 1"}
    names["x\uffff"] = "x%EF%BF%BF"
    alarms = [{**LOUD, "name": name} for name in names]
    Service(host, watch(broker.start().output(prefix="a/b/"), alarms=alarms), node="+#")
    retained = broker.await_retained(lambda x: list(x.values()).count("raised") == len(names))
    expected = {"availability", "band/status", *(f"band/alarm/{x}" for x in names.values())}
    assert set(retained) == {f"a/b/%2B%23/{leaf}" for leaf in expected}


def test_what_a_reload_or_a_restart_removes_is_not_retained(host, broker):
    output = broker.start().output(discovery=True)
    channels = {"channels": [{"name": "gone", "start": "100M", "stop": "100.01M"}]}
    service = Service(host, watch(output, detect=channels), watch(output, name="old"), node="mast")

    def await_words(there, gone):
        def fits(retained):
            topics = " ".join(retained)
            return all(x in topics for x in there) and not any(x in topics for x in gone)

        return broker.await_retained(fits)

    await_words(["power_gone", "channel/gone", "alarm_quiet", "old/status", "mast_old"], [])
    assert RELOADED in service.reload(watch(output), node="mast")
    await_words(["alarm_quiet", "alarm/quiet"], ["gone", "floor", "old"])

    service.daemon.stop()
    service = Service(host, watch(output, alarms=[LOUD]), node="mast")
    await_words(["alarm_loud", "alarm/loud"], ["quiet"])

    moved = watch({**output, "prefix": "attic"}, alarms=[LOUD])
    assert "restarted" not in service.reload(moved, node="mast")
    await_words(["attic/mast/availability", "attic/mast/band/alarm/loud"], ["spectrad/"])
    assert RELOADED in service.reload(moved, node="tower")
    await_words(["attic/tower/band/alarm/loud", "tower_band"], ["mast"])

    assert RELOADED in service.reload(watch(alarms=[QUIET]), node="tower")
    broker.await_retained(lambda x: x == {"attic/tower/availability": "offline"})
    assert warnings_in(service.daemon) == []


def test_a_wrong_password_is_told_once_and_mended_by_a_reload(host, broker):
    users, secret = host.folder / "users", host.folder / "mqtt.secret"
    subprocess.run(["mosquitto_passwd", "-b", "-c", users, "attic", SECRET], check=True)
    broker.start(f"password_file {users}")
    secret.write_text("wr0ng h0rse\n")
    control, output = free_endpoint(), broker.output(username="attic", password_file="mqtt.secret")
    service = Service(host, watch(output), node="mast", control={"bind": control})
    wait_until(lambda: broker.log.count("not authorised") >= 3, "several tries")
    (warning,) = warnings_in(service.daemon)
    assert warning.endswith(f"{broker.url}: the broker refused the username or password")
    said = host.call("ctl", "status", "--json", "--endpoint", control).stdout
    assert "refused the username" in said

    secret.write_bytes(f"\ufeff{SECRET}\r\n".encode())  # As Notepad saves it.
    assert "restarted" not in service.hang_up()
    said += str(broker.await_retained(is_present))
    secret.write_text(f"attic\n{SECRET}\n")
    assert REFUSED in service.hang_up() and is_present(broker.retained())
    secret.write_text(SECRET)
    checked = host.call("check", service.path)
    assert f"MQTT to {broker.url} as attic" in checked.stdout
    assert "h0rse" not in said + checked.stdout + checked.stderr + service.daemon.log


@pytest.mark.parametrize(
    "fault, words",
    [
        ("authority", "the broker's certificate is not signed by the authority in"),
        ("system", "not signed by an authority that the system trusts"),
        ("address", "the broker's certificate is not for '127.0.0.1'"),
        ("client", "'cert_file'"),
        ("plain broker", "does that port take TLS"),
        ("plain client", "does that port take MQTT without TLS?"),
    ],
)
def test_what_is_wrong_with_tls_is_told_once(host, broker, fault, words):
    for authority in ("ours", "theirs"):
        certificate(host.folder, authority)
    address = "127.0.0.2" if fault == "address" else "127.0.0.1"
    settings = certificate(host.folder, "broker", "ours", address) + ["allow_anonymous true"]
    if fault == "client":
        settings += [f"cafile {host.folder}/ours.crt", "require_certificate true"]
    broker.start(*([] if fault == "plain broker" else settings))
    keys = {"url": broker.url.replace("mqtt", "mqtts")}
    if fault != "system":
        keys["ca_file"] = "theirs.crt" if fault == "authority" else "ours.crt"
    daemon = Service(host, watch(broker.output(**({} if fault == "plain client" else keys)))).daemon
    tries = re.compile(f"New connection .* on port {broker.port}|Client connection .* failed")
    wait_until(lambda: len(tries.findall(broker.log)) >= 3, "several tries")
    daemon.stop()
    (warning,) = [each for each in warnings_in(daemon) if "did not get the last" not in each]
    assert words in warning and broker.retained() == {}


def test_tls_with_a_clients_certificate_and_a_new_authority_at_a_reload(host, broker):
    certificate(host.folder, "ours")
    certificate(host.folder, "trusted")
    certificate(host.folder, "mast", "ours")
    settings = [f"cafile {host.folder}/ours.crt", "require_certificate true"]
    broker.start(*certificate(host.folder, "broker", "ours"), *settings, "allow_anonymous true")
    keys = {"url": broker.url.replace("mqtt", "mqtts"), "cert_file": "mast.crt"}
    output = broker.output(**keys, key_file="mast.key")
    host.env["SSL_CERT_FILE"] = str(host.folder / "ours.crt")
    service = Service(host, watch(output), node="mast")
    broker.await_retained(is_present)

    service.reload(watch({**output, "ca_file": "trusted.crt"}), node="mast")
    service.daemon.await_log("is not signed by")
    assert broker.retained()[AVAILABILITY] == "offline"
    (host.folder / "trusted.crt").write_text((host.folder / "ours.crt").read_text())
    assert "restarted" not in service.hang_up()
    broker.await_retained(is_present)


@pytest.mark.parametrize(
    "keys, words",
    [
        ({"url": "mqtt://attic:h0rse@127.0.0.1"}, "use 'username' and 'password_file'"),
        ({"url": "127.0.0.1:1883"}, "must begin with mqtt://"),
        ({"url": "mqtt://127.0.0.1/topic"}, "must have no path"),
        ({"url": "mqtt://127.0.0.1:0"}, "a port from 1 to 65535"),
        ({"password": "h0rse"}, "password_file"),
        ({"password_file": "x"}, "needs a 'username'"),
        ({"username": "attic", "password_file": "h0rse"}, "No such file"),
        ({"ca_file": "x"}, "must begin with mqtts://"),
        ({"url": "mqtts://127.0.0.1", "ca_file": "config0.yaml"}, "holds no certificate"),
        ({"prefix": "a/#"}, "no '+' or '#'"),
        ({"events": ["alarms"]}, "did you mean 'alarm'?"),
        ({"prefix": "other"}, "'first' shares this connection"),
    ],
)
def test_a_wrong_key_is_refused(host, keys, words):
    output = {"type": "mqtt", "url": "mqtt://127.0.0.1"}
    first = watch({**output, "url": "mqtt://127.0.0.1:1883"}, name="first")
    done = host.call("check", host.write_config(first, watch({**output, **keys})))
    assert done.returncode == 2 and words in done.stderr and "h0rse" not in done.stderr


def test_only_this_output_needs_the_library(host, broker):
    (host.folder / "libmosquitto.so.1").write_text("no library")
    host.env["LD_LIBRARY_PATH"] = str(host.folder)
    service = Service(host, watch())
    assert "needs libmosquitto 2, from the package" in service.reload(watch(broker.output()))
    service.daemon.stop()
    assert host.start(service.path).wait() == 1
