"""A client for the spectrad daemon.

    with spectrad.Subscriber("tcp://127.0.0.1:5555", trace="mean") as subscriber:
        for spectrum in subscriber.spectra(timeout=5):
            print(spectrum.time, spectrum.hz[spectrum.db.argmax()])
"""

from .averaging import average
from .control import Clip, Control, DaemonStatus, Reloaded, Tuning
from .errors import ControlError, Error, PipelineFailed, ProtocolError, Timeout
from .link import Curve
from .messages import Alarm, Event, Message, Signal, Spectrum, Status, Sweep
from .subscriber import Subscriber

__all__ = [
    "Alarm",
    "Clip",
    "Control",
    "ControlError",
    "Curve",
    "DaemonStatus",
    "Error",
    "Event",
    "Message",
    "PipelineFailed",
    "ProtocolError",
    "Reloaded",
    "Signal",
    "Spectrum",
    "Status",
    "Subscriber",
    "Sweep",
    "Timeout",
    "Tuning",
    "average",
]
