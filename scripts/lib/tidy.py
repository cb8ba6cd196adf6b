"""Usage: tidy.py JOBS FILE...

Runs clang-tidy on each C and C++ source among the files, with the flags of the first build that
compiles it. A file that passed is not checked again until it, a header or a flag changes.

Nearly all of clang-tidy's time goes on walking the standard headers, so files with the same flags
are checked as one. A group that does not pass, perhaps only because two files use one private
name, is split until each finding stands in a file of its own.
"""

import functools
import hashlib
import json
import math
import platform
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUILDS = [Path("build/host"), Path("build/armv7")]
PASSED = Path("build/tidy-passed")

LARGEST_GROUP = 32


@dataclass(frozen=True)
class Unit:
    source: Path
    build: Path
    flags: tuple[str, ...]
    inputs: list[Path]


def inputs_by_object(build: Path) -> dict[str, list[Path]]:
    """What each object file was compiled from, as Ninja recorded it."""
    listing = subprocess.check_output(["ninja", "-C", str(build), "-t", "deps"], text=True)
    inputs: dict[str, list[Path]] = {}
    for block in listing.split("\n\n"):
        head, *paths = block.splitlines() or [""]
        inputs[head.partition(": #deps")[0]] = [build / path.strip() for path in paths]
    return inputs


def parts_of(source: Path) -> list[Path]:
    """The files that CMake has united in this one, or else itself."""
    if source.parent.name != "Unity":
        return [source]
    return [Path(name).resolve() for name in re.findall(r'#include "(.*)"', source.read_text())]


def units_in(build: Path) -> dict[Path, Unit]:
    inputs = inputs_by_object(build)
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words, source = shlex.split(entry["command"]), Path(entry["file"]).resolve()
        end = words.index("-o")
        cross = [f"--target={Path(words[0]).name.rpartition('-')[0]}"] * (build != BUILDS[0])
        # The flags are GCC's, and clang has other warnings.
        flags = (*cross, *words[1:end], "-Wno-everything")
        for part in parts_of(source):
            units[part] = Unit(part, build, flags, inputs.get(words[end + 1], []))
    return units


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else ""


@functools.cache
def setup() -> str:
    version = subprocess.check_output(["clang-tidy", "--version"], text=True)
    return version + digest(Path(".clang-tidy"))


def mark_of(unit: Unit) -> Path:
    facts = [setup(), *unit.flags, digest(unit.source), *map(digest, unit.inputs)]
    return PASSED / hashlib.sha256("\n".join(facts).encode()).hexdigest()


def groups_of(units: list[Unit]) -> list[list[Unit]]:
    alike: dict[tuple[Path, tuple[str, ...]], list[Unit]] = {}
    for unit in units:
        alike.setdefault((unit.source.parent, unit.flags), []).append(unit)
    counts = [(same, math.ceil(len(same) / LARGEST_GROUP)) for same in alike.values()]
    return [same[start::count] for same, count in counts for start in range(count)]


def faulty_files(group: list[Unit]) -> int:
    *others, last = group
    included = [word for unit in others for word in ("-include", str(unit.source))]
    command = ["clang-tidy", "--quiet", str(last.source), "--", *last.flags, *included]
    done = subprocess.run(command, capture_output=True, text=True, cwd=last.build)
    if done.returncode == 0:
        for unit in group:
            if unit.inputs:
                mark_of(unit).touch()
        return 0
    if others:
        return faulty_files(group[: len(group) // 2]) + faulty_files(group[len(group) // 2 :])
    print(done.stdout + done.stderr, flush=True)
    return 1


def main(jobs: int, files: list[Path]) -> int:
    units: dict[Path, Unit] = {}
    for build in reversed([build for build in BUILDS if build.exists()]):
        units.update(units_in(build))
    sources = [file.resolve() for file in files if file.suffix in (".c", ".cpp")]
    unbuilt = [source for source in sources if source not in units]
    for source in unbuilt:
        print(f"clang-tidy cannot check {source}: no build here compiles it")

    PASSED.mkdir(exist_ok=True)
    built = [units[source] for source in sources if source in units]
    stale = [unit for unit in built if not mark_of(unit).exists()]
    with ThreadPoolExecutor(jobs) as pool:
        faulty = sum(pool.map(faulty_files, groups_of(stale)))
    print(f"clang-tidy: {len(built) - faulty} of {len(built)} files are clean")
    # Only an x86-64 machine, with its cross build, compiles every file.
    return int(faulty > 0 or (bool(unbuilt) and platform.machine() == "x86_64"))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), [Path(name) for name in sys.argv[2:]]))
