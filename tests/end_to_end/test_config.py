"""Configs, good and bad, through `spectrad check` and `spectrad run`."""

import os
import re
import resource
import subprocess

import pytest
import yaml

from harness import ROOT, file_source, free_endpoint, pipeline

GOOD = """\
node: attic
pipelines:
  - name: ism
    source:
      type: file
      path: a capture é.bin
      format: cu8
      sample_rate: 2.4M
      center_frequency: 433.92M
    fft: {size: 2048, window: hann, overlap: 0.5}
    spectrum:
      average: 64
    outputs:
      - type: zmq
        bind: tcp://127.0.0.1:5555
"""


@pytest.fixture
def check(host, tmp_path):
    (tmp_path / "a capture é.bin").write_bytes(bytes(1 << 21))
    (tmp_path / "empty.bin").touch()
    (tmp_path / "short.bin").write_bytes(bytes(200))

    def call(text, *arguments, program=host):
        (tmp_path / "c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return program.call("check", tmp_path / "c.yaml", *arguments)

    return call


def test_check_gives_bin_width_rate_and_memory(check):
    done = check(GOOD)
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"bin width +1\.171875 kHz", done.stdout)
    assert re.search(r"spectra per second +36\.6211", done.stdout)
    assert re.search(r"memory +[\d.]+ [KM]iB", done.stdout)


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf" + GOOD.encode(),
        GOOD.encode("utf-16"),
        GOOD.replace("\n", "\r\n"),
        GOOD.replace("\n", "\r"),
        GOOD.replace("\n", " \t \n") + "\t\n",
        "---\n" + GOOD + "...\n",
        GOOD.replace("2.4M", '"2400000"').replace("2048", "'2048'").replace("0.5", "50%"),
        GOOD.replace("2.4M", "2.4 MS/s").replace("433.92M", "433920 kHz"),
        GOOD.replace("cu8", "CU8").replace("hann", "Hann").replace("file", "File"),
        GOOD.replace("average: 64", "interval: 27.3ms"),
        GOOD.replace("{size: 2048,", "{<<: {size: 64, overlap: 0}, size: 2048,"),
    ],
    ids=range(11),
)
def test_configs_as_people_save_them(check, text):
    done = check(text)
    assert (done.stdout, done.stderr) == (check(GOOD).stdout, "")


BAD = [
    ("size:", "szie:", 10, "unknown key 'szie'; did you mean 'size'?"),
    ("type: file", "tpye: file", 5, "unknown key 'tpye'; did you mean 'type'?"),
    ("average", "overlap", 12, "it belongs under 'fft'"),
    ("average", "sample_rat", 12, "did you mean 'sample_rate'?"),
    ("node: attic", "node: a\nnode: b", 2, "repeated key 'node'"),
    ("node: attic", "node: a/b", 1, "no '/'"),
    ("node: attic", '"a\\e[2J": 1', 1, "unknown key 'a\\x1b[2J'"),
    ("node: attic", "compute: {backend: gpu}", 1, "must be one of auto, opencl, gles, cpu"),
    ("node: attic", "compute: {threads: 0}", 1, "'threads' must be from 1"),
    ("2.4M", "0", 8, "'sample_rate' must be from"),
    ("2.4M", "-1M", 8, "'sample_rate' must be from"),
    ("2.4M", ".nan", 8, "'.nan' is not a frequency"),
    ("2.4M", "NaN", 8, "not a finite number"),
    ("2.4M", "2,4M", 8, "decimal comma"),
    ("2.4M", "", 8, "'sample_rate' has no value"),
    ("2.4M", "[1]", 8, "must be a single value"),
    ("0.5", "0,5", 10, "decimal comma"),
    ("0.5", "0.96", 10, "'overlap' must be from 0 to 0.95"),
    ("2048", "15", 10, "16 to 1048576"),
    ("2048", "1048577", 10, "would need at least"),
    ("2048", "4294969344", 10, "GiB"),
    ("2048", "1e30", 10, "outside the limits"),
    ("2048", "2048.5", 10, "not a whole number"),
    ("size: 2048", "bin_width: 1 Hz", 10, "2400000 is outside the limits"),
    ("size: 2048", "size: 2048, bin_width: 1k", 10, "not both"),
    ("hann", "hanning", 10, "must be one of"),
    ("hann", "kaiser", 10, "needs 'beta'"),
    ("hann", "hann, beta: 3", 10, "only for the kaiser"),
    ("64", "4294967296", 12, "'average' must be from 1 to 4294967295"),
    ("64", "64\n      interval: 1s", 13, "not both"),
    ("average: 64", "traces: [max, max]", 12, "twice"),
    ("average: 64", "traces: []", 12, "'traces' is empty"),
    ("      average", "\taverage", 12, "tab"),
    ("name: ism", "name:\u00a0ism", 3, "no-break space"),
    ("      average", "\u00a0 average", 12, "pasted from a web page"),
    ("node: attic", "```yaml", 1, "Markdown fence"),
    ("name: ism", "name: a b", 3, "only letters"),
    ("a capture é.bin", "absent.bin", 6, "absent.bin"),
    ("a capture é.bin", "empty.bin", 6, "empty"),
    ("a capture é.bin", "short.bin", 6, "shorter than one frame"),
    ("a capture é.bin", ".", 6, "folder"),
    ("      format: cu8\n", "", 6, "'format'"),
    ("      sample_rate: 2.4M\n", "", 6, "'sample_rate'"),
    ("format: cu8", "format: cu8\n      loop: maybe", 8, "true or false"),
    ("5555", "65536", 15, "port from 1 to 65535"),
    ("5555", "5555:1", 15, "malformed host"),
    ("tcp://", "", 15, "not an endpoint"),
    ("5555", "5555\n      - {type: zmq, bind: 'tcp://localhost:5555'}", 16, "twice"),
    ("0.5}", "0.5", 11, "not valid YAML"),
    ("5555\n", "5555\n---\nnode: b\n", 17, "second YAML document"),
    (GOOD, "# nothing\n", 1, "the config is empty"),
    (GOOD, "", 1, "the config is empty"),
    (GOOD, "words", 1, "not a config"),
    (GOOD, "node: a", 1, "'pipelines' is missing"),
]


