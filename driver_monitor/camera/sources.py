"""Turns what a user gives as a source into frames."""

import os
from collections.abc import Generator, Sequence
from functools import partial
from pathlib import Path

from driver_monitor.camera.frame import Frame, Source
from driver_monitor.camera.images import find_images, is_image, read_image
from driver_monitor.camera.live import LiveCamera, open_v4l2
from driver_monitor.camera.playback import Playback
from driver_monitor.camera.video import read_video
from driver_monitor.config import Settings
from driver_monitor.errors import InputError, Report

DEMO_CLIP = Path(__file__).with_name("demo.mp4")


def source_path(name: str) -> Path:
    """The file, folder or device that a source's name stands for."""
    if name == "demo":
        return DEMO_CLIP
    return Path(f"/dev/video{name}" if name.isdecimal() else os.path.expanduser(name))  # noqa: PTH111


def open_source(settings: Settings, report: Report) -> Source:
    """Open a camera or a recording. A folder's unreadable images go to `report`."""
    path = source_path(settings.source)
    if path.is_char_device() or str(path).startswith(("/dev/video", "/dev/v4l/")):
        return LiveCamera(partial(open_v4l2, path, settings.camera))
    if path.is_dir():
        read = partial(_read_folder, find_images(path), settings.camera.fps, report)
    elif is_image(path):
        read = partial(_read_one_image, path)
    else:
        read = partial(read_video, path)
    return Playback(read, loop=settings.loop)


def _read_folder(paths: Sequence[Path], fps: float, report: Report) -> Generator[Frame, None, None]:
    unread = 0
    for index, path in enumerate(paths):
        try:
            yield Frame(read_image(path), round(index * 1e9 / fps))
        except InputError as error:
            unread += 1
            report(error)
    if unread == len(paths):
        raise InputError("none of the source's images can be read: give another --source")


def _read_one_image(path: Path) -> Generator[Frame, None, None]:
    yield Frame(read_image(path), 0)
