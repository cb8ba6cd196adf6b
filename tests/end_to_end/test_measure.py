"""`measure`, on signals whose figures are known by construction."""

import functools
import json
import threading

import numpy as np
import pytest
import zmq
from harness import file_source, free_endpoint, pipeline
from operator_rigs import Keys
from oracle import encode, noise, tone
from pytest import approx

RATE, CENTER, COUNT = 250_000, 433_900_000, 1 << 18
RAW = ("--format", "cf32", "--rate", RATE, "--center", CENTER, "--backend", "cpu")
BAND = ("--band", "433.92M:25k")
OFFSETS = np.fft.fftfreq(COUNT, 1 / RATE) - 20_000


def shaped(powers, dbfs, seed=0):
    """Like noise, but with just that spectrum, and it repeats without a seam."""
    phases = np.exp(2j * np.pi * np.random.default_rng(seed).random(COUNT))
    return np.fft.ifft(np.sqrt(powers / powers.sum()) * phases) * COUNT * 10 ** (dbfs / 20)


def flat(width, dbfs, offset=0, seed=0):
    return shaped(1.0 * (abs(OFFSETS - offset) < width / 2), dbfs, seed)


def carrier(offset, dbfs):
    return tone(COUNT, round((20_000 + offset) / RATE * COUNT) / COUNT, dbfs)


@functools.cache
def channel():
    """-20 dBFS in 16 kHz, with neighbours of -40 and -55 dBc."""
    return flat(16e3, -20) + flat(10e3, -60, -25e3, seed=1) + flat(10e3, -75, 25e3, seed=2)


def assert_channel(found):
    assert found["power_db"] == approx(-20, abs=0.1)
    assert found["occupied_bandwidth_hz"] == approx(0.99 * 16e3, rel=0.03)
    assert found["adjacent_dbc"] == approx([-40, -55], abs=0.3)
    assert found["center_hz"] == approx(433.92e6, abs=100)
    assert found["unit"] == "dBFS"


def call(program, *arguments, status=0):
    done = program.call("measure", *arguments, cwd=program.folder)
    assert done.returncode == status, done.stderr
    return done


def measure(program, *arguments, status=0):
    return json.loads(call(program, *arguments, "--json", status=status).stdout)


def refusal(program, *arguments, status=2):
    done = call(program, *arguments, status=status)
    assert done.stdout == ""
    return done.stderr


def record(program, samples):
    (program.folder / "in.bin").write_bytes(encode(samples, "cf32"))
    return ("in.bin", *RAW)


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--scale density",
        "--window hann --size 1000 --overlap 75%",
        "--window kaiser --beta 12 --bin-width 100",
        "--zoom 433.92M:80k",
    ],
)
def test_a_channel_and_its_neighbours(host, flags):
    words = (*record(host, channel()), *BAND, "--spacing", "25k", *flags.split())
    found = measure(host, *words)
    assert_channel(found)
    assert found["mask_margin_db"] is None


def test_the_text_has_the_figures_of_the_json(each_build):
    words = (*record(each_build, channel()), *BAND, "--spacing", "25k")
    found, text = measure(each_build, *words), call(each_build, *words).stdout
    assert_channel(found)
    assert 0.0025 <= found["rbw_hz"] / 25e3 <= 0.005
    assert f"Power       {found['power_db']:.2f} dBFS" in text
    assert "{:.2f} dBc below, {:.2f} dBc above".format(*found["adjacent_dbc"]) in text
    assert f"Occupied    {found['occupied_bandwidth_hz'] / 1e3:.4g} kHz\n" in text


@pytest.mark.parametrize(
    "powers, width",
    [
        (np.exp(-0.5 * (OFFSETS / 3e3) ** 2), 2 * 2.5758 * 3e3),
        (np.maximum(1 - abs(OFFSETS) / 10e3, 0), 2 * 10e3 * 0.9),
        (1.0 * (abs(OFFSETS) < 1250), 0.99 * 2500),
        (1.0 * (abs(OFFSETS) < 18e3), 0.99 * 36e3),
    ],
    ids=["gaussian", "triangle", "a tenth of the band", "wider than the band"],
)
def test_occupied_bandwidth(host, powers, width):
    found = measure(host, *record(host, shaped(powers, -20)), *BAND)
    assert found["occupied_bandwidth_hz"] == approx(width, rel=0.03)
    assert found["adjacent_dbc"] is None


@pytest.mark.parametrize("snr_db", [-20, 0, 10, 15, 18, 21, 24, 27, 40])
def test_a_bandwidth_is_right_or_null(host, snr_db):
    samples = flat(20e3, -20) + noise(COUNT, -20 - snr_db + 10)
    width = measure(host, *record(host, samples), *BAND)["occupied_bandwidth_hz"]
    if snr_db <= 18:
        assert width is None
    elif snr_db >= 24 or width is not None:
        assert width == approx(19.8e3, rel=0.03)


