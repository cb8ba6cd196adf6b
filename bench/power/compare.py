"""Samples per CPU-second of `spectrad power` and of rtl_power, with the same flags.

Both read tests/fakes/rtlsdr, which delivers in real time. A sample counts only if it went into a
row that was written. CPU time is the whole process's, start-up and SoapySDR included, less what the
stand-in spent making its signal. What USB would cost is in neither.
"""

import argparse
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build/host"


@dataclass
class Case:
    """The size is rtl_power's."""

    flags: str
    fft_size: int


CASES = [
    Case("-f 433M:435M:1k -c 25%", 4096),
    Case("-f 88M:108M:10k -c 25%", 512),
    Case("-f 88M:108M:100 -c 25%", 32768),
]


@dataclass
class Cost:
    used: int
    delivered: int
    cpu_s: float

    @property
    def rate(self) -> float:
        return self.used / self.cpu_s


def environment(folder: Path) -> dict[str, str]:
    """Only the rtlsdr module is loaded, and it sees only the stand-in."""
    fake = BUILD / "tests/fakes/rtlsdr/libfake_rtlsdr.so"
    modules = list(Path("/usr/lib").glob("*/SoapySDR/modules0.8/librtlsdrSupport.so"))
    if not fake.exists() or not modules:
        raise SystemExit("the stand-in or SoapySDR's rtlsdr module is missing: use bench/power/run")
    return {
        **os.environ,
        "LD_PRELOAD": str(fake),
        "SOAPY_SDR_ROOT": str(folder),
        "SOAPY_SDR_PLUGIN_PATH": str(modules[0]),
        "FAKE_RTLSDR_TONE": "98.1e6,433.92e6",
        "FAKE_RTLSDR_AMPLITUDE": "16",
        "FAKE_RTLSDR_TOTALS": str(folder / "totals"),
    }


def measure(program: list[str], case: Case, seconds: int) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [*program, *case.flags.split(), "-e", str(seconds), str(folder / "out.csv")]
        with open(folder / "log", "w") as log:
            process = subprocess.Popen(command, env=environment(folder), stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(f"{' '.join(command)} failed")
        rows = [line.split(",", 6) for line in (folder / "out.csv").read_text().splitlines()]
        delivered, making_s = (folder / "totals").read_text().split()
        plan = re.search(r"(\d+) hop\(s\) at ([\d.]+) MS/s", (folder / "log").read_text())
    # Column 6 is the frames of each hop. Neither program overlaps them.
    frames, size = sum(int(row[5]) for row in rows), case.fft_size
    if program != ["rtl_power"]:
        # It has one row for all hops, and makes the same bins at a lower rate.
        if not plan:
            raise SystemExit("spectrad power did not tell its hops and rate")
        frames, size = frames * int(plan[1]), round(float(plan[2]) * 1e6 / float(rows[0][4]))
    cpu_s = usage.ru_utime + usage.ru_stime - float(making_s)
    return Cost(frames * size, int(delivered), cpu_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=50, help="of each run; a multiple of 10")
    seconds = parser.parse_args().seconds
    print("| Flags | rtl_power, MS per CPU-s | spectrad power | Ratio | Share of samples used |")
    print("|---|---|---|---|---|")
    # All at once, so that both meet the same machine. Each run waits for its samples nearly always.
    with ThreadPoolExecutor(2 * len(CASES)) as pool:
        peers = [pool.submit(measure, ["rtl_power"], case, seconds) for case in CASES]
        power = [str(BUILD / "spectrad"), "power"]
        own = [pool.submit(measure, power, case, seconds) for case in CASES]
    for case, peer, run in zip(CASES, peers, own):
        theirs, ours = peer.result(), run.result()
        print(
            f"| `{case.flags}` | {theirs.rate / 1e6:.1f} | {ours.rate / 1e6:.1f} "
            f"| {ours.rate / theirs.rate:.1f} | {ours.used / ours.delivered:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
