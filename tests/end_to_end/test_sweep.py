"""Sweeps of radios that roll off, hold stale buffers, overflow and vanish."""

import math
import re
import time

import numpy as np
import pytest

from harness import ROOT, free_endpoint, pipeline, wait_until
from live_rigs import finish
from operator_rigs import Controller, Service
from sweep_rigs import BackloggedServer, BandRadio, next_sweep, peaks, ranges, ripple_db

BRIEF = {"fft": {"size": 1024}, "spectrum": {"average": 16}}
SIMULATED = {"type": "simulated"}


def first_sweep(program, source, **keys):
    daemon, subscriber = program.launch(source, **keys)
    sweep = next_sweep(subscriber)
    finish(daemon, subscriber)
    assert not [message for message in subscriber.seen if message.kind == "event"]
    assert "tuned" not in daemon.log
    return sweep


def assert_tones(spectrum, tones_hz, floor_db=-50):
    assert peaks(spectrum, floor_db) == pytest.approx(tones_hz, abs=spectrum["step_hz"] / 2, rel=0)


def test_flat_noise_has_no_seams_and_no_spikes(host):
    radio = BandRadio(host, stale=15)
    calibration = {"file": str(host.folder / "band.json")}
    keys = {**BRIEF, "sweep": ranges(("100M", "105.28M")), "spectrum": {"average": 2000}}
    (plain,) = first_sweep(host, radio.source(), **keys)
    assert (plain["frames"], plain["unit"]) == (2000, "dBFS")
    assert 0.3 < ripple_db(plain) < 1
    assert plain.values.max() < np.median(plain.values) + 0.6

    config = host.write_config(pipeline(radio.source(), free_endpoint(), **keys))
    done = host.call("calibrate", "baseline", config, "--duration", "2s", "-o", calibration["file"])
    assert done.returncode == 0, done.stderr
    (levelled,) = first_sweep(host, radio.source(), calibration=calibration, **keys)
    print(f"ripple: {ripple_db(plain):.3f} dB, and {ripple_db(levelled):.3f} dB with a baseline")
    assert ripple_db(levelled) < 0.3 and levelled["unit"] == "dBFS"


@pytest.mark.full
def test_without_a_crop_the_test_radio_does_have_seams(host):
    keys = {"sweep": ranges(("100M", "103.54M"), crop=0), "spectrum": {"average": 200}}
    (spectrum,) = first_sweep(host, BandRadio(host).source(), **keys)
    assert ripple_db(spectrum) > 5


@pytest.mark.parametrize("size, grid", [(1024, 1), (1001, 7000)])
def test_tones_on_seams_appear_once_and_leave_no_ghost(host, size, grid):
    step, kept = 2.4e6 / size, size - size // 8 * 2
    # Four full hops. The tones are a hop's last bin, a hop's first, and all but between the two.
    tones = [100e6 + bin * step for bin in (kept - 1, 2 * kept, 3 * kept - 0.55)]
    radio = BandRadio(host, dict.fromkeys(tones, -15), stale=15, grid=grid, dc="none")
    sweep = ranges((100e6, 100e6 + (4 * kept - 1) * step))
    source = radio.source(remove_dc=False)
    (spectrum,) = first_sweep(host, source, sweep=sweep, **{**BRIEF, "fft": {"size": size}})
    assert len(set(radio.tunings()) - {100e6}) == 4  # Each opening tunes to the range's start.
    assert_tones(spectrum, tones, floor_db=np.median(spectrum.values) + 8)


