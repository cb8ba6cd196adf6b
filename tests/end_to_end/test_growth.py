"""Work grows in proportion to the input. It is counted in instructions, which load cannot move."""

import json
import re
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest

from harness import file_source
from log_rigs import logged

pytestmark = [pytest.mark.full, pytest.mark.unsanitized]

COUNTER = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts"]


def instructions(program, *arguments):
    counted = replace(program, command=[*COUNTER, *program.command])
    done = counted.call(*arguments, cwd=program.folder)
    assert done.returncode == 0, done.stderr
    return int(re.search(r"I +refs: +([\d,]+)", done.stderr)[1].replace(",", ""))


def assert_linear(cost_of, few, many):
    """One more costs as much among many as among few."""
    base = cost_of(1)
    each = [(cost_of(count) - base) / (count - 1) for count in (few, many)]
    print("instructions for each:", each)
    assert each[1] < 1.25 * each[0]


def test_many_logs(host):
    def cost_of(count):
        names = [f"{at}.csv" for at in range(count)]
        for at, name in enumerate(names):
            stamp = datetime(2026, 3, 1) + timedelta(minutes=at)
            row = f"{stamp:%Y-%m-%d, %H:%M:%S}, 1000, 1020, 10.00, 1, -60.00, {at / 100:.2f}\n"
            (host.folder / name).write_text(row)
        cost = instructions(host, "analyze", *reversed(names), "-o", "all.npy")
        assert np.load(host.folder / "all.npy")["max_db"][1] == pytest.approx((count - 1) / 100)
        return cost

    assert_linear(cost_of, 300, 4000)


def test_many_open_signals(host):
    size, frames, rng = 65536, 12, np.random.default_rng(1)

    def cost_of(count):
        comb = np.zeros(size, complex)
        comb[200 + 16 * np.arange(count)] = np.exp(2j * np.pi * rng.random(count))
        noise = rng.normal(scale=1e-6, size=2 * size * frames).view(complex)
        path, events = host.folder / "comb.cf32", host.folder / f"{count}.jsonl"
        (np.tile(np.fft.ifft(comb), frames) + noise).astype("<c8").tofile(path)
        shape = {"fft": {"size": size, "overlap": 0}, "spectrum": {"average": 2}, "detect": {}}
        output = {"type": "jsonl", "path": str(events)}
        config = host.write_config(logged(file_source(path, "cf32", size), output, **shape))
        cost = instructions(host, "run", config)
        assert len({json.loads(line)["id"] for line in events.read_text().splitlines()}) == count
        return cost

    assert_linear(cost_of, 500, 4000)
