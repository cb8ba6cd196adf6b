import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "mqtt_rigs", "oracle")

from harness import make_program  # noqa: E402
from live_rigs import RtlTcpServer  # noqa: E402
from mqtt_rigs import Broker  # noqa: E402


def serve(target, folder):
    program = make_program(target, folder)
    yield program
    program.close()


@pytest.fixture
def host(tmp_path):
    yield from serve("host", tmp_path)


@pytest.fixture
def armv7(tmp_path):
    """The armv7 build under qemu. A test that takes it is marked `armv7`."""
    yield from serve("armv7", tmp_path)


@pytest.fixture(params=["host", pytest.param("armv7", marks=pytest.mark.armv7)])
def each_build(request, tmp_path):
    yield from serve(request.param, tmp_path)


@pytest.fixture
def broker(tmp_path):
    """A mosquitto that the test starts."""
    broker = Broker(tmp_path)
    yield broker
    broker.stop()


@pytest.fixture
def recordings():
    """The folder of real captures. A test that takes it is marked `recordings`."""
    return Path(os.environ["SPECTRAD_RECORDINGS"]).resolve()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for name in {"armv7", "recordings"} & set(item.fixturenames):
            item.add_marker(name)


@pytest.fixture
def server(tmp_path):
    rig = RtlTcpServer(tmp_path)
    yield rig
    rig.kill()
