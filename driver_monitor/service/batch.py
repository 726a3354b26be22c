"""Runs the pipeline over recordings and stills, as fast as it goes."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict

from driver_monitor.arrays import Grey
from driver_monitor.camera.images import IMAGE_SUFFIXES, find_files, is_image, read_image
from driver_monitor.camera.video import (
    VIDEO_SUFFIXES,
    VideoLength,
    is_raw_stream,
    read_video,
    video_length,
)
from driver_monitor.errors import InputError, Report
from driver_monitor.messages.schema import AnalyzedFrame, DriverState
from driver_monitor.monitor import Monitor

_MEDIA_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES


class Recording(NamedTuple):
    """What the monitor starts afresh for: a video, a folder's images at a rate, or one still."""

    paths: Sequence[Path]
    fps: float | None = None  # For frames that have no times of their own.

    @property
    def is_still(self) -> bool:
        """Whether it has no time."""
        return self.fps is None and is_image(self.paths[0])

    @property
    def name(self) -> str:
        """The file, or the folder of a sequence."""
        first = self.paths[0]
        return _as_text(first.parent if self.fps and is_image(first) else first)

    def length(self) -> VideoLength:
        """As far as it is known beforehand. A still counts as a second."""
        if is_image(self.paths[0]):
            return VideoLength(len(self.paths), self.fps or 1.0)
        try:
            frames, own_fps = video_length(self.paths[0])
        except InputError:  # It is reported when its turn comes.
            return VideoLength(0, 1.0)
        return VideoLength(frames, self.fps or own_fps)


class Result(NamedTuple):
    """One frame's state. Only an analysis in this process has the pixels."""

    recording: Recording
    state: AnalyzedFrame
    pixels: Grey | None = None


def list_files(inputs: Sequence[Path], report: Report) -> list[Path]:
    """The inputs, with each folder replaced by the images and videos in it."""
    files = []
    for path in inputs:
        try:
            files += find_files(path, _MEDIA_SUFFIXES) if os.path.isdir(path) else [path]  # noqa: PTH112
        except InputError as error:
            report(error)
    return files


def as_recordings(files: Sequence[Path], fps: float | None, raw_fps: float) -> list[Recording]:
    """With `fps`, the images of one folder are one recording, whatever is listed between them."""
    groups: dict[Path | int, list[Path]] = {}
    for index, path in enumerate(files):
        groups.setdefault(path.parent if fps and is_image(path) else index, []).append(path)

    def rate(path: Path) -> float | None:
        return raw_fps if is_raw_stream(path) else fps if is_image(path) else None

    return [Recording(paths, rate(paths[0])) for paths in groups.values()]


def analyze_recording(recording: Recording, monitor: Monitor, report: Report) -> Iterator[Result]:
    """A result for each frame that can be read. The states are not stamped."""
    monitor.reset()
    for position, path in enumerate(recording.paths):
        name = _as_text(path)
        try:
            states = _states(path, position, monitor, recording.fps)
            for index, (state, pixels) in enumerate(states, position):
                line = AnalyzedFrame(**asdict(state), source=name, frame=index)
                yield Result(recording, line, pixels)
        except InputError as error:  # The monitor refuses a frame without knowing its file.
            report(error if str(path) in str(error) else InputError(f"{path}: {error}"))


def _states(
    path: Path, position: int, monitor: Monitor, fps: float | None
) -> Iterator[tuple[DriverState, Grey]]:
    if not is_image(path):
        yield from ((monitor.process(*frame), frame.pixels) for frame in read_video(path, fps))
    elif fps:
        yield monitor.process(pixels := read_image(path), round(position * 1e9 / fps)), pixels
    else:
        yield monitor.process_still(pixels := read_image(path)), pixels


def _as_text(path: Path) -> str:
    """A name that is not UTF-8 cannot go into JSON as it is."""
    return os.fsencode(path).decode(errors="backslashreplace")
