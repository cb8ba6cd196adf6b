"""What is in an IQ clip, and who can read it."""

import json
import subprocess

import numpy as np
import pytest
import scipy.signal

import oracle
from clip_rigs import (
    CENTER,
    RATE,
    SHAPE,
    START,
    START_NS,
    band_with,
    clips_in,
    events_of,
    play,
    recording,
    strongest_in,
    with_clips,
)
from harness import file_source, free_endpoint

SPECTRUM_S = 0.02048


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "clips"


def test_a_whole_clip_is_the_sources_bytes_and_all_outputs_hear_of_it(each_build, folder):
    bursts = [(0.5, 0.1, 40e3, -20), (0.55, 0.2, -70e3, -25), (9, 0.1, 10e3, -20)]
    source = recording(each_build, band_with(9.15, *bursts, noise_db=-35), "cu8", remove_dc=True)
    subscriber = play(each_build, source, buffer="1s")
    data = (each_build.folder / "band.bin").read_bytes()
    both, last = clips = clips_in(folder)
    for clip, event in zip(clips, events_of(subscriber, "clip"), strict=True):
        assert clip.data == data[2 * clip.index :][: len(clip.data)]
        assert clip.time_ns == pytest.approx(START_NS + clip.index * 4000, abs=2, rel=0)
        assert clip.path.name.endswith("Z_433.92M_250k.cu8")
        assert (event["path"], event["time_ns"]) == (str(clip.path), clip.time_ns)
        assert (event["center_hz"], event["sample_rate_hz"]) == (CENTER, RATE)
        assert event["duration_s"] == clip.count / RATE
    assert both.path.name.startswith("20260301T120000.3")
    assert both.index / RATE == pytest.approx(0.4, abs=SPECTRUM_S)
    assert (both.index + both.count) / RATE == pytest.approx(0.85, abs=SPECTRUM_S)
    assert last.index + last.count == len(data) // 2

    noted = [(clip, each) for clip in clips for each in clip.annotations]
    for (clip, each), (start, length, hz, _) in zip(noted, bursts, strict=True):
        assert each["core:freq_lower_edge"] < CENTER + hz < each["core:freq_upper_edge"]
        first_s = (clip.index + each["core:sample_start"]) / RATE
        assert first_s == pytest.approx(start, abs=SPECTRUM_S)
        assert each["core:sample_count"] / RATE == pytest.approx(length, abs=2 * SPECTRUM_S)
    kept = sum(path.stat().st_size for path in folder.iterdir())
    assert subscriber.seen[-1]["clips"] == [
        {"path": str(folder), "written": 2, "dropped": 0, "bytes_kept": kept, "problem": None}
    ]


@pytest.mark.parametrize("sample_format", ["cu8", "cs8", "cs16", "cf32"])
def test_resampled_clips_keep_time_phase_and_a_weak_signals_level(host, folder, sample_format):
    bursts = [(0.5, 0.3, -70e3, -70), (0.5, 0.3, 40e3, -40)]
    samples = band_with(1.2, *bursts, noise_db=-85)
    play(host, recording(host, samples, "cf32"), sample_rate="24k", format=sample_format)
    for clip, (_, _, hz, db) in zip(clips_in(folder), bursts, strict=True):
        assert clip.path.name.endswith(f"M_24k.{sample_format}") and len(clip.annotations) == 1
        assert clip.center == pytest.approx(CENTER + hz, abs=200)
        assert clip.count / 24e3 == pytest.approx(0.5, abs=2 * SPECTRUM_S)
        t = (clip.index + np.arange(clip.count)) / 24e3
        assert clip.time_ns == pytest.approx(START_NS + round(t[0] * 1e9), abs=3, rel=0)
        wave = np.exp(2j * np.pi * (hz * (t - 0.5) - (clip.center - CENTER) * t))
        on = (t > 0.51) & (t < 0.79)
        assert np.mean(clip.samples[on] / wave[on]) == pytest.approx(10 ** (db / 20), rel=0.01)
        share_db = 10 * np.log10(0.2975 / (clip.count / 24e3))
        assert strongest_in(host, clip.path)[1] == pytest.approx(db + share_db, abs=0.3)


