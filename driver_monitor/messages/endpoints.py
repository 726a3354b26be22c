"""Where the daemon and its subscribers meet."""

import os
import re
from pathlib import Path

from driver_monitor.errors import InputError

SERVICE_ENDPOINT = "ipc:///run/driver-monitor/state.sock"
_LOOPBACK = re.compile(r"tcp://(127(\.\d{1,3}){3}|localhost|\[::1\]):\d+")
_MAX_PATH_BYTES = 107  # sockaddr_un.sun_path, less its closing zero.


def user_endpoint() -> str:
    """The default for a daemon that is run by hand, in a folder that only its user can write."""
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    folder = Path(runtime) if runtime else Path.home() / ".local/state"
    return f"ipc://{folder}/driver-monitor/state.sock"


def is_local(endpoint: str) -> bool:
    """Whether only this computer can be at the other end."""
    return endpoint.startswith("ipc://") or bool(_LOOPBACK.fullmatch(endpoint))


def socket_path(endpoint: str) -> Path | None:
    """The file of an `ipc://` endpoint, or None for a `tcp://` one."""
    transport, _, address = endpoint.partition("://")
    if transport not in ("ipc", "tcp") or not address:
        raise InputError(f"bad endpoint {endpoint!r}: write ipc:///path or tcp://127.0.0.1:5555")
    if transport == "tcp":
        return None
    if address.startswith(("@", "*")):
        raise InputError(f"{endpoint} has no file to keep other users out: give a path")
    if len(os.fsencode(address)) > _MAX_PATH_BYTES:
        raise InputError(f"the path of {endpoint} is over {_MAX_PATH_BYTES} bytes: shorten it")
    return Path(address)
