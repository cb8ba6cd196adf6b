"""Stand-ins for radios, and what every test of a live source checks."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from harness import assert_accounted, build_folder, free_port

# Every stand-in's tone is at half of full scale.
TONE_DB = 20 * np.log10(0.5)
SHAPE = {"fft": {"size": 1024, "window": "flat-top"}, "spectrum": {"interval": "50ms"}}


def use_soapy_modules(program, *names):
    """The real SoapySDR library will see these fake modules, and none of this machine's."""
    fakes = Path(program.command[-1]).parent / "tests/fakes/soapy"
    program.env["SOAPY_SDR_PLUGIN_PATH"] = ":".join(str(fakes / name) for name in names)


def use_real_module(program, driver, stand_in=None, **env):
    """Debian's module for that driver, and no other, over a stand-in for the vendor's library."""
    name = {"hackrf": "HackRF"}.get(driver, driver)
    usual = "rtlsdr/libfake_rtlsdr.so" if driver == "rtlsdr" else f"vendors/lib{driver}.so"
    fake = build_folder("host") / "tests/fakes" / (stand_in or usual)
    modules = list(Path("/usr/lib").glob(f"*/SoapySDR/modules0.8/lib{name}Support.so"))
    # Without the stand-in, a real radio would be taken.
    assert fake.exists() and modules, "run scripts/test"
    for variable, link, target in [
        ("SOAPY_SDR_PLUGIN_PATH", modules[0].name, modules[0]),
        ("LD_LIBRARY_PATH", f"lib{driver}.so.0", fake),
    ]:
        folder = program.folder / variable.lower()
        folder.mkdir()
        (folder / link).symlink_to(target)
        program.env[variable] = str(folder)
    program.env.update(env)


class SoapyRadio:
    """The radio of tests/fakes/soapy/radio.cpp."""

    def __init__(self, program, name="radio", tone=100.05e6, **arguments):
        use_soapy_modules(program, "radio")
        self.folder = program.folder / name
        self.folder.mkdir()
        pairs = {"driver": "fake", "folder": self.folder, "tone": tone, **arguments}
        self.device = ",".join(f"{key}={value}" for key, value in pairs.items())

    def source(self, **keys):
        tuning = {"sample_rate": "250k", "center_frequency": "100M"}
        return {"type": "soapy", "device": self.device, **tuning, **keys}

    def fail(self, fault):
        """Returns when it happened, in nanoseconds since 1970."""
        (self.folder / "next").write_text(fault)
        (self.folder / "next").rename(self.folder / "fault")
        return time.time_ns()

    def mend(self):
        self.fail("")

    def calls(self):
        """What has been set since it was last opened."""
        return (self.folder / "calls").read_text().rpartition("open=1")[2].split()


class RtlTcpServer:
    """The system's real rtl_tcp, over tests/fakes/rtlsdr. It is not yet started."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.process = None

    def source(self, **keys):
        tuning = {"sample_rate": "2.4M", "center_frequency": "433.92M"}
        return {"type": "rtl_tcp", "address": f"localhost:{self.port}", **tuning, **keys}

    def start(self, tone=434.2e6):
        fake = build_folder("host") / "tests/fakes/rtlsdr/libfake_rtlsdr.so"
        # Without the stand-in, rtl_tcp would take a real stick.
        assert fake.exists() and shutil.which("rtl_tcp"), "run scripts/test"
        (self.folder / "calls").write_text("")
        env = {
            **os.environ,
            "LD_PRELOAD": str(fake),
            "FAKE_RTLSDR_TONE": str(tone),
            "FAKE_RTLSDR_CALLS": str(self.folder / "calls"),
        }
        command = ["rtl_tcp", "-a", "127.0.0.1", "-p", str(self.port)]
        with open(self.folder / "rtl_tcp.log", "ab") as log:
            self.process = subprocess.Popen(command, env=env, stdout=log, stderr=log)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def calls(self):
        """What the client has set. Its first command is always test_mode."""
        calls = (self.folder / "calls").read_text().split()
        return calls[calls.index("test_mode=0"):] if "test_mode=0" in calls else []


def assert_tone(spectrum, hz, db=TONE_DB):
    peak = np.argmax(spectrum.values)
    assert spectrum.values[peak] == pytest.approx(db, abs=0.1)
    # The flat-top window is so flat that its neighbours tell best where the tone is.
    near = slice(max(peak - 5, 0), peak + 6)
    middle = np.average(spectrum.hz[near], weights=10 ** (spectrum.values[near] / 10.0))
    assert middle == pytest.approx(hz, abs=spectrum["step_hz"] / 10, rel=0)


def await_outage(subscriber, since_ns):
    """The status that tells of a failure at `since_ns`, which is due within 3 s."""
    status = subscriber.until(
        lambda m: m.kind == "status"
        and m["state"] == "waiting_for_source"
        and m["time_ns"] > since_ns
    )
    assert status["time_ns"] - since_ns < 3e9
    return status


def spectrum_after(subscriber, time_ns):
    return subscriber.until(lambda m: m.kind == "spectrum" and m["time_ns"] > time_ns)


def assert_gap_is_reported(subscriber, after):
    """`after` is the first spectrum since an outage. Its loss is the time that has passed."""
    before = subscriber.spectra()[-2]
    assert (after["run"], after["sequence"]) == (before["run"], before["sequence"] + 1)
    rate = after["sample_rate_hz"]
    elapsed_s = (after["time_ns"] - before["time_ns"]) / 1e9
    stride = after["first_sample"] - before["first_sample"]
    assert stride / rate == pytest.approx(elapsed_s, abs=0.5)
    assert 0 < after["lost_samples"] < stride
    assert after["lost_samples"] / rate == pytest.approx(elapsed_s, abs=1)


def cpu_seconds(daemon):
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def finish(daemon, subscriber):
    """Stops the daemon, checks its account of every sample, and returns its last status."""
    daemon.stop()
    last = subscriber.status("finished", "failed")
    assert last["state"] == "finished", daemon.log
    assert_accounted(last)
    assert len({message["run"] for message in subscriber.seen}) == 1
    times = [spectrum["time_ns"] for spectrum in subscriber.spectra()]
    assert times == sorted(times)
    return last
