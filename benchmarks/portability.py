"""Whether another processor gives the same answers on the demo clip.

Usage: python -m benchmarks.portability record|compare FILE.npz

`compare` exits with 1 if a classifier differs on the same faces, or the pipeline on the frames.
"""

import sys
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from driver_monitor import Monitor, Settings
from driver_monitor.arrays import Floats, Grey, Points
from driver_monitor.camera.sources import DEMO_CLIP
from driver_monitor.camera.video import read_video
from driver_monitor.expression.catalogue import SUFFIXES
from driver_monitor.expression.loading import load_classifier
from driver_monitor.face.finder import Finder

# For a frame's largest difference in a probability, as a mean over the frames.
TOLERANCE = 0.01


def answers(frames: Grey, landmarks: Points, patches: Grey) -> dict[str, Floats]:
    """Each classifier's probabilities for the faces, and the whole pipeline's for the frames."""
    faces = [SimpleNamespace(landmarks=a, patch=b) for a, b in zip(landmarks, patches, strict=True)]
    found = {}
    for name in SUFFIXES:
        model = load_classifier(Settings(classifier=name))
        found[name] = np.array([model.read(face) for face in faces])
    monitor = Monitor()
    states = (monitor.process(frame, index * 10**8) for index, frame in enumerate(frames))
    found["pipeline"] = np.array([[*state.emotion.probabilities.values()] for state in states])
    return found


def record(path: Path) -> None:
    """Save frames with a face, some of those faces, and this processor's answers."""
    frames = np.array([frame.pixels for frame in islice(read_video(DEMO_CLIP), 0, 240, 3)])
    faces = list(map(Finder(Settings().face).largest, frames[::3]))
    inputs = {
        "frames": frames,
        "landmarks": np.array([face.landmarks for face in faces]),
        "patches": np.array([face.patch for face in faces]),
    }
    np.savez(path, **inputs, **answers(**inputs))


def compare(path: Path) -> None:
    """Print how far this processor's answers are from the saved ones."""
    saved, worst = np.load(path), 0.0
    print("| | Mean difference | Largest | Same label |\n|---|---|---|---|")
    for name, own in answers(saved["frames"], saved["landmarks"], saved["patches"]).items():
        apart = np.abs(own - saved[name]).max(axis=1)
        same = np.mean(own.argmax(axis=1) == saved[name].argmax(axis=1))
        print(f"| {name} | {apart.mean():.1e} | {apart.max():.1e} | {same:.0%} |")
        worst = max(worst, apart.mean())
    sys.exit(int(worst > TOLERANCE))


if __name__ == "__main__":
    {"record": record, "compare": compare}[sys.argv[1]](Path(sys.argv[2]))
