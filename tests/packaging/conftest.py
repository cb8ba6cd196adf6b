import fcntl
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "tests/end_to_end"), str(ROOT / "packaging")]

from shipping import run  # noqa: E402


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """Gives the files that scripts/package makes for a target, by suffix: .deb or .gz."""
    made = {}

    def make(target):
        if target not in made:
            folder = tmp_path_factory.mktemp("packages")
            with open(ROOT / "build/packages.lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                names = run(ROOT / "scripts/package", target, timeout=3600).split()
                files = [Path(shutil.copy(ROOT / name, folder)) for name in names]
            made[target] = {file.suffix: file for file in files}
        return made[target]

    return make
