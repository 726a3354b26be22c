"""What a followed face is worth beside a still, with the follower and with the predictor alone.

Usage: python -m benchmarks.following DATA
"""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.footage import pointing_poses
from benchmarks.studies import study
from driver_monitor import Settings
from driver_monitor.arrays import Grey
from driver_monitor.camera.images import read_image
from driver_monitor.config import FaceSettings
from driver_monitor.expression.loading import load_classifier
from driver_monitor.face.finder import Face, Finder
from driver_monitor.face.geometry import Placement
from driver_monitor.face.observation import Observer
from driver_monitor.face.reliability import is_readable
from driver_monitor.training.datasets.points import read_landmarked
from driver_monitor.training.evaluation import answer, split, summarise
from driver_monitor.training.examples import Example
from driver_monitor.training.landmark_error import fit_error, followed, judge_landmarks
from recipes.held_out import WITHOUT


def in_stream(finder: Finder, picture: Grey) -> list[Face]:
    """The frames of a picture's largest face, or none if it is missed."""
    face = finder.largest(picture)
    return followed(finder, picture, face.placement) if face else []


def as_followed(finder: Finder, examples: Iterable[Example]) -> Iterator[Example]:
    """Each example as the last frame of a stream has it."""
    for example in examples:
        if example.landmarks is not None:
            place = Placement.of(example.landmarks[0])
            face = followed(finder, example.sample.pixels(), place)[-1]
            views = {"landmarks": face.landmarks[None], "patches": face.patch[None]}
            example = replace(example, readable=is_readable(face), **views)
        yield example


def landmark_cell(finder: Finder, data: Path) -> str:
    """LFPW's median error, and the median move of the landmarks between two frames."""
    faces = read_landmarked(data / "lfpw/testset")
    streams = filter(None, (in_stream(finder, picture) for picture, _ in faces))
    jitter = np.median([fit_error(one[-1].landmarks, one[-2].landmarks) for one in streams])
    return f"{judge_landmarks(finder, faces)['median_followed_error']:.2%}, {jitter:.2%}"


def pose_cell(finder: Finder, data: Path) -> str:
    """The mean errors in yaw and pitch within ±45°, and the share of heads that they are of."""
    observe, errors = Observer(Settings(), finder), []
    heads = [head for head in pointing_poses(data, unseen=True) if abs(head.yaw_deg) <= 45]
    for head in heads:
        faces = in_stream(finder, read_image(head.path))
        if seen := faces and observe(faces[-1], readable=False):
            errors.append((seen.pose.yaw_deg - head.yaw_deg, seen.pose.pitch_deg - head.pitch_deg))
    yaw, pitch = np.abs(errors).mean(axis=0)
    return f"{yaw:.1f}°, {pitch:.1f}° of {len(errors) / len(heads):.1%}"


def row(title: str, cells: Iterable[str]) -> None:
    """Print one comparison."""
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main(data: Path) -> None:
    """Print the table."""
    with tempfile.TemporaryDirectory() as folder:
        own = shutil.copy(FaceSettings().predictor, folder)  # Another predictor has no follower.
        finders = Finder(FaceSettings()), Finder(FaceSettings(predictor=own))
    print("| | With the follower | The predictor alone |\n|---|---|---|")
    row("LFPW's error, and jitter", (landmark_cell(finder, data) for finder in finders))
    row("Error in yaw and pitch", (pose_cell(finder, data) for finder in finders))

    forest = study(classifier="wrf", without=WITHOUT)
    stills = forest.test_examples([data / "fer2013"], "test")
    streams = [list(as_followed(finder, stills)) for finder in finders]
    for name in ("wrf", "fused"):
        model = load_classifier(Settings(classifier=name))
        shares = (summarise(answer(model, examples))["accuracy"] for examples in streams)
        row(f"FER+ PrivateTest, `{name}`", (f"{share:.1%}" for share in shares))

    always, folds = forest.training_examples([data / "fer2013", data / "pointing04"]), []
    drivers = forest.test_examples([data / "kmu-fed"], "test", forest.recipe.views)
    for train, test in split(drivers, 4, by_person=True, seed=0):
        model = forest.fit(always + train)
        views = (*(list(as_followed(finder, test)) for finder in finders), test)
        folds.append([summarise(answer(model, examples))["accuracy"] for examples in views])
    *shares, still = np.mean(folds, axis=0)
    row(f"Unseen drivers, `wrf` ({still:.1%} as stills)", (f"{share:.1%}" for share in shares))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
