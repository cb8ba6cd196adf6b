"""Receiving what a daemon publishes."""

import time
from collections.abc import Callable, Iterator
from typing import TypeVar

import zmq

from .errors import PipelineFailed, ProtocolError, Timeout
from .link import Curve, Link, deadline_after, log
from .messages import Event, Message, Spectrum, Status, Sweep, decode
from .retunes import is_outdated
from .sweeps import SweepJoiner

Item = TypeVar("Item")


class Subscriber:
    """Connects in the background, and again whenever the daemon has been away. For one thread.

    `pipeline`, `trace` and `node` narrow what it takes. With `spectra=False` only status and events
    cross the network. `queue` is how many messages may wait here; more wait in the daemon.

    Each iterator takes `timeout`, the longest wait in seconds for its next item, and `until_end`,
    which ends it once every pipeline that has been heard has finished. They share one stream, and
    each discards what it does not yield: use `messages` to have everything.
    """

    def __init__(
        self,
        endpoint: str = "tcp://127.0.0.1:5555",
        *,
        pipeline: str | None = None,
        trace: str | None = None,
        node: str | None = None,
        spectra: bool = True,
        curve: Curve | None = None,
        queue: int = 16,
    ) -> None:
        if queue < 1:
            raise ValueError("queue must be at least 1")
        self.status: dict[tuple[str, str], Status] = {}
        """The latest of each (node, pipeline), whichever iterator is in use."""
        self.ignored = 0
        """How many messages were not spectrad's. The first is logged, with the reason."""
        self._wanted = {"pipeline": pipeline, "trace": trace, "node": node}
        self._places: dict[str, tuple[str, int]] = {}  # By topic: the run, and the next sequence.
        self._going: dict[tuple[str, str], bool] = {}  # By node and pipeline.
        self._joiner = SweepJoiner()
        self._foreign: str | None = None
        self._link = Link(zmq.SUB, endpoint, curve, rcvhwm=queue)
        for prefix in _prefixes(pipeline, trace, node, spectra):
            self._link.socket.subscribe(prefix)

    def receive(self, timeout: float | None = None) -> Message:
        """The next message of any kind. After a `Timeout` the subscriber is still good."""
        return next(self.messages(timeout))

    def messages(self, timeout: float | None = None, until_end: bool = False) -> Iterator[Message]:
        return self._each("message", lambda message: message, timeout, until_end)

    def spectra(self, timeout: float | None = None, until_end: bool = False) -> Iterator[Spectrum]:
        return self._each("spectrum", _only(Spectrum), timeout, until_end)

    def sweeps(self, timeout: float | None = None, until_end: bool = False) -> Iterator[Sweep]:
        """Whole sweeps only. A spectrum that is not swept counts as a sweep of one range."""
        return self._each("sweep", self._joiner.add, timeout, until_end)

    def statuses(self, timeout: float | None = None, until_end: bool = False) -> Iterator[Status]:
        return self._each("status", _only(Status), timeout, until_end)

    def events(self, timeout: float | None = None, until_end: bool = False) -> Iterator[Event]:
        return self._each("event", _only(Event), timeout, until_end)

    def close(self) -> None:
        self._link.close()

    def __enter__(self) -> "Subscriber":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _each(
        self,
        what: str,
        pick: Callable[[Message], Item | None],
        timeout: float | None,
        until_end: bool,
    ) -> Iterator[Item]:
        deadline = deadline_after(timeout)
        # What is queued when the time is up may hold the item, but a flood must not keep us here.
        grace_s = 0.1
        while self._link.wait(zmq.POLLIN, deadline) and time.monotonic() < deadline + grace_s:
            if (message := self._take()) is None:
                continue
            if (item := pick(message)) is not None:
                yield item
                deadline = deadline_after(timeout)
            if until_end and isinstance(message, Status):
                if message.state == "failed":
                    raise PipelineFailed(f"pipeline {message.pipeline!r} failed: {message.reason}")
                if not any(self._going.values()):
                    return
        raise Timeout(f"no {what} from {self._link.endpoint} in {timeout} s: {self._why_silent()}")

    def _take(self) -> Message | None:
        try:
            message = decode(self._link.socket.recv_multipart())
        except ProtocolError as error:
            self._foreign = f"a message was not spectrad's: {error}"
            if self.ignored == 0:
                log.warning("%s: %s", self._link.endpoint, self._foreign)
            self.ignored += 1
            return None
        self._foreign = None
        for key, wanted in self._wanted.items():
            if wanted is not None and message.header.get(key, wanted) != wanted:
                return None
        if is_outdated(message):
            self._pass_over(message)
            return None
        self._follow(message)
        return message

    def _pass_over(self, message: Message) -> None:
        """It does not count as missed, and leaves the news of a restart to the next."""
        run, expected = self._places.get(message.topic, (None, 0))
        if run == message.run:
            self._places[message.topic] = (run, expected + 1)

    def _follow(self, message: Message) -> None:
        run, expected = self._places.get(message.topic, (None, 0))
        message.restarted = run is not None and run != message.run
        who = (message.node, message.pipeline)
        if isinstance(message, Spectrum):
            if run is not None:
                message.missed = max(0, message.sequence - (0 if message.restarted else expected))
            expected = message.sequence + 1
            self._going[who] = True
        elif isinstance(message, Status):
            self.status[who] = message
            self._going[who] = message.state not in ("finished", "failed")
        self._places[message.topic] = (message.run, expected)

    def _why_silent(self) -> str:
        states = [
            f"{each.pipeline!r} is {each.state}" + (f" ({each.reason})" if each.reason else "")
            for each in self.status.values()
        ]
        unheard = "it is connected, but has heard no pipeline that it asked for"
        return self._link.trouble or self._foreign or ", ".join(states) or unheard


def _only(kind: type[Item]) -> Callable[[Message], Item | None]:
    return lambda message: message if isinstance(message, kind) else None


def _prefixes(
    pipeline: str | None, trace: str | None, node: str | None, spectra: bool
) -> list[str]:
    """As narrow as a prefix can be, so that what is not wanted stays off the network."""

    def prefix(*names: str | None) -> str:
        known = names[: names.index(None)] if None in names else names
        return "".join(f"{name}/" for name in known)

    if spectra and pipeline is None:
        return [""]
    others = [prefix("status", pipeline, node), prefix("event", pipeline, node)]
    return others + [prefix("spectrum", pipeline, trace, node)] * spectra