@pytest.mark.parametrize("old, new, line, cause", BAD, ids=[row[3] for row in BAD])
def test_a_wrong_config_is_refused_with_its_line_and_cause(check, tmp_path, old, new, line, cause):
    done = check(GOOD.replace(old, new))
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"{tmp_path}/c.yaml:{line}: ") and cause in done.stderr


def test_run_refuses_as_check_does(host, check, tmp_path):
    refusal = check(GOOD.replace("size", "szie"))
    done = host.call("run", tmp_path / "c.yaml")
    assert (done.returncode, done.stderr) == (2, refusal.stderr)


def test_sizes_do_not_wrap_on_a_32_bit_board(check, armv7):
    for old, new in [("2048", str(2**32 + 2048)), ("64", str(2**32 + 64))]:
        assert check(GOOD.replace(old, new), program=armv7).returncode == 2


def band(index, endpoint=None, **keys):
    endpoint = endpoint or f"tcp://127.0.0.1:{6000 + index}"
    return pipeline({"type": "simulated"}, endpoint, **{"name": f"p{index}", **keys})


@pytest.mark.parametrize(
    "pipelines, cause",
    [
        ([band(n) for n in range(17)], "at most 16 pipelines"),
        ([band(0), band(1, name="p0")], "another pipeline has"),
        ([band(0, "ipc://s", lossless=True), band(1, "ipc://s")], "endpoint of its own"),
        ([{**band(n), "source": file_source("-")} for n in range(2)], "only one pipeline"),
    ],
)
def test_pipelines_that_clash(host, pipelines, cause):
    done = host.call("check", host.write_config(*pipelines))
    assert done.returncode == 2 and cause in done.stderr


def test_buffers_beyond_a_32_bit_address_space_are_refused(armv7):
    pipelines = [band(n, fft={"size": 1_048_573}) for n in range(16)]
    config = armv7.write_config(*pipelines, compute={"backend": "cpu", "threads": 16})
    done = armv7.call("run", config)
    assert done.returncode == 2 and re.search(r"would need [\d.]+ GiB", done.stderr)


@pytest.mark.unsanitized
def test_stacks_count_against_an_address_space_limit(host):
    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, 8 << 20))
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    def checked(threads):
        config = host.write_config(band(0), compute={"backend": "cpu", "threads": threads})
        return host.call("check", config, preexec_fn=limit)

    assert checked(4).returncode == 0
    assert "stacks" in checked(256).stderr


def test_check_names_fast_sizes_near_a_slow_one(check):
    done = check(GOOD.replace("2048", "1021"))
    assert done.returncode == 0 and re.search(r"1021 is slow.* 1014 .* 1024 ", done.stderr)
    assert check(GOOD.replace("2048", "220000")).stderr == ""


