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


def set_memory(program, total_kib, free_kib):
    text = f"MemTotal: {total_kib} kB\nMemAvailable: {free_kib} kB\n"
    replace_system_file(program, "/proc/meminfo", text)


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

    # A second copy of the buffers would not fit, but a pipeline that is kept needs none.
    service.write(band("b", endpoint))
    set_memory(host, 2_000_000, 1)
    assert host.call("check", service.path).returncode == 1
    assert reload().stdout == "kept b\n"
    service.daemon.stop()
    assert not (host.folder / "reload").exists()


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
