"""CURVE on outputs and control, against pyzmq's own clients and certificates."""

import json
import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
import zmq
import zmq.auth
from zmq.auth.thread import ThreadAuthenticator
from zmq.utils.monitor import recv_monitor_message

from harness import PATIENCE_S, free_endpoint, free_port, wait_until
from operator_rigs import Controller, Keys, Service, assert_unbroken, band, fetch, next_spectrum

TURNED_AWAY = (
    zmq.EVENT_DISCONNECTED | zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
)


def encrypted(name, endpoint, curve):
    config = band(name, endpoint)
    config["outputs"][0]["curve"] = curve
    return config


def assert_turned_away(program, kind, endpoint, **options):
    """It tries to subscribe or to reload, and the handshake is its end."""
    with program.context.socket(kind) as client:
        client.linger = 0
        for name, value in options.items():
            setattr(client, name, value)
        monitor = client.get_monitor_socket(TURNED_AWAY | zmq.EVENT_HANDSHAKE_SUCCEEDED)
        monitor.rcvtimeo = PATIENCE_S * 1000
        client.connect(endpoint)
        if kind == zmq.SUB:
            client.subscribe("")
        else:
            client.send_json({"command": "reload"})
        assert recv_monitor_message(monitor)["event"] & TURNED_AWAY
        assert not client.poll(200)
        client.disable_monitor()
        monitor.close()


class Guarded(Service):
    """Its output and its control socket admit the clients whose keys are in a folder."""

    def __init__(self, program):
        self.clients = program.folder / "clients"
        self.clients.mkdir()
        self.node, self.friend = Keys(program, "node"), Keys(program, "clients/friend")
        self.stranger = Keys(program, "stranger")
        self.endpoint, self.address, self.port = free_endpoint(), free_endpoint(), free_port()
        curve = {"secret_key": "node.key_secret", "allowed_clients": ["clients"]}
        super().__init__(
            program,
            encrypted("a", self.endpoint, curve),
            control={"bind": self.address, "curve": curve},
            http={"listen": f"127.0.0.1:{self.port}"},
        )


def test_only_an_allowed_key_receives_or_controls(each_build):
    service = Guarded(each_build)
    friend = service.friend.client_of(service.node)
    subscriber = each_build.subscribe(service.endpoint, **friend)
    assert subscriber.spectrum()["bins"] == 256
    for options in (
        {},
        service.stranger.client_of(service.node),
        service.friend.client_of(service.stranger),
        {**friend, "curve_secretkey": service.stranger.secret},
    ):
        assert_turned_away(each_build, zmq.SUB, service.endpoint, **options)
        assert_turned_away(each_build, zmq.REQ, service.address, **options)
    assert service.verdicts() == []
    client = Controller(each_build, service.address, **friend)
    assert client.ask("reload")["kept"] == ["a"]
    assert_unbroken(subscriber, "a")

    told = json.dumps(client.ask("status")) + fetch(service.port, "/metrics").text
    service.daemon.stop()
    assert service.node.secret.decode() not in told + service.daemon.log


def test_watch_and_ctl_take_keys(host):
    service = Guarded(host)
    flags = service.friend.flags_for(service.node)
    done = host.call("watch", service.endpoint, "--json", "--count", 1, *flags)
    assert json.loads(done.stdout)["pipeline"] == "a"
    ctl = ["ctl", "status", "--endpoint", service.address]
    assert "is healthy" in host.call(*ctl, *flags).stdout
    done = host.call(*ctl, "--timeout", "500ms", *service.stranger.flags_for(service.node))
    assert done.returncode == 1 and "CURVE keys" in done.stderr


def test_a_reload_admits_new_keys_and_cuts_off_old_ones(host):
    service = Guarded(host)
    friend, stranger = (keys.client_of(service.node) for keys in (service.friend, service.stranger))
    old, controller = host.subscribe(service.endpoint, **friend), Controller(
        host, service.address, **friend
    )
    old.spectrum()
    shutil.copy(service.stranger.public_file, service.clients)
    assert controller.ask("reload")["kept"] == ["a"]
    new = host.subscribe(service.endpoint, **stranger)
    new.spectrum()
    assert_unbroken(old, "a")

    os.remove(service.friend.public_file)
    assert controller.ask("reload")["kept"] == ["a"]
    controller.socket.send_json({"command": "reload"})
    since = next_spectrum(new, "a")["time_ns"]
    assert not controller.socket.poll(1500) and len(service.verdicts()) == 2
    while old.socket.poll(0):
        assert old.receive()["time_ns"] < since
    assert_turned_away(host, zmq.SUB, service.endpoint, **friend)
    assert Controller(host, service.address, **stranger).ask("status")["ok"]


