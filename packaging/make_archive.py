"""Makes the portable armv7 archive from an installed tree."""

import os
import re
import shutil
from pathlib import Path

from debian_system import System, needed, output

HERE = Path(__file__).parent

# The parts of glibc that a driver may link to although spectrad does not. They must match the
# bundled C library: the system's own would not load beside it.
FOR_DRIVERS = [
    "libanl.so.1",
    "libdl.so.2",
    "libm.so.6",
    "libpthread.so.0",
    "libresolv.so.2",
    "librt.so.1",
    "libutil.so.1",
]
# Opened with dlopen. An old system's own is too old.
FOR_OUTPUTS = ["libmosquitto.so.1", "libsqlite3.so.0"]


def copy_program_and_data(tree: Path, folder: Path) -> None:
    (folder / "libexec").mkdir(parents=True)
    shutil.copy(tree / "usr/bin/spectrad", folder / "libexec")
    share = folder / "share"
    shutil.copytree(tree / "usr/share", share)
    shutil.copytree(tree / "usr/lib/systemd/system", share / "systemd")
    shutil.copy(tree / "usr/lib/udev/rules.d/60-spectrad.rules", share)
    shutil.copy(tree / "etc/spectrad/spectrad.yaml", share)
    shutil.copyfile(HERE / "portable/old-systemd.conf", share / "systemd/old-systemd.conf")
    for file in (*share.glob("systemd/*.service"), share / "man/man1/spectrad.1"):
        file.write_text(re.sub(r"/usr/(?=\S*/spectrad\b)", "/opt/spectrad/", file.read_text()))


def bundle_libraries(folder: Path, system: System) -> str:
    """Returns the version of glibc."""
    libraries = system.libraries(needed(folder / "libexec/spectrad") + FOR_DRIVERS + FOR_OUTPUTS)
    (folder / "lib").mkdir()
    for soname, path in libraries.items():
        shutil.copy(path, folder / "lib" / soname)
    # A process is named after the file that was started.
    (folder / "lib/spectrad").symlink_to("ld-linux-armhf.so.3")

    licences = folder / "licences"
    licences.mkdir()
    shutil.copyfile(HERE.parent / "LICENSE", licences / "spectrad")
    notices = system.notices(list(libraries.values())) + system.compiled_in_notices()
    preface = "The libraries in lib/. Texts cited from common-licenses are in this folder.\n"
    (licences / "libraries").write_text(preface + notices)
    for text in Path("/usr/share/common-licenses").iterdir():
        if f"common-licenses/{text.name}" in notices:
            shutil.copyfile(text, licences / text.name)
    return system.owner(libraries["libc.so.6"]).source_version.partition("-")[0]


def make_archive(tree: Path, system: System, version: str, destination: Path) -> Path:
    folder = tree.parent / f"spectrad-{version}-armv7"
    copy_program_and_data(tree, folder)
    glibc = bundle_libraries(folder, system)
    (folder / "bin").mkdir()
    for script in (folder / "bin/spectrad", folder / "install", folder / "uninstall"):
        text = (HERE / "portable" / script.name).read_text()
        script.write_text(text.replace("@GLIBC@", glibc))
        script.chmod(0o755)

    archive = destination / f"{folder.name}.tar.gz"
    same_every_time = ["--sort=name", "--owner=0", "--group=0", "--numeric-owner"]
    same_every_time.append(f"--mtime=@{os.environ['SOURCE_DATE_EPOCH']}")
    output("tar", *same_every_time, "-czf", archive, "-C", folder.parent, folder.name)
    return archive
