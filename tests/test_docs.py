"""The manual's links lead somewhere, and its keys, commands and flags are the program's."""

import itertools
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
PROGRAM = Path(os.environ.get("SPECTRAD_BUILD", ROOT / "build/host")) / "spectrad"


def spectrad(*words):
    return subprocess.check_output([PROGRAM, *words], text=True)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def tables(title):
    """Yields the first heading and the first column of each table whose heading starts so."""
    for page in MANUAL:
        found = re.findall(rf"^\| ({title}[^|]*).*\n((?:\|.*\n)+)", page.read_text(), re.M)
        for heading, rows in found:
            yield heading, " ".join(re.findall(r"^\|([^|]*)", rows, re.M))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []
    assert len(MANUAL) <= 16


def test_the_pages_that_code_and_configs_name_are_there():
    folders = ["bench", "clients", "config", "kernels", "packaging", "scripts", "src", "systemd"]
    files = [file for name in folders for file in (ROOT / name).rglob("*") if file.is_file()]
    named = set(re.findall(rb"docs/([\w-]+\.md)", b"".join(map(Path.read_bytes, files))))
    assert named and named <= {page.name.encode() for page in MANUAL}


def sections(words):
    """The parts of a config that an error message's "it belongs ..." or a table's heading means.

    They are told by the quoted names or else by the last word, so "Key under `fft`" is
    "under 'fft'", and "Key of a pipeline" is "in a pipeline".
    """
    names = re.findall(r"['`](\w+)['`]", words)
    if typed := re.search(r"(\w+) of type", words):
        return [f"{typed[1]} of type {name}" for name in names]
    return [" ".join(names) or words.split()[-1]]


def test_each_key_is_documented_where_it_belongs_and_no_other_is():
    # A place that names two types comes twice, with the keys of each type in turn.
    groups, real = json.loads(spectrad("names"))["keys"], set()
    for place in {group["place"] for group in groups}:
        lists = [group["keys"] for group in groups if group["place"] == place]
        for section, keys in zip(sections(place), itertools.cycle(lists)):
            real |= {(section, key) for key in keys}
    documented = {
        (section, key)
        for heading, column in tables("Key (?:of|under|at) ")
        for section in sections(heading)
        for key in re.findall(r"`(\w+)`", column)
    }
    assert ("fft", "size") in real
    assert (sorted(real - documented), sorted(documented - real)) == ([], [])


@pytest.fixture(scope="module")
def commands():
    return re.findall(r"^  (\w+)", spectrad("--help").partition("Commands:")[2], re.M)


def test_each_command_is_listed_and_no_other_is_used(commands):
    columns = " ".join(column for _, column in tables("Command "))
    listed = set(re.findall(r"`spectrad (\w+)", columns))
    assert listed == set(commands)
    text = "".join(page.read_text() for page in PAGES)
    scripts = "".join(re.findall(r"```sh\n.*?```", text, re.S))
    used = re.findall(r"`spectrad ([a-z]+)", text)
    used += re.findall(r"(?:^ *|^sudo |\| )spectrad ([a-z]+)", scripts, re.M)
    assert set(used) <= listed


def test_each_flag_is_documented_for_its_command_and_no_other_is(commands):
    """A flag with several names needs one of them in a table "Flag of `command`"."""
    documented = {command: set() for command in commands}
    for heading, column in tables("Flag of "):
        for command in re.findall(r"`(\w+)`", heading):
            documented[command] |= set(re.findall(r"`(--?\w[-\w]*)", column))
    for command, shown in documented.items():
        rows = re.findall(r"^  (-\S+)", spectrad(command, "--help"), re.M)
        flags = [set(row.split(",")) for row in rows if row != "-h,--help"]
        assert [names for names in flags if not names & shown] == [], command
        assert shown - set().union(*flags) == set(), command
