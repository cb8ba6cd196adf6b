#!/usr/bin/python3
"""What the GPU's path costs the armv7 daemon's own processor, on the T760 rig.

Counts the instructions of all its threads, Mesa's included, and the bytes that they load from the
GPU's memory. The interpreter is another process, and the kernel is not counted. Each figure is the
difference between a long and a short file, so it leaves out the start.
"""

import argparse
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / folder) for folder in ("bench", "bench/cpu", "tests/panfrost")]

from rig import Rig  # noqa: E402
from runs import Chain, record, run_daemon  # noqa: E402

PLUGIN = ROOT / "build/host/bench/gpu/libcpu_cost_plugin.so"
JOBS = {
    "No overlap, mean of 64": Chain(2048),
    "The default: 50% overlap, mean of 234": Chain(2048, "cu8", 0.5, frames_in_mean=234),
    "The same, mean and max": Chain(2048, "cu8", 0.5, ("mean", "max"), frames_in_mean=234),
}


def totals(chain: Chain, samples: int, folder: Path) -> tuple[int, int]:
    """The daemon's instructions, and the bytes that it loads from the GPU's memory."""
    with tempfile.TemporaryDirectory() as records:
        rig, counts = Rig(13, Path(records)), Path(records) / "counts"
        os.environ.update(rig.environment, XDG_CACHE_HOME=str(folder))
        os.environ["T760_QEMU_OPTIONS"] = f"-plugin {PLUGIN},out={counts}"
        command = [*rig.prefix, str(ROOT / "build/armv7/spectrad")]
        run_daemon(command, chain, record(folder, chain.format, samples))
        # The probes come before it.
        daemon = rig.check()[-1].pid
        lines = [[int(word) for word in line.split()] for line in counts.read_text().splitlines()]
        ((_, instructions, _, loaded),) = [line for line in lines if line[0] == daemon]
        return instructions, loaded


def cost_per_sample(chain: Chain, folder: Path) -> tuple[float, float]:
    """Instructions, and the share of the samples' bytes that is loaded from the GPU's memory."""
    spectrum = chain.average * chain.hop
    samples = (1 << 23) // spectrum * spectrum
    # The first run fills the shader cache.
    lengths = (chain.size, chain.size + spectrum, chain.size + spectrum + samples)
    _, short, long = (totals(chain, length, folder) for length in lengths)
    return (long[0] - short[0]) / samples, (long[1] - short[1]) / (2 * samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=("gles", "opencl"), default="gles")
    backend = parser.parse_args().backend
    print("| Job, cu8 at 2048 points | Instructions per sample | Loaded from the GPU's memory |")
    print("|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, chain in JOBS.items():
            instructions, share = cost_per_sample(replace(chain, backend=backend), Path(folder))
            print(f"| {name} | {instructions:.2f} | {share:.1%} |", flush=True)


if __name__ == "__main__":
    main()
