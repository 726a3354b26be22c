"""Whether another processor gives the same answers on the demo clip.

Usage: python -m benchmarks.portability record|compare FILE.npz

`compare` exits with 1 if a classifier differs on the same faces. OpenCV rounds a few pixels
differently on each processor, which changes the tracker's jitter from then on. So the whole
pipeline may differ by up to twice what losing each pixel's lowest bit does on one processor.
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
TOLERANCE = 0.001


def answers(frames: Grey, landmarks: Points, patches: Grey) -> dict[str, Floats]:
    """Each classifier's probabilities for the faces, and the whole pipeline's for the frames."""
    faces = [SimpleNamespace(landmarks=a, patch=b) for a, b in zip(landmarks, patches, strict=True)]
    found = {}
    for name in SUFFIXES:
        model = load_classifier(Settings(classifier=name))
        found[name] = np.array([model.read(face) for face in faces])
    return found | {"pipeline": followed(frames)}


def followed(frames: Grey) -> Floats:
    """The probabilities in a stream."""
    monitor = Monitor()
    states = (monitor.process(frame, index * 10**8) for index, frame in enumerate(frames))
    return np.array([[*state.emotion.probabilities.values()] for state in states])


def record(path: Path) -> None:
    """Save frames with a face, some of those faces, and this processor's answers."""
    frames = np.array([frame.pixels for frame in islice(read_video(DEMO_CLIP), 0, 240, 3)])
    faces = list(map(Finder(Settings().face).largest, frames[::3]))
    inputs = {
        "frames": frames,
        "landmarks": np.array([face.landmarks for face in faces]),
        "patches": np.array([face.patch for face in faces]),
    }
    np.savez(path, **inputs, **answers(**inputs), coarser=followed(frames & 0xFE))


def compare(path: Path) -> None:
    """Print how far this processor's answers are from the saved ones."""
    saved = np.load(path)
    found = answers(saved["frames"], saved["landmarks"], saved["patches"])
    pairs = {name: (own, saved[name]) for name, own in found.items()}
    pairs["without the lowest bit"] = saved["coarser"], saved["pipeline"]
    means = []
    print("| | Mean difference | Largest | Same label |\n|---|---|---|---|")
    for name, (one, other) in pairs.items():
        apart, same = np.abs(one - other).max(axis=1), one.argmax(axis=1) == other.argmax(axis=1)
        print(f"| {name} | {apart.mean():.1e} | {apart.max():.1e} | {same.mean():.0%} |")
        means.append(apart.mean())
    *classifiers, pipeline, jitter = means
    sys.exit(int(max(classifiers) > TOLERANCE or pipeline > 2 * jitter))


if __name__ == "__main__":
    {"record": record, "compare": compare}[sys.argv[1]](Path(sys.argv[2]))
