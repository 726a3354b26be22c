"""The PUB socket."""

import errno
import fcntl
import os
import re
import socket
from contextlib import ExitStack
from pathlib import Path

import zmq

from driver_monitor.errors import InputError
from driver_monitor.messages.endpoints import socket_path, user_endpoint
from driver_monitor.messages.schema import DriverState

_LOOPBACK = re.compile(r"tcp://(127(\.\d{1,3}){3}|localhost|\[::1\]):[1-9]\d*")
_QUEUE = 64  # Messages kept for a subscriber that does not read. Further ones are dropped.
_LINGER_MS = 250  # Long enough for `stopped` to leave.


class Publisher:
    """Owns an endpoint until it is closed. Sending never waits for a subscriber."""

    def __init__(self, endpoint: str | None = None) -> None:
        self.endpoint = endpoint or user_endpoint()
        path = socket_path(self.endpoint)
        if path is None and not _LOOPBACK.fullmatch(self.endpoint):
            raise InputError(
                f"{self.endpoint} is not a port on loopback, and messages are not encrypted: "
                "write tcp://127.0.0.1:PORT or ipc:///path"
            )
        with ExitStack() as resources:
            try:
                if path:
                    if endpoint is None:
                        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    self._claim(path, resources)
                context = resources.enter_context(zmq.Context())
                self._socket = resources.enter_context(context.socket(zmq.PUB))
                self._socket.sndhwm, self._socket.linger = _QUEUE, _LINGER_MS
                self._socket.ipv6 = "[" in self.endpoint
                self._socket.bind(self.endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:"))
            except (OSError, zmq.ZMQError) as error:
                if error.errno in (errno.EADDRINUSE, errno.EAGAIN):
                    raise self._busy() from error
                raise InputError(
                    f"cannot bind {self.endpoint} ({os.strerror(error.errno or 0)}): "
                    "choose another --endpoint"
                ) from error
            self._resources = resources.pop_all()

    def _claim(self, path: Path, resources: ExitStack) -> None:
        """libzmq deletes whatever is at the path, so make sure that it is nobody's."""
        if path.exists() and not path.is_socket():
            raise InputError(f"{path} exists and is not a socket: choose another --endpoint")
        lock = resources.enter_context(Path(f"{path}.lock").open("ab"))  # noqa: SIM115
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            if probe.connect_ex(str(path)) not in (errno.ENOENT, errno.ECONNREFUSED):
                raise self._busy()

    def _busy(self) -> InputError:
        return InputError(
            f"{self.endpoint} is in use: stop the program that has it, or choose another --endpoint"
        )

    def send(self, state: DriverState) -> None:
        """Publish a state as one JSON object."""
        self._socket.send(state.model_dump_json().encode())

    def close(self) -> None:
        """Let the last message leave, and give the endpoint up."""
        self._resources.close()