@pytest.mark.parametrize("size", [256, 255])
def test_separate_ranges_beyond_32_bits(each_build, size):
    middles = [327e6, 2150e6, 4300e6, 5800e6]
    tones = [[hz - 61_234, hz + 77_777] for hz in middles]
    # The rate is not one that the radio has.
    radio = BandRadio(each_build, dict.fromkeys(sum(tones, []), -15), noise="none", stale=2)
    sweep = ranges(*[(hz - 100e3, hz + 100e3) for hz in reversed(middles)])
    source = radio.source(sample_rate=200_300)
    endpoint, log = free_endpoint(), each_build.folder / "log.csv"
    config = pipeline(source, endpoint, sweep=sweep, **{**BRIEF, "fft": {"size": size}})
    config["outputs"].append({"type": "csv", "path": str(log)})
    daemon = each_build.start(each_build.write_config(config))
    subscriber = each_build.subscribe(endpoint)
    spectra = next_sweep(subscriber)
    finish(daemon, subscriber)
    for index, spectrum in enumerate(spectra):
        assert (spectrum["range"], spectrum["center_hz"]) == (index, middles[index])
        assert (spectrum["start_hz"], spectrum["step_hz"]) == (middles[index] - 100e3, 200e3 / size)
        assert_tones(spectrum, tones[index])

    logged = set()
    for row in log.read_text().splitlines():
        low, _, step, _, *db = map(float, row.split(", ")[2:])
        tops = [k for k in range(1, len(db) - 1) if db[k] > max(db[k - 1], db[k + 1], -50)]
        logged |= {low + step * k for k in tops}
    assert sorted(logged) == pytest.approx(sum(tones, []), abs=100e3 / size, rel=0)


def test_a_converter_and_swapped_iq(host):
    radio = BandRadio(host, {132.1e6: -15, 135.55e6: -15}, swap="yes", grid=1000)
    source = radio.source(frequency_offset="-125M", swap_iq=True)
    (spectrum,) = first_sweep(host, source, sweep=ranges(("6M", "11M")), **BRIEF)
    assert_tones(spectrum, [7.1e6, 10.55e6])


@pytest.mark.parametrize("edges", [("144M", "146M"), ("433.8M", "434.04M")])
def test_carriers_where_the_radio_is_tuned_keep_their_level(host, edges):
    radio = BandRadio(host, dc=-45)
    keys = {**BRIEF, "sweep": ranges(edges), "fft": {"bin_width": "1k", "window": "flat-top"}}
    (empty,) = first_sweep(host, radio.source(), **keys)
    assert empty.values.max() < np.median(empty.values) + 6
    tones = [hz for hz in {empty["center_hz"], *radio.tunings()} if hz in empty.hz]
    radio.hear(dict.fromkeys(tones, -20))
    (spectrum,) = first_sweep(host, radio.source(), **keys)
    level = dict(zip(spectrum.hz, spectrum.values))
    assert [level[hz] for hz in tones] == pytest.approx([-20] * len(tones), abs=0.3)


@pytest.mark.parametrize(
    "edges, tone_hz, converter",
    [
        (("5999.8M", "6000M"), 6000e6, {}),
        (("1099.8M", "1100M"), 1100e6, {}),
        (("24M", "24.2M"), 24e6, {}),
        (("4000M", "4000.2M"), 4000e6, {"frequency_offset": "10G", "inverted": True}),
    ],
)
def test_a_narrow_range_may_end_where_the_radio_does(host, edges, tone_hz, converter):
    radio = BandRadio(host, {10e9 - tone_hz if converter else tone_hz: -20}, stuck=6e9)
    keys = {**BRIEF, "sweep": ranges(edges), "fft": {"bin_width": "2k", "window": "flat-top"}}
    (spectrum,) = first_sweep(host, radio.source(**converter), **keys)
    assert spectrum.values[spectrum.hz == tone_hz] == pytest.approx([-20], abs=0.1)
    assert spectrum.values[np.abs(spectrum.hz - tone_hz) > 12e3].max() < -60
    assert all(24e6 <= hz <= 1100e6 or 1250e6 <= hz <= 6e9 for hz in radio.tunings())


def test_a_backlog_at_an_rtl_tcp_server_leaves_no_ghost(host):
    source = BackloggedServer(2150.3e6).source()
    (spectrum,) = first_sweep(host, source, sweep=ranges(("2148M", "2153M")), **BRIEF)
    assert_tones(spectrum, [2150.3e6])