@pytest.mark.parametrize("lossless", [False, True])
def test_an_output_that_was_refused_connects_once_it_is_admitted(host, lossless):
    node, proxy, endpoint = Keys(host, "node"), Keys(host, "proxy"), free_endpoint()
    admitted = host.folder / "admitted"
    admitted.mkdir()
    gatekeeper = ThreadAuthenticator(host.context)
    gatekeeper.start()
    try:
        gatekeeper.configure_curve(location=str(admitted))
        server = {"curve_secretkey": proxy.secret, "curve_server": True}
        subscriber = host.subscribe(endpoint, bind=True, **server)
        curve = {"secret_key": node.secret_file, "server_key": proxy.public_file}
        output = {"type": "zmq", "connect": endpoint, "curve": curve, "lossless": lossless}
        daemon = Service(host, {**band("a", endpoint), "outputs": [output]}).daemon
        daemon.await_log(f"{endpoint} does not admit this key")
        assert not subscriber.socket.poll(2000)
        shutil.copy(node.public_file, admitted)
        gatekeeper.configure_curve(location=str(admitted))
        subscriber.spectrum()
        daemon.await_log("has accepted the connection")
        daemon.stop()
    finally:
        gatekeeper.stop()


def test_a_watch_that_was_refused_hears_once_it_is_admitted(host):
    service, log = Guarded(host), host.folder / "watch.log"
    flags = service.stranger.flags_for(service.node)
    command = [*host.command, "watch", service.endpoint, "--json", "--count", "1", *flags]
    with open(log, "w") as errors:
        watch = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors)
    try:
        wait_until(lambda: "does not admit this key" in log.read_text(), "the refusal")
        shutil.copy(service.stranger.public_file, service.clients)
        assert service.hang_up().endswith("kept a")
        assert json.loads(watch.communicate(timeout=PATIENCE_S)[0])["pipeline"] == "a"
    finally:
        watch.kill()


def test_a_key_that_the_config_names_is_withdrawn_by_deleting_its_file(host):
    node, old, new = (Keys(host, name) for name in ("node", "old", "new"))
    endpoint = free_endpoint()

    def admitting(*clients):
        files = [client.public_file for client in clients]
        return encrypted("a", endpoint, {"secret_key": node.secret_file, "allowed_clients": files})

    service = Service(host, admitting(old, new))
    os.remove(old.public_file)
    assert host.call("check", service.path).returncode == 0  # As `systemctl reload` does first.
    assert service.hang_up().endswith("kept a")
    assert "old.key' does not exist, so it admits nobody" in service.daemon.log
    host.subscribe(endpoint, **new.client_of(node)).spectrum()
    assert_turned_away(host, zmq.SUB, endpoint, **old.client_of(node))


@pytest.mark.parametrize("how", ["deleted, with a slip in the config", "emptied"])
def test_a_key_that_is_gone_admits_nobody_though_the_reload_is_refused(host, how):
    service = Guarded(host)
    shutil.copy(service.stranger.public_file, service.clients)
    assert service.hang_up().endswith("kept a")
    if how == "emptied":
        Path(service.friend.public_file).write_text("")
    else:
        os.remove(service.friend.public_file)
        service.path.write_text("pipelins: []")
    assert "reload refused" in service.hang_up()
    gone, kept = (keys.client_of(service.node) for keys in (service.friend, service.stranger))
    assert_turned_away(host, zmq.SUB, service.endpoint, **gone)
    assert_turned_away(host, zmq.REQ, service.address, **gone)
    host.subscribe(service.endpoint, **kept).spectrum()
    assert Controller(host, service.address, **kept).ask("status")["ok"]


