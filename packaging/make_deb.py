"""Makes the .deb from an installed tree."""

import email.utils
import gzip
import hashlib
import os
import shutil
from pathlib import Path

from debian_system import System, needed, output

HERE = Path(__file__).parent

# These change their soname with every release of Debian. With copies of its own, one package
# installs on all releases. The other libraries get their security updates from the system.
PRIVATE = ("libfmt.so.", "libspdlog.so.", "libyaml-cpp.so.")

# Debian 13 renamed libraries that have a time_t in their interface. spectrad passes none to these.
RENAMED = {"libpng16-16": "libpng16-16t64"}


def write_compressed(path: Path, data: bytes) -> None:
    Path(f"{path}.gz").write_bytes(gzip.compress(data, mtime=0))


def with_alternative(dependency: str) -> str:
    name, space, version = dependency.partition(" ")
    return f"{dependency} | {RENAMED[name]}{space}{version}" if name in RENAMED else dependency


def bundle_libraries(tree: Path, libraries: dict[str, Path]) -> None:
    folder = tree / "usr/lib/spectrad"
    folder.mkdir()
    for soname, path in libraries.items():
        shutil.copyfile(path, folder / soname)
    output("patchelf", "--set-rpath", "$ORIGIN/../lib/spectrad", tree / "usr/bin/spectrad")


def follow_debian_layout(tree: Path) -> None:
    share = tree / "usr/share"
    (share / "zsh/site-functions").rename(share / "zsh/vendor-completions")
    python = tree / "usr/lib/python3"
    python.mkdir()
    (share / "spectrad/python").rename(python / "dist-packages")
    (share / "spectrad").rmdir()
    page = share / "man/man1/spectrad.1"
    write_compressed(page, page.read_bytes())
    page.unlink()


def write_documents(tree: Path, notices: str, version: str, maintainer: str) -> None:
    folder = tree / "usr/share/doc/spectrad"
    licence = (HERE.parent / "LICENSE").read_text()
    (folder / "copyright").write_text(f"{licence}\nIn /usr/lib/spectrad:\n{notices}")
    date = email.utils.formatdate(int(os.environ["SOURCE_DATE_EPOCH"])).replace("-0000", "+0000")
    entry = f"spectrad ({version}) stable; urgency=medium\n\n  * Version {version}.\n\n"
    write_compressed(folder / "changelog", f"{entry} -- {maintainer}  {date}\n".encode())


def write_control(tree: Path, **fields: str) -> None:
    files = sorted(path.relative_to(tree) for path in tree.rglob("*") if path.is_file())
    configs = [file for file in files if file.parts[0] == "etc"]
    size = sum((tree / file).stat().st_size // 1024 + 1 for file in files)
    folder = tree / "DEBIAN"
    folder.mkdir()
    control = (HERE / "debian/control.in").read_text()
    (folder / "control").write_text(control.format(size=size, **fields))
    (folder / "conffiles").write_text("".join(f"/{file}\n" for file in configs))
    with open(folder / "md5sums", "w") as sums:
        for file in sorted(set(files) - set(configs)):
            print(f"{hashlib.md5((tree / file).read_bytes()).hexdigest()}  {file}", file=sums)
    for script in ("preinst", "postinst", "prerm", "postrm"):
        shutil.copyfile(HERE / "debian" / script, folder / script)
        (folder / script).chmod(0o755)


def make_deb(tree: Path, system: System, version: str, destination: Path) -> Path:
    maintainer = f"The spectrad authors <{os.environ.get('DEBEMAIL', 'spectrad@example.org')}>"
    program = tree / "usr/bin/spectrad"
    libraries = system.libraries(needed(program))
    private = {name: path for name, path in libraries.items() if name.startswith(PRIVATE)}
    depends = system.dependencies(program, list(private.values()), tree.parent)

    bundle_libraries(tree, private)
    follow_debian_layout(tree)
    notices = system.notices(list(private.values())) + system.compiled_in_notices()
    write_documents(tree, notices, version, maintainer)
    write_control(
        tree,
        version=version,
        architecture=system.architecture,
        maintainer=maintainer,
        depends=", ".join(map(with_alternative, depends)),
    )

    deb = destination / f"spectrad_{version}_{system.architecture}.deb"
    output("dpkg-deb", "--root-owner-group", "-Zxz", "--build", tree, deb)
    return deb
