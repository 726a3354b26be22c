"""Turns what a user gives as a source into frames."""

import os
from collections.abc import Callable, Generator, Sequence
from functools import partial
from pathlib import Path

from driver_monitor.camera.frame import Frame, Source
from driver_monitor.camera.images import find_images, is_image, read_image
from driver_monitor.camera.live import LiveCamera, Stream
from driver_monitor.camera.playback import Playback
from driver_monitor.camera.v4l2 import V4l2Stream, check_device
from driver_monitor.camera.video import is_raw_stream, read_video
from driver_monitor.config import COMMAND_SOURCE, Settings
from driver_monitor.errors import InputError, Report

DEMO_CLIP = Path(__file__).with_name("demo.mp4")


def source_path(name: str) -> Path:
    """The file, folder or device that a source's name stands for."""
    if name == "demo":
        return DEMO_CLIP
    return Path(f"/dev/video{name}" if name.isdecimal() else os.path.expanduser(name))  # noqa: PTH111


def open_source(settings: Settings, report: Report, on_fault: Report | None = None) -> Source:
    """Open a camera or a recording. A folder's unreadable images go to `report`.

    So do a camera's faults, once it is open. With `on_fault` they go there instead, and a camera
    that is missing or busy is waited for.
    """
    drop_unlit = settings.camera.drop_unlit
    if open_stream := _camera(settings):
        wait = on_fault is not None
        return LiveCamera(open_stream, on_fault or report, wait=wait, drop_unlit=drop_unlit)
    path = source_path(settings.source)
    if os.path.isdir(path):  # noqa: PTH112, since Path.is_dir raises on a long name
        read = partial(_read_folder, find_images(path), settings.camera.fps, report)
    elif is_image(path):
        read = partial(_read_one_image, path)
    else:
        read = partial(read_video, path, settings.camera.fps if is_raw_stream(path) else None)
    return Playback(read, loop=settings.loop, drop_unlit=drop_unlit)


def _camera(settings: Settings) -> Callable[[], Stream] | None:
    """What opens the source, if it is a camera."""
    if settings.source == COMMAND_SOURCE:
        from driver_monitor.camera.command import Command, CommandStream  # It loads subprocess.

        return partial(CommandStream, Command(settings.camera))
    path = source_path(settings.source)
    # A camera that is not there yet is known by where it will be: udev's links are all in /dev.
    target = Path(os.path.realpath(path))
    if not target.is_relative_to("/dev") or target.is_relative_to("/dev/shm"):
        return None
    check_device(path)
    return partial(V4l2Stream, path, settings.camera)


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
