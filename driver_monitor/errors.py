"""The failures that a user can put right. The command line prints them as one line."""


class MonitorError(Exception):
    """A failure whose message names the cause and the fix."""

    exit_code = 1


class InputError(MonitorError):
    """A bad setting, source, model or data set."""

    exit_code = 2
