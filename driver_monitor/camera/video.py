"""Reading video files."""

import os
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cv2

from driver_monitor.arrays import Grey
from driver_monitor.camera.frame import Frame
from driver_monitor.camera.images import bits_used, to_8_bits
from driver_monitor.errors import InputError

_RAW_SUFFIXES = {".264", ".265", ".h264", ".h265", ".hevc", ".mjpeg", ".mjpg"}
VIDEO_SUFFIXES = _RAW_SUFFIXES | {
    ".3gp", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg",
    ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv", ".y4m",
}  # fmt: skip

_MAX_FAILED_READS = 100  # In a row. OpenCV reports a damaged frame just as it reports the end.
_MATROSKA_SEGMENT = bytes.fromhex("18538067")
# FFmpeg's tags for 8 and 16 bits of grey, which OpenCV can hand over as they are. It can hand over
# a colour video's luma too, but does not tell whether that is of limited or of full range.
_GREY_FORMATS = {int.from_bytes(tag, "little") for tag in (b"Y800", b"Y1\x00\x10")}
_NEARLY_SQUARE = 0.05  # Pixels this near to square are not worth resampling.
_MAX_STRETCH = 3.0  # More than any real format's, so a header that asks for it is wrong.


class VideoLength(NamedTuple):
    """What a video's header says. It may be a guess, and `frames` is 0 where it says nothing."""

    frames: int
    fps: float


def is_raw_stream(path: Path) -> bool:
    """Whether it holds bare frames, for which OpenCV gives 25 a second whatever their rate."""
    with suppress(InputError):  # Reading it names the cause.
        return path.suffix.lower() in _RAW_SUFFIXES and not video_length(path).frames
    return False


def video_length(path: Path) -> VideoLength:
    """A video's declared length and rate, without reading it through."""
    return _length(_open(path))


def read_video(path: Path, fps: float | None = None) -> Generator[Frame, None, None]:
    """Each frame, timed from the first. A cut or damaged file fails after its last frame.

    `fps` takes the place of the file's own times.
    """
    capture = _open(path)
    try:
        declared, own_fps = _length(capture)
        step_ns, to_grey = round(1e9 / (fps or own_fps)), _Greying(capture)
        count, failed, damaged, time_ns = 0, 0, 0, -step_ns
        while failed < _MAX_FAILED_READS:
            read, picture = capture.read()
            if not read:
                failed += 1
                continue
            stated_ns = 0 if fps else round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
            if count == 0:
                start_ns = stated_ns
            # A frame that states no later time comes one step after the last.
            time_ns = stated_ns - start_ns if stated_ns - start_ns > time_ns else time_ns + step_ns
            count, failed, damaged = count + 1, 0, damaged + failed
            yield Frame(to_grey(picture), time_ns)
    finally:
        capture.release()
    if count == 0:
        raise _not_a_video(path)
    if count < declared and _is_cut_short(path, declared):
        raise InputError(f"{path} is cut short, after {count} frames: copy it again")
    if damaged:
        raise InputError(f"{path} is damaged, and {damaged} of its frames were lost: copy it again")


class _Greying:
    """Turns what a capture reads into 8-bit grey with square pixels."""

    def __init__(self, capture: cv2.VideoCapture) -> None:
        if capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) in _GREY_FORMATS:
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        self._bits = 8
        self._stretch: tuple[float, float] | None = None
        aspect = capture.get(cv2.CAP_PROP_SAR_NUM) / max(capture.get(cv2.CAP_PROP_SAR_DEN), 1)
        if abs(aspect - 1) > _NEARLY_SQUARE and 1 / _MAX_STRETCH <= aspect <= _MAX_STRETCH:
            if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180:
                aspect = 1 / aspect
            self._stretch = max(aspect, 1), max(1 / aspect, 1)

    def __call__(self, picture: cv2.typing.MatLike) -> Grey:
        if picture.ndim == 3:
            picture = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        elif picture.itemsize == 2:
            self._bits = max(self._bits, bits_used(picture))  # A dark frame has as many bits.
            picture = to_8_bits(picture, self._bits)
        if self._stretch:
            return cv2.resize(picture, None, fx=self._stretch[0], fy=self._stretch[1])
        return picture


def _length(capture: cv2.VideoCapture) -> VideoLength:
    frames, fps = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
    return VideoLength(max(0, int(frames)), fps if fps > 0 else 30.0)


def _open(path: Path) -> cv2.VideoCapture:
    if not os.path.isfile(path):  # noqa: PTH113, since Path.is_file raises on a long name
        raise InputError(f"there is no file at {path}: check the path")
    # Python opens the file, so FFmpeg never takes its name for a URL or a pattern of names.
    try:
        with path.open("rb") as file:
            capture = cv2.VideoCapture(
                f"/dev/fd/{file.fileno()}", cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1]
            )
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): check its permissions") from error
    if not capture.isOpened():
        raise _not_a_video(path)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return capture


def _is_cut_short(path: Path, declared_frames: int) -> bool:
    """Few frames prove nothing: a trimmed MP4 hides some, and most formats' counts are guesses."""
    with path.open("rb") as file:
        head = file.read(256)
    if head[4:8] == b"ftyp":
        capture = _open(path)
        capture.set(cv2.CAP_PROP_FORMAT, -1)  # Packets, hidden or not.
        return sum(iter(capture.grab, False)) < declared_frames
    if head.startswith(b"RIFF"):
        return path.stat().st_size < int.from_bytes(head[4:8], "little")
    size = head.partition(_MATROSKA_SEGMENT + b"\x01")[2][:7]
    return size != b"\xff" * 7 and path.stat().st_size < int.from_bytes(size, "big")


def _not_a_video(path: Path) -> InputError:
    return InputError(f"{path} is empty, cut short or not a video: give a whole video or image")
