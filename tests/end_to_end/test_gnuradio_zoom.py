"""The listening example of clients/gnuradio, with the real GNU Radio."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

import oracle
from harness import file_source, free_endpoint
from test_examples import CLIENTS, run


@pytest.mark.full
def test_a_flowgraph_receives_a_zooms_samples_with_its_tone_at_the_right_offset(host):
    count, rate = 300_000, 250_000
    wanted, outside = oracle.tone(count, 51_250 / rate, -20), oracle.tone(count, -0.1, -10)
    (host.folder / "a.cs16").write_bytes(oracle.encode(wanted + outside, "cs16"))
    wide, channel = yaml.safe_load((CLIENTS / "gnuradio/listen.yaml").read_text())["pipelines"]
    keys = {"center_frequency": "100.25M", "start_time": "2026-03-01T12:00:00Z"}
    wide["source"] = file_source("a.cs16", "cs16", rate, **keys)
    wide["outputs"][0].update(bind=free_endpoint())
    channel["outputs"][0].update(bind=(endpoint := free_endpoint()), lossless=True)

    env = {**host.env, "HOME": str(host.folder), "XDG_RUNTIME_DIR": str(host.folder)}
    run("grcc", "-o", host.folder, CLIENTS / "gnuradio/listen.grc", env=env)
    daemon = host.start(host.write_config(wide, channel))
    listener, output = Path(__file__).with_name("gnuradio_iq_listener.py"), host.folder / "got.npz"
    run(sys.executable, listener, host.folder, endpoint, 16_000, output, env=env)
    assert daemon.wait() == 0

    got = np.load(output)
    tags = {key: value for offset, key, value in json.loads(str(got["tags"])) if offset == 0}
    assert (tags["rx_freq"], tags["rx_rate"], tags["rx_time"][0]) == (100.3e6, 16e3, 1772366400)
    db = 20 * np.log10(np.abs(np.fft.fft(got["samples"])) / 16_000 + 1e-12)
    assert (db.argmax(), db.max()) == (1250, pytest.approx(-20, abs=0.05))  # Bins are 1 Hz wide.
    assert np.delete(db, 1250).max() < -90
    # A carrier that is off by a quarter of the deviation.
    assert got["sound"][1000:] == pytest.approx(0.25, abs=0.01)
