"""Judges the face stage against pictures with known landmarks."""

from collections.abc import Sequence

import numpy as np

from driver_monitor.arrays import Grey, Points
from driver_monitor.face.finder import Finder
from driver_monitor.face.geometry import JAW, Placement

FAILED_FIT = 0.06


def fit_error(found: Points, truth: Points) -> float:
    """The mean error of the inner 51 landmarks, in face widths, which a turn hardly changes."""
    return float(np.abs(found - truth)[len(JAW) :].mean() / Placement.of(truth).size)


def judge_landmarks(
    finder: Finder, faces: Sequence[tuple[Grey, Points]]
) -> dict[str, float | None]:
    """The share of faces found, the share found and fitted well, and the median error."""
    errors = [
        fit_error(face.landmarks, truth)
        for picture, truth in faces
        if (face := finder.largest(picture)) and face.placement.same_face(Placement.of(truth))
    ]
    return {
        "images": len(faces),
        "found": len(errors) / len(faces),
        "fitted": sum(error <= FAILED_FIT for error in errors) / len(faces),
        "median_error": float(np.median(errors)) if errors else None,
    }
