"""Boots Debian's ARM kernel and systemd under qemu, with no network, and runs a script there."""

import fcntl
import hashlib
import shutil
import subprocess
from pathlib import Path

from debian_system import write_database
from harness import ROOT
from shipping import run, unpack_debian

GUEST = Path(__file__).parent / "guest"
CACHE = ROOT / "build/virtual-board"


def cached(name, packages, make):
    """The file that make(scratch folder) returns, made once for these packages."""
    CACHE.mkdir(exist_ok=True)
    key = hashlib.sha256(f"{packages}{Path(__file__).read_text()}".encode()).hexdigest()[:12]
    file, scratch = CACHE / f"{name}-{key}", CACHE / f"{name}.scratch"
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not file.exists():
            for old in CACHE.glob(f"{name}-*"):
                old.unlink()
            shutil.rmtree(scratch, ignore_errors=True)
            make(scratch).rename(file)
            shutil.rmtree(scratch)
    return file


def kernel():
    def make(scratch):
        unpack_debian("armhf", "bookworm", scratch / "root", "linux-image-armmp")
        return next((scratch / "root/boot").glob("vmlinuz-*"))

    return cached("kernel", [], make)


def pack(folder, archive):
    run("sh", "-c", 'find . | cpio --quiet -o -H newc -R 0:0 >"$0"', archive, cwd=folder)
    return archive


def trim(root):
    """Takes out what would only make an emulated boot slow."""
    for folder in ("doc", "locale", "man"):
        shutil.rmtree(root / "usr/share" / folder)
    systemd = root / "lib/systemd"
    for file in (*systemd.glob("system-generators/*"), *systemd.glob("system/*.wants/*")):
        if not file.name.startswith(("systemd-journald", "systemd-udevd")):
            file.unlink()


def debian(suite, packages):
    """An initramfs of these packages, which dpkg there takes for installed."""

    def make(scratch):
        root = scratch / "root"
        if suite != "bullseye":
            for name in ("bin", "sbin", "lib"):
                (root / "usr" / name).mkdir(parents=True)
                (root / name).symlink_to(f"usr/{name}")
        unpack_debian("armhf", suite, root, *packages)
        write_database(list(scratch.glob("root.apt/archives/*.deb")), root / "var/lib/dpkg")
        for name in ("passwd", "group"):
            shutil.copy(root / f"usr/share/base-passwd/{name}.master", root / "etc" / name)
        (root / "etc/machine-id").write_text("0123456789abcdef" * 2 + "\n")
        (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
        trim(root)
        return pack(root, scratch / "root.cpio")

    return cached(suite, packages, make)


def boot(system, script, files, folder):
    """Runs guest/SCRIPT with `files` in /srv. Returns the console's text if it passes."""
    added = folder / "added"
    shutil.copytree(GUEST, added / "srv")
    for file in files:
        shutil.copy(file, added / "srv")
    (added / "etc/systemd/system").mkdir(parents=True)
    shutil.copy(GUEST / "check@.service", added / "etc/systemd/system")
    initramfs = folder / "initramfs"
    initramfs.write_bytes(system.read_bytes() + pack(added, folder / "added.cpio").read_bytes())

    arguments = "console=ttyAMA0 quiet panic=-1 rdinit=/lib/systemd/systemd"
    arguments += f" systemd.unit=check@{script}.service"
    command = "qemu-system-arm -M virt,highmem=off -cpu cortex-a15 -m 1536 -nic none".split()
    # The guest's clock counts instructions: load here trips no timeout there, and waits are free.
    command += ["-icount", "shift=1,sleep=off"]
    command += ["-display", "none", "-no-reboot", "-serial", f"file:{folder / 'console'}"]
    try:
        run(*command, "-kernel", kernel(), "-initrd", initramfs, "-append", arguments, timeout=1800)
    except subprocess.TimeoutExpired:
        pass  # The console says where it stopped.
    initramfs.unlink()
    console = (folder / "console").read_text(errors="replace")
    assert "ALL PASSED" in console, console
    return console
