"""Recordings that other libraries wrote, through `info` and `run`."""

import io
import json
import os
import struct
import subprocess
import tarfile
import wave

import numpy as np
import pytest
import scipy.io.wavfile

import oracle
from harness import free_endpoint, pipeline

SIZE = 256
FFT = {"size": SIZE}
WHOLE = {"average": 10**9}
START_NS = 1_715_938_200 * 10**9
SIGNAL = oracle.tone(4096, 0.13, -8) + oracle.noise(4096, -30)
PAIRS = SIGNAL.view(np.float64).reshape(-1, 2)


def info(program, path, *flags, **options):
    result = program.call("info", path, "--json", *flags, **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def source(path, **keys):
    return {"type": "file", "path": str(path), **keys}


def check_whole(program, keys, samples, rate, **options):
    """One spectrum of the whole recording is scipy's, on the right axis. Returns it."""
    subscriber = program.run_to_end(keys, fft=FFT, spectrum=WHOLE, **options)
    oracle.assert_spectra(subscriber, oracle.frame_powers(samples, rate, SIZE), WHOLE["average"])
    (spectrum,) = subscriber.spectra()
    assert spectrum["sample_rate_hz"] == rate
    below = rate / 2 if np.iscomplexobj(samples) else 0
    assert spectrum["start_hz"] == spectrum["center_hz"] - below
    return spectrum


def refusal(program, keys, fft=FFT, **options):
    config = program.write_config(pipeline(keys, free_endpoint(), fft=fft))
    result = program.call("run", config, **options)
    assert result.returncode == 2, result.stderr
    return result.stderr


def metadata(datatype="cf32_le", captures=None, **more):
    first = {"sample_start": 0, "frequency": 5.8e9, "datetime": "2024-05-17T09:30:00Z"}

    def core(members):
        return {f"core:{key}": value for key, value in members.items()}

    top = core({"datatype": datatype, "sample_rate": 1e6, "version": "1.2.0", **more})
    captures = [core(capture) for capture in [first, *(captures or [])]]
    return json.dumps({"global": top, "captures": captures, "annotations": []}).encode()


def archive(members, layout=tarfile.PAX_FORMAT):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=layout) as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def piped(path):
    return subprocess.Popen(["cat", path], stdout=subprocess.PIPE)


def test_a_24_bit_wav_takes_its_tuning_from_its_name(each_build, tmp_path):
    path = tmp_path / "HDSDR_20240517_093000Z_5800000kHz_RF.WAV"
    steps = np.round(PAIRS * 2**23).astype("<i4")
    with wave.open(str(path), "wb") as out:
        out.setparams((2, 3, 192_000, 0, "NONE", ""))
        out.writeframes(steps.view("u1").reshape(-1, 4)[:, :3].tobytes())

    spectrum = check_whole(each_build, source(path), (steps / 2**23).view(complex)[:, 0], 192_000)
    assert (spectrum["center_hz"], spectrum["time_ns"]) == (5.8e9, START_NS)
    found = info(each_build, path)
    assert (found["format"], found["samples"], found["center_hz"]) == ("cs24", 4096, 5.8e9)
    assert found["origins"]["sample_rate_hz"] == "WAV header"
    assert found["origins"]["center_hz"] == found["origins"]["start_time"] == "file name (HDSDR)"


@pytest.mark.parametrize("stored, zero, scale", [("u1", 128, 128), ("f8", 0, 1)])
def test_a_mono_wav_is_one_sided(host, tmp_path, stored, zero, scale):
    values = (SIGNAL.real * scale + zero).astype(stored)
    scipy.io.wavfile.write(tmp_path / "sound.wav", 48_000, values)
    samples = (values.astype(float) - zero) / scale
    spectrum = check_whole(host, source(tmp_path / "sound.wav"), samples, 48_000)
    assert spectrum["bins"] == SIZE // 2 + 1


def test_a_real_sine_reads_3_db_down_on_opencl_too(host, tmp_path):
    sine = np.sin(2 * np.pi * 20 / SIZE * np.arange(4096)).astype("f4")
    scipy.io.wavfile.write(tmp_path / "sine.wav", 48_000, sine)
    keys, compute = source(tmp_path / "sine.wav"), {"backend": "opencl"}
    spectrum = check_whole(host, keys, sine.astype(float), 48_000, compute=compute)
    assert spectrum["backend"] == "opencl"
    assert spectrum.values[20] == pytest.approx(-3.0103, abs=0.01)