def test_a_strong_neighbour_gives_no_bandwidth(host):
    samples = flat(16e3, -20) + flat(16e3, -25, 25e3, seed=1)
    found = measure(host, *record(host, samples), *BAND)
    assert found["occupied_bandwidth_hz"] is None
    assert found["power_db"] == approx(-20, abs=0.1)


def test_a_keyed_signals_own_skirts_are_not_taken_for_noise(host):
    bits = np.random.default_rng(1).integers(2, size=COUNT // 128)
    keyed = np.repeat(bits, 128) * carrier(0, -20)
    near = np.argsort(OFFSETS)[abs(np.sort(OFFSETS)) < 25e3]
    below = np.cumsum(abs(np.fft.fft(keyed)[near]) ** 2)
    low, high = OFFSETS[near][np.searchsorted(below / below[-1], [0.005, 0.995])]
    found = measure(host, *record(host, keyed), *BAND)
    assert found["occupied_bandwidth_hz"] == approx(high - low, rel=0.03)


@pytest.mark.parametrize("offset", [0, 5, 7_012])
def test_a_carrier_reads_true_between_bins_and_in_noise(host, offset):
    found = measure(host, *record(host, carrier(offset, -30) + noise(COUNT, -35)), *BAND)
    assert found["peak_db"] == approx(-30, abs=0.05)
    assert found["power_db"] == approx(10 * np.log10(1e-3 + 10**-4.5), abs=0.05)
    assert found["center_hz"] == approx(433.92e6 + offset, abs=25)


def test_the_edges_of_the_band_cut_bins(host):
    """At 6.1 bins, a whole bin more or less would be 0.6 dB."""
    words = (*record(host, flat(240e3, -10, -20e3)), "--size", 256, "--window", "hann")
    found = measure(host, *words, "--band", "433.9203M:6k", "--spacing", "7.3k")
    assert found["power_db"] == approx(-10 + 10 * np.log10(6 / 240), abs=0.05)
    assert found["adjacent_dbc"] == approx([0, 0], abs=0.1)


def test_a_burst_has_one_power_wherever_it_falls(host):
    found = []
    for start in (100_000, 101_000, 103_000):
        samples = np.zeros(COUNT, complex)
        samples[start : start + 500] = carrier(0, 0)[:500] * np.hanning(500)
        found.append(measure(host, *record(host, samples), *BAND))
    energy_s = (np.hanning(500) ** 2).sum() / RATE
    for one in found:
        assert one["power_db"] == approx(10 * np.log10(energy_s / one["duration_s"]), abs=0.01)


def test_a_time_range_and_a_pipe(host):
    samples = carrier(0, -10) * np.where(np.arange(COUNT) < RATE / 2, 1, 0.1)
    words = (*record(host, samples), *BAND)
    assert measure(host, *words, "--end", "0.5s")["power_db"] == approx(-10, abs=0.01)
    assert measure(host, *words, "--start", "0.5s", "--duration", "20ms")["power_db"] == approx(
        -30, abs=0.01
    )
    data = encode(channel(), "cf32")
    done = host.call("measure", "-", *RAW, *BAND, "--spacing=25k", "--json", input=data, text=False)
    assert_channel(json.loads(done.stdout))


def test_an_adjacent_channel_beyond_the_spectra_is_null(host):
    done = call(host, *record(host, channel()), *BAND, "--spacing", "100k", "--json")
    lower, upper = json.loads(done.stdout)["adjacent_dbc"]
    assert lower < -70 and upper is None
    assert "do not cover the adjacent channel from 434.0075 MHz" in done.stderr


def spurious():
    """Two carriers of -13 dBFS, and a spur of -50 dBFS at +20 kHz."""
    return carrier(-2e3, -13.0103) + carrier(2e3, -13.0103) + carrier(20e3, -50)


@pytest.mark.parametrize(
    "mask, margin",
    [
        ("offset_hz,limit_db\n0,0\n10k,0\n10k,-30\n40k,-30\n", 6.99),
        ("offset_hz,limit_db\n10000,-30\n30000,-50\n", -3.01),
        ("offset_hz,limit_dbc\n10000,-30\n30000,-48\n", 1),
        ("offset_hz,limit_dbfs\n10000,-50.5\n30000,-50.5\n", -0.5),
        ("offset_hz,limit_dbfs_per_hz\n10000,-70\n30000,-70\n", -20 + 10 * np.log10(115.06)),
        ("-30k,-60\n-10k,-60\n-10k,0\n10k,0\n10k,-35\n30k,-35\n", 1.99),
        ("\ufeffClass B\r\n\r\nLimit (dBc);Offset (kHz)\r\n-37,5;12,5\r\n;\r\n-37,5;30\r\n", 2.5),
        ('"30 kHz","\u221230 dB"\n# the knee\n"10 kHz","\u221230 dB"', 6.99),
        ("Offset [MHz]  Level [dBc]\n0.01  -41\n0.03  -41\n", -1),
    ],
)
def test_masks(host, mask, margin):
    (host.folder / "mask.csv").write_text(mask)
    words = (*record(host, spurious()), *BAND, "--mask", "mask.csv")
    found = measure(host, *words, status=3 if margin < 0 else 0)
    assert found["mask_margin_db"] == approx(margin, abs=0.05)
    assert found["mask_worst_hz"] == approx(433.94e6, abs=60)


@pytest.mark.parametrize(
    "mask, cause",
    [
        ("", "has no row of numbers"),
        ("offset_hz,limit_db\n10k,-30\n", "at least two different offsets"),
        ("offset_hz,limit_db\n10k,-30\n20k,low\n", "line 3: 'low' is not a level"),
        ("offset_hz,limit_db\n10k,\n20k,-3\n", "line 2: its limit must be a number"),
        ("ten,-30\n20k,-40\n30k,-50\n", "line 1: it is neither"),
        ("10k,-30\n30k,-50\n20k,-40\n", "offsets in order"),
        ("10k,30\n30k,50\n", "is written -30"),
        ("12,500;-30\n25,000;-50\n", "mark between thousands"),
        ("offset_khz,limit_db\n12,5,-30\n25,-50\n", "line 2: it has 3 cells"),
        ("12.5,-30\n25,-50\n", "offsets are in Hz"),
        ("10k,-30\n200k,-50\n", "not all of the mask"),
        ("0,0\n5k,0\n5k,-3\n", "sets no limit on any bin"),
        ("offset,dBm\n10k,-30\n20k,-50\n", "are in dBFS, and the mask in dBm"),
    ],
)
def test_bad_masks(host, mask, cause):
    (host.folder / "mask.csv").write_text(mask)
    assert cause in refusal(host, *record(host, noise(8192, -20)), *BAND, "--mask", "mask.csv")


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("", "--band 433.92M:25k"),
        ("--band 433.92M", "must be two values"),
        ("--band 433.92M:0", "a width above 0"),
        ("--band 434.02M:25k", "not all of the band, 434.0075 MHz to 434.0325 MHz"),
        ("--band 433.92M:25k --size 64", "too coarse"),
        ("--band 433.92M:25k --spacing 20k", "the channels overlap"),
        ("--band 433.92M:25k --mask none.csv", "'none.csv'"),
        ("--band 433.92M:25k --timeout 1s", "'--timeout' is only for an endpoint"),
        ("--band 433.92M:25k --start 1s", "lasts only"),
    ],
)
def test_bad_flags(host, flags, cause):
    assert cause in refusal(host, *record(host, noise(8192, -20)), *flags.split())


