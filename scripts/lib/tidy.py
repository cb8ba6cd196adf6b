"""Usage: tidy.py JOBS FILE...

Runs clang-tidy on each C and C++ source among the files, with the flags of the first build that
compiles it. A file that passed is not checked again until it, a header or a flag changes.
"""

import functools
import hashlib
import json
import platform
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUILDS = [Path("build/host"), Path("build/armv7")]
PASSED = Path("build/tidy-passed")

# The commands are GCC's, and have warning and tuning flags that clang does not know.
TIDY = ["clang-tidy", "--quiet", "--extra-arg=-Wno-everything"]


@dataclass(frozen=True)
class Unit:
    source: Path
    build: Path
    command: str
    inputs: list[Path]


def inputs_by_object(build: Path) -> dict[str, list[Path]]:
    """What each object file was compiled from, as Ninja recorded it."""
    listing = subprocess.check_output(["ninja", "-C", str(build), "-t", "deps"], text=True)
    inputs: dict[str, list[Path]] = {}
    for block in listing.split("\n\n"):
        head, *paths = block.splitlines() or [""]
        inputs[head.partition(": #deps")[0]] = [build / path.strip() for path in paths]
    return inputs


def units_in(build: Path) -> dict[Path, Unit]:
    inputs = inputs_by_object(build)
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words, source = shlex.split(entry["command"]), Path(entry["file"]).resolve()
        target = words[words.index("-o") + 1]
        units[source] = Unit(source, build, entry["command"], inputs.get(target, []))
    return units


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else ""


def check(unit: Unit, setup: str) -> bool:
    facts = [setup, unit.command, digest(unit.source), *map(digest, unit.inputs)]
    mark = PASSED / hashlib.sha256("\n".join(facts).encode()).hexdigest()
    if mark.exists():
        return True
    command = [*TIDY, "-p", str(unit.build), str(unit.source)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    elif unit.inputs:
        mark.touch()
    return done.returncode == 0


def main(jobs: int, files: list[Path]) -> int:
    units: dict[Path, Unit] = {}
    for build in reversed([build for build in BUILDS if build.exists()]):
        units.update(units_in(build))
    sources = [file.resolve() for file in files if file.suffix in (".c", ".cpp")]
    unbuilt = [source for source in sources if source not in units]
    for source in unbuilt:
        print(f"clang-tidy cannot check {source}: no build here compiles it")

    PASSED.mkdir(exist_ok=True)
    version = subprocess.check_output(["clang-tidy", "--version"], text=True)
    setup = "".join([version, *TIDY, digest(Path(".clang-tidy"))])
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda s: check(units[s], setup), set(sources) - set(unbuilt)))
    print(f"clang-tidy: {results.count(True)} of {len(results)} files are clean")
    # Only an x86-64 machine, with its cross build, compiles every file.
    return int(not all(results) or (bool(unbuilt) and platform.machine() == "x86_64"))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), [Path(name) for name in sys.argv[2:]]))
