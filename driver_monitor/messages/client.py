"""A subscriber that hands over only what is true now."""

import math
import time
from collections.abc import Collection
from pathlib import Path

import zmq

from driver_monitor.errors import InputError, MonitorError
from driver_monitor.messages.endpoints import SERVICE_ENDPOINT, is_local, socket_path, user_endpoint
from driver_monitor.messages.schema import VALID_FOR_MS, DriverState, Origin

_LIVE: tuple[Origin] = ("camera",)


class PublisherSilentError(MonitorError):
    """No acceptable message came in time, so the driver's state is unknown."""


class Subscriber:
    """Receives the daemon's newest state. It may start before the daemon, and outlives restarts.

    With no `endpoint`, it listens to the service and to a daemon run by hand. It accepts only
    messages from a camera unless `origins` names others, so a demo is never taken for the driver.
    With `newest_only` off, it gives every message in turn, as long as it is still valid.
    `any_age` keeps the old ones too, which is right only for recording them.
    Another computer's clock means nothing here, so turn `same_host` off if a loopback port is a
    tunnel to one. CURVE takes two files: the daemon's `server_key`, and your own `secret_key`.
    """

    def __init__(
        self,
        endpoint: str | None = None,
        *,
        origins: Collection[Origin] = _LIVE,
        newest_only: bool = True,
        any_age: bool = False,
        same_host: bool | None = None,
        server_key: Path | str | None = None,
        secret_key: Path | str | None = None,
    ) -> None:
        if bool(server_key) != bool(secret_key):
            raise InputError("CURVE needs two keys: give the server's, and your own secret one")
        self._endpoints = [endpoint] if endpoint else [SERVICE_ENDPOINT, user_endpoint()]
        self._origins, self._any_age = origins, any_age
        self._same_host = is_local(self._endpoints[0]) if same_host is None else same_host
        for address in self._endpoints:
            socket_path(address)
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
        self._socket.set(zmq.LINGER, 0)
        self._socket.set(zmq.CONFLATE, newest_only)
        self._socket.set(zmq.RECONNECT_IVL, 20)
        self._socket.set(zmq.IPV6, "[" in self._endpoints[0])
        # A subscriber sends nothing, so it would never notice that the daemon's power was cut.
        self._socket.set(zmq.TCP_KEEPALIVE, 1)
        for option in (zmq.TCP_KEEPALIVE_IDLE, zmq.TCP_KEEPALIVE_INTVL, zmq.TCP_KEEPALIVE_CNT):
            self._socket.set(option, 2)
        self._socket.subscribe(b"")
        try:
            if server_key and secret_key:
                from driver_monitor.messages.curve import present_keys

                present_keys(self._socket, Path(server_key), Path(secret_key))
            for address in self._endpoints:
                self._socket.connect(address)
        except InputError:
            self.close()
            raise
        except zmq.ZMQError as error:
            self.close()
            raise InputError(f"bad endpoint {endpoint!r}: write tcp://HOST:PORT") from error

    def receive(self, timeout_s: float = VALID_FOR_MS / 1000) -> DriverState:
        """Wait for a valid state, or raise `PublisherSilentError`, which says what came instead."""
        return self.receive_with_text(timeout_s)[0]

    def receive_with_text(self, timeout_s: float = VALID_FOR_MS / 1000) -> tuple[DriverState, str]:
        """As `receive`, with the JSON as it was sent."""
        deadline = time.monotonic() + timeout_s
        if not (self._same_host or self._any_age):
            self._discard_waiting()
        problem = "no message came"
        while self._socket.poll(_wait_ms(deadline)):
            data = self._socket.recv()
            try:
                state = DriverState.from_json(text := data.decode())
            except ValueError:
                problem = "the messages are not driver states"
            else:
                age_ms = (time.monotonic_ns() - state.publish_ns) / 1e6
                if state.origin not in self._origins:
                    problem = f"the messages are from a {state.origin}, which `origins` leaves out"
                elif self._same_host and not (self._any_age or 0 <= age_ms <= state.valid_for_ms):
                    problem = "the last message is too old"
                else:
                    return state, text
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


def _wait_ms(deadline_s: float) -> int | None:
    """None, which is for ever, beyond the 24 days that ZeroMQ can count."""
    left_ms = 1000 * (deadline_s - time.monotonic())
    return max(0, math.ceil(left_ms)) if left_ms < 2**31 - 1 else None