def test_a_retuned_recording_is_measured_where_it_has_the_band(host):
    thirds = [carrier(0, dbfs)[:50_000] for dbfs in (-10, -20, -30)]
    (host.folder / "in.sigmf-data").write_bytes(encode(np.concatenate(thirds), "cf32"))
    top = {"core:datatype": "cf32_le", "core:version": "1.2.0", "core:sample_rate": RATE}
    captures = [
        {"core:sample_start": 50_000 * at, "core:frequency": hz}
        for at, hz in enumerate([100e6, CENTER, CENTER + 1000])
    ]
    (host.folder / "in.sigmf-meta").write_text(json.dumps({"global": top, "captures": captures}))
    words = ("in.sigmf-meta", *BAND, "--backend", "cpu")
    assert "several tunings" in refusal(host, *words)
    assert measure(host, *words, "--end", "0.4s")["power_db"] == approx(-20, abs=0.01)


def played(program):
    record(program, channel())
    path = program.folder / "in.bin"
    return file_source(path, "cf32", RATE, center_frequency=CENTER, loop=True, realtime=True)


def test_a_daemon_with_a_zoom_and_shaped_outputs(host):
    node, client = Keys(host, "node"), Keys(host, "client")
    plain, small, joined, locked, peaks = (free_endpoint() for _ in range(5))
    fft = {"size": 1024, "overlap": 0.75}
    wide = pipeline(played(host), plain, name="wide", fft=fft, spectrum={"traces": ["max", "mean"]})
    wide["outputs"] += [
        {"type": "zmq", "bind": small, "dtype": "u8", "interval": "200ms"},
        {"type": "zmq", "bind": joined, "bins": 256},
        {"type": "zmq", "bind": locked, "curve": {"secret_key": node.secret_file}},
    ]
    zoom = {"from": "wide", "center_frequency": "433.92M", "span": "80k"}
    close = pipeline(zoom, plain, name="close", fft=fft, spectrum={"scale": "density"})
    held = pipeline({"from": "wide"}, peaks, name="held", spectrum={"traces": ["max"]})
    host.start(host.write_config(wide, close, held, node="mast"))
    words = (*BAND, "--spacing", "25k", "--timeout", "100s")

    found = measure(host, plain, *words, "--pipeline", "close", "--node", "mast")
    assert_channel(found)
    assert (found["pipeline"], found["node"]) == ("close", "mast")
    assert found["duration_s"] == approx(1.05, abs=0.06)
    assert_channel(measure(host, small, *words, "--pipeline", "wide"))
    assert_channel(measure(host, locked, *words, *client.flags_for(node)))
    assert "both have the band" in refusal(host, plain, *words, "--duration", "100s")
    assert "joined bins" in refusal(host, joined, *words)
    assert "no 'mean'" in refusal(host, peaks, *words)
    assert "not all of the band" in refusal(host, small, "--band", "100M:1M", "--timeout", "100s")


