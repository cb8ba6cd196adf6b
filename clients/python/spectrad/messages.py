"""What a daemon publishes. Fields have the names and meanings that they have on the wire."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import ProtocolError
from .fields import build, parse_object

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


@dataclass(kw_only=True, eq=False)
class Message:
    """Any message. One on a topic that this client does not know is of just this class."""

    topic: str = field(repr=False)
    node: str
    pipeline: str
    run: str = field(repr=False)
    time_ns: int
    header: dict[str, Any] = field(repr=False)
    """Every field as it came, those newer than this client included."""
    restarted: bool = False
    """The pipeline has started anew since the last message on this topic."""

    @property
    def time(self) -> datetime:
        """`time_ns` in UTC, to the microsecond."""
        return _EPOCH + timedelta(microseconds=self.time_ns // 1000)


@dataclass(kw_only=True, eq=False)
class Spectrum(Message):
    """One trace of one spectrum, or of one range of a sweep. `db[i]` is the level at `hz[i]`."""

    trace: str
    sequence: int
    first_sample: int
    frames: int
    lost_samples: int
    center_hz: float
    sample_rate_hz: float
    start_hz: float
    step_hz: float
    bins: int
    fft_size: int
    window: str
    rbw_hz: float
    unit: str
    backend: str
    duration_s: float | None = None
    gain_db: float | str | None = None
    tuning: int = 0
    joined_bins: int = 1
    """Above 1, each bin is the greatest of that many, so their powers cannot be added up."""
    sweep: int | None = None
    range: int = 0
    ranges: int = 1
    db: NDArray[np.float32] = field(repr=False)
    missed: int = 0
    """How many spectra on this topic did not reach this subscriber, just before this one."""

    @cached_property
    def hz(self) -> NDArray[np.float64]:
        """The centre of each bin."""
        return self.start_hz + self.step_hz * np.arange(self.bins, dtype=np.float64)


@dataclass(kw_only=True, eq=False)
class Sweep:
    """One trace of every range of a sweep, in ascending order."""

    ranges: list[Spectrum]
    missed: int
    """How many sweeps did not reach this subscriber whole, just before this one."""
    restarted: bool

    @property
    def time(self) -> datetime:
        """When the sweep began."""
        return self.ranges[0].time

    @cached_property
    def hz(self) -> NDArray[np.float64]:
        """The ranges' axes, joined. It jumps from each range to the next."""
        return np.concatenate([each.hz for each in self.ranges])

    @cached_property
    def db(self) -> NDArray[np.float32]:
        return np.concatenate([each.db for each in self.ranges])


@dataclass(kw_only=True, eq=False)
class Status(Message):
    state: str
    reason: str | None = None
    backend: str
    device: str
    fallback_reason: str | None = None
    samples_in: int
    samples_lost: int
    samples_discarded: int
    spectra: int
    spectra_withheld: int
    load: float
    clipped_fraction: float
    gain_db: float | str | None = None
    tuning: int = 0
    signals: int | None = None
    signals_open: int | None = None
    signals_dropped: int | None = None
    channel_unit: str | None = None
    channels: list[dict[str, Any]] = field(default_factory=list)
    noise_floor_db: float | None = None
    noise_floor_unit: str | None = None
    alarms: list[dict[str, Any]] = field(default_factory=list)
    logs: list[dict[str, Any]] = field(default_factory=list)
    histories: list[dict[str, Any]] = field(default_factory=list)
    endpoints: list[dict[str, Any]] = field(default_factory=list)
    clips: list[dict[str, Any]] = field(default_factory=list)


@dataclass(kw_only=True, eq=False)
class Event(Message):
    """The fields of its kind are in `header`."""

    kind: str


@dataclass(kw_only=True, eq=False)
class Signal(Event):
    """`kind` is "signal_started" for one that goes on, and "signal" once it has ended."""

    id: int | str
    duration_s: float
    center_hz: float
    bandwidth_hz: float
    peak_db: float
    unit: str | None = None
    intermittent: bool = False


@dataclass(kw_only=True, eq=False)
class Alarm(Event):
    """`state` is "raised" or "cleared", and `time` is when the condition for that began."""

    name: str
    state: str
    level_db: float
    unit: str


@dataclass
class _ByteScale:
    offset_db: float
    step_db: float


def _levels(header: dict[str, Any], payload: bytes) -> NDArray[np.float32]:
    if header.get("dtype") == "|u1" and header.get("bins") == len(payload):
        scale = build(_ByteScale, header)
        steps = np.frombuffer(payload, np.uint8).astype(np.float64)
        return (scale.offset_db + scale.step_db * steps).astype(np.float32)
    if header.get("dtype") != "<f4" or header.get("bins") != len(payload) / 4:
        raise ProtocolError("its payload is not 'bins' values of float32 or of bytes")
    return np.frombuffer(payload, "<f4").astype(np.float32)  # A copy, so that it is writable.


def decode(parts: list[bytes]) -> Message:
    if len(parts) != 3:
        raise ProtocolError(f"it has {len(parts)} part(s), not 3; is the framing 'raw'?")
    topic, header = parts[0].decode(errors="replace"), parse_object(parts[1])
    given: dict[str, Any] = {"topic": topic, "header": header, "restarted": False}
    if topic.startswith("spectrum/"):
        return build(Spectrum, header, db=_levels(header, parts[2]), missed=0, **given)
    if topic.startswith("status/"):
        return build(Status, header, **given)
    if topic.startswith("event/"):
        kinds = {"signal": Signal, "signal_started": Signal, "alarm": Alarm}
        return build(kinds.get(str(header.get("kind")), Event), header, **given)
    return build(Message, header, **given)