def test_the_config_overrides_every_fact(host, tmp_path):
    (tmp_path / "a.sigmf-meta").write_bytes(metadata("ci16_le"))
    both = np.stack([PAIRS[::-1], PAIRS], axis=1).astype(">f8")
    (tmp_path / "a.sigmf-data").write_bytes(both.tobytes())
    keys = source(
        tmp_path / "a.sigmf-meta",
        format="CF64_BE",
        sample_rate="2.4 MS/s",
        center_frequency="7.1M",
        start_time="2024-05-17 11:30:00.5+02:00",
        channels=2,
        channel=1,
    )
    spectrum = check_whole(host, keys, SIGNAL, 2.4e6)
    assert (spectrum["center_hz"], spectrum["time_ns"]) == (7.1e6, START_NS + 500_000_000)


def test_captures_retune_pause_and_lose_samples(each_build, tmp_path):
    captures = [
        {"sample_start": 512, "datetime": "2024-05-17T09:30:00.000512Z"},
        {"sample_start": 1024, "frequency": 2.15e9},
        {"sample_start": 2048, "global_index": 7048},
        {"sample_start": 3072, "global_index": 8072, "datetime": "2024-05-17T09:31:00Z"},
    ]
    path = tmp_path / "a.sigmf-meta"
    path.write_bytes(metadata(captures=captures))
    (tmp_path / "a.sigmf-data").write_bytes(oracle.encode(SIGNAL, "cf32"))

    spectra = each_build.run_to_end(source(path), fft=FFT, spectrum=WHOLE).spectra()
    assert [
        (m["first_sample"], m["lost_samples"], m["center_hz"], m["time_ns"] - START_NS)
        for m in spectra
    ] == [
        (0, 0, 5.8e9, 0),
        (1024, 0, 2.15e9, 1_024_000),
        (7048, 5000, 2.15e9, 7_048_000),
        (8072, 0, 2.15e9, 60 * 10**9),
    ]
    for message, samples in zip(spectra, SIGNAL.reshape(4, -1)):
        powers = oracle.frame_powers(samples, 1e6, SIZE)
        oracle.assert_close(message.values, powers.mean(axis=0), powers.max())
    found = info(each_build, path)
    assert (found["retunes"], found["pauses"], found["lost_samples"]) == (1, 1, 5000)


@pytest.mark.parametrize("layout", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT])
def test_a_recording_is_chosen_from_an_archive(host, tmp_path, layout):
    folder = "été " * 20
    members = {
        "one/one.sigmf-data": bytes(4096),
        "one/one.sigmf-meta": metadata(),
        f"{folder}/two.sigmf-data": oracle.encode(SIGNAL, "cf32"),
        f"{folder}/two.sigmf-meta": metadata(),
    }
    path = tmp_path / "both.sigmf"
    path.write_bytes(archive(members, layout))
    assert info(host, path)["recordings"] == ["one/one", f"{folder}/two"]
    assert info(host, path, "--recording", "two")["samples"] == len(SIGNAL)
    check_whole(host, source(path, recording="two"), SIGNAL, 1e6)


def test_a_wav_or_an_archive_is_read_from_a_pipe(host, tmp_path):
    scipy.io.wavfile.write(tmp_path / "mono", 48_000, SIGNAL.real)
    with piped(tmp_path / "mono") as cat:
        check_whole(host, source("-"), SIGNAL.real, 48_000, stdin=cat.stdout)

    members = {"a.sigmf-meta": metadata(), "a.sigmf-data": oracle.encode(SIGNAL, "cf32")}
    (tmp_path / "forwards").write_bytes(archive(members))
    with piped(tmp_path / "forwards") as cat:
        spectrum = check_whole(host, source("-"), SIGNAL, 1e6, stdin=cat.stdout)
    assert (spectrum["center_hz"], spectrum["time_ns"]) == (5.8e9, START_NS)

    (tmp_path / "backwards").write_bytes(archive(dict(reversed(members.items()))))
    with piped(tmp_path / "backwards") as cat:
        keys = source("-", format="cf32", sample_rate=1e6)
        assert "standard input is a SigMF archive" in refusal(host, keys, stdin=cat.stdout)


