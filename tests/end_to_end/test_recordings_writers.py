"""Recordings as particular programs write and name them, with a tone at an eighth of the rate."""

import gzip
import io
import json
import struct
import subprocess
import tarfile
import wave
import zlib

import numpy as np
import pytest

import oracle
from pictures import analyze, refusal

TONE = oracle.tone(4096, 1 / 8, -20) + oracle.noise(4096, -60)
CS16 = oracle.encode(TONE, "cs16")
LOW_24_BITS = np.round(TONE.view(float) * 2**23).astype("<i4").tobytes()
START = "2024-03-17T09:30:00Z"
SHARP = "SDRSharp_20240317_093000Z_433920000Hz_IQ"
CONVERTER = {"core:recorder": "Official SigMF WAV converter", "core:num_channels": 2}


def wav(samples, channels=2, width=2):
    content = io.BytesIO()
    with wave.open(content, "wb") as out:
        out.setparams((channels, width, 2_000_000, 0, "NONE", ""))
        out.writeframes(samples)
    return content.getvalue()


def sdriq(samples, bits, stamp):
    header = struct.pack("<IQQII", 2_000_000, 433_920_000, stamp, bits, 0)
    return header + struct.pack("<I", zlib.crc32(header)) + samples


def meta(datatype="ci16_le", top=None, captures=None):
    top = {"core:datatype": datatype, "core:sample_rate": 2e6, **(top or {})}
    captures = captures or [{"core:frequency": 433.92e6, "core:datetime": START}]
    captures = [{"core:sample_start": 0, **capture} for capture in captures]
    return json.dumps({"global": top, "captures": captures}).encode()


def pair(samples, *arguments, **keys):
    return {"a.sigmf-meta": meta(*arguments, **keys), "a.sigmf-data": samples}


