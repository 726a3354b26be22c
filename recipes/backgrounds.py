"""Writes the pictures without a face that the shipped verifier learns from.

Usage: python -m recipes.backgrounds FACES OUTPUT, where FACES is label_faces' output.
"""

import string
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from sklearn.datasets import load_sample_images

from driver_monitor.arrays import Grey, Points
from driver_monitor.camera.images import read_image
from driver_monitor.face.geometry import Placement, as_pairs
from driver_monitor.training.datasets.points import read_points

SCENES = [
    "brick", "clock", "coffee", "coins", "grass", "gravel",
    "horse", "logo", "moon", "page", "rocket", "text",
]  # fmt: skip
# The cabin behind the other drivers stays unseen, for measuring false alarms on an empty seat.
CABIN_DRIVERS = ("02", "03", "05", "06")


def without_face(picture: Grey, landmarks: Points) -> Grey:
    """The picture with its face painted over in the surrounding tones."""
    centre, axis = Placement.of(landmarks)
    outline = centre + 1.15 * (np.r_[landmarks, centre - 0.55j * axis] - centre)
    mask = np.zeros_like(picture)
    cv2.fillConvexPoly(mask, cv2.convexHull(as_pairs(outline).astype(np.int32)), (255,))
    return cv2.inpaint(picture, mask, 2, cv2.INPAINT_TELEA)


def clutter(rng: np.random.Generator) -> Grey:
    """Overlapping shapes and lettering on a cloudy ground, sometimes embossed."""
    side, roughness = 320, rng.uniform(0.2, 1.2)
    clouds = sum(
        cv2.resize(
            rng.normal(0, cells**-roughness, (cells, cells)),
            (side, side),
            interpolation=cv2.INTER_CUBIC,
        )
        for cells in (3, 6, 12, 24, 48)
    )
    picture = np.clip(128 + np.asarray(clouds) * rng.uniform(10, 150), 0, 255).astype(np.uint8)
    for _ in range(int(np.exp(rng.uniform(0, 5)))):
        at, shade = rng.integers(0, side, 2).tolist(), (int(rng.integers(256)),)
        kind, line = rng.random(), int(rng.integers(1, 12))
        if kind < 0.45:
            ellipse = at, rng.exponential(35, 2).tolist(), rng.uniform(0, 180)
            cv2.ellipse(picture, ellipse, shade, -1 if kind < 0.35 else line)
        elif kind < 0.7:
            cv2.line(picture, at, rng.integers(0, side, 2).tolist(), shade, 2 * line)
        else:
            word = "".join(rng.choice(list(string.ascii_letters), 8))
            font, size = int(rng.integers(8)), rng.uniform(0.5, 3)
            cv2.putText(picture, word, (at[0] - 80, at[1]), font, size, shade, 1 + line // 3)
    if rng.random() < 0.3:
        picture = cv2.addWeighted(picture, 1.5, np.roll(picture, 3, axis=(0, 1)), -0.9, 50)
    return cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.6, 3))


def backgrounds(faces: Path) -> Iterator[Grey]:
    """Photographs of things, drawn clutter, and people's surroundings."""
    photographs = [getattr(skimage.data, name)() for name in SCENES]
    photographs += [*load_sample_images().images, skimage.data.stereo_motorcycle()[0]]
    for photograph in photographs:
        grey = skimage.img_as_ubyte(photograph)
        yield from [grey if grey.ndim == 2 else cv2.cvtColor(grey, cv2.COLOR_RGB2GRAY)] * 60
    rng = np.random.default_rng(0)
    for _ in range(1500):
        yield clutter(rng)
    cabins = [
        p for p in sorted(faces.glob("held-out/kmu-fed/*.png")) if p.name[:2] in CABIN_DRIVERS
    ]
    people = [
        path
        for name, step in (("lfpw", 2), ("cew-open", 1), ("pointing04", 3))
        for path in [
            p for p in sorted(faces.glob(f"train/{name}/*.png")) if "turned" not in p.name
        ][::step]
    ]
    for path in cabins + people:
        yield without_face(read_image(path), read_points(path.with_suffix(".pts")))


def main(faces: Path, output: Path) -> None:
    """Save them all."""
    output.mkdir(parents=True, exist_ok=True)
    for index, picture in enumerate(backgrounds(faces)):
        cv2.imwrite(str(output / f"{index}.png"), picture)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
