"""The failures that a user can put right. The command line prints them as one line."""

from collections.abc import Callable


class MonitorError(Exception):
    """A failure whose message names the cause and the fix."""

    exit_code = 1


class InputError(MonitorError):
    """A bad setting, source, model or data set."""

    exit_code = 2


Report = Callable[[InputError], None]
"""Takes a bad input that does not stop the others."""
