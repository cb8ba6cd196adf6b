"""Steers the strict T760 of tests/fakes/t760 inside the real program."""

from harness import build_folder


class T760:
    """The probes and the daemon are separate processes, and each counts its own calls."""

    def __init__(self, program, fault="", target="host"):
        self.library = build_folder(target) / "tests/fakes/t760/libt760.so"
        assert self.library.exists(), f"{self.library} is missing: run scripts/test"
        self.log = program.folder / "t760.log"
        self.log.write_text("")
        self.trigger = program.folder / "t760.trigger"
        program.env["T760_LOG"] = str(self.log)
        program.env["T760_FAULT"] = fault.replace("later", f"while={self.trigger}")
        # It computes on the processor, where a loaded machine can make it look hung.
        program.env["SPECTRAD_GPU_TIMEOUT_MS"] = "" if "hang" in fault.split() else "600000"

    def compute(self, backend="auto", **keys):
        return {"backend": backend, "opencl_library": str(self.library), **keys}

    def strike(self):
        """Sets off a fault that has the word `later`."""
        self.trigger.touch()

    def heal(self):
        self.trigger.unlink()

    def entries(self, what=None):
        """(pid, what, detail) for each line of the log."""
        lines = [line.split(" ", 2) for line in self.log.read_text().splitlines()]
        return [(int(pid), kind, rest) for pid, kind, rest in lines if what in (None, kind)]

    def sequence_in(self, daemon):
        return [what for pid, what, _ in self.entries() if pid == daemon.process.pid]
