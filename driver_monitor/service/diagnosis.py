"""What `doctor` checks, in the order in which one thing rests on another."""

import platform
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from driver_monitor.errors import MonitorError
from driver_monitor.service.libraries import LIBRARIES, check_library

SERVICE_SETTINGS = Path("/etc/driver-monitor/settings.toml")


class Finding(NamedTuple):
    """The text of a failure ends in its fix."""

    verdict: Literal["ok", "FAIL"]
    subject: str
    text: str


def diagnose(config: Path | None, flags: Mapping[str, object]) -> Iterator[Finding]:
    """Each finding as it is made. It stops where the rest could only fail for the same reason."""
    yield Finding("ok", "python", f"{platform.python_version()} on {platform.machine()}")
    libraries = [_find(module, partial(check_library, module)) for module in LIBRARIES]
    yield from libraries
    if any(finding.verdict == "FAIL" for finding in libraries):
        return
    from driver_monitor.config import load_settings
    from driver_monitor.service.checkup import Checkup

    config = config or (SERVICE_SETTINGS if SERVICE_SETTINGS.exists() else None)
    try:
        settings = load_settings(config, **flags)
    except MonitorError as error:
        yield Finding("FAIL", "settings", str(error))
        return
    yield Finding("ok", "settings", str(config or "the defaults"))
    of_service, source_named = config == SERVICE_SETTINGS, flags["source"] is not None
    checkup = Checkup(settings, of_service=of_service, source_named=source_named)
    for subject, check in checkup.checks():
        yield _find(subject, check)


def _find(subject: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding("ok", subject, check())
    except MonitorError as error:
        return Finding("FAIL", subject, str(error))
    except OSError as error:
        return Finding("FAIL", subject, f"{error}: check its permissions, or try with sudo")
