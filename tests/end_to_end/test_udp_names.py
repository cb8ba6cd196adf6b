"""A `udp` source that listens on a name hears every address that the name has."""

import socket

import pytest

from harness import free_port, wait_until
from own_disk import replace_system_file

HOSTS = "::1 localhost\n127.0.0.1 localhost\n127.0.0.1 localhost\n127.0.0.2 localhost\n"


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.2", "::1"])
def test_each_address_of_localhost_is_heard(host, address):
    replace_system_file(host, "/etc/hosts", HOSTS)
    port = free_port()
    source = {"type": "udp", "listen": f"localhost:{port}", "format": "cu8", "sample_rate": "10k"}
    _, subscriber = host.launch(source, fft={"size": 64}, spectrum={"average": 4})

    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM) as udp:

        def heard():
            udp.sendto(bytes(range(200)) * 2, (address, port))
            return subscriber.socket.poll(0) and subscriber.receive().kind == "spectrum"

        wait_until(heard, "a spectrum")
    assert subscriber.spectra()[0]["frames"] == 4
