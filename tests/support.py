"""Scenes with real faces in them, and the real command in a process of its own."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import skimage.data

from driver_monitor import DriverState, Monitor, Subscriber
from driver_monitor.camera.images import read_image
from driver_monitor.camera.sources import DEMO_CLIP
from driver_monitor.camera.video import read_video

COMMAND = [sys.executable, "-m", "driver_monitor"]
FRAME_NS = 10**9 // 30
# Frames of the demo clip, by what they show.
DEMO_SPANS = {"neutral": range(0, 50), "happiness": range(66, 118), "surprise": range(177, 214)}
_DEMO_FACE = (322, 238, 180)  # x, y and size


@cache
def demo_frames():
    return [frame.pixels for frame in read_video(DEMO_CLIP)]


def scene(*faces, shape=(480, 640), expression="happiness"):
    """A still life with a head at each (x, y, size)."""
    frame = cv2.resize(cv2.cvtColor(skimage.data.coffee(), cv2.COLOR_RGB2GRAY), shape[::-1])
    portrait = demo_frames()[DEMO_SPANS[expression][14]]
    from_x, from_y, from_size = _DEMO_FACE
    head = cv2.ellipse(
        np.zeros_like(portrait), (from_x, from_y - 25), (115, 165), 0, 0, 360, 255, -1
    )
    for x, y, size in faces:
        scale = size / from_size
        warp = np.array([[scale, 0, x - scale * from_x], [0, scale, y - scale * from_y]])
        inside = cv2.warpAffine(head, warp, shape[::-1]) > 0
        frame[inside] = cv2.warpAffine(portrait, warp, shape[::-1])[inside]
    return frame


def face_in_frame(path, size=200):
    """A photograph with its face in the middle of a 640×480 frame."""
    picture = read_image(path)
    x, y, width, height = Monitor().process_still(picture).face.box
    scale = size / width
    shift = 320 - scale * (x + width / 2), 240 - scale * (y + height / 2)
    warp = np.array([[scale, 0, shift[0]], [0, scale, shift[1]]])
    return cv2.warpAffine(picture, warp, (640, 480), borderValue=90)


def with_noise(picture, sigma=1, count=4):
    """Frames that differ as a sensor's do."""
    noise = np.random.default_rng(0).normal(0, sigma, (count, *picture.shape))
    return list(np.clip(picture + noise, 0, 255).round().astype(np.uint8))


class ProgramCamera:
    """A live camera in a child process of the daemon's, with settings that name it."""

    SHAPE = (240, 320)

    def __init__(self, folder):
        self._frames, self.config = folder / "frames", folder / "camera.toml"
        program = Path(__file__).parent / "camera/program.py"
        height, width = self.SHAPE
        words = [
            str(word) for word in (sys.executable, "-I", program, self._frames, height * width)
        ]
        self.config.write_text(
            f'source = "command"\n[camera]\nwidth = {width}\nheight = {height}\n'
            f"command = {json.dumps(words)}\n"
        )

    def show(self, *frames):
        """These, round and round. With none, it hangs."""
        part = self._frames.with_suffix(".part")
        part.write_bytes(b"".join(frame.tobytes() for frame in frames))
        part.replace(self._frames)

    def unplug(self):
        self._frames.unlink()


def centre(state):
    x, y, width, height = state.face.box
    return x + width / 2, y + height / 2


def assert_valid_messages(monitor, frames):
    """JSON has no NaN, so one would not come back as it left."""
    for index, frame in enumerate(frames):
        state = monitor.process(frame, index * FRAME_NS)
        assert DriverState.from_json(state.to_json()) == state
        has_face = state.status in ("ok", "unreliable")
        assert has_face or not (state.face or state.emotion or state.head or state.eyes)
        if has_face:
            left, top, width, height = state.face.box
            assert 0 <= left < left + width <= frame.shape[1]
            assert 0 <= top < top + height <= frame.shape[0]
        if state.emotion:
            assert abs(sum(state.emotion.probabilities.values()) - 1) < 1e-6


def write_video(path, frames, fps=30, codec="mp4v"):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), fps, frames[0].shape[::-1])
    for frame in frames:
        writer.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
    writer.release()
    return path


def write_image(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imencode(path.suffix.lower(), picture)[1].tofile(path)
    return path


def command(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )


def assert_refused(result, *words):
    assert result.returncode == 2, result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for word in words:
        assert str(word) in result.stderr


@contextmanager
def started(*arguments, program=COMMAND, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*program, *map(str, arguments)], **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def children(process):
    return [
        pid
        for task in Path(f"/proc/{process.pid}/task").iterdir()
        for pid in (task / "children").read_text().split()
    ]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listen(endpoint):
    return Subscriber(endpoint, origins=["camera", "recording", "replay"], newest_only=False)


def until(subscriber, status):
    """Every state up to the first with this status."""
    states = [subscriber.receive(30)]
    while states[-1].status != status:
        states.append(subscriber.receive(30))
    return states


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]