@pytest.mark.parametrize("keys", [{}, {"sample_rate": "50k", "naming": "sigmf"}], ids=str)
@pytest.mark.parametrize("kind", ["swap_iq", "inverted", "real", "real and inverted"])
def test_a_clip_has_the_antennas_frequencies_and_the_pipelines_level(host, folder, kind, keys):
    samples = band_with(0.6, (0, 0.6, 40e3, -20))
    source = {**recording(host, samples), "swap_iq": kind == "swap_iq"}
    hz, db = CENTER + (40e3 if "real" in kind else -40e3), -20
    if "inverted" in kind:
        source.update(inverted=True, frequency_offset=2e9)
        hz = CENTER - 40e3
    if "real" in kind:
        np.round(samples.real * 32768).astype("<i2").tofile(source["path"])
        source["format"], db = "rs16", -23.01
    play(host, source, **keys)
    (clip,) = clips_in(folder)
    assert strongest_in(host, clip.path).tolist() == [
        pytest.approx(hz, abs=60),
        pytest.approx(db, abs=0.1),
    ]
    (noted,) = clip.annotations
    assert noted["core:freq_lower_edge"] < hz < noted["core:freq_upper_edge"]
    if kind == "real" and not keys:
        assert clip.data == (host.folder / "band.bin").read_bytes()


@pytest.mark.parametrize("given, wanted", [("cu8", "cs8"), ("cs8", "cu8"), ("cu8", "cs16")])
def test_a_format_that_is_no_narrower_loses_nothing(host, folder, given, wanted):
    source = recording(host, band_with(0.3, (0, 0.3, 1e3, -1), noise_db=-15), given)
    play(host, source, format=wanted)
    (clip,) = clips_in(folder)
    original = oracle.decode((host.folder / "band.bin").read_bytes(), given)
    offset = {"cs8": -1, "cu8": 1, "cs16": 0}[wanted] * (1 + 1j) / 256
    assert np.array_equal(clip.samples, original + offset)


def test_a_carrier_has_one_clip_and_a_long_signal_all_of_its_own(host, folder):
    samples = band_with(14, (1, 13, 40e3, -20), (8, 1.5, -70e3, -20))
    play(host, recording(host, samples), buffer="2s")
    carrier, long = clips_in(folder)
    assert carrier.count == 2 * RATE and carrier.index / RATE == pytest.approx(0.9, abs=SPECTRUM_S)
    assert long.count / RATE == pytest.approx(1.7, abs=2 * SPECTRUM_S)
    assert ["core:comment" in each for each in long.annotations] == [True, False]


@pytest.mark.parametrize("keys", [{}, {"sample_rate": "50k"}], ids=str)
def test_a_gap_is_marked_and_a_retune_ends_the_clip(host, folder, keys):
    samples = band_with(2, (0.5, 0.1, 40e3, -20), (1.15, 0.1, -70e3, -20))
    (host.folder / "in.sigmf-data").write_bytes(oracle.encode(samples, "cs16"))
    captures = [
        {"core:sample_start": 0, "core:frequency": CENTER, "core:datetime": START},
        {"core:sample_start": 165_000, "core:global_index": 170_000},
        {"core:sample_start": 275_000, "core:global_index": 280_000, "core:frequency": 868e6},
    ]
    facts = {"core:datatype": "ci16_le", "core:sample_rate": RATE, "core:version": "1.2.0"}
    path = host.folder / "in.sigmf-meta"
    path.write_text(json.dumps({"global": facts, "captures": captures, "annotations": []}))
    play(host, {"type": "file", "path": str(path)}, before="200ms", after="1s", **keys)
    first, second = clips_in(folder)
    assert (round(first.center, -6), round(second.center, -6)) == (434e6, 868e6)
    # Resampling leaves out what is near an edge.
    near = {"abs": 5e-3 if keys else 1e-9}
    _, after_gap = first.captures
    resumes_s = after_gap["core:global_index"] / first.rate
    assert (first.index + after_gap["core:sample_start"]) / first.rate == pytest.approx(
        0.66, **near
    )
    assert resumes_s == pytest.approx(0.68, **near)
    rest_s = (first.count - after_gap["core:sample_start"]) / first.rate
    assert resumes_s + rest_s == pytest.approx(1.12, **near)
    assert second.index / second.rate == pytest.approx(1.12, **near)
    assert len(first.annotations) == len(second.annotations) == 1


