"""The frames to time: some with a face, and some with none."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import cycle

import cv2
import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.camera.excerpt import first_frames, refuse
from driver_monitor.camera.pacing import Pacer
from driver_monitor.camera.sources import open_source
from driver_monitor.config import Settings
from driver_monitor.errors import InputError

_MAX_BYTES = 48 * 2**20
_EMPTY_FRAMES, _PANELS = 8, 30


def capture(settings: Settings, seconds: float) -> list[Grey]:
    """The source's first frames, as the daemon would get them."""
    frames: list[Grey] = []
    with closing(open_source(settings, refuse)) as source:
        for frame in first_frames(source, seconds):
            frames.append(frame.pixels.copy())
            if len(frames) * frame.pixels.nbytes > _MAX_BYTES:
                break
    if not frames:
        raise InputError(f"no frame came from {settings.source}: run driver-monitor doctor")
    if settings.source == "demo":  # As a camera that is mounted this way would give it.
        frames = [np.rot90(frame, settings.camera.rotation_deg // 90).copy() for frame in frames]
    return frames * 2 if len(frames) == 1 else frames  # A recording of one picture has no rate.


def empty_seat(shape: tuple[int, ...]) -> list[Grey]:
    """Scenes of overlapping panels, which give the detector edges to work on, and no face."""
    rng, scenes = np.random.default_rng(0), []
    for _ in range(_EMPTY_FRAMES):
        scene = np.full(shape, 60, np.uint8)
        for _ in range(_PANELS):
            corners = rng.uniform(-0.2, 1.2, (3, 2)) * shape[::-1]
            cv2.fillPoly(scene, [corners.astype(np.int32)], (rng.uniform(0, 240),))
        scenes.append(cv2.blur(scene, (5, 5)) + rng.integers(0, 8, shape, np.uint8))
    return scenes


def there_and_back(frames: Sequence[Grey]) -> list[Grey]:
    """A loop with no cut, at which the face would have to be found again."""
    return [*frames, *frames[-2:0:-1]]


def played(frames: Sequence[Grey], seconds: float, fps: float | None) -> Iterator[Grey]:
    """Frames for this long, at this rate or as fast as they are taken."""
    started_s, pacer = time.monotonic(), Pacer()
    for index, frame in enumerate(cycle(there_and_back(frames))):
        if index > 1 and time.monotonic() - started_s > seconds:
            return
        if fps:
            pacer.wait_for(round(1e9 * index / fps), math.inf)
        yield frame
