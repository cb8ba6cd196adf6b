"""The live view of `spectrad watch`, as a terminal shows it."""

import itertools
import json
import re
import resource
import shlex
import signal
import termios
import time
from pathlib import Path

import numpy as np
import pytest

from harness import free_endpoint, pipeline
from operator_rigs import Keys, Service, band
from stand_in import StandIn
from terminal_rig import ENTERED, Terminal

GUTTER = 9


@pytest.fixture
def watch(host):
    terminals = []

    def start(*arguments, program=host, command=None, **options):
        command = command or [*program.command, "watch", *arguments]
        terminals.append(Terminal(program, command, **options))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.close()


@pytest.fixture
def staged(host, watch):
    """Starts a watch of a stand-in."""

    def start(*arguments, **options):
        publisher = StandIn(host)
        terminal = watch(publisher.endpoint, *arguments, **options)
        publisher.await_subscriptions()
        return publisher, terminal

    return start


def tone(bins, at, db=-30):
    values = np.full(bins, -90.0)
    values[at] = db
    return values


def line_with(terminal, text):
    return next(line for line in terminal.screen.display if text in line)


def mhz_at(terminal, column):
    """Reads the axis as a person would: from the ticks of the column's panel, and their labels."""
    ruler = line_with(terminal, "└")
    labels = terminal.screen.display[terminal.screen.display.index(ruler) + 1]
    left, right = max(GUTTER, ruler.rfind("│", 0, column) + 1), (ruler + "│").find("│", column)
    ticks = [x for x in range(left, right) if ruler[x] == "┬"]
    slope, offset = np.polyfit(ticks, list(map(float, labels[left:right].split())), 1)
    return pytest.approx(offset + slope * column, abs=1.1 * slope)


def db_at(terminal, column):
    """Reads a bar's height against the labels, each of which is for the middle of its line."""
    lines = terminal.screen.display[2 : terminal.screen.display.index(line_with(terminal, "└"))]
    labels = [(y + 0.5, float(line[2:8])) for y, line in enumerate(lines[::-1]) if "┤" in line]
    slope, offset = np.polyfit(*zip(*labels), 1)
    eighths = sum("▁▂▃▄▅▆▇█".find(line[column]) + 1 for line in lines)
    return pytest.approx(offset + slope * eighths / 8, abs=slope / 8)


def test_a_daemons_carrier_is_drawn_at_its_frequency_and_level(each_build, watch):
    endpoint = free_endpoint()
    source = {"type": "simulated", "sample_rate": "100k", "center_frequency": "5.8G"}
    Service(each_build, pipeline(source, endpoint, fft={"size": 256}), node="mast")
    terminal = watch(endpoint, program=each_build)
    terminal.shows("test/mean on mast", "peak -20.0 dBFS at 5800.0125 MHz", "running", "q quit")
    terminal.type(" ")
    terminal.shows("paused", "▼")
    column = line_with(terminal, "▼").index("▼")
    assert mhz_at(terminal, column) == 5800.0125
    assert db_at(terminal, column) == -20


def test_a_daemons_sweep_and_signals_are_shown(host, watch):
    endpoint = free_endpoint()
    sweep = {"ranges": [{"start": "100.2M", "stop": "101.2M"}, {"start": "144M", "stop": "145M"}]}
    shape = {"sweep": sweep, "spectrum": {"average": 16}, "detect": {}}
    Service(host, pipeline({"type": "simulated"}, endpoint, **shape))
    watch(endpoint).shows("dBFS at 100.300 MHz", "144.5", " signal ", "Hz wide")


def test_one_bin_of_65536_is_seen_and_zooming_finds_it_and_its_neighbour(staged):
    publisher, terminal = staged(NO_COLOR="1")
    publisher.spectrum(0, tone(65_536, [40_000, 40_003], [-30, -50]))
    terminal.shows("peak -30.0 dBFS at 140.000 MHz", "q quit")
    assert mhz_at(terminal, line_with(terminal, "▼").index("▼")) == 140
    terminal.type("+" * 20)
    terminal.shows("zoom 4096x")
    terminal.type("\x1b[C" * 13)
    terminal.shows("cursor -50.0 dBFS at 140.003 MHz")
    terminal.type(">>>")
    terminal.shows("cursor -90.0 dBFS at 140.02")
    terminal.type("0")
    terminal.until(lambda: "peak -30.0" in terminal.text and "zoom 4" not in terminal.text)


