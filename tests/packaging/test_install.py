"""What `cmake --install` leaves: the units, the config, the manuals, the client and completion."""

import os
import re
import subprocess

import pytest
from config_keys import Keys
from harness import ROOT, build_folder
from shells import Shell
from shipping import assert_has_manual, assert_imports_client, assert_runs_demo, run

UNITS = ["spectrad.service", "spectrad@.service"]


def install(prefix, **environment):
    command = ["cmake", "--install", build_folder("host"), "--prefix", prefix]
    run(*command, env={**os.environ, **environment})


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "a prefix"
    install(folder)
    return folder


@pytest.fixture(scope="module")
def flags(prefix):
    """Each command's flags, read from --help more simply than the generator reads them."""
    program = prefix / "bin/spectrad"
    commands = re.findall(r"^  (\w+)", run(program, "--help").partition("Commands:")[2], re.M)
    found = {}
    for command in commands:
        rows = re.findall(r"^  (-\S+)", run(program, command, "--help"), re.M)
        found[command] = set(",".join(rows).split(","))
    assert {"--set", "--help"} <= found["run"] and "--json" in found["watch"]
    return found


def test_the_installed_program_runs_the_demo(prefix, tmp_path):
    assert_runs_demo([prefix / "bin/spectrad"], tmp_path)


def test_the_manual_the_licence_and_the_client_are_installed(prefix):
    assert_has_manual(prefix / "share/doc/spectrad")
    assert_imports_client(prefix / "share/spectrad/python")


def test_the_default_config_is_valid_with_each_of_its_sources(prefix, tmp_path):
    text = (prefix / "etc/spectrad/spectrad.yaml").read_text()
    for keys in (["gain"], ["type: soapy", "device", "gain"], ["type: rtl_tcp", "address", "gain"]):
        config = text
        if len(keys) > 1:
            config = re.sub(f"# (?={'|'.join(keys)})", "", text).replace("type: simulated", "")
        (tmp_path / "config.yaml").write_text(config)
        assert "is valid" in run(prefix / "bin/spectrad", "check", tmp_path / "config.yaml")


def test_installing_again_keeps_the_config(tmp_path):
    install("/usr", DESTDIR=str(tmp_path))
    config = tmp_path / "etc/spectrad/spectrad.yaml"
    assert config.read_text() == (ROOT / "packaging/spectrad.yaml").read_text()
    config.write_text("tuned")
    os.utime(config, (0, 0))
    install("/usr", DESTDIR=str(tmp_path))
    assert config.read_text() == "tuned"
    for unit in UNITS:
        installed = tmp_path / "usr/lib/systemd/system" / unit
        assert installed.read_text() == (ROOT / "systemd" / unit).read_text()


@pytest.mark.parametrize("unit", UNITS)
def test_systemd_finds_no_fault_in_the_installed_unit(prefix, unit):
    path = prefix / "lib/systemd/system" / unit
    assert f'"{prefix}/etc/spectrad/' in path.read_text()
    environment = {**os.environ, "MANPATH": str(prefix / "share/man")}
    command = ["systemd-analyze", "verify", "--recursive-errors=no", path]
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


@pytest.mark.parametrize("unit", UNITS)
def test_the_unit_is_hardened(unit):
    report = run("systemd-analyze", "security", "--offline=true", ROOT / "systemd" / unit)
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) <= 2.5


def test_the_template_differs_only_in_its_names():
    single, template = ((ROOT / "systemd" / unit).read_text() for unit in UNITS)
    assert template.replace(" (%i)", "").replace("-%i", "").replace("%i", "spectrad") == single
    assert re.findall(r"Directory=(.*)", template) == ["spectrad-%i"] * 3


