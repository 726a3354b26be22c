"""A subscriber that hands over only what is true now."""

import math
import time
from collections.abc import Collection

import zmq
from pydantic import ValidationError

from driver_monitor.errors import InputError, MonitorError
from driver_monitor.messages.endpoints import SERVICE_ENDPOINT, socket_path, user_endpoint
from driver_monitor.messages.schema import VALID_FOR_MS, DriverState, Origin

_LIVE: tuple[Origin] = ("camera",)


class PublisherSilentError(MonitorError):
    """No acceptable message came in time, so the driver's state is unknown."""


class Subscriber:
    """Receives the daemon's newest state. It may start before the daemon, and outlives restarts.

    With no `endpoint`, it listens to the service and to a daemon run by hand. It accepts only
    messages from a camera unless `origins` names others, so a demo is never taken for the driver.
    With `newest_only` off, it gives every message in turn, as long as it is still valid.
    Turn `same_host` off if the endpoint leads to another computer, whose clock means nothing here.
    """

    def __init__(
        self,
        endpoint: str | None = None,
        *,
        origins: Collection[Origin] = _LIVE,
        newest_only: bool = True,
        same_host: bool = True,
    ) -> None:
        self._endpoints = [endpoint] if endpoint else [SERVICE_ENDPOINT, user_endpoint()]
        self._origins = origins
        self._same_host = same_host
        for address in self._endpoints:
            socket_path(address)
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
        self._socket.set(zmq.LINGER, 0)
        self._socket.set(zmq.CONFLATE, newest_only)
        self._socket.set(zmq.RECONNECT_IVL, 20)
        self._socket.set(zmq.IPV6, "[" in self._endpoints[0])
        self._socket.subscribe(b"")
        try:
            for address in self._endpoints:
                self._socket.connect(address)
        except zmq.ZMQError as error:
            self.close()
            raise InputError(f"bad endpoint {endpoint!r}: write tcp://HOST:PORT") from error

    def receive(self, timeout_s: float = VALID_FOR_MS / 1000) -> DriverState:
        """Wait for a valid state, or raise `PublisherSilentError`, which says what came instead."""
        return self.receive_with_text(timeout_s)[0]

    def receive_with_text(self, timeout_s: float = VALID_FOR_MS / 1000) -> tuple[DriverState, str]:
        """As `receive`, with the JSON as it was sent."""
        deadline = time.monotonic() + timeout_s
        if not self._same_host:
            self._discard_waiting()
        problem = "no message came"
        while self._socket.poll(max(0, math.ceil(1000 * (deadline - time.monotonic())))):
            data = self._socket.recv()
            try:
                state = DriverState.model_validate_json(data)
            except ValidationError:
                problem = "the messages are not driver states"
            else:
                age_ms = (time.monotonic_ns() - state.publish_ns) / 1e6
                if state.origin not in self._origins:
                    problem = f"the messages are from a {state.origin}, which `origins` leaves out"
                elif self._same_host and not 0 <= age_ms <= state.valid_for_ms:
                    problem = "the last message is too old"
                else:
                    return state, data.decode()
            if time.monotonic() > deadline:
                break
        raise PublisherSilentError(f"{problem} on {' or '.join(self._endpoints)}")

    def _discard_waiting(self) -> None:
        """Without a shared clock, the age of a message that came before this call is unknown."""
        while self._socket.poll(0):
            self._socket.recv()

    def close(self) -> None:
        """Disconnect."""
        self._socket.close()

    def __enter__(self) -> "Subscriber":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