def alias_bomb(leaf):
    levels = (f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 20))
    return "\n".join([f"l0: &l0 {leaf}", *levels])


BOMBS = {
    "aliases": (alias_bomb("x"), "too many values"),
    "aliases of a long text": (alias_bomb("x" * 900_000), "too many values"),
    "an alias of itself": ("a: &a [*a]", "contains it"),
    "brackets": ("[" * 1_000_000, "32 levels"),
    "fewer brackets": ("a: " + "[" * 99_000, "32 levels"),
    "braces": ("{a: " * 200_000, "32 levels"),
    "dashes": ("- " * 40_000, "32 levels"),
    "indentation": ("".join(f"{' ' * n}a:\n" for n in range(33)), "32 levels"),
    "a wide list": ("[" + "a," * 500_000 + "]", "too many values"),
    "a large file": ("#" * (2**20 + 1), "larger than 1 MiB"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_hostile_yaml_is_refused_cheaply(host, tmp_path, name):
    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (1, 1))
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))

    text, cause = BOMBS[name]
    (tmp_path / "c.yaml").write_text(text)
    # A sanitizer's own memory would break the limit.
    sanitized = "SPECTRAD_BUILD" in os.environ
    done = host.call("check", tmp_path / "c.yaml", preexec_fn=None if sanitized else limit)
    assert done.returncode == 2 and cause in done.stderr


@pytest.mark.parametrize(
    "assignments, old, new",
    [
        (["pipelines.0.fft.size=4096"], "2048", "4096"),
        (["pipelines.ism.fft.bin_width=1k"], "2048", "2400"),
        (["pipelines.0.spectrum.interval=1s"], "average: 64", "interval: 1"),
        (["pipelines.0.fft={size: 64}", "pipelines.0.fft.size=128"], "2048", "128"),
        (["pipelines.0.spectrum.traces=[min, max]"], "64", "64\n      traces: [min, max]"),
        (["pipelines.0.source.path=-"], "a capture é.bin", "'-'"),
        (["compute.backend=cpu"], "node: attic", "compute: {backend: cpu}"),
    ],
)
def test_set_is_the_same_as_editing(check, assignments, old, new):
    done = check(GOOD, *(word for assignment in assignments for word in ("--set", assignment)))
    assert (done.returncode, done.stdout) == (0, check(GOOD.replace(old, new)).stdout)


@pytest.mark.parametrize(
    "assignment, cause",
    [
        ("pipelines.0.fft.szie=1", "--set pipelines.0.fft.szie: unknown key 'szie'; did you mean"),
        ("pipelines.0.fft.size=7", "--set pipelines.0.fft.size: 'size' cannot be used"),
        ("pipelines.3.name=a", "there is no item '3' in 'pipelines'"),
        ("node.first=a", "single value"),
        ("node", "KEY=VALUE"),
        ("a..b=1", "empty part"),
    ],
)
def test_a_wrong_set_is_refused(check, assignment, cause):
    done = check(GOOD, "--set", assignment)
    assert done.returncode == 2 and cause in done.stderr


def test_set_changes_one_user_of_an_alias(check):
    text = GOOD.replace("fft: {", "fft: &f {") + (
        "  - {name: b, source: {type: simulated}, fft: *f, outputs: [{type: zmq, bind: 'ipc://b'}]}"
    )
    output = check(text, "--set", "pipelines.1.fft.size=64").stdout
    assert re.findall(r"bins +(\d+)", output) == ["2048", "64"]


def test_check_leaves_a_fifo_unopened(host, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with subprocess.Popen(["sh", "-c", "echo kept >fifo"], cwd=tmp_path):
        done = host.call("check", host.write_config(pipeline(file_source("fifo"), free_endpoint())))
        assert (tmp_path / "fifo").read_text() == "kept\n"
    assert done.returncode == 0


@pytest.mark.parametrize("example", sorted((ROOT / "config").glob("*.yaml")), ids=lambda p: p.name)
def test_each_example_is_valid(host, tmp_path, example):
    (tmp_path / example.name).write_text(example.read_text())
    for each in yaml.safe_load(example.read_text())["pipelines"]:
        if each["source"].get("path", "-") != "-":
            (tmp_path / each["source"]["path"]).write_bytes(bytes(1 << 20))
    done = host.call("check", tmp_path / example.name)
    assert (done.returncode, done.stderr) == (0, "")
