"""The PUB socket."""

import errno
import fcntl
import os
import re
import socket
from contextlib import ExitStack
from pathlib import Path

import zmq

from driver_monitor.config import CurveSettings
from driver_monitor.errors import InputError
from driver_monitor.messages.endpoints import is_local, socket_path, user_endpoint
from driver_monitor.messages.schema import DriverState

_PORT = re.compile(r"tcp://.+:[1-9]\d*")
_QUEUE = 64  # Messages kept for a subscriber that does not read. Further ones are dropped.
_LINGER_MS = 150  # Long enough for `stopped` to leave.
_MAX_RECEIVED_BYTES = 1024  # A subscriber sends only its handshake and an empty topic.


class Publisher:
    """Owns an endpoint until it is closed. Sending never waits for a subscriber."""

    def __init__(self, endpoint: str | None = None, curve: CurveSettings | None = None) -> None:
        self.endpoint = endpoint or user_endpoint()
        path = check_endpoint(self.endpoint, curve)
        with ExitStack() as resources:
            try:
                if path:
                    if endpoint is None:
                        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    self._claim(path, resources)
                self._open(curve, resources)
                self._socket.bind(self.endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:"))
                if path:
                    path.chmod(0o660)  # Connecting takes the right to write.
            except (OSError, zmq.ZMQError) as error:
                if error.errno in (errno.EADDRINUSE, errno.EAGAIN):
                    raise _busy(self.endpoint) from error
                raise InputError(
                    f"cannot bind {self.endpoint} ({os.strerror(error.errno or 0)}): "
                    "choose another --endpoint"
                ) from error
            self._resources = resources.pop_all()

    def _claim(self, path: Path, resources: ExitStack) -> None:
        # Whoever could open the lock could hold it, and so keep the daemon from starting.
        lock = os.open(f"{path}.lock", os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        resources.callback(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        check_unused(path)

    def _open(self, curve: CurveSettings | None, resources: ExitStack) -> None:
        context = resources.enter_context(zmq.Context())
        guarded = resources.enter_context(ExitStack())  # It must outlast the socket.
        self._socket = resources.enter_context(context.socket(zmq.PUB))
        self._socket.sndhwm, self._socket.linger = _QUEUE, _LINGER_MS
        self._socket.maxmsgsize = _MAX_RECEIVED_BYTES
        self._socket.ipv6 = "[" in self.endpoint
        if curve and curve.secret_key and curve.allowed_keys:
            from driver_monitor.messages.curve import guard

            guarded.enter_context(guard(self._socket, curve.secret_key, curve.allowed_keys))

    def send(self, state: DriverState) -> None:
        """Publish a state as one JSON object."""
        self._socket.send(state.to_json())

    def close(self) -> None:
        """Let the last message leave, and give the endpoint up."""
        self._resources.close()


def check_endpoint(endpoint: str, curve: CurveSettings | None) -> Path | None:
    """Refuse an endpoint that is not safe to publish on. Gives its file, if it has one."""
    if path := socket_path(endpoint):
        return path
    if not _PORT.fullmatch(endpoint) or int(endpoint.rpartition(":")[2][:6]) >= 2**16:
        raise InputError(f"{endpoint} has no port from 1 to 65535: write tcp://127.0.0.1:5555")
    if not is_local(endpoint) and not (curve and curve.secret_key):
        raise InputError(
            f"{endpoint} is not a port on loopback, so it needs CURVE: make keys with "
            "driver-monitor keys, and set curve.secret_key and curve.allowed_keys"
        )
    return None


def check_unused(path: Path) -> None:
    """libzmq deletes whatever is at a socket's path, so make sure that it is nobody's."""
    if path.exists() and not path.is_socket():
        raise InputError(f"{path} exists and is not a socket: choose another --endpoint")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if probe.connect_ex(str(path)) not in (errno.ENOENT, errno.ECONNREFUSED):
            raise _busy(f"ipc://{path}")


def _busy(endpoint: str) -> InputError:
    return InputError(
        f"{endpoint} is in use: stop the program that has it, or choose another --endpoint"
    )
