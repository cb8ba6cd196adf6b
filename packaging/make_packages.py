"""Usage: make_packages.py BUILD_FOLDER DESTINATION

Packages a finished build, and prints the names of the files made.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from debian_system import System
from make_archive import make_archive
from make_deb import make_deb


def main(build: Path, destination: Path) -> None:
    os.umask(0o022)
    os.environ.setdefault("SOURCE_DATE_EPOCH", str(int((build / "spectrad").stat().st_mtime)))
    cache = dict(re.findall(r"^(\w+):\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.M))
    version = cache["CMAKE_PROJECT_VERSION"]
    destination.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        system = System.native()
        if cache.get("CMAKE_TOOLCHAIN_FILE"):
            sysroot = build.parent / f"sysroot-{Path(cache['CMAKE_TOOLCHAIN_FILE']).stem}"
            system = System.from_sysroot(sysroot.resolve(), scratch / "dpkg")

        tree = scratch / "tree"
        install = ["cmake", "--install", str(build), "--prefix", "/usr", "--strip"]
        subprocess.check_output(install, env={**os.environ, "DESTDIR": str(tree)})
        if system.architecture == "armhf":
            print(make_archive(tree, system, version, destination))
        print(make_deb(tree, system, version, destination))  # Last, because it changes the tree.


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