def test_pacing_and_dc_removal_follow_the_header_of_a_pipe(host, tmp_path):
    signal = oracle.tone(4096, 0.25, -20) + 0.3
    scipy.io.wavfile.write(tmp_path / "iq", 48_000, signal.view(np.float64).reshape(-1, 2))
    with piped(tmp_path / "iq") as cat:
        keys = source("-", realtime=True, remove_dc=True)
        (spectrum,) = host.run_to_end(keys, fft=FFT, spectrum=WHOLE, stdin=cat.stdout).spectra()
    assert spectrum.hz[np.argmax(spectrum.values)] == 12_000
    assert spectrum.values.max() == pytest.approx(-20, abs=0.01)
    assert spectrum.values[SIZE // 2] < -80


def test_a_pipe_whose_header_has_not_come_is_not_guessed_at(host, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    keys = source(tmp_path / "fifo")
    checked = host.call("check", host.write_config(pipeline(keys, free_endpoint())))
    assert checked.returncode == 0, checked.stderr
    assert "header must tell" in checked.stdout and "S/s" not in checked.stdout
    assert "set 'sample_rate'" in refusal(host, keys, fft={"bin_width": 100})
    assert "set 'format' and 'sample_rate'" in refusal(host, source("-"), input="x" * 9999)

    daemon, subscriber = host.launch(keys)
    subscriber.status()
    daemon.stop()


def test_info_says_what_it_does_not_know(host, tmp_path):
    path = tmp_path / os.fsdecode(b"odd\x1b[31m\xff.bin")
    path.write_bytes(bytes(2048))
    found = info(host, path)
    for key in ("format", "sample_rate_hz", "center_hz", "samples"):
        assert found[key] is None and found["origins"][key] is None
    text = host.call("info", path).stdout
    assert "set 'format'" in text and "set 'sample_rate'" in text and "\x1b" not in text

    missing = host.call("info", tmp_path / "gone.wav")
    assert (missing.returncode, missing.stdout) == (2, "") and "gone.wav" in missing.stderr


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"format": "cs12"}, "'cs12' is not a sample format"),
        ({"start_time": "17.05.2024"}, "such as 2024-05-17T09:30:00Z"),
        ({"channel": 1}, "has 1 channel"),
    ],
)
def test_a_bad_key_is_refused_with_its_cause(host, tmp_path, keys, cause):
    (tmp_path / "a_250k.cu8").write_bytes(bytes(2048))
    assert cause in refusal(host, source(tmp_path / "a_250k.cu8", **keys))


def test_the_largest_metadata_needs_little_memory(host, tmp_path):
    """A tree of these 22 million lists would take over a gigabyte."""
    start = metadata()[:-2]
    lists = b"[]," * ((2**26 - len(start)) // 3 - 1)
    (tmp_path / "a.sigmf-meta").write_bytes(start + lists + b"0]}")
    (tmp_path / "a.sigmf-data").write_bytes(bytes(80_000))
    daemon, subscriber = host.launch(source(tmp_path / "a.sigmf-meta", loop=True, realtime=True))
    subscriber.spectrum()
    assert daemon.proc_status("VmHWM") < 700 * 1024
    daemon.stop()


@pytest.mark.full
def test_a_tone_at_the_end_of_a_wav_of_5_gib_is_found(armv7, tmp_path):
    """Only one channel of 512 is transformed, which keeps this affordable under emulation."""
    channels, length = 512, 5 * 2**30
    record = 4 * channels
    end = np.zeros((4096, channels), "<u4")
    end[:, -1] = np.frombuffer(oracle.encode(oracle.tone(4096, 0.25, -6), "cs16"), "<u4")
    with open(tmp_path / "big.wav", "wb") as out:
        shape = struct.pack("<IHHIIHH", 16, 1, 2 * channels, 48_000, 48_000 * record, record, 16)
        out.write(b"RIFF" + struct.pack("<I", (length + 36) % 2**32) + b"WAVEfmt " + shape)
        out.write(b"data" + struct.pack("<I", length % 2**32))
        out.seek(44 + length - end.nbytes)
        out.write(end.tobytes())

    keys = source(tmp_path / "big.wav", channel=channels - 1)
    subscriber = armv7.run_to_end(keys, fft=FFT, spectrum={**WHOLE, "traces": ["max"]})
    assert subscriber.seen[-1]["position"] == length // record
    assert subscriber.spectra("max")[0].values[3 * SIZE // 4] == pytest.approx(-6, abs=0.01)
