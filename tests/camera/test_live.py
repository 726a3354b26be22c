"""Each fault of a camera, as a subscriber of the real daemon sees it."""

import os
import signal
import time
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from driver_monitor import InputError, Settings
from driver_monitor.camera.live import LiveCamera
from driver_monitor.camera.sources import open_source
from tests.support import ProgramCamera, children, listen, scene, started, until, with_noise

FACE = scene((160, 120, 120), shape=ProgramCamera.SHAPE)
BLACK = np.zeros_like(FACE)


@pytest.fixture
def camera(tmp_path):
    return ProgramCamera(tmp_path)


@contextmanager
def watching(camera, endpoint):
    with (
        listen(endpoint) as subscriber,
        started("run", "--config", camera.config, "--endpoint", endpoint) as daemon,
    ):
        yield subscriber, daemon


def fresh(subscriber, count):
    """The next states that each have a frame of their own."""
    states = {}
    while len(states) < count:
        state = subscriber.receive(30)
        states[state.capture_ns] = state
    return list(states.values())


@pytest.mark.parametrize(
    ("fault", "logged"),
    [
        pytest.param(ProgramCamera.unplug, "no cameras available", id="unplugged"),
        pytest.param(ProgramCamera.show, "gives no frames", id="hung"),
        pytest.param(lambda camera: camera.show(FACE), "repeats one frame", id="frozen"),
    ],
)
def test_a_failed_camera_is_lost_within_a_second_and_recovers(camera, endpoint, fault, logged):
    camera.show(*with_noise(FACE))
    with watching(camera, endpoint) as (subscriber, daemon):
        first = until(subscriber, "ok")[-1]
        fault(camera)
        *before, lost = [first, *until(subscriber, "camera_lost")]
        assert lost.publish_ns - before[-1].capture_ns < 1e9
        assert (lost.capture_ns, lost.face, lost.drowsiness.level) == (None, None, "unknown")
        while logged not in (line := daemon.stderr.readline()):
            assert line
        assert {subscriber.receive(5).status for _ in range(5)} == {"camera_lost"}
        camera.show(*with_noise(FACE))
        back = until(subscriber, "ok")[-1]
        assert (back.origin, back.run_id, back.emotion.label) == (
            "camera", first.run_id, "happiness",
        )  # fmt: skip
        assert len(children(daemon)) == 1


def test_a_camera_program_that_fails_at_boot_is_waited_for(camera, endpoint):
    with watching(camera, endpoint) as (subscriber, daemon):
        until(subscriber, "camera_lost")
        camera.show(*with_noise(FACE))
        until(subscriber, "ok")
        daemon.terminate()
        assert daemon.wait(10) == 0
        assert daemon.stderr.read().endswith("driver-monitor: the camera works again\n")


@pytest.mark.parametrize("source", ["97", "/dev/v4l/by-id/usb-cabin-video-index0"])
def test_a_device_that_is_missing_at_boot_is_lost_within_a_second(endpoint, source):
    with (
        listen(endpoint) as subscriber,
        started("run", "--source", source, "--endpoint", endpoint) as daemon,
    ):
        states = until(subscriber, "camera_lost") + until(subscriber, "camera_lost")
        daemon.terminate()
        assert daemon.wait(10) == 0
        assert daemon.stderr.read().count("there is no camera at /dev/v") == 1
    assert states[-2].seq <= 4
    assert all(b.publish_ns - a.publish_ns < 0.5e9 for a, b in pairwise(states))


@pytest.mark.parametrize(
    "covered", [[BLACK], with_noise(BLACK + 20, 6)], ids=["identical and black", "noisy"]
)
def test_a_covered_lens_is_blocked_within_three_seconds(camera, endpoint, covered):
    camera.show(*with_noise(FACE))
    with watching(camera, endpoint) as (subscriber, _):
        until(subscriber, "ok")
        camera.show(*covered)
        first = until(subscriber, "no_face")[-1]
        states = until(subscriber, "camera_blocked")
        assert states[-1].capture_ns - first.capture_ns < 3e9
        assert {state.status for state in states} == {"no_face", "camera_blocked"}
        camera.show(*with_noise(FACE // 7))  # A dark cabin.
        until(subscriber, "ok")
        assert {state.status for state in fresh(subscriber, 60)} == {"ok"}


@pytest.mark.parametrize("period", [2, 3])
def test_unlit_frames_are_dropped_and_a_tunnel_does_not_stop_the_rest(camera, endpoint, period):
    def strobed(picture):
        unlit = with_noise(BLACK + 2)[: period - 1]
        return [frame for lit in with_noise(picture) for frame in (lit, *unlit)]

    camera.show(*strobed(FACE))
    with watching(camera, endpoint) as (subscriber, _):
        until(subscriber, "ok")
        assert {state.status for state in fresh(subscriber, 10)} == {"ok"}
        camera.show(*strobed(FACE // 5))
        assert {state.status for state in fresh(subscriber, 10)} == {"ok"}


def test_stopping_ends_even_a_camera_program_that_is_stuck(camera, endpoint):
    camera.show(*with_noise(FACE))
    with watching(camera, endpoint) as (subscriber, daemon):
        until(subscriber, "ok")
        (child,) = children(daemon)
        os.kill(int(child), signal.SIGSTOP)
        until(subscriber, "camera_lost")
        daemon.terminate()
        until(subscriber, "stopped")
        assert daemon.wait(10) == 0
    assert not Path(f"/proc/{child}").exists()


def test_a_slow_reader_gets_only_the_newest_frame(tmp_path):
    (tmp_path / "frames").write_bytes(b"".join(bytes([shade]) * 6400 for shade in range(100, 105)))
    command = ["tail", "-c", "+1", "-f", str(tmp_path / "frames")]
    settings = Settings(source="command", camera={"command": command, "width": 80, "height": 80})
    with closing(open_source(settings, pytest.fail)) as source:
        deadline = time.monotonic() + 10
        while source.dropped_frames < 4 and time.monotonic() < deadline:
            time.sleep(0.01)
        assert source.next_frame(1).pixels.mean() == 104
        assert source.dropped_frames == 4
        assert source.next_frame(0.05) is None


def test_retries_back_off():
    times_s = []

    def on_fault(_):
        times_s.append(time.monotonic())

    with closing(open_source(Settings(source="97"), pytest.fail, on_fault)) as source:
        while len(times_s) < 4:
            assert source.next_frame(0.05) is None
    assert all(b - a >= 0.125 * 2**n for n, (a, b) in enumerate(pairwise(times_s)))


def test_a_missing_camera_is_raised_unless_it_is_to_be_waited_for():
    with pytest.raises(InputError, match="no camera at /dev/video97"):
        open_source(Settings(source="97"), print)


def test_a_bug_on_the_cameras_thread_is_not_taken_for_a_lost_camera():
    with (
        closing(LiveCamera(lambda: 1 / 0, print, wait=True)) as source,
        pytest.raises(ZeroDivisionError),
    ):
        any(source.next_frame(0.05) for _ in range(200))
