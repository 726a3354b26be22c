"""Ours beside MediaPipe Face Mesh, `fer` and the usual dlib recipe, on KMU-FED at 640×480.

Usage: python -m benchmarks.peers DATA MEDIAPIPE_PYTHON FER_PYTHON PLOT.png
"""

import sys
import tempfile
from pathlib import Path

import cv2
import joblib
import numpy as np
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier

from benchmarks.classifiers import unseen_drivers
from benchmarks.dlib_recipe import Describer
from benchmarks.footage import in_frame
from benchmarks.race import Entry, race
from benchmarks.studies import study
from driver_monitor.arrays import Grey
from driver_monitor.cli.learning import CORES
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.training.datasets import read_dataset
from driver_monitor.training.datasets.sample import parse_label
from driver_monitor.training.evaluation import split
from driver_monitor.training.examples import Example

COLUMNS = {
    "CPU a frame, ms": "{:.2f}",
    "Peak memory, MB": "{:.0f}",
    "First result, s": "{:.2f}",
    "Unseen drivers, %": "{:.1f}",
}
STRANGERS = 50  # Of each emotion. With more of FER+, the dlib recipe does worse on drivers.
Rows = dict[str, tuple[float, ...]]


def fit_dlib_recipe(data: Path, frames: dict[Example, Grey], model: Path) -> float:
    """The mean accuracy of four forests on FER+ and six drivers. The last is saved, to be timed."""
    describe = Describer()
    crops = [sample for sample in read_dataset(data / "fer2013") if sample.part == "train"]
    strangers = [
        (describe(cv2.resize(crop.pixels(), None, fx=4, fy=4), is_crop=True), emotion)
        for emotion in EMOTIONS
        for crop in [crop for crop in crops if crop.label == emotion][:STRANGERS]
    ]
    drivers = {face: (describe(frame), face.sample.label) for face, frame in frames.items()}
    folds = []
    for train, test in split(list(frames), 4, by_person=True, seed=0):
        known, tested = (
            [drivers[face] for face in part if drivers[face][0] is not None]
            for part in (train, test)
        )
        forest = RandomForestClassifier(200, random_state=0, n_jobs=CORES)
        forest.fit(*zip(*strangers, *known, strict=True))
        folds.append(forest.score(*zip(*tested, strict=True)) * len(tested) / len(test))
    joblib.dump(forest.set_params(n_jobs=1), model)
    return float(np.mean(folds))


def score_labels(faces: list[Example], labels: list[str | None]) -> float:
    """The mean over the same folds, for a peer that is not fitted here."""
    said = {
        face: label and parse_label(label, "a peer")
        for face, label in zip(faces, labels, strict=True)
    }
    tests = (test for _, test in split(faces, 4, by_person=True, seed=0))
    return float(np.mean([np.mean([said[f] == f.sample.label for f in test]) for test in tests]))


def plot(rows: Rows, path: Path) -> None:
    """A panel of bars for each column."""
    figure = Figure((11, 2.4), layout="constrained")
    colours = ["#1f6fb2" if name.startswith("Ours") else "#9aa3ab" for name in rows]
    panels = figure.subplots(1, len(COLUMNS), sharey=True)
    columns = zip(*rows.values(), strict=True)
    for axes, (title, form), values in zip(panels, COLUMNS.items(), columns, strict=True):
        bars = axes.barh(list(rows), np.nan_to_num(values), color=colours)
        axes.bar_label(bars, [cell(form, value) for value in values], padding=3)
        axes.set(title=title, xticks=[], xlim=(0, 1.25 * np.nanmax(values)))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.savefig(path, dpi=100)


def cell(form: str, value: float) -> str:
    """A figure as text."""
    return "no emotion" if np.isnan(value) else form.format(value)


def main(data: Path, mediapipe_python: Path, fer_python: Path, picture: Path) -> None:
    """Print the table, and write the plot."""
    faces = study().test_examples([data / "kmu-fed"], "test")
    frames = {face: in_frame(face.sample.pixels()) for face in faces}
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "forest.joblib")
        accuracies = [unseen_drivers(data, name) for name in ("wrf", "fused")]
        accuracies += [np.nan, fit_dlib_recipe(data, frames, model)]
        entries = {
            "Ours, wrf": Entry("ours"),
            "Ours, fused": Entry("ours", classifier="fused"),
            "MediaPipe Face Mesh": Entry("mediapipe", mediapipe_python),
            "The usual dlib recipe": Entry("dlib", model=model),
            "fer": Entry("fer", fer_python),
        }
        results = race(list(entries.values()), np.array(list(frames.values())))
    accuracies.append(score_labels(faces, results[-1].labels))
    rows: Rows = {}
    print(f"| | {' | '.join(COLUMNS)} | Faces found |\n{'|---' * (len(COLUMNS) + 2)}|")
    for title, result, accuracy in zip(entries, results, accuracies, strict=True):
        rows[title] = (*result[:3], 100 * accuracy)
        cells = " | ".join(map(cell, COLUMNS.values(), rows[title]))
        print(f"| {title} | {cells} | {result.found:.0%} |")
    plot(rows, picture)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