def test_what_is_scrolled_and_patched_equals_a_fresh_drawing(staged):
    publisher, terminal = staged(COLORTERM="truecolor")
    random, times = np.random.default_rng(1), itertools.count()

    def send():
        sequence = next(times)
        values = tone(71, sequence % 71) + random.uniform(0, 9, 71)
        publisher.spectrum(sequence, values, node="屋根", time_ns=sequence * 10**9)

    def cells():
        lines = [terminal.screen.buffer[y] for y in (0, *range(2, 23))]
        looks = [line[x] for line in lines for x in range(80)]
        return [(each.data, each.bg, each.data != " " and each.fg) for each in looks]

    terminal.shows("q quit")
    terminal.type("ff")
    terminal.until(lambda: terminal.output.count(b"\x1bM") > 12, meanwhile=send)
    terminal.type(" ")
    terminal.shows("paused")
    terminal.type("s")
    terminal.shows("at most every 100 ms")  # The last line of a later frame.
    patched = cells()
    terminal.screen.reset()
    terminal.type("\f")
    terminal.until(lambda: cells() == patched)
    assert len({background for _, background, _ in patched}) > 8


def test_a_sweeps_ranges_have_true_axes_and_a_slow_one_is_not_silence(staged):
    publisher, terminal = staged()
    terminal.shows("waiting for the first spectrum", meanwhile=publisher.status)
    ranges = [(88e6, tone(20_000, 5000, -50)), (433e6, tone(2000, 920))]
    for index, (start, values) in enumerate(ranges):
        publisher.spectrum(index, values, start_hz=start, sweep=0, range=index, ranges=2)
    terminal.shows("peak -30.0 dBFS at 433.920 MHz")
    aged = re.compile(r"running  last sweep ([3-9]|\d\d+) s ago")
    terminal.until(lambda: aged.search(terminal.text), meanwhile=publisher.status)
    bars = [bar.start() for bar in re.finditer("█", line_with(terminal, "-60┤"))]
    assert [mhz_at(terminal, bar) for bar in bars] == [93, 433.92]
    assert [db_at(terminal, bar) for bar in bars] == [-50, -30]


def test_a_stream_of_bytes_joined_bins_and_intervals_is_shown_with_no_gap(staged):
    publisher, terminal = staged(size=(100, 30))
    shape = {"dtype": "|u1", "step_hz": 128e3, "joined_bins": 128, "duration_s": 2, "frames": 900}
    for sequence, (offset_db, step_db) in enumerate([(-120, 0.25), (-100.5, 0.5)]):
        scale = {"offset_db": offset_db, "step_db": step_db}
        place = {"sweep": 9 * sequence, "range": 0, "ranges": 1, "time_ns": sequence * 2 * 10**9}
        publisher.spectrum(sequence, [0, 10, 141, 20, 5], **shape, **scale, **place)
    publisher.signal()
    alive = {"meanwhile": publisher.status}
    terminal.shows("peak -30.0 dBFS at 100.3 MHz", "max of 128 bins", "100.002 MHz", **alive)
    assert "missed" not in terminal.text and "!" not in terminal.text


def test_bytes_are_printed_as_levels(staged):
    shape = {"dtype": "|u1", "offset_db": -100, "step_db": 0.25}
    for flag, text in [("--lines", "peak -36.2 dBFS at 100.001 MHz"), ("--json", '"values"')]:
        publisher, terminal = staged(flag, "--count", "1")
        publisher.spectrum(0, [0, 255, 128], **shape)
        assert terminal.wait() == 0 and text.encode() in terminal.output
    assert json.loads(terminal.output)["values"] == [-100, -36.25, -68]


def test_it_names_the_alarms_that_are_raised(host, watch):
    endpoint = free_endpoint()
    alarms = [{"name": "loud", "above": -40}, {"name": "calm", "above": 0}]
    Service(host, band("a", endpoint, alarms=alarms))
    terminal = watch(endpoint)
    terminal.shows("ALARM loud")
    assert "calm" not in terminal.text