def test_the_man_page_has_every_command_and_flag(prefix, flags):
    command = ["man", "--warnings", "--local-file", prefix / "share/man/man1/spectrad.1"]
    environment = {**os.environ, "MANWIDTH": "200", "LC_ALL": "C.UTF-8"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert (result.returncode, result.stderr) == (0, "")
    sections = dict(re.findall(r"^   spectrad (\w+)(.*?)(?=^ {0,3}\w)", result.stdout, re.M | re.S))
    assert sections.keys() == flags.keys()
    for name, text in sections.items():
        assert flags[name] - {"-h", "--help"} <= set(re.findall(r"-[-\w]+", text)), name


def complete(prefix, *words, **options):
    script = """source "$1"; shift; COMP_WORDS=(spectrad "$@"); COMP_CWORD=$#; _spectrad
        printf '%s\\n' "${COMPREPLY[@]}" """
    file = prefix / "share/bash-completion/completions/spectrad"
    return set(run("bash", "-c", script, "bash", file, *words, **options).splitlines()) - {""}


def test_bash_completes_every_command_and_flag(prefix, flags):
    run("shellcheck", prefix / "share/bash-completion/completions/spectrad")
    assert complete(prefix, "") == flags.keys()
    for command in flags:
        assert complete(prefix, command, "-") == flags[command]
    assert complete(prefix, "ctl", "") == {"status", "tune", "capture", "reload"}


def test_bash_offers_files_only_where_one_is_taken(prefix, tmp_path):
    (tmp_path / "my radio.yaml").touch()
    assert complete(prefix, "run", "my", cwd=tmp_path) == {"my radio.yaml"}
    assert complete(prefix, "run", "--set", "my", cwd=tmp_path) == set()
    assert complete(prefix, "watch", "my", cwd=tmp_path) == set()


def test_zsh_completes_every_command_and_flag(prefix, flags):
    # The completion system needs a terminal, so its two entry points print what they are given.
    script = """_arguments() { print -rl -- $@ }; _describe() { print -rl -- ${(P)2} }
        file=$1; shift; words=(spectrad "$@"); CURRENT=$#words; source $file"""
    zsh = ["zsh", "-fc", script, "zsh", prefix / "share/zsh/site-functions/_spectrad"]
    assert set(re.findall(r"^(\w+):", run(*zsh, ""), re.M)) == flags.keys()
    for command in flags:
        specs = run(*zsh, command, "-")
        assert set(re.findall(r"^\*?(-[-\w]+)=?\[", specs, re.M)) == flags[command]


@pytest.fixture(scope="module", params=["bash", "zsh"])
def shell(request, prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("typing")
    for name in ("my radio.yaml", "stick.json"):
        (folder / name).touch()
    with Shell(request.param, prefix, folder) as started:
        yield started


@pytest.mark.parametrize(
    "typed, completed",
    [
        ("calib", "calibrate"),
        ("ctl tu", "tune"),
        ("ctl --endpoint tcp://attic:5560 --json rel", "reload"),
        ("ctl status --js", "--json"),
        ("calibrate bas", "baseline"),
        ("calibrate --pipeline a to", "tone"),
        ("calibrate tone my", "my radio.yaml"),
        ("calibrate tone bas", "bas"),
        ("analyze a.csv b.csv sti", "stick.json"),
        ("analyze --window blackman-", "blackman-harris"),
        ("analyze --window=fl", "--window=flat-top"),
        ("analyze --format cf", "cf32"),
        ("analyze --backend gl", "gles"),
        ("analyze --trace me", "mean"),
        ("analyze --trace mi", "min"),
        ("analyze --scale d", "density"),
        ("analyze --size sti", "sti"),
        ("power -w rec", "rectangle"),
        ("power --backend op", "opencl"),
        ("run --set pipelines.0.fft.si", "pipelines.0.fft.size="),
        ("run --set pipelines.demo.source.bias", "pipelines.demo.source.bias_tee="),
        ("run --set pipelines.1.fft.window=ka", "pipelines.1.fft.window=kaiser"),
        ("run --set pipelines.0.source.type=rt", "pipelines.0.source.type=rtl_tcp"),
        ("run --set pipelines.0.spectrum.traces=mi", "pipelines.0.spectrum.traces=min"),
        ("run --set pipelines.0.calibration.file=sti", "pipelines.0.calibration.file=stick.json"),
        ("check --set=compute.backend=cp", "--set=compute.backend=cpu"),
        ("check --set node=a my", "my radio.yaml"),
    ],
)
def test_the_tab_key_completes(shell, typed, completed):
    assert shell.last_word_after_tab(typed) == completed


def test_every_key_is_offered_where_the_program_takes_it(prefix):
    program = prefix / "bin/spectrad"
    keys = Keys([program])
    paths = {word.removesuffix("=") for word in complete(prefix, "run", "--set", "")}
    offered = {key for path in paths for key in path.split(".")}
    assert {key for group in keys.groups for key in group.keys} <= offered
    assert {
        "control.curve.secret_key",
        "pipelines.0.outputs.0.curve.server_key",
        "pipelines.0.source.channels",
        "pipelines.0.sweep.ranges.0.start",
        "pipelines.0.detect.ignore.0.stop",
        "pipelines.0.detect.channels.0.name",
        "pipelines.0.calibration.table.0.gain",
    } <= paths
    assert not [path for path in paths if path.startswith("pipelines.0.detect.0.")]
