"""Our CPU time a frame beside MediaPipe Face Mesh's, by recording, frame size and classifier.

Usage: python -m benchmarks.speed DATA MEDIAPIPE_PYTHON
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks.footage import FACE_CLIPS, frames, in_frame
from benchmarks.race import Entry, Result, race
from driver_monitor.expression.catalogue import SUFFIXES

SIZES = (320, 240), (640, 480), (1280, 720), (1920, 1080)
SHORT = 150  # Frames, where all would take too long or too much memory.


def row(title: str, ours: Result, peer: Result) -> None:
    """Print one comparison."""
    times = f"{ours.cpu_ms:.2f} | {peer.cpu_ms:.2f} | {ours.cpu_ms / peer.cpu_ms:.2f}"
    print(f"| {title} | {times} | {ours.found:.0%}, {peer.found:.0%} |", flush=True)


def main(data: Path, peer_python: Path) -> None:
    """Print the table."""
    pair = Entry("ours"), Entry("mediapipe", peer_python)
    clips = {path.name: frames(path) for path in (data / "clips" / name for name in FACE_CLIPS)}
    clips["kmu-fed"] = frames(data / "kmu-fed")
    first, empty = clips[FACE_CLIPS[0]][:SHORT], frames(data / "clips/no-face.mp4")
    print(f"| Frames | Ours, ms | MediaPipe, ms | Ratio | Faces found |\n{'|---' * 5}|")
    for title, clip in (*clips.items(), ("no-face.mp4", empty)):
        row(title, *race(pair, clip))
    noise = np.random.default_rng(0).integers(0, 7, (3 * SHORT, *empty.shape[1:]), np.uint8)
    still = np.array([cv2.add(empty[0], one) for one in noise])
    for title, clip in ((FACE_CLIPS[0], first), ("no-face.mp4", empty), ("A still seat", still)):
        row(f"{title}, paced at 30 a second", *race(pair, clip, 30))
    for width, height in SIZES:
        resized = np.array([in_frame(frame, width, height) for frame in first])
        row(f"{FACE_CLIPS[0]} at {width}×{height}", *race(pair, resized))
    entries = [Entry("ours", classifier=name) for name in SUFFIXES]
    *results, peer = race([*entries, pair[1]], np.concatenate(list(clips.values())))
    for name, result in zip(SUFFIXES, results, strict=True):
        row(f"All with a face, `{name}`", result, peer)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
