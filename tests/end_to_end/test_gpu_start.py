"""Finding a GPU, trying it, and doing without it."""

import os
import signal
from pathlib import Path

import pytest

import oracle
from gpu_runs import SIMULATED, assert_on, run_file, run_to_end
from harness import ROOT, file_source, free_endpoint, pipeline, wait_until
from t760 import T760


def assert_falls_back(program, compute, reason):
    subscriber = run_file(program, compute)
    assert reason in subscriber.seen[-1]["fallback_reason"]
    assert reason in program.daemons[-1].log
    assert "opencl" not in {m["backend"] for m in subscriber.spectra()}


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def check_batching(program, t760):
    frames = 4096
    assert_on("opencl", run_file(program, t760.compute(), frames=frames))
    calls = t760.sequence_in(program.daemons[-1])
    assert frames / calls.count("dispatch") >= 32
    assert "copy" not in calls[calls.index("dispatch") :]
    assert t760.entries("violation") == []


def test_a_file_runs_on_the_t760_in_large_batches_without_copies(host):
    check_batching(host, T760(host, "second_platform late_limits"))


@pytest.mark.full
def test_the_armv7_build_runs_on_the_t760_in_large_batches_without_copies(armv7):
    check_batching(armv7, T760(armv7, target="armv7"))


@pytest.mark.full
@pytest.mark.parametrize("size", [16, 1000, 1_048_576])
def test_the_armv7_build_matches_scipy_on_the_t760(armv7, size):
    t760 = T760(armv7, target="armv7")
    assert_on("opencl", run_file(armv7, t760.compute(), size, frames=3, average=2))
    assert t760.entries("violation") == []


@pytest.mark.full
def test_the_armv7_build_matches_scipy_on_armhf_pocl(armv7):
    armv7.env["OCL_ICD_VENDORS"] = "libpocl.so.2"
    assert_on("opencl", run_file(armv7, {"backend": "opencl"}))


@pytest.mark.full
def test_a_real_capture_matches_scipy_on_armhf_pocl(armv7, recordings):
    armv7.env["OCL_ICD_VENDORS"] = "libpocl.so.2"
    path = recordings / "g001_433.92M_250k.cu8"
    source = file_source(path, rate=250_000)
    subscriber = run_to_end(armv7, source, compute={"backend": "opencl"}, spectrum={"average": 64})
    assert_on("opencl", subscriber)
    samples = oracle.decode(path.read_bytes(), "cu8")
    oracle.assert_spectra(subscriber, oracle.frame_powers(samples, 250_000), 64)


@pytest.mark.parametrize(
    "fault, reason",
    [
        ("fail call=clGetDeviceIDs code=-6", "CL_OUT_OF_HOST_MEMORY"),
        ("fail call=clGetPlatformIDs code=-1001", "OpenCL offers no device"),
        ("crash call=clGetPlatformIDs", "the driver crashed"),
        ("fail call=clBuildProgram code=-11", "CL_BUILD_PROGRAM_FAILURE"),
        ("crash call=clBuildProgram", "the driver crashed"),
        ("wrong", "the self-test failed"),
        pytest.param("hang call=clBuildProgram", "the driver hung", marks=pytest.mark.full),
    ],
)
def test_a_driver_that_fails_at_start_leaves_the_work_to_the_cpu(host, fault, reason):
    assert_falls_back(host, T760(host, fault).compute(), reason)


def test_a_missing_library_is_a_reason_to_fall_back(each_build):
    compute = {"backend": "auto", "opencl_library": "libnothing.so"}
    assert_falls_back(each_build, compute, "libnothing.so: cannot open")


def test_an_unmatched_device_falls_back_or_stops_the_start(host):
    t760 = T760(host)
    assert_falls_back(host, t760.compute(device="Radeon"), "'Radeon' in its name, only Mali-T760")
    daemon, _ = host.launch(SIMULATED, compute=t760.compute("opencl", device="Radeon"))
    assert daemon.wait() == 1
    assert "'Radeon' in its name" in daemon.log


def test_pocl_is_taken_only_when_asked_for_and_is_not_loaded_otherwise(host):
    pocl = {"opencl_library": "libpocl.so.2"}
    daemon, subscriber = host.launch(SIMULATED, compute={"backend": "auto", **pocl})
    reason = subscriber.status("running")["fallback_reason"]
    assert reason.startswith("OpenCL offers no GPU, only ")
    assert "pocl" not in Path(f"/proc/{daemon.process.pid}/maps").read_text()
    daemon.stop()

    device = reason.partition("only ")[2][:6]
    daemon, subscriber = host.launch(SIMULATED, compute={"device": device, **pocl})
    assert subscriber.spectrum()["backend"] == "opencl"
    daemon.stop()


def test_a_vendor_library_without_an_icd_file_is_preferred_to_pocl(host):
    (host.folder / "libmali.so").symlink_to(T760(host).library)
    host.env.update(LD_LIBRARY_PATH=str(host.folder), OCL_ICD_VENDORS="libpocl.so.2")
    assert run_file(host, {"backend": "opencl"}).seen[-1]["device"] == "Mali-T760"


def test_pipelines_share_one_survey(host):
    t760 = T760(host, "fail call=clGetDeviceIDs")
    endpoint = free_endpoint()
    pipelines = [pipeline(SIMULATED, endpoint, name=f"p{k}") for k in range(8)]
    daemon = host.start(host.write_config(*pipelines, compute=t760.compute()))
    wait_until(lambda: daemon.log.count("CL_OUT_OF_RESOURCES") >= 8, "all the pipelines")
    assert len(t760.entries("fault")) == 1
    daemon.stop()


@pytest.mark.full
def test_a_driver_that_takes_five_seconds_to_start_loses_nothing(host):
    t760 = T760(host, "delay=5 once call=clCreateContext")
    daemon, subscriber = host.launch(SIMULATED, compute=t760.compute())
    subscriber.until(lambda m: m.kind == "spectrum" and m["sequence"] >= 5)
    assert {(m["backend"], m["lost_samples"]) for m in subscriber.spectra()} == {("opencl", 0)}
    assert "fault" in t760.sequence_in(daemon)
    daemon.stop()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_probe_that_hangs_ends_with_the_daemon(host, number):
    t760 = T760(host, "hang call=clCreateContext")
    daemon, _ = host.launch(SIMULATED, compute=t760.compute("opencl"))
    probe = wait_until(lambda: t760.entries("fault"), "the hang")[0][0]
    assert probe != daemon.process.pid and is_running(probe)
    if number == signal.SIGTERM:
        daemon.stop()
    else:
        os.kill(daemon.process.pid, number)
    wait_until(lambda: not is_running(probe), "the probe's end")


def test_kernels_are_compiled_once_and_a_bad_cache_costs_only_time(host):
    def compilations(fault=""):
        t760 = T760(host, fault)
        assert_on("opencl", run_file(host, t760.compute()))
        return len(t760.entries("compilation")), t760.sequence_in(host.daemons[-1])

    cold, in_daemon = compilations()
    assert cold > 0 and "compilation" not in in_daemon
    assert compilations()[0] == 0
    for path in (host.folder / "cache/spectrad").iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert compilations()[0] == cold
    assert compilations("crash call=clCreateProgramWithBinary")[0] > 0
    host.env["CACHE_DIRECTORY"] = str(ROOT / "LICENSE" / "cache")
    assert compilations()[0] > 0
