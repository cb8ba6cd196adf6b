"""The packages, as far as they can be tried without booting a system."""

import re

import pytest
from debian_system import needed
from harness import ROOT
from shipping import (
    assert_draws,
    assert_has_manual,
    assert_imports_client,
    assert_runs_demo,
    run,
    unpack_debian,
)

pytestmark = pytest.mark.full

each_target = pytest.mark.parametrize(
    "target", ["host", pytest.param("armv7", marks=pytest.mark.armv7)]
)


@each_target
def test_lintian_reports_no_error(packages, target):
    report = run("lintian", "--fail-on", "error", "--display-info", packages(target)[".deb"])
    assert not re.search("^[EW]:", report, re.M), report


def test_the_unpacked_package_is_small_and_runs_the_demo(packages, tmp_path):
    run("dpkg-deb", "--extract", packages("host")[".deb"], tmp_path)
    program = tmp_path / "usr/bin/spectrad"
    assert program.stat().st_size < 5 * 2**20
    assert_runs_demo([program], tmp_path)
    assert_draws([program], tmp_path)
    assert "Bitstream Vera" in (tmp_path / "usr/share/doc/spectrad/copyright").read_text()
    assert_has_manual(tmp_path / "usr/share/doc/spectrad")
    assert_imports_client(tmp_path / "usr/lib/python3/dist-packages")


@pytest.mark.armv7
def test_debian_13_has_the_dependencies_and_runs_the_demo(packages, tmp_path):
    """On armhf, where that release also changed the size of time_t."""
    deb, root = packages("armv7")[".deb"], tmp_path / "root"
    unpack_debian("armhf", "trixie", root, deb)
    run("dpkg-deb", "--extract", deb, root)
    emulator = ["qemu-arm", "-cpu", "cortex-a15", "-L", root]
    assert_runs_demo([*emulator, root / "usr/bin/spectrad"], tmp_path)
    assert_draws([*emulator, root / "usr/bin/spectrad"], tmp_path)


@pytest.fixture
def archive(packages, tmp_path):
    run("tar", "-xf", packages("armv7")[".gz"], "--strip-components=1", "-C", tmp_path)
    return tmp_path


@pytest.mark.armv7
def test_the_archive_has_the_manual_and_the_client(archive):
    assert_has_manual(archive / "share/doc/spectrad")
    assert_imports_client(archive / "share/spectrad/python")


def symbol_versions(elf):
    """Those that it defines, and those that it needs by library."""
    defined, _, wanted = run("objdump", "--private-headers", elf).partition("Version References:")
    parts = re.findall(r"required from (\S+):\n((?:    .*\n)+)", wanted)
    return (
        set(re.findall(r"^\d+ 0x\w+ 0x\w+ (\S+)", defined, re.M)),
        {soname: set(re.findall(r"(\S+)$", rows, re.M)) for soname, rows in parts},
    )


@pytest.mark.armv7
def test_the_archive_needs_nothing_of_the_system_but_kernel_4_4(archive):
    for elf in (archive / "libexec/spectrad", *(archive / "lib").iterdir()):
        assert all((archive / "lib" / soname).exists() for soname in needed(elf)), elf
        for soname, versions in symbol_versions(elf)[1].items():
            assert versions <= symbol_versions(archive / "lib" / soname)[0], (elf, soname)
    for elf in ("libexec/spectrad", "lib/libc.so.6"):
        kernel = re.search(r"OS: Linux, ABI: (\d+)\.(\d+)", run("readelf", "-n", archive / elf))
        assert tuple(map(int, kernel.groups())) <= (4, 4)


@pytest.mark.armv7
def test_the_archive_has_the_symbol_versions_of_debian_9_and_10(archive):
    """The newest that a driver built there can ask for: glibc 2.24 and 2.28, GCC 6 and 8."""
    for soname, versions in {
        "libc.so.6": {"GLIBC_2.4", "GLIBC_2.24", "GLIBC_2.28"},
        "libm.so.6": {"GLIBC_2.4", "GLIBC_2.24", "GLIBC_2.28"},
        "libpthread.so.0": {"GLIBC_2.4", "GLIBC_2.18", "GLIBC_2.28"},
        "libdl.so.2": {"GLIBC_2.4"},
        "librt.so.1": {"GLIBC_2.4", "GLIBC_2.7"},
        "libgcc_s.so.1": {"GCC_3.5", "GCC_4.7.0", "GCC_7.0.0"},
        "libstdc++.so.6": {"GLIBCXX_3.4.22", "GLIBCXX_3.4.25", "CXXABI_1.3.11", "CXXABI_ARM_1.3.3"},
    }.items():
        assert versions <= symbol_versions(archive / "lib" / soname)[0], soname


@pytest.mark.armv7
def test_the_archive_has_the_licence_of_all_that_it_bundles(archive):
    notices = (archive / "licences/libraries").read_text()
    for library in (archive / "lib").glob("*.so*"):
        assert re.search(rf"^(\S+, )*{re.escape(library.name.split('.so')[0])}", notices, re.M)
    cited = {name.rstrip(".") for name in re.findall(r"common-licenses/([\w.-]+)", notices)}
    assert "LGPL-2.1" in cited and "Bitstream Vera" in notices
    assert cited <= {file.name for file in (archive / "licences").iterdir()}
    assert (archive / "licences/spectrad").read_text() == (ROOT / "LICENSE").read_text()
