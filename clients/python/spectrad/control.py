"""Asking a daemon for its status, and to tune, capture or reload."""

import json
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Literal

import zmq

from .errors import ControlError, ProtocolError, Timeout
from .fields import build, parse_object
from .link import Curve, Link, deadline_after
from .messages import Status
from .retunes import note_retune

_LONGEST_HANDSHAKE_S = 10.0


@dataclass(kw_only=True)
class DaemonStatus:
    spectrad: str
    """The daemon's version."""
    node: str
    start_time_ns: int
    healthy: bool
    reload_error: str | None
    pipelines: dict[str, Status]
    """By name. Their `header` has more than a published status, such as `center_hz`."""
    reply: dict[str, Any] = field(repr=False)


@dataclass(kw_only=True)
class Tuning:
    pipeline: str
    center_hz: float
    gain: float | str | None
    confirmed: bool
    """The radio's values were read back. Over rtl_tcp they are only those requested."""
    warnings: list[str]
    gain_db: float | str | None = None
    """This, `run` and `tuning` are as in the spectra that follow."""
    run: str = ""
    tuning: int = 0


@dataclass(kw_only=True)
class Clip:
    path: str
    """Of the samples, on the daemon's machine. Their `.sigmf-meta` is beside them."""
    time_ns: int
    duration_s: float
    center_hz: float
    sample_rate_hz: float


@dataclass(kw_only=True)
class Reloaded:
    """The names of the pipelines, by what became of them."""

    kept: list[str]
    restarted: list[str]
    started: list[str]
    stopped: list[str]


@dataclass(frozen=True)
class Control:
    """Each request has a connection of its own, so there is nothing to close or to lock."""

    endpoint: str = "ipc:///run/spectrad/control"
    curve: Curve | None = None
    timeout: float = 60

    def status(self) -> DaemonStatus:
        reply = self.request("status")
        pipelines = [
            build(Status, each, topic="", header=each) for each in reply.get("pipelines", [])
        ]
        by_name = {each.pipeline: each for each in pipelines}
        return build(DaemonStatus, reply, pipelines=by_name, reply=reply)

    def tune(
        self,
        center_hz: float | None = None,
        *,
        gain: float | Literal["auto"] | None = None,
        pipeline: str | None = None,
    ) -> Tuning:
        """`gain` is in dB. `pipeline` is needed if there are several.

        From then on, no `Subscriber` of this process yields a spectrum of an earlier tuning.
        """
        fields = {"center_hz": center_hz, "gain": gain, "pipeline": pipeline}
        given = {name: value for name, value in fields.items() if value is not None}
        outcome = build(Tuning, self.request("tune", **given))
        note_retune(outcome.run, outcome.tuning)
        return outcome

    def capture(self, last_s: float | None = None, *, pipeline: str | None = None) -> list[Clip]:
        """Has each `iq` output write its latest samples, by default all that it holds."""
        fields = {"last_s": last_s, "pipeline": pipeline}
        given = {name: value for name, value in fields.items() if value is not None}
        return [build(Clip, each) for each in self.request("capture", **given).get("clips", [])]

    def reload(self) -> Reloaded:
        return build(Reloaded, self.request("reload"))

    def request(self, command: str, **fields: Any) -> dict[str, Any]:
        """Any command, one newer than this client included. Returns the reply as it came."""
        request = {"version": 1, "command": command, **fields}
        text = json.dumps(request, allow_nan=False, default=float)  # `float` takes numpy's numbers.
        answer = self._exchange(text.encode())
        try:
            reply = parse_object(answer)
        except ProtocolError as error:
            raise ProtocolError(f"{self.endpoint} does not answer as spectrad: {error}") from None
        if not reply.get("ok"):
            raise ControlError(reply.get("error", "refused"), reply.get("code", "failed"))
        return reply

    def _exchange(self, request: bytes) -> bytes:
        deadline = deadline_after(self.timeout)
        # With `immediate` nothing is queued for later, so we can tell whether it was sent.
        with closing(Link(zmq.REQ, self.endpoint, self.curve, immediate=True)) as link:
            if not link.wait(zmq.POLLOUT, min(deadline, deadline_after(_LONGEST_HANDSHAKE_S))):
                raise Timeout(f"cannot reach {self.endpoint}: {link.trouble}")
            link.socket.send(request, zmq.DONTWAIT)
            if not link.wait(zmq.POLLIN, deadline):
                late = "the request may yet take effect"
                raise Timeout(f"no reply from {self.endpoint} in {self.timeout} s; {late}")
            return link.socket.recv()
