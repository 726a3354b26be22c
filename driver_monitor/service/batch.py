"""Runs the pipeline over recordings and stills, as fast as it goes."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from driver_monitor.camera.images import IMAGE_SUFFIXES, find_files, is_image, read_image
from driver_monitor.camera.video import VIDEO_SUFFIXES, read_video
from driver_monitor.errors import InputError, Report
from driver_monitor.messages.schema import AnalyzedFrame, DriverState
from driver_monitor.messages.stamper import Stamper
from driver_monitor.monitor import Monitor

_MEDIA_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES


def list_files(inputs: Sequence[Path], report: Report) -> list[Path]:
    """The inputs, with each folder replaced by the images and videos in it."""
    files = []
    for path in inputs:
        try:
            files += find_files(path, _MEDIA_SUFFIXES) if os.path.isdir(path) else [path]  # noqa: PTH112
        except InputError as error:
            report(error)
    return files


def analyze_files(
    files: Sequence[Path], monitor: Monitor, fps: float | None, report: Report
) -> Iterator[AnalyzedFrame]:
    """A state for each frame. With `fps`, the images of one folder are a recording."""
    stamper = Stamper("recording")
    for _, recording in groupby(files, lambda path: path.parent if is_image(path) else object()):
        monitor.reset()
        for position, path in enumerate(recording):
            # A name that is not UTF-8 cannot go into JSON as it is.
            name = os.fsencode(path).decode(errors="backslashreplace")
            try:
                for index, state in _states(path, position, monitor, fps):
                    yield AnalyzedFrame(**vars(stamper.stamp(state)), source=name, frame=index)
            except InputError as error:
                report(error)


def _states(
    path: Path, position: int, monitor: Monitor, fps: float | None
) -> Iterator[tuple[int, DriverState]]:
    if not is_image(path):
        yield from enumerate(monitor.process(*frame) for frame in read_video(path))
    elif fps:
        yield position, monitor.process(read_image(path), round(position * 1e9 / fps))
    else:
        yield 0, monitor.process_still(read_image(path))
