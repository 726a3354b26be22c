"""ZeroMQ's CURVE: key files, and both ends of an encrypted connection.

The files are CZMQ's certificates, which the bindings of most languages read.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import zmq
from zmq.auth import create_certificates, load_certificate

from driver_monitor.errors import InputError

_KEY = re.compile(rb"[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}")  # 32 bytes in Z85.


def make_keys(stem: Path) -> tuple[Path, Path]:
    """Write a new pair as `stem.key` and `stem.key_secret`, which only its owner can read."""
    public, secret = Path(f"{stem}.key"), Path(f"{stem}.key_secret")
    for path in (public, secret):
        if os.path.lexists(path):
            raise InputError(f"{path} exists, and others may rely on it: choose another name")
    try:
        secret.touch(0o600, exist_ok=False)
        create_certificates(stem.parent, stem.name)
    except OSError as error:
        raise InputError(f"cannot write {secret} ({error.strerror}): check the path") from error
    return public, secret


@contextmanager
def guard(socket: zmq.Socket[bytes], secret_key: Path, allowed_keys: Path) -> Iterator[None]:
    """Let in only the holders of the keys in a folder. Enter before binding, leave after closing.

    While nothing answers its questions, libzmq lets in anyone who knows the server's public key.
    """
    from zmq.auth.thread import ThreadAuthenticator  # It loads asyncio.

    pair, allowed = read_pair(secret_key), _Allowed(allowed_keys)
    authenticator = ThreadAuthenticator(socket.context)
    authenticator.configure_curve_callback(credentials_provider=allowed)
    authenticator.start()
    try:
        socket.curve_publickey, socket.curve_secretkey = pair
        socket.curve_server = True
        yield
    finally:
        authenticator.stop()


def present_keys(socket: zmq.Socket[bytes], server_key: Path, secret_key: Path) -> None:
    """Make a subscriber's socket prove who it is, and accept only this server."""
    socket.curve_serverkey = _read(server_key)[0]
    socket.curve_publickey, socket.curve_secretkey = read_pair(secret_key)


def read_pair(path: Path) -> tuple[bytes, bytes]:
    """The public and the secret key in a `.key_secret` file."""
    public, secret = _read(path)
    if secret is None:
        raise InputError(f"{path} holds no secret key: give the file that ends in .key_secret")
    if zmq.curve_public(secret) != public:
        raise _not_a_key(path)
    return public, secret


def read_allowed(folder: Path) -> set[bytes]:
    """The public keys in a folder's `.key` files."""
    if keys := {_read(path)[0] for path in folder.glob("[!.]*.key")}:
        return keys
    raise InputError(f"{folder} holds no .key file: copy each subscriber's public key into it")


class _Allowed:
    def __init__(self, folder: Path) -> None:
        self._keys = read_allowed(folder)

    def callback(self, _domain: str, key: bytes) -> bool:
        return key in self._keys


def _read(path: Path) -> tuple[bytes, bytes | None]:
    try:
        public, secret = load_certificate(path)
    except OSError as error:
        reason = error.strerror or "there is no such file"
        raise InputError(
            f"cannot read the key {path} ({reason}): check its path and owner"
        ) from error
    except (ValueError, IndexError) as error:
        raise _not_a_key(path) from error
    if not all(_KEY.fullmatch(key) for key in (public, secret) if key is not None):
        raise _not_a_key(path)
    return public, secret


def _not_a_key(path: Path) -> InputError:
    return InputError(f"{path} is not a whole CURVE key: make one with driver-monitor keys")
