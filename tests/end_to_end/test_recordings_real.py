"""Other people's captures, from the folder that SPECTRAD_RECORDINGS names."""

import json

import numpy as np
import pytest
import scipy.io.wavfile

import oracle
from harness import free_endpoint, pipeline

KIWI = "20200813T065220Z_77500_pa0rdt_iq.wav"
RIFX = "test-44100Hz-2ch-32bit-float-be.wav"
SETTINGS = {"fft": {"size": 1024}, "spectrum": {"average": 10**9}}

KEYS = ("format", "sample_rate_hz", "center_hz", "samples", "channels", "start_time")
FACTS = {
    "g001_433.92M_250k.cu8": ("cu8", 250e3, 433.92e6, 131072, 1, None),
    "modes1.bin": (None, None, None, None, 1, None),
    "esaver.complex16s": ("cs8", None, None, 299046, 1, None),
    "rtty.cf32": ("cf32", None, None, 8096, 1, None),
    KIWI: ("cs16", 12001, 77500, 356352, 1, "2020-08-13T06:52:20Z"),
    "meteor_small.wav": ("cs16", 222222, None, 31430, 1, None),
    "2ch4-part.wav": ("cu8", 32000, None, 81586, 1, None),
    "ask_short.complex": ("cf32", None, None, 131, 1, None),
    "sigmf_logo.sigmf-meta": ("rs16", 48000, None, 288000, 2, "2021-06-18T23:17:51.163959Z"),
    "20260304_180052.wav": ("rs16", 12000, None, 90000, 1, "2026-03-04T19:01:00.078Z"),
    RIFX: ("cf32_be", 44100, None, 441, 1, None),
}

# What the file does not tell; then the strongest bin and its level, from scipy in float64.
PEAKS = {
    "g001_433.92M_250k.cu8": ({}, 25, -9.296),
    "modes1.bin": ({"format": "cu8", "sample_rate": "2M"}, -34, -22.692),
    "esaver.complex16s": ({"sample_rate": "1M"}, 27, -8.744),
    "rtty.cf32": ({"sample_rate": "1M"}, 140, -7.140),
    KIWI: ({}, 0, -8.321),
    "meteor_small.wav": ({}, -40, -29.864),
    "2ch4-part.wav": ({}, 0, -38.805),
}


def source(path, **keys):
    return {"type": "file", "path": str(path), **keys}


@pytest.mark.parametrize("name", FACTS)
def test_info_is_right(each_build, recordings, name):
    result = each_build.call("info", recordings / name, "--json")
    assert result.returncode == 0
    if name == "20260304_180052.wav":  # Its auxi chunk is an hour ahead of its name.
        assert "2026-03-04T18:00:52 in its name" in result.stderr
    else:
        assert result.stderr == ""
    found = json.loads(result.stdout)
    assert tuple(found[key] for key in KEYS) == FACTS[name]
    for key, origin in found["origins"].items():
        assert (origin is None) == (found[key] is None)


@pytest.mark.parametrize("name", PEAKS)
def test_the_peak_is_met(host, recordings, name):
    keys, peak, dbfs = PEAKS[name]
    (spectrum,) = host.run_to_end(source(recordings / name, **keys), **SETTINGS).spectra()
    assert np.argmax(spectrum.values) - 512 == peak
    assert spectrum.values.max() == pytest.approx(dbfs, abs=0.002)


def test_real_valued_recordings_match_scipy(host, recordings):
    logo = np.fromfile(recordings / "sigmf_logo.sigmf-data", "<i2").reshape(-1, 2)
    with pytest.warns(scipy.io.wavfile.WavFileWarning):
        _, sound = scipy.io.wavfile.read(recordings / "20260304_180052.wav")
    for keys, values in [
        (source(recordings / "sigmf_logo.sigmf-data", channel=1), logo[:, 1]),
        (source(recordings / "20260304_180052.wav"), sound),
    ]:
        powers = oracle.frame_powers(values / 32768, 1, 1024)
        oracle.assert_spectra(host.run_to_end(keys, **SETTINGS), powers, 10**9)


@pytest.mark.parametrize("name, keys", [("ask_short.complex", {"sample_rate": "1M"}), (RIFX, {})])
def test_a_recording_shorter_than_a_frame_is_refused(host, recordings, name, keys):
    config = pipeline(source(recordings / name, **keys), free_endpoint(), **SETTINGS)
    result = host.call("run", host.write_config(config))
    assert result.returncode == 2
    assert f"{name}' is shorter than one frame" in result.stderr