def test_each_endpoint_has_its_own_list_and_pyzmq_certificates_serve(host):
    public_file, secret_file = zmq.auth.create_certificates(host.folder, "node", {"name": "a = b"})
    os.chmod(secret_file, 0o644)
    (host.folder / "nobody").mkdir()
    anyone, nobody, plain = free_endpoint(), free_endpoint(), free_endpoint()
    service = Service(
        host,
        encrypted("a", anyone, {"secret_key": secret_file}),
        encrypted("b", nobody, {"secret_key": secret_file, "allowed_clients": "nobody"}),
        band("c", plain),
    )
    public, secret = zmq.curve_keypair()
    client = {"curve_publickey": public, "curve_secretkey": secret}
    client["curve_serverkey"] = zmq.auth.load_certificate(public_file)[0]
    host.subscribe(anyone, **client).spectrum()
    host.subscribe(plain).spectrum()
    assert_turned_away(host, zmq.SUB, anyone)
    assert_turned_away(host, zmq.SUB, nobody, **client)
    assert "every user can read the secret key" in service.daemon.log


def test_keygen_keeps_the_secret_close_and_replaces_nothing(host):
    umask = os.umask(0)
    try:
        keys = Keys(host, "node")
    finally:
        os.umask(umask)
    modes = [stat.S_IMODE(os.stat(file).st_mode) for file in (keys.public_file, keys.secret_file)]
    assert modes == [0o644, 0o600]
    assert zmq.curve_public(keys.secret) == keys.public != Keys(host, "other").public
    assert zmq.auth.load_certificate(keys.public_file) == (keys.public, None)

    done = host.call("keygen", host.folder / "node")
    assert done.returncode == 2 and "it exists" in done.stderr
    assert zmq.auth.load_certificate(keys.secret_file) == (keys.public, keys.secret)
    os.remove(keys.secret_file)
    assert host.call("keygen", host.folder / "node").returncode == 2
    assert not os.path.exists(keys.secret_file)


def test_bad_keys_are_refused_without_a_word_of_the_secret(host):
    keys, other = Keys(host, "node"), Keys(host, "other")
    secret, text = keys.secret.decode(), Path(keys.secret_file).read_text()
    (host.folder / "short").write_text(text.replace(secret, secret[:-1]))
    (host.folder / "mixed").write_text(text.replace(keys.public.decode(), other.public.decode()))
    os.mkfifo(host.folder / "fifo")
    good = {"secret_key": keys.secret_file}
    for curve, cause in [
        ({}, "'secret_key' is missing"),
        ({"secret_key": "missing"}, "No such file"),
        ({"secret_key": secret}, "not a key itself"),
        ({"secret_key": keys.public_file}, "has no secret-key"),
        ({"secret_key": "short"}, "is damaged"),
        ({"secret_key": "mixed"}, "do not belong together"),
        ({"secret_key": "fifo"}, "is not a certificate"),
        ({**good, "allowed_clients": secret}, "not a key itself"),
        ({**good, "allowed_clients": []}, "is empty"),
        ({**good, "allowed_clients": None}, "is empty"),
        ({**good, "server_key": other.public_file}, "is for 'connect'"),
    ]:
        config = host.write_config(encrypted("a", free_endpoint(), curve))
        done = host.call("check", config)
        assert done.returncode == 2 and done.stderr.startswith(f"{config}:"), done.stderr
        assert cause in done.stderr and secret[:20] not in done.stderr
    done = host.call("check", keys.secret_file)
    assert done.returncode == 2 and secret[:8] not in done.stderr

    shared = free_endpoint()
    done = host.call("check", host.write_config(encrypted("a", shared, good), band("b", shared)))
    assert done.returncode == 2 and "'curve' must be the same" in done.stderr


@pytest.mark.parametrize("address", ["tcp://*:7000", "tcp://[::]:7000", "ipc://@control"])
def test_control_beyond_loopback_needs_an_allow_list(host, address):
    keys = Keys(host, "node")

    def check(**control):  # It opens no socket.
        return host.call("check", host.write_config(band("a", free_endpoint()), control=control))

    curve = {"secret_key": keys.secret_file}
    for done in (check(bind=address), check(bind=address, curve=curve)):
        assert done.returncode == 2 and "'allowed_clients'" in done.stderr
    assert check(bind=address, curve={**curve, "allowed_clients": keys.public_file}).returncode == 0
    assert check(bind="tcp://[::1]:7000").returncode == 0
