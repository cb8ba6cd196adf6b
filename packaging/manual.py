"""Writes the man page and shell completion from the program's own --help.

Usage: manual.py FOLDER CONFIG_FOLDER DOC_FOLDER COMMAND...
COMMAND runs spectrad, through an emulator if need be.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from string import Template

HERE = Path(__file__).parent


@dataclass
class Entry:
    """One row of a help text: a flag, a positional argument or a command."""

    names: list[str]
    value: str
    repeats: bool
    required: bool
    help: str

    @property
    def choices(self) -> list[str]:
        """The words of a help text that reads "one, two or three"."""
        listed = re.fullmatch(r"(\w+, )*\w+ or \w+", self.help)
        return re.split(", | or ", self.help) if listed else []

    @property
    def takes_path(self) -> bool:
        return bool(re.search("FILE|CONFIG|OUT|PATH|FOLDER|DIR", self.value or self.names[0]))


@dataclass
class Command:
    name: str
    summary: str
    positionals: list[Entry]
    flags: list[Entry]


def parse_row(row: str) -> Entry:
    # A flag that is wider than its column has its help on the next line.
    label, *text = re.split(r"\s{2,}", re.sub(r"^(-\w),\s+", r"\1,", row.strip()))
    names, *words = label.split()
    value = " ".join(word for word in words if word not in ("...", "REQUIRED"))
    return Entry(names.split(","), value, "..." in words, "REQUIRED" in words, " ".join(text))


def read_help(command: list[str]) -> dict[str, list[Entry]]:
    """The rows under each heading, by the heading in lower case."""
    text = subprocess.check_output([*command, "--help"], text=True)
    sections = re.findall(r"^(\w+):\n((?:  .*\n)+)", text, re.MULTILINE)
    return {
        heading.lower(): [parse_row(row) for row in re.split(r"\n(?= {2,10}\S)", body)]
        for heading, body in sections
    }


def read_commands(program: list[str]) -> list[Command]:
    commands = []
    for entry in read_help(program)["commands"]:
        rows = read_help([*program, entry.names[0]])
        commands.append(
            Command(entry.names[0], entry.help, rows.get("positionals", []), rows["options"])
        )
    return commands


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + re.sub(r"[^\0-~]", lambda match: rf"\[u{ord(match[0]):04X}]", escaped)


def man_section(command: Command) -> str:
    flags = [flag for flag in command.flags if "--help" not in flag.names]
    usage = ["spectrad", command.name, *(["[OPTIONS]"] if flags else [])]
    for entry in command.positionals:
        word = entry.names[0] + "..." * entry.repeats
        usage.append(word if entry.required else f"[{word}]")
    lines = [f".SS {roff(' '.join(usage))}", roff(command.summary + ".")]
    for entry in command.positionals + flags:
        label = ", ".join(rf"\fB{roff(name)}\fR" for name in entry.names)
        value = rf" \fI{roff(entry.value)}\fR" if entry.value else ""
        notes = " May be repeated." * entry.repeats + " Required." * entry.required
        lines += [".TP", label + value, roff(entry.help.rstrip(".") + "." + notes)]
    return "\n".join(lines)


def bash_case(command: Command) -> str:
    def names(flags: list[Entry]) -> str:
        return " ".join(name for flag in flags for name in flag.names)

    with_value = [flag for flag in command.flags if flag.value]
    words = " ".join(word for entry in command.positionals for word in entry.choices)
    files = "yes" * any(entry.takes_path for entry in command.positionals)
    return (
        f"    {command.name})\n"
        f"        flags='{names(command.flags)}'\n"
        f"        with_value='{names(with_value)}'\n"
        f"        with_path='{names([flag for flag in with_value if flag.takes_path])}'\n"
        f"        words='{words}' files='{files}' ;;"
    )


def zsh_text(text: str) -> str:
    return re.sub(r"[\\\[\]:]", r"\\\g<0>", text).replace("'", r"'\''")


def zsh_value(entry: Entry) -> str:
    action = f"({' '.join(entry.choices)})" if entry.choices else " "
    return f":{zsh_text(entry.value or entry.names[0])}:{'_files' if entry.takes_path else action}"


def zsh_case(command: Command) -> str:
    specs = ["*" * entry.repeats + zsh_value(entry) for entry in command.positionals]
    for flag in command.flags:
        rest = f"[{zsh_text(flag.help)}]{zsh_value(flag) if flag.value else ''}"
        specs += ["*" * flag.repeats + name + rest for name in flag.names]
    arguments = "".join(f" \\\n        '{spec}'" for spec in specs)
    return f"    {command.name}) _arguments{arguments} ;;"


class Page(Template):
    delimiter = "@@"  # Shell scripts are full of dollars.


def main(folder: str, config_folder: str, doc_folder: str, *words: str) -> None:
    program = list(words)
    commands = read_commands(program)
    fields = {
        "version": subprocess.check_output([*program, "--version"], text=True).strip(),
        "config_folder": roff(config_folder),
        "doc_folder": roff(doc_folder),
        "names": " ".join(command.name for command in commands),
        "summaries": "\n".join(f"    '{c.name}:{zsh_text(c.summary)}'" for c in commands),
        "man_sections": "\n".join(map(man_section, commands)),
        "bash_cases": "\n".join(map(bash_case, commands)),
        "zsh_cases": "\n".join(map(zsh_case, commands)),
    }
    for name in ("spectrad.1", "completion.bash", "completion.zsh"):
        page = Page((HERE / f"{name}.in").read_text())
        (Path(folder) / name).write_text(page.substitute(fields))


if __name__ == "__main__":
    main(*sys.argv[1:])
