"""`spectrad power`, mostly through Debian's SoapySDR module over the stand-in for librtlsdr."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from harness import PATIENCE_S, build_folder, free_port, wait_until
from live_rigs import RtlTcpServer, SoapyRadio, use_real_module
from log_rigs import parse_row, read_sweeps
from pictures import analyze, contents
from rtl_tcp_rig import NO_TUNER, Server
from sweep_rigs import BandRadio
from t760 import T760

TONES = [88.9e6, 91.31e6, 93.07e6, 95.55e6]
# rtl_power's 16-bit arithmetic overflows with much more.
AMPLITUDE = 16
TONE_DB = 20 * np.log10(AMPLITUDE / 128)
SIMULATED = ["-d", "simulated", "-r", "100k", "-f", "100M:100.2M:1k"]
UNPACED = ["--set", "pipelines.0.source.realtime=false"]
EARLIER = "2026-03-01, 12:00:00, 88000000, 88002000, 1000.00, 16, -60.00, -61.00\n"
# The promise is 2 s. This leaves a loaded machine room, but none for a pass of a minute.
SIGTERM_LIMIT_S = 15

preloads = pytest.mark.unsanitized


@pytest.fixture
def stick(host):
    """The program, with an RTL stick that hears TONES."""
    fake = build_folder("host") / "tests/fakes/rtlsdr/libfake_rtlsdr.so"
    modules = list(Path("/usr/lib").glob("*/SoapySDR/modules0.8/librtlsdrSupport.so"))
    # Without the stand-in, a real stick would be taken.
    assert fake.exists() and modules, "run scripts/test"
    (host.folder / "modules").mkdir()
    (host.folder / "modules" / modules[0].name).symlink_to(modules[0])
    host.env.update(
        LD_PRELOAD=str(fake),
        SOAPY_SDR_PLUGIN_PATH=str(host.folder / "modules"),
        FAKE_RTLSDR_TONE=",".join(map(str, TONES)),
        FAKE_RTLSDR_AMPLITUDE=str(AMPLITUDE),
        FAKE_RTLSDR_CALLS=str(host.folder / "calls"),
    )
    return host


@pytest.fixture
def start(host):
    started = []

    def start_power(*flags, **options):
        command = [*host.command, "power", *map(str, flags)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, env=host.env, **pipes, **options))
        return started[-1]

    yield start_power
    for process in started:
        with process:
            process.kill()


def sweeps_of(program, *flags):
    result = program.call("power", *flags)
    assert result.returncode == 0, result.stderr
    return read_sweeps(result.stdout)


def calls(program):
    """The last value that the stick was given for each setting."""
    return dict(call.split("=") for call in (program.folder / "calls").read_text().split())


def tones_in(rows):
    """The frequency of each peak within 15 dB of the strongest."""
    bins = [round((row.high - row.low) / row.step) for row in rows]
    hz = np.concatenate([row.hz[:count] for row, count in zip(rows, bins)])
    db = np.concatenate([row.values[:count] for row, count in zip(rows, bins)])
    strong = np.flatnonzero(db > db.max() - 15)
    return [hz[i] for i in strong if i == max(i - 3, 0) + np.argmax(db[max(i - 3, 0) : i + 4])]


@preloads
@pytest.mark.parametrize(
    "flags, expected",
    [
        ("-f 88M:96M:10k -c 25% -w blackman-harris -g 30 -p 0", TONES),
        pytest.param("-f88M:96M:125k -c0.5 -whamming", TONES, marks=pytest.mark.full),
        pytest.param("-f 88M:96M:3k -c 0 -P", TONES, marks=pytest.mark.full),
        pytest.param("-f 91.2M:91.5M:1k -c50% -F9 -w youssef", TONES[1:2], marks=pytest.mark.full),
    ],
)
def test_the_same_tones_as_rtl_power(stick, flags, expected):
    flags = [*flags.split(), "-i", "1", "-1"]
    options = {"env": stick.env, "text": True, "timeout": PATIENCE_S, "stderr": subprocess.DEVNULL}
    printed = subprocess.check_output(["rtl_power", *flags], **options)
    theirs, their_calls = [parse_row(line) for line in printed.splitlines()], calls(stick)
    (stick.folder / "calls").unlink()
    (ours,) = sweeps_of(stick, *flags)

    step = ours[0].step
    assert step == pytest.approx(theirs[0].step, abs=0.005, rel=1e-6)
    assert ours[0].low == pytest.approx(theirs[0].low, abs=step)
    assert ours[-1].high == pytest.approx(theirs[-1].high, abs=step)
    assert tones_in(ours) == pytest.approx(expected, abs=step / 2 + 20, rel=0)
    assert tones_in(theirs) == pytest.approx(tones_in(ours), abs=step + 1, rel=0)
    assert 1e6 < int(calls(stick)["rate"]) <= 2.4e6
    for setting in ("manual_gain", "bias_tee"):
        assert calls(stick)[setting] == their_calls[setting], setting
    if "-g" in flags:
        # Debian 12's module drops the tenths, and the tuner then takes the next step up.
        assert their_calls["gain"] == "297" and 280 < int(calls(stick)["gain"]) <= 297


@preloads
def test_what_qspectrumanalyzer_passes(stick):
    flags = "-f 87.0M:96.0M:10.0k -i 1.0 -d 0 -p -3 -c 0.0 -r 2.56M -g 20.0 -1"
    ((row,),) = sweeps_of(stick, *flags.split())
    assert (row.low, row.step) == (87_000_000, 10_000) and row.high > 96e6 - row.step
    assert (calls(stick)["rate"], calls(stick)["ppm"]) == ("2560000", "-3")


@preloads
def test_levels_are_dbfs_in_narrow_bins_and_in_giant_ones(stick):
    flags = ["-i1", "-1", "-f95M:96M:5k", "-f88.5M:89.5M:10k", "-wflat-top"]
    (rows,) = sweeps_of(stick, *flags)
    assert [row.low for row in rows] == [88_500_000, 95_000_000]
    assert [row.values.max() for row in rows] == pytest.approx([TONE_DB] * 2, abs=0.1)
    rows = rows_of(stick, "-i1", "-1", "-f88.5M:92.5M:1M", "-wblackman")
    db = np.array([row.values[0] for row in rows])
    assert db[[0, 2]] == pytest.approx(TONE_DB, abs=0.1) and db[1] < TONE_DB - 20


def rows_of(program, *flags):
    result = program.call("power", *flags)
    assert result.returncode == 0, result.stderr
    return [parse_row(line) for line in result.stdout.splitlines()]


@preloads
@pytest.mark.parametrize("band", ["88M:93M:1M", "91M:92M:1M", "87M:93M:2M"])
def test_giant_bins_are_in_the_rows_that_rtl_power_writes(stick, band):
    flags = ["-f", band, "-i", "1", "-1"]
    options = {"env": stick.env, "text": True, "timeout": PATIENCE_S, "stderr": subprocess.DEVNULL}
    printed = subprocess.check_output(["rtl_power", *flags], **options)
    theirs, ours = [parse_row(line) for line in printed.splitlines()], rows_of(stick, *flags)
    assert [(row.low, row.high, row.step, len(row.values)) for row in ours] == [
        (row.low, row.high, row.step, len(row.values)) for row in theirs
    ]
    assert all(row.values[0] == row.values[1] for row in ours)
    heard = [row.low for row in ours if row.values[0] > TONE_DB - 3]
    assert heard == [row.low for row in ours if any(row.low < hz < row.high for hz in TONES)]


def test_a_sticks_whole_reach_in_giant_bins(host):
    rows = rows_of(host, "-d", "simulated", "-f", "24M:1766M:1M", "-i1", "-1", *UNPACED)
    assert [row.low for row in rows] == list(range(24_000_000, 1_766_000_000, 1_000_000))


@preloads
@pytest.mark.parametrize(
    "low, high", [(24, 28), (1762, 1766), pytest.param(24, 1766, marks=pytest.mark.full)]
)
def test_a_stick_is_swept_to_the_ends_of_its_reach(stick, low, high):
    stick.env["FAKE_RTLSDR_TONE"] = "24.5e6,1765.5e6"
    rows = rows_of(stick, "-f", f"{low}M:{high}M:1M", "-i1", "-1")
    assert [row.low / 1e6 for row in rows] == list(range(low, high))
    heard = {row.low / 1e6: row.values[0] for row in rows if row.values[0] > TONE_DB - 20}
    assert heard == pytest.approx({at: TONE_DB for at in (24, 1765) if low <= at < high}, abs=0.1)


def test_an_airspy_gets_a_rate_of_its_own(host):
    use_real_module(host, "airspy", FAKE_RADIO_TONE="434.92e6")
    flags = ["-d", "driver=airspy", "-f", "433M:436M:10k", "-i1", "-1"]
    (rows,) = sweeps_of(host, *flags)
    assert rows[0].step == pytest.approx(2.5e6 / 256)
    assert tones_in(rows) == pytest.approx([434.92e6], abs=rows[0].step / 2, rel=0)
    refused = host.call("power", *flags, "-r", "2.4M")
    assert refused.returncode == 2 and "it has 2.5 MS/s, 10 MS/s" in refused.stderr


def test_passes_are_about_a_second_a_hop(host):
    result = host.call("power", *SIMULATED, "-i", "40", "-1", *UNPACED)
    assert "4 hop(s)" in result.stderr and "of 10 pass(es)" in result.stderr


def on_server(server, rate):
    return ["-d", f"rtl_tcp://{server.address}", "-r", rate, "-f", "100M:100.02M:1k", "-1"]


def test_a_server_that_names_no_tuner_is_swept_as_the_refusal_says(host):
    refused = host.call("power", *on_server(Server(NO_TUNER), "250k"), "-i1")
    assert refused.returncode == 2
    advice = refused.stderr[refused.stderr.index("--set") :].split()[:2]
    assert len(sweeps_of(host, *on_server(Server(NO_TUNER), "250k"), "-i1", *advice)) == 1


@pytest.mark.parametrize("rate", ["100k", "300k"], ids=["at once", "after a pass"])
def test_a_radio_at_another_rate_yields_no_survey(host, rate):
    settled = ["--set", "pipelines.0.source.settle=0"]
    result = host.call("power", *on_server(Server(), rate), "-i", "60", *settled)
    assert (result.returncode, result.stdout) == (1, "") and "are withheld" in result.stderr


def test_sweeps_of_a_gpu_that_is_caught_out_are_not_written(host, start):
    """The checks are 100 frames apart, which is several sweeps. A wrong one is 1 dB too high."""
    gpu, path = T760(host, "wrong later"), host.folder / "survey.csv"
    radio = BandRadio(host, {100_000_500: -20})
    flags = ["-d", radio.device, "-g20", "-r64k", "-f", "100M:100.001M:32", "-wflat-top", "-i1"]
    library = f"compute.opencl_library={gpu.library}"
    power = start(*flags, "--backend", "opencl", "--set", library, path)
    wait_until(lambda: path.exists() and path.read_text(), "a sweep that has been checked")
    gpu.strike()
    assert any("the GPU failed" in line for line in power.stderr)
    checked = path.read_text()
    wait_until(lambda: len(path.read_text()) > len(checked), "a sweep from the CPU")
    power.terminate()
    assert power.wait(PATIENCE_S) == 1
    peaks_db = [row.values.max() for (row,) in read_sweeps(path.read_text())]
    assert peaks_db == pytest.approx([-20] * len(peaks_db), abs=0.1)


def test_analyze_reads_wide_bins_at_their_centres(host):
    flags = ["-d", "simulated", "-r", "100001", "-f", "100M:100.05M:20k", "-i1", "-1", "wide.csv"]
    assert host.call("power", *flags, cwd=host.folder).returncode == 0
    assert analyze(host, "wide.csv", "-o", "a.npy").stderr == ""
    assert list(np.load(host.folder / "a.npy")["frequency_hz"]) == [
        100_006_250 + 12_500 * at for at in range(4)
    ]


@preloads
def test_the_default_window_leaves_the_floor_alone(stick):
    stick.env["FAKE_RTLSDR_AMPLITUDE"] = "60"

    def floor_db(*flags):
        ((row,),) = sweeps_of(stick, "-f", "90.5M:92M:10k", "-i1", "-1", *flags)
        return np.median(row.values)

    usual = floor_db()
    assert usual == pytest.approx(floor_db("-w", "hann"), abs=0.3)
    assert usual < floor_db("-w", "rectangle") - 3


@pytest.mark.parametrize("name, noise_bins", [("bartlett", 4 / 3), ("hann-poisson", 2.02)])
def test_rtl_powers_other_windows_have_their_noise_bandwidth(host, name, noise_bins):
    def floor_db(window):
        flags = ["-d", "simulated", "-r", "1M", "-f", "100M:100.5M:1k", "-i2", "-1", "-w", window]
        ((row,),) = sweeps_of(host, *flags, *UNPACED)
        return np.median(row.values)

    assert floor_db(name) - floor_db("hann") == pytest.approx(
        10 * np.log10(noise_bins / 1.5), abs=0.2
    )


@preloads
@pytest.mark.parametrize("words, mode", [("-D 2", 2), ("-D2", 2), ("-D 1", 1), ("-D -D 0", 0)])
def test_direct_sampling_as_the_forks_spell_it(stick, words, mode):
    band = "7M:7.2M:10k" if mode else "99M:99.2M:10k"
    result = stick.call("power", "-f", band, "-1i1", *words.split(), cwd=stick.folder)
    assert len(read_sweeps(result.stdout)) == 1, result.stderr
    assert int(calls(stick).get("direct_sampling", 0)) == mode


@preloads
def test_rx_powers_antenna_and_channel(stick):
    flags = ["-f", "99M:99.2M:10k", "-1i1"]
    assert len(sweeps_of(stick, *flags, "-a", "RX", "-C", "0")) == 1
    assert "no antenna 'LNAW'" in stick.call("power", *flags, "-a", "LNAW").stderr
    assert "no 'channel' 1" in stick.call("power", *flags, "-C", "1").stderr


def test_the_cpu_computes_unless_a_gpu_is_chosen(host):
    flags = [*SIMULATED, "-i1", "-1"]
    assert " on CPU" in host.call("power", *flags).stderr
    result = host.call("power", *flags, "--backend", "OpenCL", "--device=it's not there")
    assert result.returncode == 1 and result.stdout == ""


@pytest.mark.full
def test_a_sweep_on_opencl_equals_the_cpus(host):
    flags = [*SIMULATED, "-i1", "-1", *UNPACED]
    result = host.call("power", *flags, "--backend", "opencl")
    assert "computing with opencl" in result.stderr
    ((theirs,),), ((ours,),) = sweeps_of(host, *flags), read_sweeps(result.stdout)
    assert ours.values == pytest.approx(theirs.values, abs=0.02)


@preloads
def test_sticks_by_index_and_serial(stick):
    stick.env["FAKE_RTLSDR_SERIALS"] = "00000001,roof-77,00000001"
    flags = ["-f", "7M:7.2M:10k", "-1i1", "-DOT", "-g-10"]
    sweeps_of(stick, "-d", "77", *flags)
    wanted = {"open": 1, "direct_sampling": 1, "bias_tee": 1, "manual_gain": 0}
    assert {name: int(calls(stick)[name]) for name in wanted} == wanted
    assert "offset_tuning" not in calls(stick)
    for name, words in [("2", "rtl_eeprom"), ("attic", "1 (serial roof-77)")]:
        result = stick.call("power", "-d", name, *flags)
        assert result.returncode == 1 and words in result.stderr
    beyond = stick.call("power", "-d", "1", "-f", "1G:3G:1M")
    assert beyond.returncode == 2 and "tunes only from" in beyond.stderr


@pytest.mark.full
def test_rtl_tcp(host):
    server = RtlTcpServer(host.folder)
    server.start(tone=434.2e6)
    try:
        wait_until(lambda: server.port in listening_ports(), "rtl_tcp")
        device = f"rtl_tcp://127.0.0.1:{server.port}"
        (rows,) = sweeps_of(host, "-d", device, "-f", "430M:436M:10k", "-i", 2, "-1", "-w", "hann")
    finally:
        server.kill()
    assert tones_in(rows) == pytest.approx([434.2e6], abs=rows[0].step / 2 + 20, rel=0)


def listening_ports():
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return {int(row[1].partition(":")[2], 16) for row in rows if row[3] == "0A"}


def test_a_file_is_replaced_but_not_before_the_radio_works(each_build):
    path = each_build.folder / "survey.csv"
    path.write_text(EARLIER * 1000)
    nobody = f"rtl_tcp://127.0.0.1:{free_port()}"
    absent = each_build.call("power", "-d", nobody, "-f1G:2G:1M", path)
    assert absent.returncode == 1 and "cannot use the radio" in absent.stderr
    assert path.read_text() == EARLIER * 1000
    flags = ["-d", "simulated", "-r", "20k", "-f", "5.8G:5.80002G:1k", "-i", "1", "-e", "2s"]
    assert sweeps_of(each_build, path, *flags) == []
    lows = [row.low for (row,) in read_sweeps(path.read_text())]
    assert set(lows) == {5_800_000_000} and len(lows) <= 2


def test_only_a_survey_is_replaced(host):
    source = {"type": "simulated", "sample_rate": "10k", "duration": "2s", "realtime": False}
    outputs = [{"type": "csv", "path": "log.csv"}]
    config = host.write_config({"name": "log", "source": source, "outputs": outputs})
    assert host.start(config).wait() == 0
    (host.folder / "log-20260301-120000_2.csv").write_text(EARLIER)
    (host.folder / "link.csv").symlink_to("log.csv")
    (host.folder / "capture.cu8").write_bytes(bytes(range(256)))
    (host.folder / "notes.csv").write_text("name, age\nAda, 36\n")
    before = contents(host.folder)
    for name in ["log.csv", "log-20260301-120000_2.csv", "link.csv", "capture.cu8", "notes.csv"]:
        result = host.call("power", *SIMULATED, "-i1", "-1", name, cwd=host.folder)
        words = "the daemon's logs" if name[0] == "l" else "something other than a survey"
        assert result.returncode == 2 and words in result.stderr
    assert contents(host.folder) == before


def test_a_deleted_moved_or_truncated_file_is_followed(start, host):
    path = host.folder / "survey.csv"
    power = start(*SIMULATED, "-i", "1", path)
    for spoil in (path.unlink, lambda: os.truncate(path, 0), lambda: path.rename(f"{path}.1")):
        wait_until(lambda: path.exists() and path.read_text().endswith("\n"), "a sweep")
        assert read_sweeps(path.read_text())
        spoil()
    wait_until(path.exists, "a new file")
    power.terminate()
    assert power.wait(PATIENCE_S) == 0 and read_sweeps(path.read_text())


@pytest.mark.full
def test_a_reader_that_pauses_loses_no_sweep(start):
    """The sweeps take more memory than may wait for the reader."""
    flags = ["-d", "simulated", "-r", "1048576", "-f", "100M:100.7M:1", "-i", "4", "-e", "120"]
    power = start(*flags, *UNPACED)
    assert any("held up" in line for line in power.stderr)
    assert sum(1 for _ in power.stdout) == 30 and power.wait(PATIENCE_S) == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGQUIT])
def test_the_first_signal_finishes_the_pass(start, host, number):
    path = host.folder / "survey.csv"
    path.write_text(EARLIER)
    power = start("-d", "simulated", "-r", "100k", "-f", "100M:100.05M:1k", "-i", "15m", path)
    wait_until(lambda: path.stat().st_size == 0, "the start")
    power.send_signal(number)
    assert power.wait(PATIENCE_S) == 0
    assert len(read_sweeps(path.read_text())) == 1


def test_sigterm_writes_the_passes_that_are_whole(start, host):
    path = host.folder / "survey.csv"
    path.write_text(EARLIER)
    power = start("-d", "simulated", "-r", "100k", "-f", "100M:100.05M:1k", "-i", "15m", path)
    wait_until(lambda: path.stat().st_size == 0, "the start")
    time.sleep(4)  # Two passes.
    power.terminate()
    assert power.wait(SIGTERM_LIMIT_S) == 0
    assert len(read_sweeps(path.read_text())) == 1


def test_sigterm_does_not_wait_for_a_long_pass(start, host):
    path = host.folder / "survey.csv"
    path.write_text(EARLIER)
    power = start("-d", "simulated", "-r", "100k", "-f", "100M:200M:10k", "-i", "1h", path)
    wait_until(lambda: path.stat().st_size == 0, "the start")
    power.terminate()
    assert (power.wait(SIGTERM_LIMIT_S), path.read_text()) == (0, "")


def test_sigterm_does_not_wait_for_a_reader(start):
    power = start("-d", "simulated", "-r", "100k", "-f", "100M:100.05M:4", "-i", "1")
    assert power.stdout.read(1)  # A row is longer than the pipe holds.
    power.terminate()
    assert power.wait(SIGTERM_LIMIT_S) == 1 and "were not written" in power.stderr.read()


def test_the_second_signal_aborts(start):
    power = start("-d", "simulated", "-r", "100k", "-f", "100M:200M:10k", "-i", "1h")
    assert any("computing with" in line for line in power.stderr)
    wait_until(lambda: len(os.listdir(f"/proc/{power.pid}/task")) > 3, "the start")
    power.send_signal(signal.SIGINT)
    any("finishing this pass" in line for line in power.stderr)
    power.send_signal(signal.SIGINT)
    assert (power.wait(PATIENCE_S), power.stdout.read()) == (0, "")


@pytest.mark.full
def test_a_reader_that_leaves_ends_it_and_a_full_disk_fails_it(start):
    power = start(*SIMULATED, "-i", "1")
    read_sweeps(power.stdout.readline())
    power.stdout.close()
    assert power.wait(PATIENCE_S) == 0
    power = start(*SIMULATED, "-i", "1", "-1", "/dev/full")
    assert power.wait(PATIENCE_S) == 1 and "No space left" in power.stderr.read()


@pytest.mark.full
def test_a_pass_that_needs_longer_takes_longer_and_says_so(host):
    flags = ["-d", "simulated", "-r", "16k", "-f", "100M:100.1M:4", "-i", "1", "-e", "3"]
    result = host.call("power", *flags)
    assert "longer than" in result.stderr and 1 <= len(read_sweeps(result.stdout)) <= 2


@pytest.mark.full
def test_a_single_shot_does_not_wait_for_ever_for_a_lost_radio(host, start):
    radio, path = SoapyRadio(host), host.folder / "survey.csv"
    path.write_text(EARLIER)
    power = start("-d", radio.device, "-r", "250k", "-f", "100M:101M:1k", "-i", "5", "-1", path)
    wait_until(lambda: path.stat().st_size == 0, "the start")
    radio.fail("absent")
    assert power.wait(PATIENCE_S) == 1 and "has not come back" in power.stderr.read()
    assert path.read_text() == ""


@pytest.mark.parametrize(
    "flags, words",
    [
        ("", "-f LOWER:UPPER:BIN is required"),
        ("-f 88M:108M", "expected LOWER:UPPER:BIN"),
        ("-f 108M:88M:1k", "reversed"),
        ("-f 88M:108M:1k -f 100M:110M:1k", "overlaps 88M:108M:1k"),
        ("-f 87,5M:108M:1k", "decimal comma"),
        ("-f 88M:108M:0.5", "1 Hz or wider"),
        ("-f 24M:1700M:10", "the limit is"),
        ("-f 1M:2M:1k -w gauss", "-w gauss"),
        ("-f 1M:2M:1k -c 30", "-c 30: it must be from 0 to 0.95"),
        ("-f 1M:2M:1k -i soon", "-i: 'soon'"),
        ("-f 1M:2M:1k -E", "-E"),
        ("-f 1M:2M:1k -1x", "unknown flag -x"),
        ("-f 1M:2M:1k -g", "-g needs a value"),
        ("-f 1M:2M:1k a.csv -- b.csv", "not both 'a.csv' and 'b.csv'"),
        ("-f 1M:2M:1k -D 3", "-D 3: direct sampling is 0"),
        ("-f 1M:2M:1k -D 24M out.csv", "-D 24M: direct sampling is 0"),
        ("-f 1M:2M:1k -T 1", "-T takes no value"),
        ("-f 1M:2M:1k -O bw=300:agc=1", "-O takes no value"),
        ("-f 1M:2M:1k -S 5000", "-S (the tuner's sleep)"),
        ("-f 1M:2M:1k -R 3", "-R (retries)"),
        ("-f 1M:2M:1k -a RX", "-a and -C are for"),
        ("-f 1M:2M:1k -g LNA=20,VGA=8", "source.gains.LNA"),
        ("-f 1M:2M:1k --backend cuda", "--backend cuda: it must be"),
        ("-f 1M:2M:1k --device driver=rtlsdr", "the radio is chosen with -d"),
        ("-f 1M:2M:1k --set http.listen=127.0.0.1:1", "for spectrad run"),
    ],
)
def test_refusals(host, flags, words):
    result = host.call("power", "-d", "simulated", *flags.split(), cwd=host.folder)
    assert result.returncode == 2 and words in result.stderr and ":1:" not in result.stderr
    assert result.stdout == "" and not list(host.folder.glob("[0-9]*"))


def test_help_and_a_missing_module(host):
    assert "LOWER:UPPER:BIN" in host.call("power", "-h").stdout
    result = host.call("power", "-f", "88M:108M:10k")
    assert result.returncode == 1 and "soapysdr-module-rtlsdr" in result.stderr
