"""Joining the ranges of a sweep, which come as one spectrum each."""

import math

from .messages import Message, Spectrum, Sweep


class SweepJoiner:
    def __init__(self) -> None:
        self._open: dict[str, list[Spectrum]] = {}  # By topic.
        self._last: dict[str, tuple[str, int]] = {}  # The run, and the next sequence.

    def add(self, message: Message) -> Sweep | None:
        """Returns the sweep that this message completes."""
        if not isinstance(message, Spectrum):
            return None
        ranges = self._open.pop(message.topic, [])
        if ranges and (ranges[0].run, ranges[0].sweep) != (message.run, message.sweep):
            ranges = []
        if message.range != len(ranges):
            return None
        ranges.append(message)
        if len(ranges) < message.ranges:
            self._open[message.topic] = ranges
            return None

        run, expected = self._last.get(message.topic, (message.run, ranges[0].sequence))
        self._last[message.topic] = (message.run, message.sequence + 1)
        restarted = run != message.run
        skipped = max(0, ranges[0].sequence - (0 if restarted else expected))
        return Sweep(ranges=ranges, missed=math.ceil(skipped / len(ranges)), restarted=restarted)