def test_a_sweep(host):
    """The simulated band has a carrier of -20 dBFS at 100.3 MHz."""
    endpoint = free_endpoint()
    ranges = [{"start": "90M", "stop": "91M"}, {"start": "99M", "stop": "102M"}]
    source = {"type": "simulated", "sample_rate": "2.4M"}
    sweep = {"ranges": ranges, "interval": "200ms"}
    host.start(host.write_config(pipeline(source, endpoint, sweep=sweep, fft={"bin_width": "2k"})))
    words = (endpoint, "--pipeline", "test", "--timeout", "100s", "--duration", "200ms")
    found = measure(host, *words, "--band", "100.3M:40k")
    assert found["power_db"] == approx(-20, abs=0.1)
    assert found["center_hz"] == approx(100.3e6, abs=100)
    assert "to 102.00" in refusal(host, *words, "--band", "102M:1M")


class Publisher(threading.Thread):
    """Once somebody has subscribed, sends a flat spectrum for each change to the header."""

    def __init__(self, program, changes, last_state=None):
        super().__init__(daemon=True)
        self.endpoint, self.changes, self.last_state = free_endpoint(), changes, last_state
        self.socket = program.context.socket(zmq.XPUB)
        self.socket.rcvtimeo = 100_000
        self.socket.bind(self.endpoint)
        self.start()

    def run(self):
        for _ in range(3):
            self.socket.recv()
        who = {"version": 1, "node": "n", "pipeline": "p", "run": "r"}
        axis = {"start_hz": 0, "step_hz": 10, "bins": 100, "rbw_hz": 10, "unit": "dBm"}
        for change in self.changes:
            header = {**who, **axis, "trace": "mean", "frames": 1, "duration_s": 500, **change}
            levels = np.full(100, header.pop("db", -50), "<f4")
            self.socket.send_multipart([b"spectrum/p/mean/n/", json.dumps(header).encode(), levels])
        if self.last_state:
            status = json.dumps({**who, "state": self.last_state, "reason": "so it goes"})
            self.socket.send_multipart([b"status/p/n/", status.encode(), b""])

    def words(self, *more):
        return (self.endpoint, "--band", "500:100", "--pipeline", "p", "--duration", "1000s", *more)


def test_spectra_are_weighted_and_the_one_that_began_too_soon_is_left_out(host):
    daemon = Publisher(host, [{"db": 0}, {"db": -50, "frames": 3}, {"db": -40, "lost_samples": 7}])
    done = call(host, *daemon.words("--json"))
    found = json.loads(done.stdout)
    assert found["power_db"] == approx(10 * np.log10(10 * (3e-5 + 1e-4) / 4), abs=1e-3)
    assert found["unit"] == "dBm" and "7 samples lost" in done.stderr


def test_a_pipeline_that_ends_fails_or_is_retuned(host):
    done = call(host, *Publisher(host, [{}], "finished").words("--json"))
    assert json.loads(done.stdout)["power_db"] == approx(-40) and "ended after" in done.stderr
    assert "failed: so it goes" in refusal(host, *Publisher(host, [{}], "failed").words(), status=1)
    retuned = Publisher(host, [{}, {}, {"start_hz": 10}])
    assert "the tuning or the FFT changed" in refusal(host, *retuned.words())


def test_timeouts_name_their_cause(host):
    endpoint = free_endpoint()
    said = refusal(host, endpoint, *BAND, "--timeout", "200ms", status=1)
    assert f"from {endpoint} within the '--timeout' of 200 ms" in said
    assert "'--size' is only for a recording" in refusal(host, endpoint, *BAND, "--size", "64")
    away = Publisher(host, [], "waiting_for_source")
    assert "waiting_for_source: so it goes" in refusal(host, *away.words("--timeout=2s"), status=1)
    other = Publisher(host, [{}])
    assert "it has 'p' of 'n'" in refusal(host, *other.words("--timeout=2s", "--node=m"))
