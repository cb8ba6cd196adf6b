"""Writes the man page and shell completion from the program's own --help and its list of keys.

Usage: manual.py FOLDER CONFIG_FOLDER DOC_FOLDER COMMAND...
COMMAND runs spectrad, through an emulator if need be.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from string import Template

from config_keys import Keys

HERE = Path(__file__).parent

# What is offered in place of a list of words. The completion scripts know these by name.
FILES, SETTINGS = ":files", ":settings"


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
        """The words of a help text that reads "one, two or three", or "one: this. two: that"."""
        explained = re.findall(r"(?:^|\. )([a-z]+): ", self.help)
        if len(explained) > 1:
            return explained
        bare = re.sub(r" \(.*?\)", "", self.help).partition(";")[0].rpartition(": ")[2]
        listed = re.fullmatch(r"[\w-]+((, | or )[\w-]+)+", bare)
        return re.split(", | or ", bare) if listed else []

    def offer(self, keys: Keys) -> str:
        """What a shell offers for its value: FILES, SETTINGS, or words with spaces between."""
        if self.value == "KEY=VALUE":
            return SETTINGS
        if re.search("FILE|CONFIG|OUT|PATH|FOLDER|DIR", self.value or self.names[0]):
            return FILES
        return " ".join(self.choices or keys.values.get(self.names[0].lstrip("-"), []))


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


def bash_values(commands: list[Command], keys: Keys) -> str:
    names = " ".join(command.name for command in commands)
    cases = {"' 1'": names, "' flags'": "-h --help --version"}
    for command in commands:
        flags = " ".join(name for flag in command.flags for name in flag.names)
        cases[f"'{command.name} flags'"] = flags
        for flag in command.flags:
            if flag.value:
                pattern = " | ".join(f"'{command.name} {name}'" for name in flag.names)
                cases[pattern] = flag.offer(keys)
        for number, entry in enumerate(command.positionals, 1):
            pattern = f"'{command.name} '[{number}-9]*" if entry.repeats else ""
            cases[pattern or f"'{command.name} {number}'"] = entry.offer(keys)
    return shell_cases(cases)


def setting_values(keys: Keys) -> str:
    """Both shells read these cases."""
    cases = {}
    for path, words in keys.settings().items():
        if re.search(r"(\b|_)(path|file|library|clients)$|_key$", path):
            cases[f"{path}=*"] = FILES
        elif words:
            cases[f"{path}=*"] = " ".join(words)
    return shell_cases(cases)


def shell_cases(offers: dict[str, str]) -> str:
    return "\n".join(f"    {pattern}) offer='{offer}' ;;" for pattern, offer in offers.items())


def zsh_text(text: str) -> str:
    return re.sub(r"[\\\[\]:]", r"\\\g<0>", text).replace("'", r"'\''")


def zsh_value(entry: Entry, keys: Keys) -> str:
    offer = entry.offer(keys)
    action = {FILES: "_files", SETTINGS: "_spectrad_setting", "": " "}.get(offer, f"({offer})")
    return f":{zsh_text(entry.value or entry.names[0])}:{action}"


def zsh_case(command: Command, keys: Keys) -> str:
    specs = ["*" * entry.repeats + zsh_value(entry, keys) for entry in command.positionals]
    for flag in command.flags:
        rest = f"[{zsh_text(flag.help)}]{zsh_value(flag, keys) if flag.value else ''}"
        for name in flag.names:
            joined = "=" if flag.value and name.startswith("--") else ""
            specs.append("*" * flag.repeats + name + joined + rest)
    arguments = "".join(f" \\\n        '{spec}'" for spec in specs)
    return f"    {command.name}) _arguments{arguments} ;;"


class Page(Template):
    delimiter = "@@"  # Shell scripts are full of dollars.


def main(folder: str, config_folder: str, doc_folder: str, *words: str) -> None:
    program = list(words)
    commands, keys = read_commands(program), Keys(program)
    fields = {
        "version": subprocess.check_output([*program, "--version"], text=True).strip(),
        "config_folder": roff(config_folder),
        "doc_folder": roff(doc_folder),
        "summaries": "\n".join(f"    '{c.name}:{zsh_text(c.summary)}'" for c in commands),
        "man_sections": "\n".join(map(man_section, commands)),
        "bash_values": bash_values(commands, keys),
        "zsh_cases": "\n".join(zsh_case(command, keys) for command in commands),
        "settings": " ".join(f"{path}=" for path in keys.settings()),
        "setting_values": setting_values(keys),
    }
    for name in ("spectrad.1", "completion.bash", "completion.zsh"):
        page = Page((HERE / f"{name}.in").read_text())
        (Path(folder) / name).write_text(page.substitute(fields))


if __name__ == "__main__":
    main(*sys.argv[1:])
