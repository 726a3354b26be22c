"""The frames that the benchmarks share."""

import re
from pathlib import Path

import cv2
import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.camera.images import find_images, read_image
from driver_monitor.camera.video import read_video
from driver_monitor.training.pose import Posed
from recipes.held_out import pointing_held_out

FACE_CLIPS = [
    "expressions-1.mp4",
    "expressions-2.mp4",
    "expressions-glasses.mp4",
    "head-turns.gif",
    "smile.mp4",
]
FRAME_NS = 10**9 // 30


def in_frame(picture: Grey, width: int = 640, height: int = 480) -> Grey:
    """The picture, as large as it fits in a black frame."""
    scale = min(width / picture.shape[1], height / picture.shape[0])
    picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    spare = height - picture.shape[0], width - picture.shape[1]
    return np.pad(picture, [(gap // 2, gap - gap // 2) for gap in spare])


def frames(path: Path) -> Grey:
    """A clip or a folder of images as 640×480 frames, shape (frames, 480, 640)."""
    if path.is_dir():
        return np.array([in_frame(read_image(image)) for image in find_images(path)])
    return np.array([in_frame(frame.pixels) for frame in read_video(path)])


def pointing_poses(data: Path, *, unseen: bool) -> list[Posed]:
    """The people whom no model has seen, or the others. The set's pan is minus our yaw."""
    heads = []
    for path in find_images(data / "pointing04"):
        tilt, pan = map(int, re.findall(r"[+-]\d+", path.stem))
        if pointing_held_out(path) == unseen:
            heads.append(Posed(path, -pan, tilt))
    return heads


def unseen_pointing(data: Path) -> list[tuple[Grey, float]]:
    """The pictures of the unseen Pointing'04 people, with unsigned yaw."""
    return [
        (read_image(head.path), abs(head.yaw_deg)) for head in pointing_poses(data, unseen=True)
    ]
