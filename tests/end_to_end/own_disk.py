"""A small file system that only the daemon mounts, and that a test sees through /proc."""

from pathlib import Path


def mount_own_disk(program, size, filled):
    """The folder of a tmpfs of `size`, whose file `filler` takes `filled` bytes at each start."""
    disk = program.folder / "disk"
    disk.mkdir()
    fill = f"head -c {filled} /dev/zero >{disk}/filler"
    script = f'mount -t tmpfs -o size={size} none {disk} && {fill} && exec "$@"'
    program.command = ["unshare", "-rm", "sh", "-c", script, "sh", *program.command]
    return disk


def replace_system_file(program, path, text):
    """Only the program finds `text` at `path`. Returns the file that holds it."""
    own = program.folder / f"own-{Path(path).name}"
    own.write_text(text)
    script = f'mount --bind {own} {path} && exec "$@"'
    program.command = ["unshare", "-rm", "sh", "-c", script, "sh", *program.command]
    return own


def as_seen_by(daemon, path):
    return Path(f"/proc/{daemon.process.pid}/root{path}")
