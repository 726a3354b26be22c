"""How many unseen calm faces read as neutral, as they are and made to look like KMU-FED.

Usage: python -m benchmarks.calm DATA
"""

import sys
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from skimage.exposure import match_histograms

from benchmarks.footage import frames, unseen_pointing
from driver_monitor import Monitor, Settings
from driver_monitor.arrays import Grey
from driver_monitor.expression.catalogue import SUFFIXES


def like_cabin(picture: Grey, cabin_face: Grey, rng: np.random.Generator) -> Grey:
    """A KMU-FED face's tones, light that falls off from the middle, shot noise and JPEG.

    Training uses none of these four.
    """
    y, x = np.indices(picture.shape) / np.reshape(picture.shape, (2, 1, 1)) - 0.5
    lit = match_histograms(picture, cabin_face) / (1 + 2 * (x**2 + y**2)) ** 2
    noisy = np.clip(rng.poisson(lit * 8) / 8, 0, 255).astype(np.uint8)
    return cv2.imdecode(cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], 0)


def cells(monitor: Monitor, pictures: list[Grey]) -> str:
    """The share of the pictures that read as neutral, and what the others read as."""
    states = map(monitor.process_still, pictures)
    said = Counter(state.emotion.label if state.emotion else state.status for state in states)
    neutral = said.pop("neutral", 0) / len(pictures)
    return f"{neutral:.1%} | " + ", ".join(f"{count} {name}" for name, count in said.most_common())


def main(data: Path) -> None:
    """Print what the faces within ±30° are read as."""
    monitor, rng = Monitor(), np.random.default_rng(0)
    cabin_faces = []
    for frame in frames(data / "kmu-fed")[::10]:
        if face := monitor.process_still(frame).face:
            x, y, width, height = face.box
            cabin_faces.append(frame[y : y + height, x : x + width])
    plain = [picture for picture, yaw in unseen_pointing(data) if yaw <= 30]
    dark = [
        like_cabin(picture, cabin_faces[rng.integers(len(cabin_faces))], rng) for picture in plain
    ]
    print("| Classifier | Neutral as they are | The rest | Like KMU-FED | The rest |")
    print("|---|---|---|---|---|")
    for name in SUFFIXES:
        monitor = Monitor(Settings(classifier=name))
        print(f"| {name} | {cells(monitor, plain)} | {cells(monitor, dark)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
