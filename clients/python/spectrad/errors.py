"""What can go wrong in talking to a daemon."""


class Error(Exception):
    """The base of this package's errors."""


class Timeout(Error, TimeoutError):
    """Nothing came in time. The text gives the cause, where that is known."""


class ProtocolError(Error):
    """What came is not in version 1 of spectrad's format."""


class PipelineFailed(Error):
    """A pipeline that was being read to its end has failed."""


class ControlError(Error):
    """The daemon refused a request. `code` is "invalid", or "failed" if it may work later."""

    def __init__(self, text: str, code: str = "failed") -> None:
        super().__init__(text)
        self.code = code
