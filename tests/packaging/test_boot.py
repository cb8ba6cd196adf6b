"""The armv7 packages under a real systemd, on an ARM kernel. The steps are in guest/."""

import json
import re

import numpy as np
import oracle
import pytest
import yaml
from harness import file_source, pipeline
from shipping import run
from virtual_board import boot, debian

pytestmark = [pytest.mark.full, pytest.mark.armv7]

BASE = "base-files base-passwd coreutils dash grep libc-bin mount sed systemd".split()


def test_the_deb_on_debian_12(packages, tmp_path):
    deb = packages("armv7")[".deb"]
    libraries = re.findall(r"(?:^|, )(lib[^ ,]+)", run("dpkg-deb", "--field", deb, "Depends"))
    tools = ["diffutils", "dpkg", "init-system-helpers", "udev"]
    print(boot(debian("bookworm", BASE + tools + libraries), "deb.sh", [deb], tmp_path))


def test_the_archive_on_debian_11(packages, tmp_path):
    recording, config = tmp_path / "recording.cu8", tmp_path / "recording.yaml"
    samples = oracle.tone(4096, 0.2, -6) + oracle.noise(4096, -30)
    recording.write_bytes(oracle.encode(samples, "cu8"))
    settings = pipeline(
        file_source("/srv/recording.cu8"),
        "tcp://127.0.0.1:5556",
        name="recording",
        lossless=True,
        fft={"size": 64},
    )
    config.write_text(yaml.safe_dump({"pipelines": [settings]}))

    opencl = ["ocl-icd-libopencl1", "pocl-opencl-icd"]
    system = debian("bullseye", BASE + ["busybox", "findutils", "gzip", "passwd", "tar"] + opencl)
    console = boot(system, "archive.sh", [packages("armv7")[".gz"], recording, config], tmp_path)
    print(console)

    spectrum = json.loads(re.search("^SPECTRUM (.*)", console, re.M)[1])
    powers = oracle.frame_powers(oracle.decode(recording.read_bytes(), "cu8"), 1e6, size=64)
    assert (spectrum["backend"], spectrum["frames"]) == ("neon", len(powers))
    oracle.assert_close(np.array(spectrum["values"]), powers.mean(axis=0), powers.max())
