"""How long a face that comes into an empty scene takes to be found, in capture time.

Usage: python -m benchmarks.returning DATA
"""

import sys
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.footage import FRAME_NS, frames
from driver_monitor import Monitor
from driver_monitor.arrays import Grey

CASES = (  # The face's size in pixels, and the seconds for which it is away, if it was ever there.
    (200, 2), (80, 2), (200, 7), (160, 7), (120, 7), (80, 7),
    (200, None), (160, None), (120, None), (80, None),
)  # fmt: skip
GIVE_UP_FRAMES = 90


def sized(monitor: Monitor, frame: Grey, size: int) -> Grey:
    """The frame, zoomed about its face."""
    x, y, width, height = monitor.process_still(frame).face.box
    zoom = cv2.getRotationMatrix2D((x + width / 2, y + height / 2), 0, size / width)
    return cv2.warpAffine(frame, zoom, frame.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def wait_s(monitor: Monitor, before: list[Grey], face: Grey) -> float:
    """From the face's coming to its first frame with a reading."""
    monitor.reset()
    for index, frame in enumerate([*before, *[face] * GIVE_UP_FRAMES]):
        if monitor.process(frame, index * FRAME_NS).face and index >= len(before):
            return (index - len(before)) * FRAME_NS / 1e9
    return np.inf


def main(data: Path) -> None:
    """Print a row for each case. Each of the drivers' frames is away for one frame longer."""
    monitor, empty = Monitor(), frames(data / "clips/no-face.mp4")
    drivers = frames(data / "kmu-fed")[::25]
    print("| Face, px | Away, s | Median, s | Worst, s |\n|---|---|---|---|")
    for size, away_s in CASES:
        waits = []
        for more, frame in enumerate(drivers):
            face = sized(monitor, frame, size)
            gap = [*islice(cycle(empty), 30 * (away_s or 1) + more)]
            waits.append(wait_s(monitor, [face, *gap] if away_s else gap, face))
        figures = f"{np.median(waits):.2f} | {max(waits):.2f}"
        print(f"| {size} | {away_s or 'new'} | {figures} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
