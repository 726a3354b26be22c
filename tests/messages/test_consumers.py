"""The example subscribers, built and run as the manual says, and the manual's schema."""

import json
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest
import zmq

from driver_monitor import DriverState
from tests.support import command, scene, started, write_image

ROOT = Path(__file__).parents[2]
PYTHON_SUBSCRIBER = ROOT / "deploy/subscribers/subscriber.py"


@pytest.fixture(scope="module", params=["c++", "python"])
def program(request, tmp_path_factory):
    if request.param == "python":
        return [sys.executable, PYTHON_SUBSCRIBER]
    if not all(Path("/usr/include", name).exists() for name in ("zmq.h", "nlohmann")):
        pytest.skip("needs libzmq3-dev and nlohmann-json3-dev")
    folder = tmp_path_factory.mktemp("build")
    (folder / "deploy").symlink_to(ROOT / "deploy")
    build = re.search(r"^c\+\+ .*", (ROOT / "docs/consumers.md").read_text(), re.MULTILINE)[0]
    subprocess.run([*shlex.split(build), "-Werror"], cwd=folder, check=True)
    return [folder / "subscriber"]


def test_it_follows_the_daemon_and_knows_nothing_once_that_is_killed(program, endpoint, tmp_path):
    image = write_image(tmp_path / "face.png", scene((320, 240, 200)))
    with started(endpoint, "recording", program=program) as subscriber:
        assert subscriber.stdout.readline() == "unknown\n"
        with started("run", "--source", image, "--endpoint", endpoint, "--loop"):
            assert "ok alert unknown\n" in subscriber.stdout
        assert "unknown\n" in subscriber.stdout


def test_only_a_fresh_message_from_a_camera_counts(program, endpoint):
    def message(level, age_s=0, origin="camera", valid_for_ms=60_000):
        publish_ns = time.monotonic_ns() - age_s * 10**9
        state = DriverState(status="ok", origin=origin, publish_ns=publish_ns).as_dict()
        changes = {"valid_for_ms": valid_for_ms, "drowsiness": {"level": level}, "novel": 1}
        return json.dumps(state | changes).encode()

    refused = [
        message("sleep", age_s=2, valid_for_ms=1000),
        message("sleep", age_s=-3600),
        message("sleep", origin="replay"),
        b'{"status": 3',
        b"[]",
    ]
    with (
        zmq.Context() as context,
        context.socket(zmq.XPUB) as socket,
        started(endpoint, program=program) as subscriber,
    ):
        socket.linger = 0
        socket.bind(endpoint)
        socket.recv()  # The subscription.
        for text in refused:
            socket.send(text)
            time.sleep(0.1)  # Or else the next would take its place.
        known = (line for line in subscriber.stdout if line != "unknown\n")
        socket.send(message("drowsy"))
        assert next(known) == "ok drowsy unknown\n"
        socket.send(message("dazed"))
        assert next(known) == "ok unknown unknown\n"


def test_the_python_subscriber_has_ten_lines():
    assert len([line for line in PYTHON_SUBSCRIBER.read_text().splitlines() if line]) == 10


def test_the_manuals_schema_is_current():
    printed = json.loads(command("schema").stdout)
    assert json.loads((ROOT / "docs/state.schema.json").read_text()) == printed, (
        "run: driver-monitor schema > docs/state.schema.json"
    )
