"""The annotated video."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

from driver_monitor.camera.orientation import Orientation
from driver_monitor.camera.video import video_length
from driver_monitor.errors import InputError
from driver_monitor.service.batch import Result
from driver_monitor.views.annotation import draw_face, draw_panel
from driver_monitor.views.clock import clock

SUFFIXES = (".mp4", ".mov", ".mkv", ".avi")

_MIN_SIDE_PX = 360  # For text that can be read.
_MAX_SIDE_PX = 4096
_MIN_FPS, _MAX_FPS = 0.1, 600  # MPEG-4 counts time in 16 bits, and is given two decimals.


class AnnotatedVideo:
    """One frame for each result, at the size and the mean rate of the first one's recording."""

    def __init__(self, path: Path, first: Result, orientation: Orientation) -> None:
        assert first.pixels is not None
        height, width = first.pixels.shape
        scale = min(max(1, _MIN_SIDE_PX / min(width, height)), _MAX_SIDE_PX / max(width, height))
        self._size = _even(width * scale), _even(height * scale)
        self._orientation, self._frames = orientation, 0
        upright_size = orientation.upright(np.zeros(self._size, np.uint8)).shape
        fps = round(min(max(first.recording.length().fps, _MIN_FPS), _MAX_FPS), 2)
        with ExitStack() as resources:
            # Under a plain name, FFmpeg cannot take the path for a URL or a pattern of names.
            folder = resources.enter_context(tempfile.TemporaryDirectory())
            link = Path(folder, f"video{path.suffix.lower()}")
            link.symlink_to(path.absolute())
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            self._writer = cv2.VideoWriter(str(link), cv2.CAP_FFMPEG, codec, fps, upright_size)
        self._path = path
        if not self._writer.isOpened():
            raise self._failure()

    def add(self, result: Result) -> None:
        """Append a frame. One of another shape gets black borders."""
        assert result.pixels is not None
        state = result.state
        picture = draw_face(result.pixels, state, self._size)
        wide, tall = self._size[0] - picture.shape[1], self._size[1] - picture.shape[0]
        borders = tall // 2, tall - tall // 2, wide // 2, wide - wide // 2
        picture = cv2.copyMakeBorder(picture, *borders, cv2.BORDER_CONSTANT)
        picture = self._orientation.upright(picture)
        heading = f"{clock((state.capture_ns or 0) / 1e9)}  #{state.frame}"
        draw_panel(picture, state, "still" if result.recording.is_still else heading)
        self._writer.write(picture)
        self._frames += 1

    def close(self) -> None:
        """Finish the file. OpenCV hides a failed write, so see that every frame is there."""
        self._writer.release()
        try:
            written = video_length(self._path).frames
        except InputError:
            written = 0
        if written < self._frames:
            raise self._failure()

    def _failure(self) -> InputError:
        return InputError(f"cannot write {self._path}: make room, or choose another --video-out")


def _even(side_px: float) -> int:
    return max(2, 2 * round(side_px / 2))
