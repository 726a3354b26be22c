"""Judges the face stage against pictures with known landmarks."""

from collections.abc import Sequence

import numpy as np

from driver_monitor.arrays import Grey, Points
from driver_monitor.face.finder import Face, Finder
from driver_monitor.face.geometry import JAW, Placement

FAILED_FIT = 0.06

_SWAYS = 0.02, 0.02j, -0.02, -0.02j, 0.02, 0.02j  # From frame to frame, in face widths.


def fit_error(found: Points, truth: Points) -> float:
    """The mean error of the inner 51 landmarks, in face widths, which a turn hardly changes."""
    return float(np.abs(found - truth)[len(JAW) :].mean() / Placement.of(truth).size)


def followed(finder: Finder, picture: Grey, found: Placement) -> list[Face]:
    """A still's face in each frame of a stream in which it sways, starting from a single fit."""
    faces = [finder.fit(picture, found)]
    for sway in _SWAYS:
        faces.append(finder.follow(picture, faces[-1].moved(sway * found.axis)))
    return faces[1:]


def judge_landmarks(
    finder: Finder, faces: Sequence[tuple[Grey, Points]]
) -> dict[str, float | None]:
    """The share of faces found, the share found and fitted well, and the median errors."""
    errors, in_streams = [], []
    for picture, truth in faces:
        if (face := finder.largest(picture)) and face.placement.same_face(Placement.of(truth)):
            errors.append(fit_error(face.landmarks, truth))
            last = followed(finder, picture, face.placement)[-1]
            in_streams.append(fit_error(last.landmarks, truth))
    return {
        "images": len(faces),
        "found": len(errors) / len(faces),
        "fitted": sum(error <= FAILED_FIT for error in errors) / len(faces),
        "median_error": float(np.median(errors)) if errors else None,
        "median_followed_error": float(np.median(in_streams)) if errors else None,
    }
