"""Encrypted TCP, with the real commands. Every connection stays on loopback."""

import shutil
import stat
from contextlib import closing

import pytest

from driver_monitor import InputError, PublisherSilentError, Subscriber
from driver_monitor.config import CurveSettings
from driver_monitor.messages.curve import make_keys
from driver_monitor.messages.publisher import Publisher
from tests.support import assert_refused, command, free_port, started, until


@pytest.fixture
def keys(tmp_path):
    for name in ("monitor", "adas", "stranger"):
        make_keys(tmp_path / name)
    (tmp_path / "allowed").mkdir()
    shutil.copy(tmp_path / "adas.key", tmp_path / "allowed")
    return tmp_path


def test_the_command_makes_private_keys_and_never_replaces_one(tmp_path):
    assert command("keys", "one", "two", cwd=tmp_path).returncode == 0
    secret = (tmp_path / "one.key_secret").read_text()
    assert stat.S_IMODE((tmp_path / "one.key_secret").stat().st_mode) == 0o600
    assert "secret-key" in secret
    assert "secret-key" not in (tmp_path / "two.key").read_text()
    assert_refused(command("keys", "one", cwd=tmp_path), "one.key exists")
    assert (tmp_path / "one.key_secret").read_text() == secret
    assert_refused(command("keys", "missing/one", cwd=tmp_path), "No such file")


def test_only_a_listed_key_gets_messages(keys):
    port = free_port()
    (keys / "settings.toml").write_text(
        f'endpoint = "tcp://0.0.0.0:{port}"\n'
        '[curve]\nsecret_key = "monitor.key_secret"\nallowed_keys = "allowed"'
    )
    address = f"tcp://127.0.0.1:{port}"

    def subscriber(server, own):
        files = {"server_key": keys / f"{server}.key", "secret_key": keys / f"{own}.key_secret"}
        return Subscriber(address, newest_only=False, **files)

    flags = "--server-key", keys / "monitor.key", "--secret-key", keys / "adas.key_secret"
    with (
        subscriber("monitor", "adas") as listed,
        subscriber("monitor", "stranger") as unlisted,
        subscriber("stranger", "adas") as of_another_server,
        Subscriber(address) as without_keys,
        started("run", "--source", "97", "--config", keys / "settings.toml") as daemon,
        started("watch", "--endpoint", address, "--json", *flags) as watch,
    ):
        until(listed, "camera_lost")
        assert '"origin":"camera"' in watch.stdout.readline()
        for refused in (unlisted, of_another_server, without_keys):
            with pytest.raises(PublisherSilentError, match="no message came"):
                refused.receive(0.3)
        daemon.terminate()
        until(listed, "stopped")
        assert daemon.wait(10) == 0


@pytest.mark.parametrize(
    ("secret_key", "allowed_keys", "cause"),
    [
        ("monitor.key", "allowed", "holds no secret key"),
        ("missing", "allowed", "no such file"),
        ("monitor.key_secret", "missing", "holds no .key file"),
        ("cut", "allowed", "not a whole CURVE key"),
        ("mixed", "allowed", "not a whole CURVE key"),
        ("monitor.key_secret", ".", "notes.key is not a whole CURVE key"),
    ],
)
def test_a_bad_key_is_named_and_nothing_is_bound(keys, secret_key, allowed_keys, cause):
    secret = (keys / "monitor.key_secret").read_text()
    (keys / "cut").write_text(secret[:-9])
    (keys / "mixed").write_text((keys / "adas.key").read_text() + secret.splitlines()[-1])
    (keys / "notes.key").write_text("public-key")
    address = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(InputError, match=cause):
        Publisher(
            address, CurveSettings(secret_key=keys / secret_key, allowed_keys=keys / allowed_keys)
        )
    with closing(Publisher(address)):
        pass


def test_a_subscriber_needs_both_keys(keys):
    with pytest.raises(InputError, match="two keys"):
        Subscriber("tcp://127.0.0.1:5555", server_key=keys / "monitor.key")
