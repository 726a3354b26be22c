"""Fits the pose model: ridge regression from upright landmarks to yaw and pitch."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from driver_monitor.arrays import Floats
from driver_monitor.errors import InputError
from driver_monitor.face.finder import Finder
from driver_monitor.face.geometry import LANDMARKS, as_pairs, mirrored, upright
from driver_monitor.training.augment import jitter
from driver_monitor.training.datasets.table import read_table
from driver_monitor.training.readable import readable_faces

_RIDGE = 1e-5  # In face widths squared. Chosen by leaving out one person at a time.
_TRACKED_FITS = 3  # A tracked frame's landmarks are noisier than a still's, so both are learned.
_MIN_FACES = 10
# Lids follow the gaze, and so would help, but then each blink would read as a nod of 20°.
_UPPER_LIDS = [37, 38, 43, 44]


class Posed(NamedTuple):
    """An image of a head, and how much it counts in the fit."""

    path: Path
    yaw_deg: float
    pitch_deg: float
    weight: float = 1.0


def read_poses(path: Path) -> list[Posed]:
    """A CSV file with the columns of `Posed`. Its paths start from its own folder."""
    heads = []
    for image, cells, where in read_table(path, {"yaw_deg": (), "pitch_deg": ()}, {"weight": ()}):
        numbers = cells["yaw_deg"], cells["pitch_deg"], cells.get("weight") or "1"
        try:
            head = Posed(image, *(float(number.replace(",", ".")) for number in numbers))
            if not (all(abs(angle) <= 90 for angle in head[1:3]) and 0 < head.weight < np.inf):
                raise ValueError
        except ValueError:
            raise InputError(
                f"{where}: give angles from -90 to 90, and any weight above 0"
            ) from None
        heads.append(head)
    return heads


def fit_pose(
    heads: list[Posed], finder: Finder, seed: int, note: Callable[[str], None]
) -> dict[str, Floats]:
    """The arrays of a `PoseModel`."""
    rng = np.random.default_rng(seed)
    shapes, labels = [], []
    for index, picture, face in readable_faces([head.path for head in heads], finder, note):
        _, yaw_deg, pitch_deg, weight = heads[index]
        tracked = (
            finder.fit(picture, jitter(face.placement, rng, 0.2)) for _ in range(_TRACKED_FITS)
        )
        for fit in (face, *tracked):
            shapes += [fit.landmarks, mirrored(fit.landmarks)]
            labels += [(yaw_deg, pitch_deg, weight), (-yaw_deg, pitch_deg, weight)]
    if len(shapes) < _MIN_FACES * 2 * (1 + _TRACKED_FITS):
        raise InputError(f"fewer than {_MIN_FACES} faces could be read: add more")
    points = upright(np.array(shapes, complex))
    points[:, _UPPER_LIDS] = 0
    features = as_pairs(points).reshape(len(shapes), -1)
    table = np.array(labels)
    angles, shares = table[:, :2], table[:, 2] / table[:, 2].sum()
    centred = features - (mean := shares @ features)
    weighted = centred.T * shares
    weights = np.linalg.solve(weighted @ centred + _RIDGE * np.eye(len(mean)), weighted @ angles)
    return {"weights": weights.T.reshape(2, LANDMARKS, 2), "bias": shares @ angles - mean @ weights}