def test_a_sweep_across_a_second_has_one_stamp_and_id(host):
    keys = {"sweep": ranges(("99M", "102M"), ("433M", "435M"), interval="1.1s")}
    sweep = first_sweep(host, SIMULATED, spectrum={"traces": ["max"]}, **keys)
    assert sweep[1]["first_sample"] - sweep[0]["first_sample"] > 1e6
    assert len({(spectrum["time_ns"], spectrum["sweep"]) for spectrum in sweep}) == 1
    assert sweep[1]["sequence"] == sweep[0]["sequence"] + 1


def test_simulated_signals_stay_where_they_are(host):
    source = {**SIMULATED, "realtime": False, "duration": "0.2s"}
    found = []
    for start in (95e6, 96.037e6):
        keys = {"sweep": ranges((start, 110e6)), "fft": {"bin_width": "1k"}}
        spectrum = host.run_to_end(source, spectrum={"average": 16}, **keys).spectra()[0]
        level = dict(zip(spectrum.hz, spectrum.values))
        assert level[100.3e6] == pytest.approx(-20, abs=0.1)
        found.append([level[hz] for hz in (97.9e6, 102.7e6, 105.1e6, 107.5e6)])
    assert found[0] == pytest.approx(found[1], abs=0.3) and min(found[0]) > -50


def test_a_radio_that_overflows_or_is_lost_yields_only_whole_sweeps(host):
    tones = [100.5e6, 103.1e6, 106.9e6]
    radio = BandRadio(host, dict.fromkeys(tones, -15))
    keys = {"sweep": ranges(("100M", "107M")), "fft": {"size": 1024}, "spectrum": {"average": 100}}
    radio.fail("overflow")  # Several times in each hop.
    daemon, subscriber = host.launch(radio.source(), **keys)
    assert next_sweep(subscriber)[0]["lost_samples"] > 0
    wait_until(lambda: 102e6 < radio.tunings()[-1] < 105e6, "the middle of a sweep")
    radio.fail("error")
    subscriber.status("waiting_for_source")
    mended_ns = time.time_ns()
    radio.mend()
    (after,) = next_sweep(subscriber)
    assert after["time_ns"] > mended_ns and after["lost_samples"] > 0
    finish(daemon, subscriber)
    for spectrum in subscriber.spectra():
        assert spectrum["frames"] == 100
        assert_tones(spectrum, tones)


def test_only_the_gain_of_a_sweep_can_be_tuned(host):
    radio = BandRadio(host, {100.5e6: -25, 104.5e6: -25})
    address, endpoint = f"ipc://{host.folder}/control", free_endpoint()
    keys = {"sweep": ranges(("100M", "105M")), **BRIEF, "fft": {"window": "flat-top"}}
    service = Service(host, pipeline(radio.source(), endpoint, **keys), control={"bind": address})
    subscriber, client = host.subscribe(endpoint), Controller(host, address)
    subscriber.spectrum()
    reply = client.ask("tune", center_hz=101e6)
    assert reply["code"] == "invalid" and "test sweeps, so it has no one" in reply["error"]
    reply = client.ask("tune", gain=30)
    assert (reply["gain"], reply["center_hz"]) == (30, 102.5e6)
    subscriber.until(lambda m: m.kind == "spectrum" and m.values.max() > -16)
    finish(service.daemon, subscriber)
    for spectrum in subscriber.spectra():
        assert np.ptp([half.max() for half in np.array_split(spectrum.values, 2)]) < 1


@pytest.mark.full
def test_a_long_sweep_is_no_stall_and_says_that_it_is_late(host):
    address, endpoint = f"ipc://{host.folder}/control", free_endpoint()
    source = BandRadio(host, noise="none").source(settle="1.5s", sample_rate="250k")
    sweep = ranges(("100M", "100.9M"), interval="1s")
    service = Service(host, pipeline(source, endpoint, sweep=sweep), control={"bind": address})
    subscriber, client = host.subscribe(endpoint), Controller(host, address)
    subscriber.status("running")
    while subscriber.receive().kind != "spectrum":
        assert client.ask("status")["healthy"]
    assert len(subscriber.seen) > 6
    service.daemon.await_log("longer than the 1 s asked for: each of its 8 hops needs")


