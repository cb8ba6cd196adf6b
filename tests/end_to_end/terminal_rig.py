"""A pseudo-terminal with a program in it, and pyte as an independent reader of what that draws."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time

import pyte

from harness import PATIENCE_S

ENTERED, LEFT = b"\x1b[?1049h", b"\x1b[?25h\x1b[?1049l"


class Terminal:
    def __init__(self, program, command, size=(80, 24), **variables):
        self.master, self.slave = os.openpty()
        self.screen, self.output = pyte.Screen(*size), b""
        self.stream = pyte.ByteStream(self.screen)
        self.resize(*size)
        self.first_modes = self.modes()
        unset = dict.fromkeys(["NO_COLOR", "COLORTERM", "LC_ALL", "LC_CTYPE"], "")
        usual = {"TERM": "xterm-256color", "LANG": "en_GB.UTF-8", "TZ": "UTC"}
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], self.slave)
        env = {**program.env, **unset, **usual, **variables}
        self.process = subprocess.Popen(["setsid", "--ctty", *command], env=env, **streams)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def modes(self):
        return termios.tcgetattr(self.slave), fcntl.fcntl(self.slave, fcntl.F_GETFL)

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def read(self):
        """Until a pause, which is likely to be the end of a frame."""
        deadline = time.monotonic() + 0.5
        while select.select([self.master], [], [], 0.03)[0] and time.monotonic() < deadline:
            piece = os.read(self.master, 1 << 16)
            self.output += piece
            self.stream.feed(piece)

    def until(self, condition, meanwhile=lambda: None):
        deadline = time.monotonic() + PATIENCE_S
        while not (result := condition()):
            assert time.monotonic() < deadline, f"the screen never got there:\n{self.text}"
            meanwhile()
            self.read()
        return result

    def shows(self, *texts, **options):
        self.until(lambda: all(text in self.text for text in texts), **options)

    def wait(self):
        self.until(lambda: self.process.poll() is not None)
        self.read()
        return self.process.returncode

    def assert_restored(self):
        self.until(lambda: self.output.rfind(LEFT) > self.output.rfind(ENTERED) >= 0)
        assert self.modes() == self.first_modes

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)
        assert b"Sanitizer" not in self.output and b"runtime error:" not in self.output
