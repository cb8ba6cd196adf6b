"""The examples of clients/ and docs/clients.md, run as a user would run them."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from harness import PATIENCE_S, ROOT, build_folder, free_endpoint, pipeline
from operator_rigs import BAND, band
from stand_in import StandIn

CLIENTS = ROOT / "clients"
SUBSCRIBER = build_folder("host") / "tests/views/terminal/example_subscriber"


def run(*command, **options):
    options = {"capture_output": True, "text": True, "timeout": 3 * PATIENCE_S, **options}
    done = subprocess.run(list(map(str, command)), **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def start_band(program):
    endpoint = free_endpoint()
    program.start(program.write_config(band("demo", endpoint), node="$mast^$"))
    return endpoint


def test_the_cpp_subscriber_reads_the_daemon(host):
    lines = run(SUBSCRIBER, start_band(host), "spectrum/demo/", 3).splitlines()
    peaks = [re.fullmatch(r"demo/mean #\d+: peak (\S+) dBFS at 100012500 Hz", x) for x in lines]
    assert [float(peak[1]) for peak in peaks] == pytest.approx([-20] * 3, abs=0.2)


def test_the_cpp_subscriber_reads_a_shaped_stream(host):
    endpoint = free_endpoint()
    shaped = band("demo", endpoint)
    shaped["outputs"][0].update(dtype="u8", interval="40ms")
    host.start(host.write_config(shaped))
    peak = re.search(r"peak (\S+) dBFS at 100012500 Hz", run(SUBSCRIBER, endpoint, "", 1))
    assert float(peak[1]) == pytest.approx(-20, abs=0.4)


def test_the_cpp_subscriber_tells_of_gaps_and_restarts(host):
    publisher = StandIn(host)
    command = [SUBSCRIBER, publisher.endpoint, "", "3"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            publisher.await_subscriptions()
            publisher.status()
            for sequence, name in [(4, "first"), (7, "first"), (0, "second")]:
                publisher.spectrum(sequence, run=name, node='"start_hz":1', start_hz=5.8e9)
            lines = process.communicate(timeout=PATIENCE_S)[0].splitlines()
        finally:
            process.kill()
    assert lines[0] == "band/mean #4: peak -30.00 dBFS at 5800001000 Hz"
    assert lines[1::2] == ["missed 2 spectra", "the pipeline has restarted"]


@pytest.mark.full
def test_the_cpp_subscriber_builds_by_the_command_that_it_gives(host):
    source = Path(shutil.copy(CLIENTS / "cpp/subscriber.cpp", host.folder))
    run(*re.search(r"c\+\+ .*", source.read_text())[0].split(), cwd=host.folder)
    assert "at 100012500 Hz" in run(host.folder / "subscriber", start_band(host), "", 1)


def test_the_matplotlib_example(host):
    picture = host.folder / "plot.png"
    env = {**host.env, "PYTHONPATH": CLIENTS / "python", "MPLCONFIGDIR": ROOT / "build/matplotlib"}
    example = [sys.executable, CLIENTS / "python/examples/plot_spectrum.py", start_band(host)]
    said = run(*example, "--save", picture, "--count", 3, env={**env, "MPLBACKEND": "agg"})
    assert re.fullmatch(r"peak -(20\.[01]|19\.9) at 100\.01[23] MHz\n", said)
    assert picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.full
def test_the_installed_package_runs_the_manuals_example_and_is_typed(host):
    source = shutil.copytree(CLIENTS / "python", host.folder / "source")
    run(sys.executable, "-m", "venv", "--system-site-packages", host.folder / "venv")
    python = host.folder / "venv/bin/python"
    env = {name: value for name, value in host.env.items() if name != "PYTHONPATH"}
    outside = {"cwd": host.folder, "env": env}
    run(python, "-m", "pip", "install", "--no-index", "--no-build-isolation", source, **outside)
    shutil.rmtree(source)
    assert "/venv/" in run(python, "-c", "import spectrad; print(spectrad.__file__)", **outside)

    endpoint, script = free_endpoint(), host.folder / "example.py"
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/clients.md").read_text(), re.S)
    script.write_text(examples[0].replace("tcp://127.0.0.1:5555", endpoint))
    finite = {**BAND, "duration": 1, "realtime": False}
    host.start(host.write_config(pipeline(finite, endpoint, name="demo", lossless=True)))
    lines = run(python, script, **outside).splitlines()
    assert len(lines) == 10 and all("-20.0 dBFS at 100012500 Hz" in line for line in lines)

    script.write_text("".join(examples))
    run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, script, **outside)


@pytest.mark.full
def test_gnu_radios_own_source_reads_raw_framing_in_the_example_flowgraph(host):
    (example,) = yaml.safe_load((CLIENTS / "gnuradio/raw.yaml").read_text())["pipelines"]
    example["source"].update(duration=2, realtime=False)
    expected = host.run_to_end(example["source"], fft=example["fft"]).spectra()
    raw, ordinary = example["outputs"]
    raw.update(bind=free_endpoint(), lossless=True)
    ordinary.update(bind=free_endpoint())

    home = {"HOME": str(host.folder), "XDG_RUNTIME_DIR": str(host.folder)}
    env = {**host.env, **home, "QT_QPA_PLATFORM": "offscreen"}
    run("grcc", "-o", host.folder, CLIENTS / "gnuradio/spectrum.grc", env=env)
    daemon = host.start(host.write_config(example))
    listener, output = Path(__file__).with_name("gnuradio_listener.py"), host.folder / "got.npy"
    run(sys.executable, listener, host.folder, raw["bind"], len(expected), output, env=env)
    received = np.load(output)
    assert daemon.wait() == 0 and received.shape == (len(expected), 2048) and len(expected) >= 20
    assert np.abs(received - [each.values for each in expected]).max() < 0.01
