"""The armv7 daemon on Debian's Mesa for the T760, with the GPU's machine code executed."""

import json

import pytest

import oracle
from gpu_runs import assert_on, run_to_end
from harness import file_source
from rig import Rig

pytestmark = pytest.mark.full

GLES_AND_RUSTICL = [(12, "auto", "gles"), (13, "auto", "gles"), (13, "opencl", "opencl")]


@pytest.fixture
def board(armv7):
    """Puts the program on that release's Mesa. Any job that fails, fails the test."""
    rigs = []

    def boot(release):
        rigs.append(Rig(release, armv7.folder))
        armv7.command[:-1] = rigs[0].prefix
        armv7.env.update(rigs[0].environment)
        armv7.env.pop("RUSTICL_ENABLE", None)
        return rigs[0]

    yield boot
    rigs[0].check()


def check_recording(program, path, sample_format, backend, used):
    # `auto` is the default, and the source has what a recording's name does not tell.
    source = file_source(path, sample_format, 250_000)
    subscriber = run_to_end(program, source, compute={"backend": backend})
    assert_on(used, subscriber)
    assert subscriber.seen[-1]["device"] == "Mali-T760 (Panfrost)"
    samples = oracle.decode(path.read_bytes(), sample_format)
    oracle.assert_spectra(subscriber, oracle.frame_powers(samples, 250_000), 24)


def made_signal(program, sample_format="cu8"):
    path = program.folder / "signal"
    count = 100 * 1024
    signal = oracle.tone(count, 0.123, -6) + oracle.noise(count, -25)
    path.write_bytes(oracle.encode(signal, sample_format))
    return path


@pytest.mark.parametrize("release, backend, used", GLES_AND_RUSTICL)
@pytest.mark.parametrize(
    "name, sample_format", [("g001_433.92M_250k.cu8", "cu8"), ("esaver.complex16s", "cs8")]
)
def test_real_captures_match_scipy(
    armv7, board, recordings, release, backend, used, name, sample_format
):
    board(release)
    check_recording(armv7, recordings / name, sample_format, backend, used)


def test_auto_takes_rusticl_where_there_is_no_opengl_es(armv7, board):
    board(13)
    armv7.env["T760_QEMU_OPTIONS"] = f"-E __EGL_VENDOR_LIBRARY_FILENAMES={armv7.folder}/none.json"
    check_recording(armv7, made_signal(armv7), "cu8", "auto", "opencl")


def test_doctor_names_the_path_of_each_api(armv7, board):
    board(13)
    sections = json.loads(armv7.call("doctor", "--json", timeout=1200).stdout)["sections"]
    gles, opencl = (" ".join(it["text"] for it in sections[name]) for name in ("gles", "opencl"))
    assert "(Panfrost) (GPU): self-test passed; it gets samples in place" in gles
    assert "self-test passed; it gets samples by one copy" in opencl
    assert "'backend: auto' takes Mali-T760 (Panfrost), through gles" in opencl


@pytest.mark.parametrize("backend", ["gles", "opencl"])
def test_a_job_that_the_kernel_ends_silently_is_never_published(armv7, board, backend):
    rig = board(13)
    path = made_signal(armv7)
    daemon, subscriber = armv7.launch(
        file_source(path, rate=20_480, loop=True, realtime=True),
        compute={"backend": backend},
        spectrum={"average": 20},
        lossless=True,
    )
    assert subscriber.until(lambda m: m.kind == "spectrum", 1200)["backend"] == backend
    rig.cut_jobs()
    event = subscriber.until(lambda m: m.kind == "event")
    assert event["cause"] == "error" and "unfinished" in event["reason"]
    subscriber.until(lambda m: m.kind == "spectrum" and m["backend"] == "neon")
    daemon.stop()
    data = path.read_bytes()
    powers = oracle.frame_powers(oracle.decode(data + data[:2048], "cu8"), 1)
    for number, spectrum in enumerate(subscriber.spectra()):
        assert (spectrum["first_sample"], spectrum["lost_samples"]) == (number * 20 * 1024, 0)
        frames = powers.take(range(number * 20, number * 20 + spectrum["frames"]), 0, mode="wrap")
        oracle.assert_close(spectrum.values, frames.mean(axis=0), frames.max())
