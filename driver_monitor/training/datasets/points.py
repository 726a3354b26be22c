"""Images with 68 landmarks beside them, in iBUG's `.pts` files, which count pixels from 1."""

from pathlib import Path

import numpy as np

from driver_monitor.arrays import Grey, Points
from driver_monitor.camera.images import find_images, read_image
from driver_monitor.errors import InputError
from driver_monitor.face.geometry import LANDMARKS


def read_landmarked(folder: Path) -> list[tuple[Grey, Points]]:
    """Each image under a folder, with its landmarks."""
    return [
        (read_image(path), read_points(path.with_suffix(".pts"))) for path in find_images(folder)
    ]


def read_points(path: Path) -> Points:
    """The landmarks in one file."""
    try:
        numbers = path.read_text("utf-8-sig").split("{")[1].split("}")[0].split()
        pairs = np.asarray_chkfinite(numbers, float).reshape(LANDMARKS, 2)
    except (OSError, ValueError, IndexError) as error:
        raise InputError(
            f"{path} is missing or does not hold {LANDMARKS} points: give each image a .pts file"
        ) from error
    return (pairs - 1).view(complex)[:, 0]  # type: ignore[no-any-return]


def write_points(path: Path, landmarks: Points) -> None:
    """Save landmarks."""
    lines = "".join(f"{point.real + 1:.2f} {point.imag + 1:.2f}\n" for point in landmarks)
    path.write_text(f"version: 1\nn_points: {len(landmarks)}\n{{\n{lines}}}\n")