def test_it_says_when_nothing_is_publishing_and_why(host, watch, staged):
    node, stranger, guarded = Keys(host, "node"), Keys(host, "stranger"), free_endpoint()
    config = band("a", guarded)
    keys = {"secret_key": node.secret_file, "allowed_clients": node.public_file}
    config["outputs"][0]["curve"] = keys
    Service(host, config)
    nowhere = free_endpoint()
    absent, refused = watch(nowhere), watch(guarded, *stranger.flags_for(node))
    (raw, foreign), (publisher, stopped) = staged(), staged()
    raw.socket.send(bytes(64))
    publisher.spectrum(0)
    absent.shows(f"nothing is publishing on {nowhere}")
    refused.shows("does not admit this key")
    foreign.shows("not spectrad's")
    stopped.shows("nothing is publishing", "peak -30.0")
    publisher.spectrum(1)
    stopped.until(lambda: "nothing is publishing" not in stopped.text)
    watch(guarded, *node.flags_for(node)).shows("peak -20.0")


def test_gaps_restarts_troubles_and_signals_are_shown(staged):
    publisher, terminal = staged(size=(100, 30))
    for sequence in (5, 6, 10):
        publisher.spectrum(sequence)
    troubles = {"samples_lost": 77, "clipped_fraction": 0.031, "signals_open": 1}
    troubles["brokers"] = [{"url": "mqtt://hub", "problem": "no answer yet"}]
    alive = {"meanwhile": lambda: publisher.status(**troubles)}
    publisher.signal("signal_started", time_ns=3723 * 10**9)
    terminal.shows("missed 3 spectra", "lost 77 samples", "clipping 3.10%", **alive)
    terminal.shows("trouble with brokers", **alive)
    terminal.shows("on the air", "▲", "!")
    publisher.signal(time_ns=3723 * 10**9)
    terminal.shows("01:02:03 signal  100.002 MHz   -31.5 dBFS  12.0 kHz wide  for 1.5 s")
    terminal.until(lambda: "on the air" not in terminal.text)
    runs = map(str, itertools.count())
    terminal.shows(
        "the pipeline has restarted",
        "waiting for source: no USB",
        meanwhile=lambda: publisher.status("waiting_for_source", run=next(runs), reason="no USB"),
    )


def test_keys_choose_and_pause_and_the_view_follows_resizes(staged):
    publisher, terminal = staged()
    for name, trace, db in [("a", "mean", -31), ("a", "max", -21), ("b", "mean", -41)]:
        publisher.spectrum(0, tone(64, 9, db), pipeline=name, trace=trace)
    terminal.shows("a/mean on mast (1 of 2)", "peak -31.0")
    for keys, text in [("t", "-21.0"), ("p", "-41.0"), ("?", "next trace"), (" ", "paused")]:
        terminal.type(keys)
        terminal.shows(text)
    publisher.spectrum(2, tone(64, 9, -11), pipeline="b")
    alive = {"meanwhile": lambda: publisher.status(pipeline="b")}
    terminal.shows("missed 1 spectrum", "peak -41.0", **alive)
    terminal.type(" ")
    for columns, lines in [(150, 50), (30, 5), (80, 24)]:
        terminal.resize(columns, lines)
        terminal.until(lambda: terminal.screen.display[0].endswith(" 100.009 MHz"))
        terminal.until(lambda: "-11.0" in terminal.text and terminal.screen.display[-1].strip())


@pytest.mark.parametrize(
    "variables, colours, unicode",
    [
        ({"COLORTERM": "truecolor"}, {b"2", b"5"}, True),
        ({}, {b"5"}, True),
        ({"COLORTERM": "truecolor", "NO_COLOR": "1"}, set(), True),
        ({"LC_ALL": "C"}, {b"5"}, False),
        ({"TERM": "vt220"}, set(), False),
    ],
)
def test_it_suits_the_terminal_and_names_stay_text(staged, variables, colours, unicode):
    publisher, terminal = staged(size=(120, 24), **variables)
    name = "é\x1b]0;title\x07\u009b\u202e"
    publisher.spectrum(0, [float("nan"), -30, -90, float("-inf")], node=name)
    publisher.status("failed", node=name, reason="a\r\nb")
    shown = ("é" if unicode else r"\u00e9") + r"\x1b]0;title\x07\xc2\x9b\u202e"
    terminal.shows(shown, r"failed: a\x0d\x0ab", "peak -30.0", "q quit")
    assert terminal.screen.title == "" and terminal.output.isascii() != unicode
    assert set(re.findall(rb"[\[;][34]8;([25]);", terminal.output)) == colours
    styles = set(re.findall(rb"\x1b\[([\d;]*)m", terminal.output))
    assert colours or styles <= {b"0", b"0;1", b"0;2", b"0;7"}


