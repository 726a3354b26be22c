"""Lays out the data of the shipped eye and pose models, with each person in one part.

Usage: python -m recipes.split_state_data DATA OUTPUT

OUTPUT gets the folders train, validation and test, for `train eyes` and `evaluate-eyes`, and
heads.csv for `train pose`. Settings are chosen on validation, which then joins the final fit. The
test part holds nobody whom the face models were trained on.
"""

import csv
import math
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.footage import pointing_poses
from driver_monitor.camera.images import find_images
from driver_monitor.training.datasets.eyes import ARCHIVE
from driver_monitor.training.pose import Posed
from recipes.held_out import cew_held_out

PARTS = "test", "train", "validation", "train"  # By a number's remainder.
KMU_VALIDATION = "02", "05", "08", "11"
MAX_YAW_DEG = 60
# GENKI's 4,000 faces teach that a smile is no nod. Its angles are small, so they count for little.
GENKI_WEIGHT = 0.04
GENKI_LEVEL_DEG = 10  # The pitch that its labels give to a head that is level in Pointing'04.


def faces(data: Path) -> Iterator[tuple[str, str, Path]]:
    """Each face's part and label."""
    for label in ("open", "closed"):
        for index, path in enumerate(find_images(data / "cew" / label)):
            part = "test" if cew_held_out(index) else "validation" if index % 8 == 1 else "train"
            yield part, label, path
    for index, path in enumerate(find_images(data / "genki4k")):
        yield "train" if index % 4 else "validation", "awake", path
    for path in find_images(data / "lfpw/trainset"):
        yield "train", "awake", path
    for head in pointing_poses(data, unseen=False):
        yield "train", "awake", head.path
    for path in find_images(data / "kmu-fed"):
        yield "validation" if path.name[:2] in KMU_VALIDATION else "test", "awake", path


def heads(data: Path) -> Iterator[Posed]:
    """The heads to fit the pose on."""
    yield from (h for h in pointing_poses(data, unseen=False) if abs(h.yaw_deg) <= MAX_YAW_DEG)
    labels = np.loadtxt(data / "genki4k/labels.txt")
    for path, (_, yaw, pitch, _) in zip(find_images(data / "genki4k"), labels, strict=True):
        yield Posed(path, math.degrees(yaw), math.degrees(pitch) - GENKI_LEVEL_DEG, GENKI_WEIGHT)


def main(data: Path, output: Path) -> None:
    """Link the faces, and write MRL's eyes and the list of heads."""
    data = data.resolve()
    for part, label, path in faces(data):
        link = output / part / label / path.relative_to(data)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
    mrl = dict(np.load(data / "mrl-eye" / ARCHIVE))
    parts = np.take(PARTS, mrl["subject"] % len(PARTS))
    for part in set(PARTS):
        np.savez(output / part / ARCHIVE, **{name: mrl[name][parts == part] for name in mrl})
    with (output / "heads.csv").open("w", newline="") as file:
        csv.writer(file).writerows([Posed._fields, *heads(data)])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
