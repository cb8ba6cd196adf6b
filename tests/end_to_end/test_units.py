"""What systemd's units count on. tests/packaging has them under a real systemd."""

import re
import shlex

import pytest

from harness import ROOT, free_endpoint
from operator_rigs import Controller, Service, band, busy_port, next_spectrum
from own_disk import replace_system_file

UNIT = (ROOT / "systemd/spectrad.service").read_text()


def as_the_unit(program):
    """Gives the unit's environment, and returns what does as `systemctl reload` does."""
    unit = UNIT.replace("/run/spectrad", str(program.folder))
    program.env.update(re.findall(r"^Environment=(SPECTRAD\w+)=(.*)", unit, re.M))
    (command,) = re.findall(r"^ExecReload=/usr/bin/spectrad (.*)", unit, re.M)
    return lambda: program.call(*shlex.split(command))


def meminfo_text(total_kib, free_kib):
    return f"MemTotal: {total_kib} kB\nMemAvailable: {free_kib} kB\n"


def set_memory(program, total_kib, free_kib):
    return replace_system_file(program, "/proc/meminfo", meminfo_text(total_kib, free_kib))


def test_reload_fails_exactly_when_the_daemon_refuses(host):
    reload, endpoint = as_the_unit(host), free_endpoint()
    service = Service(host, band("a", endpoint))
    service.write(band("b", endpoint))
    assert reload().returncode == 0
    next_spectrum(host.subscribe(endpoint), "b")

    service.write(band("c", endpoint, size="many"))
    assert reload().returncode == 2
    with busy_port() as port:
        service.write(band("c", f"tcp://127.0.0.1:{port}"))
        assert host.call("check", service.path).returncode == 0
        refused = reload()
    assert refused.returncode == 1 and "in use" in refused.stderr

    service.daemon.stop()
    assert not (host.folder / "reload").exists()


def test_a_reload_needs_free_memory_only_for_what_it_adds(host):
    def big(**keys):
        return band("big", ends[0], 1 << 20, spectrum={"traces": ["mean", "max", "min"]}, **keys)

    reload, ends = as_the_unit(host), [free_endpoint() for _ in range(2)]
    meminfo = set_memory(host, 2_000_000, 1_000_000)
    service = Service(host, big(), band("small", ends[1]))

    def outcome(free_kib, *pipelines):
        meminfo.write_text(meminfo_text(2_000_000, free_kib))  # The daemon sees this too.
        service.write(*pipelines)
        return reload()

    assert outcome(1, big(), band("small", ends[1])).stdout == "kept big\nkept small\n"
    assert outcome(20_000, big(), band("small", ends[1], 512)).returncode == 0
    assert host.call("check", service.path).returncode == 1  # A second copy would not fit.
    refused = outcome(20_000, big(), band("small", ends[1], 1 << 20))
    assert refused.returncode == 1 and "more than now, but only 19.5 MiB" in refused.stderr

    # One that restarts gives its own buffers back, though not before its next engine is made.
    service.write(big(detect=True))
    needed = re.search(r"would need ([\d.]+) MiB", host.call("check", service.path).stderr)
    done = outcome(int(float(needed[1]) * 1024) - 5_000, big(detect=True))
    assert done.stdout == "restarted big\nstopped small\n", done.stderr


def test_the_reload_socket_is_no_control_socket(host):
    as_the_unit(host)
    Service(host, band("a", free_endpoint()))
    client = Controller(host, f"ipc://{host.folder}/reload")
    for reply in client.ask("status"), client.ask("tune", center_hz=1e6):
        assert not reply["ok"] and "only for reload" in reply["error"]


@pytest.mark.parametrize("total_kib, status", [(2_000_000, 1), (2_000, 2)])
def test_only_a_shortage_that_cannot_pass_keeps_the_service_down(host, total_kib, status):
    assert "RestartPreventExitStatus=2\n" in UNIT
    set_memory(host, total_kib, 1_000)
    done = host.call("run", host.write_config(band("a", free_endpoint(), size=1 << 18)))
    assert done.returncode == status and "of memory is free" in done.stderr


def test_nothing_but_the_folders_needs_root_and_a_killed_child_stops_nothing():
    drop_in = (ROOT / "packaging/portable/old-systemd.conf").read_text()
    assert "PermissionsStartOnly" not in UNIT + drop_in
    assert re.findall(r"^Exec\w+=[+!]\S+", UNIT + drop_in, re.M) == [
        "ExecStartPre=+/usr/bin/install"
    ]
    assert "\nOOMPolicy=continue\n" in UNIT
