"""How soon `label` follows a change of expression in the clips, and how often it flickers.

Usage: python -m benchmarks.labels DATA

The clips have no labels. A change is taken to be where the per-frame probabilities, averaged over
the half second around each frame, give a new emotion more than half for half a second or more.
"""

import sys
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.footage import FACE_CLIPS
from driver_monitor import Monitor
from driver_monitor.camera.video import read_video
from driver_monitor.expression.emotions import EMOTIONS

WINDOW_S = 0.5
FLICKER_S = 0.25


def runs(values: list[int], times: np.ndarray) -> list[tuple[int, float, float]]:
    """Each run of one value, with its first and last time."""
    groups = [
        list(group) for _, group in groupby(zip(values, times, strict=True), lambda pair: pair[0])
    ]
    return [(group[0][0], group[0][1], group[-1][1]) for group in groups]


def main(data: Path) -> None:
    """Print a row for each clip."""
    print("| Clip | Changes | Slowest, s | Labels that last under 0.25 s | The same, unsmoothed |")
    print("|---|---|---|---|---|")
    for clip in FACE_CLIPS:
        monitor = Monitor()
        states = [monitor.process(*frame) for frame in read_video(data / "clips" / clip)]
        read = [state for state in states if state.emotion]
        times = np.array([state.capture_ns / 1e9 for state in read])
        raw = np.array([list(state.emotion.probabilities.values()) for state in read])
        labels = np.array([EMOTIONS.index(state.emotion.label) for state in read])
        near = np.abs(times[:, None] - times) <= WINDOW_S / 2
        means = near @ raw / near.sum(axis=1, keepdims=True)
        clear = np.where(means.max(axis=1) > 0.5, means.argmax(axis=1), -1)
        delays = [
            min(times[(labels == emotion) & (times >= start)], default=np.inf) - start
            for emotion, start, end in runs(clear, times)[1:]
            if emotion >= 0 and end - start >= WINDOW_S
        ]
        flickers = [
            sum(end - start < FLICKER_S for _, start, end in runs(series, times)[1:-1])
            for series in (labels, raw.argmax(axis=1))
        ]
        slowest = f"{max(delays):.2f}" if delays else ""
        print(f"| {clip} | {len(delays)} | {slowest} | {flickers[0]} | {flickers[1]} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
