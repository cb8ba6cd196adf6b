import json
import math

import pytest

from t760 import T760


def doctor(program, *arguments):
    result = program.call("doctor", "--json", *arguments)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    findings = [finding for section in report["sections"].values() for finding in section]
    assert report["problems"] == sum(finding["fix"] is not None for finding in findings)
    return {finding["id"]: finding for finding in findings}


def test_doctor_lists_the_processor_and_tests_the_gpu(host):
    result = host.call("doctor", "--opencl-library", T760(host).library)
    assert result.returncode == 0
    for text in (
        "Vector features",
        "Platform ARM Platform: OpenCL 1.2 v1.r9p0",
        "Mali-T760 (GPU, 4 compute units): self-test passed",
        "'backend: auto' takes Mali-T760",
    ):
        assert text in result.stdout


@pytest.mark.parametrize(
    "fault, problem, text",
    [
        ("crash", "driver_broken", "crashed (Segmentation fault)"),
        ("crash call=clBuildProgram", "self_test_failed", "crashed"),
        ("fail call=clGetDeviceIDs code=-6", "kernel_driver_refuses", "CL_OUT_OF_HOST_MEMORY"),
    ],
)
def test_doctor_outlives_a_broken_driver(host, fault, problem, text):
    findings = doctor(host, "--opencl-library", T760(host, fault).library)
    assert text in findings[problem]["text"] and findings[problem]["fix"]
    assert "auto_takes_cpu" in findings


def test_doctor_reads_the_loaders_icd_files(each_build):
    vendors = each_build.folder / "vendors"
    vendors.mkdir()
    each_build.env["OCL_ICD_VENDORS"] = str(vendors)
    assert str(vendors) in doctor(each_build)["no_icd_file"]["text"]
    (vendors / "gone.icd").write_bytes(b"libgone\x1b\xff.so\n")
    assert "gone.icd names libgone\\x1b" in doctor(each_build)["icd_library_missing"]["text"]


def test_bench_measures_every_engine(host):
    library = T760(host).library
    result = host.call("bench", "--json", "--duration", "50ms", "--opencl-library", library)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert {"plain", "opencl"} <= {engine["backend"] for engine in report["engines"]}
    for engine in report["engines"]:
        for figure in ("msamples_per_s", "cpu_share", "latency_s"):
            assert 0 < engine[figure] < math.inf
        assert 0 < engine["error_db"] < 0.01
    assert report["advice"]["backend"] in ("cpu", "auto")
    assert "Measuring opencl, Mali-T760" in result.stderr


def test_bench_reports_a_gpu_that_fails(host):
    library = T760(host, "crash call=clCreateContext").library
    result = host.call("bench", "--duration", "10ms", "--size", "256", "--opencl-library", library)
    assert result.returncode == 0
    assert "the driver crashed" in result.stdout and "Use 'backend: cpu'" in result.stdout


@pytest.mark.parametrize("flag, value", [("--size", "8"), ("--size", "x"), ("--duration", "0")])
def test_bench_refuses_a_bad_flag_by_name(host, flag, value):
    result = host.call("bench", flag, value)
    assert result.returncode == 2 and flag in result.stderr
