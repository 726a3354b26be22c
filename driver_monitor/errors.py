"""The failures that a user can put right. The command line prints them as one line."""

from collections.abc import Callable
from importlib.util import find_spec


class MonitorError(Exception):
    """A failure whose message names the cause and the fix."""

    exit_code = 1


class InputError(MonitorError):
    """A bad setting, source, model or data set."""

    exit_code = 2


Report = Callable[[InputError], None]
"""Takes a bad input that does not stop the others."""


def require_extra(extra: str, *modules: str) -> None:
    """Say how to get an optional library that is missing."""
    for module in modules:
        if find_spec(module) is None:
            raise InputError(
                f"{module} is not installed: in the checkout, run pip install '.[{extra}]'"
            )
