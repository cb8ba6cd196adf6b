"""What `Control` tells each `Subscriber` of this process."""

from .messages import Message, Spectrum

_latest: dict[str, int] = {}  # By run.


def note_retune(run: str, tuning: int) -> None:
    _latest[run] = max(tuning, _latest.get(run, 0))


def is_outdated(message: Message) -> bool:
    """Whether it is a spectrum from before a retune that this process has asked for."""
    return isinstance(message, Spectrum) and message.tuning < _latest.get(message.run, 0)
