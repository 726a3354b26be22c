import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from driver_monitor import Monitor

# The product does this for itself. Some tests import onnxruntime first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# A hub that does not answer must give up within a test's own timeout.
os.environ["HF_HUB_ETAG_TIMEOUT"] = "100"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("DM_DATA", Path(__file__).parents[2] / "shared/data")).resolve()
    if not (folder / "kmu-fed").is_dir():
        pytest.skip("no real faces: set DM_DATA to their folder")
    return folder


@pytest.fixture(autouse=True)
def runtime(monkeypatch):
    """A short private folder for sockets and caches, and none of the user's own settings."""
    for name in [name for name in os.environ if name.startswith("DM_") and name != "DM_DATA"]:
        monkeypatch.delenv(name)
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.setenv("XDG_CACHE_HOME", folder)
        yield Path(folder)


@pytest.fixture
def endpoint(runtime):
    return f"ipc://{runtime}/test.sock"


@pytest.fixture(scope="session")
def shared_monitor():
    return Monitor()


@pytest.fixture
def monitor(shared_monitor):
    shared_monitor.reset()
    return shared_monitor
