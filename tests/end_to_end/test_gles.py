"""The OpenGL ES backend in the real program, on Mesa's software renderer."""

import json
import re
import urllib.request

import numpy as np

import oracle
from gpu_runs import SIMULATED, assert_on, run_file
from harness import file_source, free_endpoint, free_port, pipeline
from sweep_rigs import BandRadio, next_sweep, ranges

GLES = {"backend": "gles", "device": "llvmpipe"}


def test_a_file_matches_scipy(host):
    assert_on("gles", run_file(host, {"backend": "gles"}))


def test_auto_takes_a_device_that_is_no_mali_only_by_name(host):
    reason = run_file(host, {"backend": "auto", "device": "Mali"}).seen[-1]["fallback_reason"]
    assert "no OpenGL ES device has 'Mali' in its name" in reason and "llvmpipe" in reason
    assert run_file(host, {"backend": "auto"}).seen[-1]["backend"] != "gles"
    assert_on("gles", run_file(host, {"backend": "auto", "device": "LLVMpipe"}))


def test_without_a_device_the_start_fails_with_the_cause(each_build):
    each_build.env["__EGL_VENDOR_LIBRARY_FILENAMES"] = str(each_build.folder / "none.json")
    daemon, _ = each_build.launch(SIMULATED, compute={"backend": "gles"})
    assert daemon.wait() == 1
    assert "backend 'gles' has no device that works: libEGL.so.1" in daemon.log


def test_a_sweep_runs_on_it(host):
    tones = {100.3e6: -20, 104.9e6: -35}
    daemon, subscriber = host.launch(
        BandRadio(host, tones).source(),
        compute=GLES,
        fft={"size": 256, "window": "flat-top"},
        spectrum={"average": 8},
        sweep=ranges(("99M", "106M")),
    )
    (spectrum,) = next_sweep(subscriber)
    assert spectrum["backend"] == "gles"
    for hz, db in tones.items():
        assert abs(spectrum.values[np.abs(spectrum.hz - hz).argmin()] - db) < 0.5
    daemon.stop()


def test_a_plain_run_reads_back_under_a_twentieth_of_its_samples(host):
    path = host.folder / "noise.cu8"
    path.write_bytes(oracle.encode(oracle.noise(12_000_000, -20), "cu8"))
    endpoint, port = free_endpoint(), free_port()
    source = file_source(path, rate=2_400_000, realtime=True, loop=True)
    host.env["SPECTRAD_GPU_TIMEOUT_MS"] = "600000"
    config = host.write_config(
        pipeline(source, endpoint), compute=GLES, http={"listen": f"127.0.0.1:{port}"}
    )
    daemon = host.start(config)
    host.subscribe(endpoint).until(lambda m: m.kind == "spectrum" and m["sequence"] >= 30)
    text = urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
    read, samples = (
        float(re.search(rf"^spectrad_{name}_total{{.*}} (\S+)$", text, re.MULTILINE)[1])
        for name in ("gpu_read_bytes", "samples_in")
    )
    # One result of 2048 floats for each 234 frames is the least that it can be.
    assert 0.017 < read / (2 * samples) < 0.05
    daemon.stop()


def test_doctor_tests_it_and_names_the_path(host):
    report = json.loads(host.call("doctor", "--json").stdout)
    texts = [it["text"] for it in report["sections"]["gles"] if "llvmpipe" in it["text"]]
    assert len(texts) == 1
    assert "self-test passed; it gets samples in place, in buffers that stay mapped" in texts[0]
