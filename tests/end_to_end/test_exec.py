"""The output `exec`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from clip_rigs import band_with, recording
from harness import file_source, free_endpoint, free_port, wait_until
from mqtt_rigs import LOUD, warnings_in, watch
from operator_rigs import RELOADED, Controller, Service, fetch, metrics


def run(*command, events="alarm", **keys):
    return {"type": "exec", "events": events, "command": list(map(str, command)), **keys}


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def is_alive(pid):
    """An orphan may stay a zombie where nobody adopts it."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def children(daemon):
    """Zombies too."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rpartition(") ")[2].split()[1]) == daemon.process.pid:
                found.append(stat.parent.name)
        except OSError:
            pass
    return found


def test_a_name_stays_one_argument_and_the_header_is_the_input(host):
    name = "-a b; $(touch x) 'c' \"{kind}\" *"
    script = "import json, sys; print(json.dumps([sys.argv[1:], input()]), file=open('got', 'a'))"
    words = ["{name}", "<{kind}:{state}>", '{"a":{"b":{version}}}', "{{name}} ${x} {} {1}", ""]
    output = run(sys.executable, "-c", script, *words)
    Service(host, watch(output, alarms=[{**LOUD, "name": name}]))
    (line,) = wait_until(lambda: lines(host.folder / "got"), "the command")
    arguments, header = json.loads(line)
    assert arguments == [name, "<alarm:raised>", '{"a":{"b":1}}', "{name} ${x} {} {1}", ""]
    assert json.loads(header).items() >= {"kind": "alarm", "name": name, "pipeline": "band"}.items()


def test_a_child_inherits_nothing_of_the_daemons(host):
    host.env.update(NOTIFY_SOCKET=str(host.folder / "notify"), WATCHDOG_USEC="30000000", KEPT="1")
    zmq = {"type": "zmq", "bind": free_endpoint()}
    daemon = Service(host, watch(zmq, run("sleep", 100))).daemon

    def asleep():
        found = [Path("/proc", pid) for pid in children(daemon)]
        return [each for each in found if "(sleep) S" in (each / "stat").read_text()]

    (child,) = wait_until(asleep, "the command")
    status = dict(line.split(":\t") for line in (child / "status").read_text().splitlines())
    # The C library keeps the two signals after the first 31 for itself.
    assert int(status["SigBlk"], 16) == int(status["SigIgn"], 16) & 0x7FFFFFFF == 0
    wait_until(lambda: sorted(x.name for x in (child / "fd").iterdir()) == ["0", "1", "2"], "it")
    names = {each.partition("=")[0] for each in (child / "environ").read_text().split("\0")}
    assert "KEPT" in names and not names & {"NOTIFY_SOCKET", "WATCHDOG_USEC"}
    daemon.stop()
    assert not child.exists()


@pytest.mark.parametrize("piped", [False, True])
def test_a_recording_waits_for_its_commands(host, piped):
    bursts = [(2 + 0.2 * i, 0.05, hz, -25) for i in range(15) for hz in (-15e3, 5e3, 18e3)]
    source = recording(host, band_with(5.5, *bursts, rate=50_000), rate=50_000)
    keys = {"detect": {"threshold": 15}, "spectrum": {"interval": "20ms"}, "alarms": []}
    outputs = run("tee", "-a", "got", events="signal", queue=2), {"type": "jsonl", "path": "log"}
    if piped:
        # A long silence first, which takes the pipe well ahead of the clock.
        data = Path(source["path"]).read_bytes()
        Path(source["path"]).write_bytes(data[:400_000] * 15 + data)
    config = watch(*outputs, source=file_source("-", "cs16", 50_000) if piped else source, **keys)
    with subprocess.Popen(["cat", source["path"]], stdout=subprocess.PIPE) as cat:
        daemon = host.start(host.write_config(config), stdin=cat.stdout)
        assert daemon.wait() == 0, daemon.log
    logged = [x["id"] for x in map(json.loads, lines(host.folder / "log")) if x["kind"] == "signal"]
    assert len(logged) >= len(bursts)
    assert [json.loads(line)["id"] for line in lines(host.folder / "got")] == logged


def test_slow_commands_delay_nothing_and_a_signal_ends_them(host):
    control, endpoint = free_endpoint(), free_endpoint()
    script = "trap '' TERM; sleep 100 & echo $! >> pids; wait"
    output = run("sh", "-c", script, events="tuned", max_children=2, queue=3)
    zmq = {"type": "zmq", "bind": endpoint}
    daemon = Service(host, watch(output, zmq), control={"bind": control}).daemon
    host.subscribe(endpoint).spectrum()
    controller = Controller(host, control)
    for step in range(9):
        assert controller.ask("tune", center_hz=100e6 + step)["ok"]
        wait_until(lambda: len(lines(host.folder / "pids")) == min(step + 1, 2), "the command")
    host.subscribe(endpoint).spectrum()
    assert len(children(daemon)) == 2
    shown = host.call("ctl", "status", "--endpoint", control).stdout
    assert "command   sh: 0 succeeded, 0 failed, 3 waiting, 4 dropped; cannot keep up" in shown
    daemon.stop()
    assert "sh was not run for the last 3 event(s)" in daemon.log
    wait_until(lambda: not any(map(is_alive, lines(host.folder / "pids"))), "their end", 10)


def test_failures_are_counted_and_nothing_is_left_behind(host):
    port, script = free_port(), host.folder / "script"
    script.write_text("echo no first line\n")
    script.chmod(0o755)
    outputs = [
        run("sh", "-c", "trap '' TERM; sleep 100", "t0ken", timeout="100ms"),
        run("sh", "-c", "exit 3"),
        run("sh", "-c", "sleep 100 & echo $! > pids"),
        run("./script"),
    ]
    daemon = Service(host, watch(*outputs), http={"listen": f"127.0.0.1:{port}"}).daemon

    def counts(name):
        programs = ["sh", "sh (2)", "sh (3)", "./script"]
        found = metrics(port)
        return [found[f'command_{name}{{pipeline="band",program="{x}"}}'] for x in programs]

    wait_until(lambda: counts("failed_total") == [1, 1, 0, 1], "the failures")
    wait_until(lambda: counts("succeeded_total") == [0, 0, 1, 0], "the success")
    health = fetch(port, "/healthz").text
    for words in ("at its 'timeout' of 0.1 s", "exited with status 3", "a first line with #!"):
        assert words in health and words in daemon.log
    assert children(daemon) == [] and "t0ken" not in health + daemon.log
    wait_until(lambda: not is_alive(*lines(host.folder / "pids")), "the orphan's end", 10)


def test_a_reload_lets_a_command_finish(host):
    script = "echo begun >> got; until [ -e go ]; do sleep 0.05; done; echo done >> got"
    service = Service(host, watch(run("sh", "-c", script)))
    wait_until(lambda: lines(host.folder / "got"), "the command")
    assert "restarted" not in service.hang_up()
    assert "no program 'no-such-thing' on the PATH" in service.reload(watch(run("no-such-thing")))
    assert RELOADED in service.reload(watch(run("touch", "go")))
    wait_until(lambda: lines(host.folder / "got") == ["begun", "done"], "its end")
    wait_until(lambda: children(service.daemon) == [], "the reaping")
    assert len(warnings_in(service.daemon)) == 1


@pytest.mark.parametrize(
    "output, status, words",
    [
        (run("echo", "{nme}"), 2, "has {nme}, which the event 'alarm' lacks; its fields are"),
        (run("echo", "{name}", events=["alarm", "clip"]), 2, "the event 'clip' lacks"),
        (run("{name}"), 2, "cannot take the name of its program from an event"),
        ({**run(), "command": "echo hello"}, 2, "must be a list"),
        ({**run(), "command": ["echo", {"name": None}]}, 2, "put it in quotes"),
        ({"type": "exec", "command": ["echo"]}, 2, "'events' is missing"),
        (run("./config0.yaml"), 0, "is not an executable file"),
        (run("sh", "-c", "echo {name}"), 0, "the shell will take that {field} for code"),
        (run("echo", events="signal"), 0, "no event 'signal' without 'detect'"),
    ],
)
def test_check_tells_what_is_wrong(host, output, status, words):
    done = host.call("check", host.write_config(watch(output)))
    assert done.returncode == status and words in done.stderr, done.stderr
