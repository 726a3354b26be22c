"""Reading video files."""

from collections.abc import Generator
from pathlib import Path

import cv2

from driver_monitor.camera.frame import Frame
from driver_monitor.errors import InputError

VIDEO_SUFFIXES = {
    ".avi",
    ".gif",
    ".m4v",
    ".mkv",
    ".mov",
    ".mp4",
    ".mpeg",
    ".mpg",
    ".ts",
    ".webm",
    ".y4m",
}

_END_TOLERANCE_S = 0.25


def read_video(path: Path) -> Generator[Frame, None, None]:
    """Each frame, timed from the first. A file that is cut short fails after its last frame."""
    capture = _open(path)
    try:
        declared, fps = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        step_ns = round(1e9 / (fps if fps > 0 else 30))
        count, time_ns = 0, -step_ns
        while (picture := capture.read()[1]) is not None:
            stated_ns = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
            if count == 0:
                start_ns = stated_ns
            # Raw streams state no times.
            time_ns = stated_ns - start_ns if stated_ns - start_ns > time_ns else time_ns + step_ns
            count += 1
            yield Frame(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), time_ns)
    finally:
        capture.release()
    if count == 0:
        raise _not_a_video(path)
    missing_s = ((declared - 1) * step_ns - time_ns) / 1e9
    if count < declared and missing_s > _END_TOLERANCE_S and _count_packets(path) < declared:
        raise InputError(
            f"{path} is cut short, after {count} of {declared:.0f} frames: copy it again"
        )


def _open(path: Path) -> cv2.VideoCapture:
    if not path.is_file():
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


def _count_packets(path: Path) -> int:
    """A trimmed MP4 declares frames that it does not show, but unlike a cut one it holds them."""
    capture = _open(path)
    capture.set(cv2.CAP_PROP_FORMAT, -1)
    return sum(iter(capture.grab, False))


def _not_a_video(path: Path) -> InputError:
    return InputError(f"{path} is empty, cut short or not a video: give a whole video or image")
