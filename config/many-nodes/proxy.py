#!/usr/bin/python3
"""ZeroMQ's stock XSUB/XPUB proxy: nodes connect to one side, and subscribers to the other."""

import argparse
import signal
from pathlib import Path
from typing import Any

import zmq
import zmq.auth
from zmq.auth.thread import ThreadAuthenticator


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", default="tcp://127.0.0.1:5556", metavar="ENDPOINT")
    parser.add_argument("--subscribers", default="tcp://127.0.0.1:5555", metavar="ENDPOINT")
    parser.add_argument("--secret-key", type=Path, metavar="FILE", help="turns CURVE on")
    parser.add_argument("--allowed-clients", type=Path, metavar="FOLDER", help="of .key files")
    parser.add_argument("--queue", type=int, default=200, help="messages for each subscriber")
    arguments = parser.parse_args()
    if arguments.queue < 4:
        parser.error("--queue must be at least 4")
    if bool(arguments.secret_key) != bool(arguments.allowed_clients):
        parser.error("CURVE needs both --secret-key and --allowed-clients")

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # There is nothing to save.
    context: Any = zmq.Context()
    nodes, subscribers = context.socket(zmq.XSUB), context.socket(zmq.XPUB)
    # With less room on the way in, a burst waits at its node and does not overrun a good reader.
    nodes.rcvhwm, subscribers.sndhwm = arguments.queue // 4, arguments.queue
    # Queues count messages, which may be huge. So a subscriber that takes nothing is also dropped.
    subscribers.tcp_maxrt = 5000
    for side in (nodes, subscribers):
        side.tcp_keepalive, side.tcp_keepalive_idle = 1, 60
    nodes.ipv6, subscribers.ipv6 = "[" in arguments.nodes, "[" in arguments.subscribers
    if arguments.secret_key:
        gatekeeper = ThreadAuthenticator(context)
        gatekeeper.start()
        gatekeeper.configure_curve(location=str(arguments.allowed_clients))
        for side in (nodes, subscribers):
            side.curve_secretkey = zmq.auth.load_certificate(arguments.secret_key)[1]
            side.curve_server = True
    nodes.bind(arguments.nodes)
    subscribers.bind(arguments.subscribers)
    zmq.proxy(nodes, subscribers)


if __name__ == "__main__":
    main()
