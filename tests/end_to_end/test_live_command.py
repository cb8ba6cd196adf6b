"""`spectrad live`, without a browser."""

import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from harness import free_port, wait_until
from live_rigs import SoapyRadio, use_real_module, use_soapy_modules
from operator_rigs import busy_port, metrics
from page_rigs import Viewer
from rtl_tcp_rig import Server
from tuner_rigs import OFF_LOOPBACK, Hand, Live, at_home

LIGHT = ["-d", "simulated", "-s", "250k"]


def printed(program, *flags):
    at_home(program)
    done = program.call("live", "--print-config", *flags)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)


def source_of(program, *flags):
    return printed(program, *flags)["pipelines"][0]["source"]


def test_one_command_gives_a_page_that_tunes_detects_and_saves(each_build):
    state = at_home(each_build) / "simulated"
    live = Live(each_build, "-f", "145.5 MHz", *LIGHT)
    assert live.url == f"http://127.0.0.1:{live.port}/"
    assert f"{state}/history.db, up to 200 MB" in live.daemon.log
    row = Viewer(live.port).ask("live").next("row")
    assert row["peak"]["hz"] == 145.5e6 + 250e3 / 8
    wait_until(lambda: metrics(live.port)['signals_open{pipeline="live"}'] > 0, "a signal")
    assert live.hand.do("tune", center_hz=145.51e6)["center_hz"] == 145.51e6

    assert not (state / "clips").exists() and state.stat().st_mode & 0o077 == 0
    clip = Path(live.hand.do("capture", last_s=0.01)["clips"][0]["path"])
    assert clip.parent == state / "clips"
    assert live.hand.clip(clip.name, "live").data == clip.read_bytes()
    live.daemon.stop(signal.SIGHUP)
    with closing(sqlite3.connect(state / "history.db")) as history:
        assert history.execute("pragma integrity_check").fetchall() == [("ok",)]


def test_a_range_is_swept(host):
    live = Live(host, "-f", "99M:101M", *LIGHT, "--history", "none")
    row = Viewer(live.port).ask("live").next("row")
    ((start, step, bins),) = row["bands"]
    assert row["swept"] and start == 99e6 and start + step * bins == pytest.approx(101e6, abs=1e3)
    assert "sweeps" in live.hand.refusal("zoom", center_hz=100e6, span_hz=1e3)
    assert live.hand.do("set", fft_size=256)["restarted"] == ["live"]
    assert not (host.folder / "home").exists()


def test_off_loopback_each_start_has_a_fresh_token(host):
    first, second = (Live(host, *LIGHT, listen=f"{OFF_LOOPBACK}:{free_port()}") for _ in "ab")
    assert len(first.token) == 32 and first.daemon.log.count(first.token) == 1
    for token in (None, second.token):
        assert Hand(first.port, token).post("tune", center_hz=1e6).status == 403
    first.hand.do("tune", center_hz=1e6)
    # Each has a history and clips of its own.
    assert "simulated/history.db" in first.daemon.log
    assert "simulated-2/history.db" in second.daemon.log
    assert all(live.hand.do("capture", last_s=0.01) for live in (first, second))


def test_without_a_history_each_still_has_a_private_folder_for_its_clips(host):
    both = [Live(host, *LIGHT, "--history", "none") for _ in "ab"]
    for live, name in zip(both, ["simulated", "simulated-2"], strict=True):
        home = Path(live.hand.do("capture", last_s=0.01)["clips"][0]["path"]).parents[1]
        assert home == at_home(host) / name and home.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("trouble", ["in use", "foreign", "no folder"])
def test_a_history_that_cannot_be_had_does_not_stop_the_waterfall(host, trouble):
    path, flags = host.folder / "mine.db", ["--history", host.folder / "mine.db"]
    if trouble == "in use":
        first = Live(host, *LIGHT, *flags, "--set", "pipelines.0.outputs.0.max_size=1 GB")
        assert f"history  {path}, up to 1 GB" in first.daemon.log
    elif trouble == "foreign":
        path.write_text("my notes")
    else:
        (host.folder / "home").write_text("not a folder")
        flags = []
    live = Live(host, *LIGHT, *flags)
    assert "running without a history: cannot keep" in live.daemon.log
    assert "only the last minutes" in live.daemon.log
    assert Viewer(live.port).ask("live").next("row")
    assert trouble != "foreign" or path.read_text() == "my notes"
    assert trouble != "no folder" or "Not a directory" in live.hand.refusal("capture")
    live.daemon.stop()


