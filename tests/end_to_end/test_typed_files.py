"""Configs, calibration files and SigMF metadata, as editors save and people mistype them."""

import json
from pathlib import Path

import pytest

CONFIG = """\
node: café  # the attic's
pipelines:
  - name: ism
    source:
      type: file
      path: a.sigmf-meta
    calibration: {file: "levels.json"}
    outputs:
      - type: csv
        path: log.csv
"""
METADATA = {
    "global": {"core:datatype": "cu8", "core:sample_rate": 1e6, "core:author": "René"},
    "captures": [{"core:sample_start": 0, "core:frequency": 100e6}],
}
FILES = {
    "c.yaml": CONFIG,
    "levels.json": Path(__file__).with_name("calibration_version_1.json").read_text(),
    "a.sigmf-meta": json.dumps(METADATA, indent=2, ensure_ascii=False),
}


@pytest.fixture
def check(host):
    def call(name=None, content=None):
        (host.folder / "a.sigmf-data").write_bytes(bytes(1 << 20))
        for each, text in FILES.items():
            (host.folder / each).write_bytes(content if each == name else text.encode())
        return host.call("check", "c.yaml", cwd=host.folder)

    return call


@pytest.mark.parametrize("name", FILES)
def test_each_encoding_and_line_end_gives_the_clean_result(check, name):
    clean = check()
    assert clean.returncode == 0, clean.stderr
    for encoding in ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]:
        for end in ["\r\n", "\r"]:
            done = check(name, ("\ufeff" + FILES[name].replace("\n", end)).encode(encoding))
            assert (done.stdout, done.stderr) == (clean.stdout, clean.stderr), (encoding, end)


@pytest.mark.parametrize("name", FILES)
def test_an_encoding_is_never_guessed(check, name):
    for content, cause in [
        (("\né" + FILES[name]).encode("latin-1"), "line 2 has the byte 0xe9; save it as UTF-8"),
        (FILES[name].encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        (FILES[name].encode("utf-16")[:-1], "is not UTF-16 text"),
    ]:
        done = check(name, content)
        assert done.returncode == 2 and name in done.stderr and cause in done.stderr


@pytest.mark.parametrize(
    "old, new, line, cause",
    [
        ("log.csv", '"log.csv', 10, "not closed"),
        ("log.csv", "'log.csv\n      - type: jsonl\n        path: log.jsonl", 10, "not closed"),
        ("log.csv", "'log.csv\n      - type: jsonl\n        path: log.jsonl'", 10, "not closed"),
        ("log.csv", '"logs\\"', 10, "not closed"),
        ("café", '"café', 1, "not closed"),
        ('json"', "json", 7, "not closed"),
        ("log.csv", "\u201clog.csv\u201d", 10, "curly quote"),
        ("log.csv", "!env LOG", 10, "tag '!env'"),
        ("log.csv", "!!binary bG9n", 10, "tag '!!binary'"),
        ("source:", "source: !radio", 4, "tag '!radio'"),
        ("outputs:", "outputs: !merge", 8, "tag '!merge'"),
    ],
)
def test_yaml_that_would_mean_something_else_is_refused(check, old, new, line, cause):
    done = check("c.yaml", CONFIG.replace(old, new).encode())
    assert done.returncode == 2 and f"c.yaml:{line}: " in done.stderr and cause in done.stderr


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("Bob's, 'best - \"log.csv", "Bob's, 'best - \"log.csv"),
        ("'Bob''s: #1.csv'  # \"", "Bob's: #1.csv"),
        ('"a \\"long\n          name.csv"', 'a "long name.csv'),
        (">-\n          'tis a\n          \"log.csv", "'tis a \"log.csv"),
        ("!!str &log '!env.csv'", "!env.csv"),
    ],
)
def test_quotes_that_are_text_stay_text(check, typed, meant):
    done = check("c.yaml", CONFIG.replace("log.csv", typed).encode())
    assert done.returncode == 0 and meant in done.stdout, done.stdout + done.stderr


def test_a_calibration_file_that_a_program_rewrote_is_sound(check):
    text = json.dumps(json.loads(FILES["levels.json"]), sort_keys=True).replace("-30.0,", "-3e1,")
    done = check("levels.json", text.encode())
    assert (done.returncode, done.stdout) == (0, check().stdout), done.stderr
    assert "checksum" in check("levels.json", text.replace("-3e1", "-4e1").encode()).stderr


@pytest.mark.parametrize(
    "text, cause",
    [
        ("frequency;offset\n100M;-52,5\n", "go under 'table'"),
        (FILES["levels.json"].replace("-30.0", "-30,0"), "line 7: a number has a comma"),
        (FILES["levels.json"].replace("-30.0", "-3e999"), "out of range"),
    ],
    ids=range(3),
)
def test_a_mistyped_calibration_file_is_refused_with_its_cause(check, text, cause):
    done = check("levels.json", text.encode())
    assert done.returncode == 2 and cause in done.stderr
