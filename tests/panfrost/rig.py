"""Runs armhf programs on the T760 rig, and reads what their GPU jobs did. See README.md."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

SCRIPT = Path(__file__).resolve().with_name("on-t760")
RELEASES = (12, 13)

# Fixed on import, since tests give each program an empty XDG_CACHE_HOME of its own.
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
HOME = Path(os.environ.get("T760_HOME") or _CACHE / "spectrad-t760").resolve()


class RigError(AssertionError):
    """A job failed, or none ran."""


@dataclass(frozen=True)
class Job:
    """One dispatch. A failed one may have no more than `pid` and `error`."""

    pid: int
    shader: int = 0
    groups: int = 0
    items: int = 0
    work_registers: int = 0
    local_bytes: int = 0
    spill_bytes: int = 0
    spill_accesses: int = 0
    bundles: int = 0
    alu_bundles: int = 0
    load_store_bundles: int = 0
    barrier_bundles: int = 0
    cut: bool = False
    error: str | None = None


class Rig:
    """One Debian release's Mesa, with its records in `folder`. The first use downloads Mesa."""

    def __init__(self, release: int, folder: Path) -> None:
        self.jobs_file = folder.resolve() / f"t760-{release}-jobs.jsonl"
        self.cut_file = folder.resolve() / f"t760-{release}-cut"
        self.prefix = [str(SCRIPT), str(release)]
        self.environment = {
            "T760_HOME": str(HOME),
            "T760_JOBS": str(self.jobs_file),
            "T760_CUT_JOBS": str(self.cut_file),
        }
        # Now, so that no program's time limit has to cover it.
        subprocess.run(self.prefix, env=os.environ | self.environment, check=True)

    def cut_jobs(self, cut: bool = True) -> None:
        """From now on jobs silently end half-way, or no longer do."""
        if cut:
            self.cut_file.touch()
        else:
            self.cut_file.unlink(missing_ok=True)

    def jobs(self) -> list[Job]:
        """All so far, of every process, oldest first."""
        text = self.jobs_file.read_text() if self.jobs_file.exists() else ""
        # What follows the last line's end is still being written.
        return [Job(**json.loads(line)) for line in text.split("\n")[:-1]]

    def check(self, pid: int | None = None) -> list[Job]:
        """The jobs, or those of one process. Raises if there are none, or if any at all failed."""
        jobs = self.jobs()
        errors = [job.error for job in jobs if job.error is not None]
        if errors:
            raise RigError(f"{len(errors)} of {len(jobs)} GPU jobs failed: {'; '.join(errors)}")
        wanted = [job for job in jobs if pid in (None, job.pid)]
        if not wanted:
            raise RigError("no GPU job ran" + ("" if pid is None else f" in process {pid}"))
        return wanted
