"""A ZeroMQ connection that knows why it is down, and does not give up."""

import contextlib
import logging
import math
import os
import time
import uuid
from dataclasses import dataclass

import zmq
from zmq.auth.certs import load_certificate
from zmq.utils.monitor import recv_monitor_message

log = logging.getLogger("spectrad")

_CHECK_KEYS = "the handshake failed: check the CURVE keys at both ends"
_REFUSALS: dict[int, str] = {
    zmq.EVENT_HANDSHAKE_FAILED_AUTH: "it does not admit this key",
    zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL: _CHECK_KEYS,
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL: _CHECK_KEYS,
}
_CHANGES = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED
_REDIAL_S = 2.0


@dataclass(frozen=True)
class Curve:
    """Files from `spectrad keygen`: your own .key_secret, and the daemon's .key."""

    secret_key: str | os.PathLike[str]
    server_key: str | os.PathLike[str]

    def apply_to(self, socket: "zmq.Socket[bytes]") -> None:
        public, secret = load_certificate(os.fspath(self.secret_key))
        if secret is None:
            raise ValueError(f"{self.secret_key} has no secret key; give the .key_secret file")
        socket.curve_publickey, socket.curve_secretkey = public, secret
        socket.curve_serverkey = load_certificate(os.fspath(self.server_key))[0]


def deadline_after(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def _events_of(socket: "zmq.Socket[bytes]") -> "zmq.Socket[bytes]":
    channel = f"inproc://spectrad-{uuid.uuid4()}"
    socket.monitor(channel, _CHANGES | sum(_REFUSALS))
    events: "zmq.Socket[bytes]" = socket.context.socket(zmq.PAIR)
    events.rcvhwm = 0  # They are read only during a wait, and a full queue would block ZeroMQ.
    events.connect(channel)
    return events


class Link:
    def __init__(self, kind: int, endpoint: str, curve: Curve | None, **options: int) -> None:
        self.endpoint = endpoint
        self.socket: "zmq.Socket[bytes]" = zmq.Context.instance().socket(kind)
        self._events = _events_of(self.socket)
        self._linked = False
        self._refusal: str | None = None
        self._redial_at = math.inf
        # A subscriber sends nothing, so only probes can tell that a board has lost its power.
        options.update(tcp_keepalive=1, tcp_keepalive_idle=10, tcp_keepalive_intvl=5)
        options.update(tcp_keepalive_cnt=3, linger=0, ipv6=endpoint.startswith("tcp://["))
        options.update(reconnect_ivl_max=1000)
        try:
            for name, value in options.items():
                setattr(self.socket, name, value)
            if curve:
                curve.apply_to(self.socket)
            self._connect()
        except BaseException:
            self.close()
            raise

    @property
    def trouble(self) -> str | None:
        """Why there is no connection. None if there is one."""
        return None if self._linked else self._refusal or "no connection; is the daemon running?"

    def wait(self, event: int, deadline: float) -> bool:
        """Waits for zmq.POLLIN or zmq.POLLOUT. False if the deadline comes first."""
        while True:
            self._tend()
            left_s = min(max(deadline - time.monotonic(), 0), 0.25)
            if self.socket.poll(math.ceil(1000 * left_s), event):
                return True
            if time.monotonic() >= deadline:
                self._tend()
                return False

    def close(self) -> None:
        if not self.socket.closed:
            self.socket.disable_monitor()
            self._events.close(0)
            self.socket.close(0)

    def __del__(self) -> None:
        # An event that finds its reader closed would block every socket of the process.
        self.close()

    def _connect(self) -> None:
        try:
            self.socket.connect(self.endpoint)
        except zmq.ZMQError as error:
            example = "such as 'tcp://127.0.0.1:5555'"
            raise ValueError(f"{self.endpoint!r} is not an endpoint, {example}") from error

    def _tend(self) -> None:
        while self._events.poll(0):
            self._note(recv_monitor_message(self._events)["event"])
        # ZeroMQ gives up for good once a key is refused, but the daemon may yet admit it.
        if time.monotonic() >= self._redial_at:
            self._redial_at = math.inf
            with contextlib.suppress(zmq.ZMQError):  # It may have forgotten the endpoint.
                self.socket.disconnect(self.endpoint)
            self._connect()

    def _note(self, event: int) -> None:
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            self._linked, self._refusal, self._redial_at = True, None, math.inf
        elif event == zmq.EVENT_DISCONNECTED:
            self._linked, self._redial_at = False, time.monotonic() + _REDIAL_S
        elif event == zmq.EVENT_CONNECT_RETRIED:  # ZeroMQ is trying again by itself.
            self._redial_at = math.inf
        elif event in _REFUSALS and self._refusal != _REFUSALS[event]:
            self._refusal = _REFUSALS[event]
            log.warning("%s: %s; trying again", self.endpoint, self._refusal)
