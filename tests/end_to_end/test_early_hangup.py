"""A reload that is asked for while the daemon is still being loaded."""

import signal

import pytest

from harness import build_folder
from log_rigs import FAST, csv, lines_in, logged, run


@pytest.mark.unsanitized
def test_sighup_before_main_is_ignored_by_the_daemon_alone(host):
    host.env["LD_PRELOAD"] = str(build_folder("host") / "tests/libearly_hangup.so")
    assert host.call("--version").returncode == -signal.SIGHUP
    path = host.folder / "log.csv"
    run(host, logged({**FAST, "duration": 2}, csv(path)))
    assert lines_in(path) > 0
