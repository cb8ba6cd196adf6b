"""The configs of docs/recipes.md, with a recording in the radio's place."""

import json
import re

import numpy as np
import pytest
import scipy.signal
import yaml

import oracle
from harness import ROOT, file_source


def play(host, name, samples, url=None, **changes):
    """Returns what the daemon printed."""
    (config,) = yaml.safe_load((ROOT / "config" / name).read_text())["pipelines"]
    path, radio = host.folder / "band.cs16", config["source"]
    path.write_bytes(oracle.encode(samples, "cs16"))
    tuning = {"center_frequency": radio["center_frequency"], "remove_dc": radio["remove_dc"]}
    config["source"] = file_source(path, "cs16", radio["sample_rate"], **tuning)
    if url:
        config["outputs"][0]["url"] = url
    done = host.call("run", host.write_config({**config, **changes}, node="mast"))
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
    return done.stdout


def test_the_page_quotes_its_examples():
    page = (ROOT / "docs/recipes.md").read_text()
    quoted = re.findall(r"\(\.\./(config/[\w-]+\.yaml)\).*?```yaml\n(.*?)```", page, re.S)
    assert len(quoted) == 3
    for name, text in quoted:
        (config,) = yaml.safe_load((ROOT / name).read_text())["pipelines"]
        assert yaml.safe_load(text).items() <= config.items()


@pytest.mark.full
def test_gnss_jamming(host, broker):
    listener, rate = broker.start().listen(), 2_400_000
    samples = oracle.noise(3 * rate, -42)
    samples[rate // 2 :] *= 10
    play(host, "gnss-jamming.yaml", samples, broker.url)
    listener.await_last("spectrad/mast/availability", "offline")
    assert "raised" in listener.on("spectrad/mast/gnss/alarm/jammer")
    assert any(topic.endswith("/alarm_jammer/config") for topic in broker.retained())


@pytest.mark.full
def test_duty_cycles(host, broker):
    rate = 2_400_000
    samples = oracle.noise(4 * rate, -45)
    for start in (1.0012, 2.5031):  # 2 bursts of 40 ms in 4 s, at 868.3 MHz.
        samples[round(start * rate) :][:96_000] += oracle.tone(96_000, -350e3 / rate, -25)
    play(host, "duty-cycle-868.yaml", samples, broker.start().url)
    prefix = "spectrad/mast/srd868/channel/"
    duties = {
        topic.removeprefix(prefix): json.loads(text)["duty_cycle"]
        for topic, text in broker.retained().items()
        if topic.startswith(prefix)
    }
    busy = [duties.pop(name) for name in ("868.0-868.6", "lora 868.3 MHz")]
    assert busy == pytest.approx([0.02] * 2, rel=0.1) and list(duties.values()) == [0] * 4


def test_rtl_433_decodes_each_clip(host, recordings):
    sent = oracle.decode((recordings / "g001_433.92M_250k.cu8").read_bytes(), "cu8")
    wide = scipy.signal.resample_poly(np.pad(sent, 100), 8, 1)
    samples = oracle.noise(len(wide) + 800_000, -50)
    samples[400_000:-400_000] += wide * oracle.tone(len(wide), -280e3 / 2e6, -12)
    decoded = [json.loads(line) for line in play(host, "rtl_433.yaml", samples).splitlines()]
    assert decoded and all("model" in each for each in decoded)
