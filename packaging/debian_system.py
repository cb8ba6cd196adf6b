"""The Debian system that a build was linked against: its libraries and their packages."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

# Header-only libraries whose licences ask for a notice, and the font of the pictures.
COMPILED_IN = ("cppzmq-dev", "libcli11-dev", "libstb-dev", "nlohmann-json3-dev")
FONT = "fonts-dejavu-core"


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})


def needed(elf: Path) -> list[str]:
    """The sonames that this file links to."""
    return re.findall(r"\(NEEDED\).*\[(.*)\]", output("readelf", "--dynamic", elf))


def write_database(debs: list[Path], database: Path, root: str = "") -> None:
    """Records for dpkg that these packages are installed under `root`."""
    info = database / "info"
    info.mkdir(parents=True, exist_ok=True)
    (database / "updates").mkdir(exist_ok=True)
    (info / "format").write_text("1\n")
    stanzas = {}
    # A folder of downloads may hold several versions; the last one was unpacked over the others.
    for deb in sorted(debs):
        control = database / "control"
        output("dpkg-deb", "--control", deb, control)
        stanza = (control / "control").read_text().rstrip()
        fields = dict(re.findall(r"^(\S+): (.*)", stanza, re.MULTILINE))
        name = fields["Package"]
        if fields.get("Multi-Arch") == "same":
            name += ":" + fields["Architecture"]
        stanzas[name] = f"{stanza}\nStatus: install ok installed\n\n"
        sums = control / "md5sums"
        paths = [line[34:] for line in sums.read_text().splitlines()] if sums.exists() else []
        (info / f"{name}.list").write_text("".join(f"{root}/{path}\n" for path in paths))
        for file in control.iterdir():
            if file.name in ("shlibs", "symbols"):
                file.rename(info / f"{name}.{file.name}")
            else:
                file.unlink()
    (database / "status").write_text("".join(stanzas.values()))


@dataclass(frozen=True)
class Package:
    name: str
    source: str
    source_version: str


@dataclass
class System:
    root: Path
    database: Path
    architecture: str

    @classmethod
    def native(cls) -> "System":
        return cls(Path("/"), Path("/var/lib/dpkg"), output("dpkg", "--print-architecture").strip())

    @classmethod
    def from_sysroot(cls, root: Path, database: Path) -> "System":
        """For a root that toolchains/mksysroot has made."""
        debs = list(Path(f"{root}.apt/archives").glob("*.deb"))
        libc = [deb for deb in debs if deb.name.startswith("libc6_")]
        if not libc:
            raise SystemExit(f"{root}.apt has lost its packages: remove {root}, and try again")
        write_database(debs, database, str(root))
        return cls(root, database, libc[0].stem.rpartition("_")[2])

    @property
    def folders(self) -> list[Path]:
        triple = output("dpkg-architecture", f"-A{self.architecture}", "-qDEB_TARGET_MULTIARCH")
        return [self.root / folder / triple.strip() for folder in ("lib", "usr/lib")]

    def libraries(self, sonames: list[str]) -> dict[str, Path]:
        """The files of these libraries and of all that they link to, by soname."""
        folders, waiting = self.folders, list(sonames)
        found: dict[str, Path] = {}
        while waiting:
            if (soname := waiting.pop()) in found:
                continue
            paths = [folder / soname for folder in folders if (folder / soname).exists()]
            if not paths:
                raise SystemExit(f"{soname} is not among Debian's libraries in {self.root}")
            found[soname] = paths[0].resolve()
            waiting += needed(paths[0])
        return found

    def query(self, *arguments: str) -> str:
        return output("dpkg-query", f"--admindir={self.database}", *arguments)

    def owner(self, library: Path) -> Package:
        # The pattern covers /lib and /usr/lib, which are one folder that dpkg knows by two names.
        pattern = f"*/lib/{library.parent.name}/{library.name}"
        name = self.query("--search", pattern).partition(": ")[0]
        fields = "${Package} ${source:Package} ${source:Version}"
        return Package(*self.query("--show", f"--showformat={fields}", name).split())

    def notices(self, libraries: list[Path]) -> str:
        """For each package of these libraries: its files, its source and its copyright."""
        files: dict[Package, list[str]] = {}
        for library in sorted(libraries):
            files.setdefault(self.owner(library), []).append(library.name)
        return "".join(
            f"\n{'=' * 79}\n{', '.join(names)}\n"
            f"Unchanged from Debian's package {package.name}. Its source:\n"
            f"apt-get source {package.source}={package.source_version}\n{'=' * 79}\n\n"
            + self.copyright(package)
            for package, names in files.items()
        )

    def compiled_in_notices(self) -> str:
        """The font is this machine's, even in a cross build."""
        roots = {FONT: Path("/"), **{name: self.root for name in COMPILED_IN}}
        return "".join(
            f"\n{'=' * 79}\nCompiled into the program, from Debian's package {name}\n{'=' * 79}\n\n"
            + (root / "usr/share/doc" / name / "copyright").read_text()
            for name, root in roots.items()
        )

    def copyright(self, package: Package) -> str:
        return (self.root / "usr/share/doc" / package.name / "copyright").read_text()

    def dependencies(self, program: Path, bundled: list[Path], scratch: Path) -> list[str]:
        """The packages that it and its bundled libraries need, by the symbols that they use."""
        (scratch / "debian").mkdir()
        (scratch / "debian/control").touch()
        command = ["dpkg-shlibdeps", "-O", "--warnings=0", f"--admindir={self.database}"]
        command += [f"-l{folder}" for folder in self.folders]
        command += [f"-x{self.owner(library).name}" for library in bundled]
        command += map(str, [program, *bundled])
        environment = {**os.environ, "DEB_HOST_ARCH": self.architecture}
        # It warns of every file that is not in a debhelper tree.
        run = subprocess.run(command, capture_output=True, text=True, cwd=scratch, env=environment)
        if run.returncode != 0:
            raise SystemExit(run.stderr)
        return run.stdout.strip().removeprefix("shlibs:Depends=").split(", ")
