"""A driver monitor: grey camera frames in, the driver's state out."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from driver_monitor.config import Settings, load_settings
    from driver_monitor.errors import InputError, MonitorError
    from driver_monitor.messages.client import PublisherSilentError, Subscriber
    from driver_monitor.messages.schema import DriverState
    from driver_monitor.messages.vss import to_vss
    from driver_monitor.monitor import Monitor

__all__ = [
    "DriverState",
    "InputError",
    "Monitor",
    "MonitorError",
    "PublisherSilentError",
    "Settings",
    "Subscriber",
    "load_settings",
    "to_vss",
]


def __getattr__(name: str) -> object:
    """Import on first use, so that a subscriber or `--help` does not load OpenCV and dlib."""
    if name in __all__:
        for module in ("errors", "messages.client", "messages.vss", "config", "monitor"):
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
