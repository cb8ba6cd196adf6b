"""A real bash or zsh on a terminal, with the installed completion loaded."""

import os
import pty
import re
import select
import subprocess

START = {
    "bash": (["bash", "--norc", "-i"], 'source "$SHARE/bash-completion/completions/spectrad"'),
    "zsh": (
        ["zsh", "-f", "-i"],
        'fpath=("$SHARE/zsh/site-functions" $fpath); autoload compinit; compinit -u -D',
    ),
}


class Shell:
    def __init__(self, name, prefix, folder):
        command, load = START[name]
        self.terminal, inner = pty.openpty()
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "TERM": "xterm"}
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=inner,
            stdout=inner,
            stderr=inner,
            cwd=folder,
            env={**environment, "SHARE": prefix / "share"},
        )
        os.close(inner)
        # In the program's place, a function prints its last argument.
        self.type(load + """; spectrad() { printf '\\074\\074%s>>' "${@: -1}"; }; spectrad up\n""")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)

    def type(self, keys):
        os.write(self.terminal, keys.encode())
        shown = b""
        while not (printed := re.search(rb"<<(.*)>>", shown)):
            assert select.select([self.terminal], [], [], 60)[0], shown
            shown += os.read(self.terminal, 4096)
        return printed[1].decode()

    def last_word_after_tab(self, words):
        return self.type(f"spectrad {words}\t\n")
