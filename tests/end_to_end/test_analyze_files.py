"""`analyze` leaves no half-written output, and never replaces what it reads."""

import json
import os
import resource
import signal
import subprocess

import numpy as np
import pytest
from harness import PATIENCE_S, build_folder, wait_until
from oracle import encode, noise
from pictures import SMALL, analyze, contents, refusal
from t760 import T760

RAW = ("--format", "cs16", "--rate", "1M", "--backend", "cpu")
SAMPLES = encode(noise(100_000, -20), "cs16")
ROW = "2026-03-01, 12:00:00, 100, 300, 100.00, 1, -1.00, -2.00\n"


@pytest.fixture(params=["unnamed", pytest.param("hidden", marks=pytest.mark.unsanitized)])
def program(request, host):
    """On a file system that has files without names, and on one like FAT that has not."""
    if request.param == "hidden":
        library = build_folder("host") / "tests/views/pictures/libno_unnamed_files.so"
        assert library.exists()
        host.env["LD_PRELOAD"] = str(library)
    (host.folder / "in.bin").write_bytes(SAMPLES)
    (host.folder / "old.png").write_text("yesterday's picture")
    return host


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_all_as_it_was(program, number):
    before = contents(program.folder)
    command = [*program.command, "analyze", "-", *RAW, "-o", "old.png", "--waterfall", "w.npy"]
    options = {"cwd": program.folder, "env": program.env, "stdin": subprocess.PIPE}
    if number != signal.SIGKILL:  # The suite itself may have been started with it ignored.
        options["preexec_fn"] = lambda: signal.signal(number, signal.SIG_DFL)
    with subprocess.Popen(command, **options) as process:
        process.stdin.write(SAMPLES * 20)  # More than the pipe holds, so rows have been written.
        process.stdin.flush()
        hidden = set(contents(program.folder)) - set(before)
        process.send_signal(number)
        assert process.wait(PATIENCE_S) == -number
    assert all(name.startswith(".spectrad-") for name in hidden)
    assert len(hidden) == 2 or "LD_PRELOAD" not in program.env
    after = contents(program.folder)
    if number == signal.SIGKILL:
        after = {name: data for name, data in after.items() if name not in hidden}
    assert after == before


@pytest.mark.parametrize("large", [("-o", "old.png", *SMALL), ("--waterfall", "w.csv")])
def test_a_disk_that_fills_costs_nothing(program, large):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    arguments = ("in.bin", *RAW, "-o", "small.npy", *large)
    message = refusal(program, *arguments, status=1, preexec_fn=limit)
    assert f"cannot write '{large[1]}': File too large" in message


def test_an_old_output_is_replaced_through_its_link_and_keeps_its_mode(program):
    (program.folder / "old.png").chmod(0o600)
    (program.folder / "link.png").symlink_to("old.png")
    analyze(program, "in.bin", *RAW, "-o", "link.png", "new.npy", *SMALL)
    assert set(contents(program.folder)) == {"in.bin", "old.png", "link.png", "new.npy"}
    assert (program.folder / "link.png").is_symlink()
    assert (program.folder / "old.png").read_bytes().startswith(b"\x89PNG")
    assert (program.folder / "old.png").stat().st_mode & 0o777 == 0o600
    assert len(np.load(program.folder / "new.npy")) == 2048


@pytest.mark.parametrize("flag", ["-o", "--waterfall"])
@pytest.mark.parametrize("output", ["in.npy", "folder/../in.npy", "soft.npy", "hard.npy"])
def test_the_input_is_never_replaced(host, flag, output):
    (host.folder / "in.npy").write_bytes(SAMPLES)
    (host.folder / "folder").mkdir()
    (host.folder / "soft.npy").symlink_to("in.npy")
    os.link(host.folder / "in.npy", host.folder / "hard.npy")
    assert "it is the input" in refusal(host, "in.npy", *RAW, flag, output)
    with open(host.folder / "in.npy") as redirected:
        assert "it is the input" in refusal(host, "-", *RAW, flag, output, stdin=redirected)


@pytest.mark.parametrize("dataset", ["in.sigmf-data", "in.npy"])
def test_neither_half_of_a_sigmf_pair_is_replaced(host, dataset):
    (host.folder / dataset).write_bytes(SAMPLES)
    top = {"core:datatype": "ci16_le", "core:sample_rate": 1e6, "core:dataset": dataset}
    (host.folder / "in.sigmf-meta").write_text(json.dumps({"global": top, "captures": []}))
    (host.folder / "data.csv").symlink_to(dataset)
    (host.folder / "meta.csv").symlink_to("in.sigmf-meta")
    for named in ("in", "in.sigmf-meta", dataset):
        for output in ("data.csv", "meta.csv"):
            assert "it is the input" in refusal(host, named, "-o", output)


def test_no_log_is_replaced(host):
    for name in ("a.csv", "b.csv"):
        (host.folder / name).write_text(ROW)
    assert "it is the input" in refusal(host, "a.csv", "b.csv", "-o", "b.csv")
    assert "it is a log" in refusal(host, "a.csv", "-o", "day.png", "b.csv")
    analyze(host, "-o", "day.png", "a.csv", "b.csv", *SMALL)
    assert (host.folder / "a.csv").read_text() == (host.folder / "b.csv").read_text() == ROW


def test_only_a_regular_file_is_replaced(host):
    (host.folder / "in.bin").write_bytes(SAMPLES)
    (host.folder / "folder.png").mkdir()
    os.mkfifo(host.folder / "fifo.png")
    assert "it is a folder" in refusal(host, "in.bin", *RAW, "-o", "folder.png")
    assert "not a regular file" in refusal(host, "in.bin", *RAW, "-o", "fifo.png")
    assert (host.folder / "fifo.png").is_fifo()


@pytest.mark.full
def test_nothing_is_written_once_a_gpu_has_given_wrong_results(host):
    t760 = T760(host, "wrong later")
    command = [*host.command, "analyze", "-", *RAW[:4], "--opencl-library", t760.library]
    options = {"cwd": host.folder, "env": host.env, "bufsize": 0}
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "-o", "a.npy"], **options, **pipes) as process:
        process.stdin.write(SAMPLES * 5)  # More than the pipe holds, so the self-test is over.
        t760.strike()
        with pytest.raises(BrokenPipeError):
            wait_until(lambda: not process.stdin.write(SAMPLES), "the spot check")
        assert process.wait(PATIENCE_S) == 1
        assert b"the GPU gave wrong results" in process.stderr.read()
    assert not (host.folder / "a.npy").exists()