def test_the_printed_config_runs_the_same(host):
    port = free_port()
    odd = host.folder / "a: #b 'é'.db"
    flags = ["-f", "7.1M", *LIGHT, "--history", odd, "--set", "compute.backend=cpu"]
    printed(host, *flags)
    assert not (host.folder / "home").exists() and not odd.exists()
    live = Live(host, *flags)
    dials = live.hand.dials()
    live.daemon.stop()

    text = host.call("live", *flags, "--listen", f"{OFF_LOOPBACK}:{port}", "--print-config").stdout
    (host.folder / "printed.yaml").write_text(text)
    host.start(host.folder / "printed.yaml").await_log(f"writing {odd}")
    token = Path(yaml.safe_load(text)["http"]["token_file"])
    assert token.stat().st_mode & 0o077 == 0
    assert Hand(port, token.read_text().strip()).await_spectra("live").dials() == dials


def test_the_state_folder_is_xdgs(host):
    host.env["XDG_STATE_HOME"] = str(host.folder / "state")
    assert f"{host.folder}/state/spectrad/" in host.call("live", "--print-config", *LIGHT).stdout


def test_with_no_radio_it_says_what_it_looked_for(host):
    at_home(host)
    done = host.call("live", "-f", "145M")
    assert done.returncode == 1 and "no module to look with" in done.stderr
    use_real_module(host, "rtlsdr", FAKE_RTLSDR_SERIALS="")
    done = host.call("live", "-f", "145M")
    assert done.returncode == 1 and "looked with SoapySDR's drivers rtlsdr" in done.stderr
    assert "-d simulated" in done.stderr and not (host.folder / "home").exists()


def test_a_radio_is_found_and_gets_a_rate_that_it_has(host):
    use_soapy_modules(host, "radio")
    assert source_of(host)["device"] == "driver=fake,serial=0001"
    device = SoapyRadio(host, key="airspyhf", rates=768e3).device
    assert source_of(host, "-d", device)["sample_rate"] == 768e3
    assert source_of(host, "-d", device, "-s", "1M", "-g", "Auto")["gain"] == "auto"


@pytest.mark.unsanitized
def test_a_stick_is_found_or_named_as_for_power(host):
    use_real_module(host, "rtlsdr", FAKE_RTLSDR_SERIALS="attic,shed", FAKE_RTLSDR_TONE="145.3e6")
    named = source_of(host, "-d", "1", "-g", "30")
    assert (named["device"], named["gain"]) == ("driver=rtlsdr,serial=shed", 29.7)
    live = Live(host, "-f", "145M")
    dial = live.hand.dials()["live"]
    assert (dial["sample_rate_hz"], dial["gain_db"], dial["most_gain_db"]) == (2.4e6, 25.4, 49.6)
    assert {250e3, 2.4e6, 3.2e6} < set(dial["rates_hz"]) and "serial=attic" in live.daemon.log
    assert Viewer(live.port).ask("live").next("row")["peak"]["hz"] == pytest.approx(
        145.3e6, abs=2e3
    )


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["-f", "145"], "write 145M"),
        (["-f", "108M:88M"], "UPPER must be above LOWER"),
        (["-f", "88M:108M:10k"], "LOWER:UPPER"),
        (["-g", "loud"], "-g"),
        (["--listen", "attic:80"], "--listen attic:80: expected an IP address"),
        (["--set", "pipelines.0.fft.sise=3"], "did you mean 'size'"),
    ],
)
def test_bad_flags_are_refused(host, flags, cause):
    at_home(host)
    done = host.call("live", *LIGHT, *flags)
    assert done.returncode == 2 and cause in done.stderr and not done.stdout


def test_a_port_that_was_asked_for_must_be_free(host):
    at_home(host)
    with busy_port() as port:
        done = host.call("live", *LIGHT, "--listen", port)
    assert done.returncode == 1 and f"127.0.0.1:{port}: Address already in use" in done.stderr


def test_with_no_port_a_second_one_takes_the_next(host):
    """On an address of loopback that nothing else uses."""
    number = free_port()
    address = f"127.77.{number >> 8}.{number & 255}"
    first, second = (Live(host, *LIGHT, listen=address) for _ in "ab")
    assert 8080 <= first.port < second.port


def test_a_server_that_lacks_the_usual_rate_gets_its_nearest(host):
    server = Server(b"HFP0" + bytes(8), clients=2)
    live = Live(host, "-f", "7M", "-d", f"rtl_tcp://{server.address}")
    wait_until(lambda: (2, 912_000) in server.commands, "the rate")
    wait_until(lambda: live.hand.dials().get("live", {}).get("sample_rate_hz") == 912e3, "the page")
    assert 2.4e6 not in live.hand.dials()["live"]["rates_hz"]