def archive(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def write(program, files):
    """Returns the first one's name."""
    for name, content in files.items():
        (program.folder / name).write_bytes(content)
    return next(iter(files))


def table(program, *arguments, **options):
    done = analyze(program, *arguments, "--backend", "cpu", "-o", "-", **options)
    return np.genfromtxt(io.StringIO(done.stdout), delimiter=",", names=True)


def assert_tone(rows, hz):
    peak = rows[np.argmax(rows["mean_dbfs"])]
    assert (peak["frequency_hz"], peak["mean_dbfs"]) == (hz, pytest.approx(-20, abs=0.05))


def info(program, name):
    done = program.call("info", program.folder / name, "--json", env={**program.env, "TZ": "UTC0"})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


COPIED = [{"core:datetime": "2026-01-01T00:00:00Z"}]
BESIDE = {
    f"{SHARP}.wav": wav(CS16),
    f"{SHARP}.sigmf-meta": meta(
        "ri16_le",
        {"core:dataset": f"{SHARP}.wav", "core:num_channels": 2},
        [{"core:header_bytes": 44, **COPIED[0]}],
    ),
}
CONVERTED = {**CONVERTER, "core:description": f"converted from {SHARP}.wav"}
WAV_BYTES = np.round(TONE.view(float) * 128 + 128).astype("u1").tobytes()
SATDUMP = "2024-03-17_09-30-00_2000000SPS_433920000Hz"
NOTES = "sample_rate=2000000\r\ncenter_frequency=433920000\r\n"

TIMED = {
    "SDRangel's 24 bits": pair(LOW_24_BITS, "ci32_le", {"sdrangel:rx_bits": 24}),
    "its 16 bits in 32": pair(LOW_24_BITS, "ci32_le", {"sdrangel:rx_bits": 16}),
    "its 24 bits in 16": pair(CS16, "ci16_le", {"sdrangel:rx_bits": 24}),
    "tuning under global": pair(
        CS16, top={"core:frequency": 433.92e6, "core:datetime": START}, captures=[{}]
    ),
    "a WAV beside metadata": BESIDE,
    "metadata beside a WAV": dict(reversed(BESIDE.items())),
    "a converted WAV": pair(CS16, "ri16_le", CONVERTED, COPIED),
    "a converted WAV of 8 bits": pair(WAV_BYTES, "ri8", CONVERTED, COPIED),
    "sdriq": {"a.sdriq": sdriq(LOW_24_BITS, 24, 1_710_667_800_000)},
    "an older sdriq": {"renamed": sdriq(CS16, 16, 1_710_667_800)},
    "a gzipped archive": {"a.sigmf.gz": gzip.compress(archive(dict(reversed(pair(CS16).items()))))},
    "a gzipped WAV": {f"{SHARP}.wav.gz": gzip.compress(wav(CS16))},
    "gzipped samples": {f"{SATDUMP}.cs16.gz": gzip.compress(CS16[:99]) + gzip.compress(CS16[99:])},
    "SatDump's s8": {f"{SATDUMP}.s8": oracle.encode(TONE, "cs8")},
    "SatDump's s16": {f"{SATDUMP}.s16": CS16},
    "SatDump's f32": {f"{SATDUMP}.f32": oracle.encode(TONE, "cf32")},
    "osmocom_fft": {
        "name-f4.339200e+08-s2.000000e+06-t20240317093000.cfile": oracle.encode(TONE, "cf32")
    },
    "SigDigger": {
        "sigdigger_20240317_093000Z_2000000_433920000_float32_iq.raw": oracle.encode(TONE, "cf32")
    },
    "SDR Console": {"17-Mar-2024 093000.000 433.920MHz.wav": wav(CS16)},
}
UNTIMED = {
    "PortaPack": {"BBD_0001.C16": CS16, "BBD_0001.TXT": NOTES.encode()},
    "its 8 bits": {"a.c8": oracle.encode(TONE, "cs8"), "a.txt": NOTES.upper().encode("utf-16")},
    "a bandwidth in the name": {"lora_433.92MHz_125kHz_2Msps.cs16": CS16},
}


@pytest.mark.parametrize("case", [*TIMED, *UNTIMED])
def test_the_tone_is_at_its_frequency_level_and_time(host, case):
    name = write(host, {**TIMED, **UNTIMED}[case])
    assert_tone(table(host, name), 434_170_000)
    found = info(host, name)
    assert (found["samples"], found["real"], found["warnings"]) == (4096, False, [])
    assert found["start_time"] == (START if case in TIMED else None)


def test_a_frequency_in_the_name_that_is_the_rate_is_not_the_centre(host):
    name = write(host, {"fm_433.92M_2.4M.cs16": CS16, "fm_2.4M.cs16": CS16})
    assert_tone(table(host, name, "--rate", "2.4M"), 434_220_000)
    assert_tone(table(host, "fm_2.4M.cs16", "--rate", "2.4M"), 300_000)


def test_two_possible_centres_in_a_name_are_refused_until_one_is_chosen(host):
    name = write(host, {"from_433M_to_868M_2Msps.cs16": CS16})
    words = refusal(host, name, "-o", "-")
    assert "433 MHz and 868 MHz" in words and "--center" in words
    assert "433 MHz and 868 MHz" in info(host, name)["warnings"][0]
    assert_tone(table(host, name, "--center", "868M"), 868_250_000)


def two_rates(program):
    captures = [
        {"core:frequency": 433.92e6, "sdrangel:sample_rate": 2_000_000},
        {"core:sample_start": 4096, "core:frequency": 868e6, "sdrangel:sample_rate": 500_000},
    ]
    return write(program, pair(CS16 * 2, captures=captures))


def test_each_capture_is_at_its_own_rate(host):
    name = two_rates(host)
    spectra = host.run_to_end({"type": "file", "path": str(host.folder / name)}).spectra()
    assert [m.hz[np.argmax(m.values)] for m in spectra] == [434_170_000, 868_062_500]
    assert spectra[1]["time_ns"] - spectra[0]["time_ns"] == 2_048_000
    assert info(host, name)["duration_s"] == pytest.approx(4096 / 2e6 + 4096 / 5e5)


@pytest.mark.parametrize("time", [1_710_667_800, "03/04/2024 09:30", "yesterday"])
def test_a_time_that_cannot_be_read_costs_only_the_start(host, time):
    name = write(host, pair(CS16, captures=[{"core:frequency": 433.92e6, "core:datetime": time}]))
    assert_tone(table(host, name), 434_170_000)
    found = info(host, name)
    assert found["start_time"] is None and f"'{time}' is not a time" in found["warnings"][0]


@pytest.mark.parametrize("channels, flags", [(1, ()), (2, ()), (2, ("--format", "cu8"))])
def test_a_silent_8_bit_wav_has_no_line(host, channels, flags):
    name = write(host, {"silence.wav": wav(b"\x80" * 16384, channels, 1)})
    assert table(host, name, *flags)["max_dbfs"].max() == -200


def test_an_sdriq_is_read_from_a_pipe(host):
    name = write(host, TIMED["sdriq"])
    with subprocess.Popen(["cat", host.folder / name], stdout=subprocess.PIPE) as cat:
        assert_tone(table(host, "-", stdin=cat.stdout), 434_170_000)


def test_a_gzip_file_that_breaks_off_gives_what_it_has(host):
    packed = gzip.compress(np.random.default_rng(0).bytes(400_000))
    name = write(host, {"cut_250k.cu8.gz": packed[:300_000]})
    found = info(host, name)
    assert 149_000 < found["samples"] < 150_000 and "truncated gzip" in found["warnings"][-1]
    source = {"type": "file", "path": str(host.folder / name)}
    assert host.run_to_end(source).seen[-1]["position"] == found["samples"]


@pytest.mark.parametrize(
    "files, cause",
    [
        ({"a.sigmf.gz": gzip.compress(archive(pair(CS16)))[:-8] + bytes(8)}, "is damaged"),
        ({"a.sdriq": b"x" + sdriq(CS16, 16, 0)[1:]}, "no SDRangel header"),
        ({"a.sdriq": sdriq(CS16, 12, 0)}, "claims 12 bits"),
        ({"a.C16": CS16, "a.TXT": b"sample_rate=2,4M"}, "a.TXT' has a bad sample_rate"),
    ],
    ids=range(4),
)
def test_damage_is_named(host, files, cause):
    assert cause in refusal(host, write(host, files), "-o", "-")


FOREIGN = {
    "ZIQ": b"ZIQ_\x01\x10" + struct.pack("<QQ", 2_400_000, 0) + b"\x28\xb5\x2f\xfd",
    "BLUE": b"BLUEEEEIEEEI" + bytes(500),
    "rtl-power-fftw": b"# rtl-power-fftw output\n#\n" + b"1.419400e+09 -39.77\n" * 999,
    "XML": b'<?xml version="1.0"?><Header rate="2400000"/>',
    "text": b"rate: 2400000\nformat: int16\nend\n",
}


@pytest.mark.parametrize("flags", [(), ("--format", "cu8", "--rate", "2.4M")])
@pytest.mark.parametrize("kind", FOREIGN)
def test_what_is_not_samples_is_refused_by_what_it_is(host, kind, flags):
    words = refusal(host, write(host, {"a.dat": FOREIGN[kind] + CS16}), *flags, "-o", "-")
    assert kind in words and "--format" not in words


def test_metadata_leads_past_a_header_of_text(host):
    header = FOREIGN["text"]
    captures = [{"core:header_bytes": len(header)}]
    described = meta(top={"core:dataset": "a.dat"}, captures=captures)
    name = write(host, {"a.dat": header + CS16, "a.sigmf-meta": described})
    assert_tone(table(host, name), 250_000)


@pytest.mark.parametrize("flags", [(), ("--bin-width", "1953.125"), ("--start", "3ms")])
def test_analyze_follows_each_captures_rate(host, flags):
    rows = table(host, two_rates(host), *flags, "--waterfall", "w.csv")
    assert_tone(rows[rows["frequency_hz"] > 800e6], 868_062_500)
    times = np.loadtxt(host.folder / "w.csv", delimiter=",", skiprows=1)[:, 0]
    assert 0.005 < times.max() < 0.01024