@pytest.mark.parametrize("how", ["q", "\x03", "SIGTERM", "SIGHUP", "SIGABRT"])
def test_the_terminal_is_restored(watch, how):
    terminal = watch(free_endpoint())
    terminal.shows("q quit")
    assert terminal.modes() != terminal.first_modes
    resource.prlimit(terminal.process.pid, resource.RLIMIT_CORE, (0, 0))
    if how.startswith("SIG"):
        terminal.process.send_signal(signal.Signals[how])
    else:
        terminal.type(how)
    assert terminal.wait() == (-signal.SIGABRT if how == "SIGABRT" else 0)
    terminal.assert_restored()


def test_ctrl_z_gives_the_terminal_back_and_fg_takes_it_again(host, watch):
    # Unlike bash, dash does not mend the terminal's modes itself.
    shell = watch(command=["dash", "-i"], PS1="ready ")
    shell.type(shlex.join([*host.command, "watch", free_endpoint()]) + "\n")
    shell.shows("q quit")
    shell.type("\x1a")
    shell.shows("Stopped")
    shell.assert_restored()
    shell.type("bg; sleep 0.3; echo still $((6 * 7))\n")
    shell.shows("still 42")
    shell.assert_restored()
    shell.type("fg\n")
    shell.shows("q quit")
    shell.type("q")
    shell.assert_restored()


@pytest.mark.full
@pytest.mark.unsanitized
def test_a_stopped_terminal_holds_up_nothing_and_costs_no_memory(host, watch):
    endpoint = free_endpoint()
    source = {"type": "simulated", "sample_rate": "1M", "duration": 30, "realtime": False}
    shape = {"fft": {"size": 16_384}, "spectrum": {"average": 1}}
    terminal = watch(endpoint)
    terminal.shows("q quit")
    termios.tcflow(terminal.slave, termios.TCOOFF)
    # It ends only once the watch has taken all of its 240 MB.
    daemon = host.start(host.write_config(pipeline(source, endpoint, lossless=True, **shape)))
    assert daemon.wait() == 0
    status = Path(f"/proc/{terminal.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s+(\d+)", status)[1]) < 64 << 10
    termios.tcflow(terminal.slave, termios.TCOON)
    terminal.shows("finished", "peak")

    termios.tcflow(terminal.slave, termios.TCOOFF)
    terminal.resize(100, 30)
    time.sleep(0.2)  # So that it is likely to have a frame in hand.
    terminal.process.terminate()
    assert terminal.wait() == 0 and terminal.modes() == terminal.first_modes


def test_a_topic_of_spectra_brings_its_own_status_and_events(host, watch):
    publisher = StandIn(host)
    watch(publisher.endpoint, "--topic", "spectrum/a/max/shed/", "--topic", "spectrum/b/me")
    others = {f"{root}/{who}" for root in ("status", "event") for who in ("a/shed/", "b/")}
    assert publisher.await_subscriptions(6) == {"spectrum/a/max/shed/", "spectrum/b/me", *others}


@pytest.mark.parametrize(
    "arguments, term, text",
    [
        (["--lines"], "xterm", "running on plain"),
        (["--count", "1"], "xterm", "running on plain"),
        (["--topic", "status/"], "xterm", "running on plain"),
        (["--json"], "xterm", '{"version":1'),
        ([], "dumb", "running on plain"),
    ],
)
def test_lines_are_still_printed_on_a_terminal_when_asked_for(staged, arguments, term, text):
    publisher, terminal = staged(*arguments, TERM=term)
    publisher.status()
    terminal.shows(text)
    assert ENTERED not in terminal.output
