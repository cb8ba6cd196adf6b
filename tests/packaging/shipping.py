"""What the tests of installation share."""

import os
import re
import subprocess
import sys
from pathlib import Path

from harness import ROOT, Program, free_endpoint
from pictures import Picture


def run(*command, timeout=600, **options):
    """The output of a command that must succeed."""
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, **options}
    result = subprocess.run(list(map(str, command)), timeout=timeout, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


def unpack_debian(architecture, suite, folder, *packages):
    run(ROOT / "toolchains/mksysroot", architecture, suite, folder, *packages, timeout=1800)


def assert_has_manual(folder: Path):
    """The index leads to every page, and no link leads out of what was installed."""
    assert (folder / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    index = (folder / "README.md").read_text()
    assert all(f"(docs/{page.name})" in index for page in (ROOT / "docs").glob("*.md"))
    for page in folder.rglob("*.md"):
        for path in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / path).exists(), (page.name, path)


def assert_imports_client(folder: Path):
    script = "import spectrad; print(spectrad.Subscriber.__name__, spectrad.__file__)"
    found = run(sys.executable, "-Bc", script, cwd="/", env={"PYTHONPATH": str(folder)})
    assert found == f"Subscriber {folder}/spectrad/__init__.py\n"


def assert_draws(command, folder: Path):
    """This takes libpng, zlib and the font."""
    (folder / "noise.cu8").write_bytes(os.urandom(20_000))
    run(*command, "analyze", "noise.cu8", "--rate=1M", "--backend=cpu", "-o", "a.png", cwd=folder)
    assert len(Picture(folder / "a.png").frequency_marks()) > 5


def assert_runs_demo(command, folder: Path):
    """Runs it in `folder`, with nothing of the checkout in its environment."""
    command = ["env", f"--chdir={folder}", *map(str, command)]
    program = Program(command, folder, {"PATH": os.environ["PATH"], "HOME": str(folder)})
    try:
        endpoint = free_endpoint()
        bind = f"pipelines.0.outputs.0.bind={endpoint}"
        daemon = program.start("--set", bind, "--set", "compute.backend=cpu")
        spectrum = program.subscribe(endpoint).spectrum()
        assert (spectrum["pipeline"], len(spectrum.values)) == ("demo", 2048)
        assert spectrum.values.max() > sorted(spectrum.values)[1024] + 20
        daemon.stop()
    finally:
        program.close()