def decoded(path, *flags):
    command = ["rtl_433", "-c", "/dev/null", "-r", path, "-F", "json", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    return [json.loads(line) for line in done.stdout.splitlines()]


def clips_of_two_senders(program, sent, weak_db, **keys):
    """A strong and a weak copy of 250 kS/s of samples, off centre in a band of 2 MS/s."""
    wide = scipy.signal.resample_poly(np.pad(sent, 100), 8, 1)
    samples = oracle.noise(len(wide) + 800_000, weak_db - 20)
    samples[400_000:-400_000] += wide * oracle.tone(len(wide), -0.3, -10)
    samples[400_000:-400_000] += wide * oracle.tone(len(wide), 0.2, weak_db)
    shape = {"fft": {"size": 1024}, "spectrum": {"interval": "50ms"}, "detect": {"threshold": 10}}
    play(program, recording(program, samples, rate=2e6), shape, sample_rate="250k", **keys)
    clips = clips_in(program.folder / "clips")
    for hz in (CENTER - 600e3, CENTER + 400e3):
        yield min(clips, key=lambda clip: abs(clip.center - hz))


@pytest.mark.parametrize("sample_format", ["cu8", "cs16", "cf32"])
def test_rtl_433_decodes_a_strong_and_a_weak_sender(host, sample_format):
    pulses = [[1] * (100 if bit == "1" else 200) + [0] * 150 for bit in f"{0xC0FFEE:024b}"]
    flex = ["-R", "0", "-X", "name=test,modulation=OOK_PWM,short=400,long=800,reset=2000"]
    for clip in clips_of_two_senders(host, np.concatenate(pulses) + 0j, -55, format=sample_format):
        assert ["{24}c0ffee"] in [each["codes"] for each in decoded(clip.path, *flex)]


def test_rtl_433_decodes_clips_of_a_real_sensor(host, recordings):
    path = recordings / "g001_433.92M_250k.cu8"
    (expected,) = decoded(path)
    for clip in clips_of_two_senders(host, oracle.decode(path.read_bytes(), "cu8"), -50):
        assert [{**each, "time": expected["time"]} for each in decoded(clip.path)] == [expected]
        assert strongest_in(host, clip.path)[0] == pytest.approx(clip.center, abs=15e3)


def test_remove_dc_holds_for_resampled_clips(host, folder):
    pulses = [[1] * (400 if bit == "1" else 800) + [0] * 600 for bit in f"{0xC0FFEE:024b}"]
    sent = np.pad(np.concatenate(pulses), 300_000)
    samples = oracle.noise(len(sent), -75) + sent * oracle.tone(len(sent), 0.05, -45) + 0.03
    shape = {"fft": {"size": 1024}, "spectrum": {"interval": "50ms"}, "detect": {"threshold": 10}}
    play(host, recording(host, samples, rate=1e6, remove_dc=True), shape, sample_rate="250k")
    (clip,) = clips_in(folder)
    flex = ["-R", "0", "-X", "name=test,modulation=OOK_PWM,short=400,long=800,reset=2000"]
    assert ["{24}c0ffee"] in [each["codes"] for each in decoded(clip.path, *flex)]


def test_a_clip_at_the_bands_edge_does_not_show_the_other_edge(host, folder):
    samples = band_with(1.2, (0.5, 0.2, 470e3, -30), (0, 1.2, -470e3, -10), rate=1_000_000)
    ignored = {"ignore": [{"start": CENTER - 500e3, "stop": CENTER - 400e3}], "threshold": 12}
    play(host, recording(host, samples, rate=1e6), {**SHAPE, "detect": ignored}, sample_rate="250k")
    clip = max(clips_in(folder), key=lambda clip: clip.center)
    assert strongest_in(host, clip.path)[0] == pytest.approx(CENTER + 470e3, abs=500)


BAND = {"type": "simulated", "sample_rate": "2.4M", "center_frequency": "100M"}
SWEEP = {"sweep": {"ranges": [{"start": "90M", "stop": "99M"}]}}


@pytest.mark.parametrize(
    "shape, keys, words",
    [
        ({}, {}, "need 'detect'"),
        (SWEEP, {"trigger": "manual"}, "a sweep has no unbroken samples"),
        (SHAPE, {"trigger": "manual", "after": "1s"}, "'after' does nothing"),
        (SHAPE, {"before": "6s"}, "raise 'buffer'"),
        (SHAPE, {"max_size": "100 kB"}, "raise 'max_size'"),
        (SHAPE, {"buffer": "1h"}, "the limit is 512"),
        ({**SHAPE, "spectrum": {"interval": "10 min"}}, {}, "'spectrum.interval'"),
        (SHAPE, {"sample_rate": "250M"}, "over 100 times"),
        (SHAPE, {"path": "~/clips"}, "only a shell"),
    ],
)
def test_check_refuses(host, folder, shape, keys, words):
    source = {"type": "simulated"} if shape is SWEEP else BAND
    config = with_clips(source, free_endpoint(), shape=shape, **keys)
    done = host.call("check", host.write_config(config))
    assert done.returncode == 2 and words in done.stderr and not folder.exists(), done.stderr


def test_two_outputs_cannot_share_a_folder(host):
    config = with_clips(file_source("-"), free_endpoint())
    config["outputs"].append({"type": "iq", "path": "./clips/", "sample_rate": "250k"})
    done = host.call("check", host.write_config(config))
    assert done.returncode == 2 and "needs its own 'path'" in done.stderr