def refusal(program, command, source, sweep, **keys):
    config = program.write_config(pipeline(source, free_endpoint(), sweep=sweep, **keys))
    done = program.call(command, config)
    assert done.returncode == 2, done.stderr
    return done.stderr


def test_a_range_beyond_the_radio_is_refused_before_it_is_tuned(host):
    radio = BandRadio(host, stuck="102e6")
    words = refusal(host, "run", radio.source(), ranges(("88M", "108M"), ("1G", "1.3G")))
    assert "from 1 GHz to 1.3 GHz, but it tunes only from 24 MHz to 1.1 GHz, 1.25 GHz to 6" in words
    assert radio.tunings() == []
    words = refusal(host, "run", radio.source(), ranges(("101M", "104M")), **BRIEF)
    assert re.search(r"does not tune to 103\.\d+ MHz: it went to 102 MHz", words)


FM = ranges(("88M", "108M"))
RTL_TCP = {"type": "rtl_tcp", "sample_rate": "2.4M"}
UDP = {"type": "udp", "listen": "127.0.0.1:1", "format": "cu8", "sample_rate": "1M"}


@pytest.mark.parametrize(
    "source, sweep, keys, cause",
    [
        (SIMULATED, ranges(("108M", "88M")), {}, "range 108 MHz to 88 MHz is reversed"),
        (SIMULATED, ranges(("88M", "88M")), {}, "is empty"),
        (SIMULATED, ranges(("88M", "108M"), ("80M", "89M")), {}, "overlaps the range 88 MHz"),
        (SIMULATED, ranges(*[(n, n + 1) for n in range(65)]), {}, "the limit is 64"),
        (SIMULATED, ranges((0, "6G")), {"fft": {"bin_width": 100}}, "the limit is 16777216"),
        (SIMULATED, ranges((0, "1e12")), {"fft": {"size": 16}}, "hops, and the limit is 100000"),
        (SIMULATED, {**FM, "crop": 25}, {}, "'crop' must be from 0 to 0.95"),
        (SIMULATED, {**FM, "interval": 1}, {"spectrum": {"average": 4}}, "not both"),
        (SIMULATED, {"range": []}, {}, "did you mean 'ranges'?"),
        ({**SIMULATED, "center_frequency": "1M"}, FM, {}, "'center_frequency' or 'sweep'"),
        (UDP, FM, {}, "needs a source that can be tuned"),
        (RTL_TCP, ranges(("4G", "4.3G")), {}, "'stop' asks rtl_tcp for 4300000000 Hz"),
    ],
)
def test_a_bad_sweep_is_refused_by_name(host, source, sweep, keys, cause):
    words = refusal(host, "check", source, sweep, **keys)
    assert cause in words and re.search(r"config0\.yaml:\d+: ", words)


def test_raw_framing_takes_one_range_only(host):
    raw = "pipelines.0.outputs.0.framing=raw"
    done = host.call("check", ROOT / "config/sweep.yaml", "--set", raw)
    assert done.returncode == 2 and "not for a sweep of several ranges" in done.stderr


def test_check_foretells_the_hops_and_their_timing(host):
    keys = {"sweep": FM, "fft": {"bin_width": "1k"}, "spectrum": {"average": 199}}
    config = host.write_config(pipeline(RTL_TCP, free_endpoint(), **keys))
    rows = dict(re.findall(r"^  (.{20})(.*)", host.call("check", config).stdout, re.M))
    rows = {label.strip(): text for label, text in rows.items()}
    hops, hop_s = 2 * math.ceil(20_001 / 2650), 0.1 + 0.05 + 3 * 131_072 / 2.4e6
    assert rows["bins"] == "20001, from 88 MHz to 108 MHz"
    assert rows["hops"].startswith(f"{hops}, each of 199 frame(s) in 100 ms")
    assert rows["revisit time"].startswith(f"{hops * hop_s:.4g} s")
    assert rows["observed"].startswith(f"{10 / (hops * hop_s):.3g}%")
