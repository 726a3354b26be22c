"""Animates the synthetic demo clip from one photograph.

Usage: python -m recipes.demo_clip OUTPUT.mp4

The photograph is NASA's public-domain portrait of Eileen Collins, which scikit-image ships. She
smiles in it. Every other expression is a warp of that picture.
"""

import sys
from collections.abc import Iterator

import cv2
import numpy as np
import skimage.data
from scipy.interpolate import LinearNDInterpolator

from driver_monitor.arrays import Grey, Points
from driver_monitor.config import FaceSettings
from driver_monitor.face.finder import Finder
from driver_monitor.face.geometry import BROWS, MOUTH, Placement, as_pairs

WIDTH, HEIGHT, FPS = 640, 480, 30
# Seconds, then how calm, how surprised, and how far out of the picture she is.
SCRIPT = np.array(
    [
        (0.0, 1, 0, 0), (1.8, 1, 0, 0), (2.1, 0, 0, 0), (4.0, 0, 0, 0), (4.3, 1, 0, 0),
        (5.5, 1, 0, 0), (5.8, 0, 1, 0), (7.2, 0, 1, 0), (7.5, 1, 0, 0), (8.0, 1, 0, 0),
        (8.8, 1, 0, 1), (9.6, 1, 0, 1), (10.4, 1, 0, 0), (11.0, 1, 0, 0),
    ]
)  # fmt: skip
UPPER_LIP, LOWER_LIP = np.r_[49:54, 61:64], np.r_[55:60, 65:68]
UPPER_LIDS, LOWER_LIDS = np.r_[37, 38, 43, 44], np.r_[40, 41, 46, 47]
CHIN = np.r_[5:12]


def expressions(smile: Points) -> tuple[Points, Points]:
    """A calm and a surprised face, from a smile in the face's own frame."""
    calm = smile.copy()
    middle = smile[[62, 66]].mean()
    upper, lower = smile[62].imag, smile[66].imag
    line = upper + 0.4 * (lower - upper)
    calm[MOUTH] = middle.real + 0.7 * (smile[MOUTH].real - middle.real) + 1j * line
    calm[MOUTH] += 0.5j * (calm[MOUTH].real - middle.real) ** 2  # Lets the corners down.
    calm[49:54] -= 1j * np.array([0.02, 0.035, 0.03, 0.035, 0.02])
    calm[55:60] += 1j * np.array([0.03, 0.048, 0.052, 0.048, 0.03])
    calm[65:68] += 0.004j
    calm[UPPER_LIDS] -= 0.004j
    calm[LOWER_LIDS] += 0.004j

    surprised = calm.copy()
    surprised[MOUTH] -= 0.15 * (calm[MOUTH].real - middle.real)
    surprised[[48, 54, 60, 64]] += 0.04j
    surprised[UPPER_LIP] -= 0.01j
    surprised[LOWER_LIP] += 0.11j
    surprised[CHIN] += 1j * np.array([0.03, 0.06, 0.08, 0.08, 0.08, 0.06, 0.03])
    surprised[BROWS] -= 0.05j
    surprised[UPPER_LIDS] -= 0.016j
    return calm, surprised


def without_folds(portrait: Grey, landmarks: Points) -> Grey:
    """The portrait with the smile's folds, from the nose to beside the mouth, smoothed away."""
    folds, size = np.zeros_like(portrait), Placement.of(landmarks).size
    for nostril, corner, side in ((31, 48, -1), (35, 54, 1)):
        line = landmarks[[nostril, corner, corner]] + size * np.array(
            [0.09 * side - 0.02j, 0.03 * side - 0.03j, 0.01 * side + 0.1j]
        )
        cv2.polylines(folds, [as_pairs(line).astype(np.int32)], False, (255,), round(0.12 * size))
    lips = cv2.fillPoly(np.zeros_like(folds), [as_pairs(landmarks[48:60]).astype(np.int32)], (255,))
    skin = cv2.GaussianBlur(cv2.inpaint(portrait, folds | lips, 5, cv2.INPAINT_TELEA), (0, 0), 3)
    blend = cv2.GaussianBlur(folds & ~lips, (0, 0), 2) / 255
    return (portrait + blend * (skin.astype(float) - portrait)).astype(np.uint8)


def frames() -> Iterator[Grey]:
    """The clip."""
    portrait = cv2.cvtColor(skimage.data.astronaut(), cv2.COLOR_RGB2GRAY)[:240, 64:384]
    portrait = cv2.resize(portrait, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    landmarks = Finder(FaceSettings()).largest(portrait).landmarks
    centre, axis = placement = Placement.of(landmarks)
    smile = placement.to_face(landmarks)
    smile[[48, 60, 54, 64]] += (-0.025 - 0.01j, -0.02 - 0.01j, 0.025 - 0.01j, 0.02 - 0.01j)
    landmarks = centre + axis * smile
    calm, surprised = expressions(smile)
    relaxed = without_folds(portrait, landmarks)
    still = centre + axis * 0.85 * np.exp(2j * np.pi * np.arange(12) / 12)
    grid = np.dstack(np.indices((HEIGHT, WIDTH))[::-1]).astype(np.float32)

    for time_s in np.arange(0, SCRIPT[-1, 0], 1 / FPS):
        calmness, surprise, away = (np.interp(time_s, SCRIPT[:, 0], row) for row in SCRIPT.T[1:])
        shape = centre + axis * (smile + calmness * (calm - smile) + surprise * (surprised - smile))
        moves = as_pairs(np.r_[landmarks - shape, 0 * still])
        field = LinearNDInterpolator(as_pairs(np.r_[shape, still]), moves, fill_value=0)(grid)
        skin = cv2.addWeighted(relaxed, calmness + surprise, portrait, 1 - calmness - surprise, 0)
        picture = cv2.remap(skin, grid + field.astype(np.float32), None, cv2.INTER_LINEAR)
        opening = np.zeros_like(picture)
        cv2.fillPoly(opening, [as_pairs(shape[60:]).round().astype(np.int32)], (255,))
        shade = cv2.GaussianBlur(opening, (0, 0), 1.2) / 255 * 0.8 * (calmness + surprise)
        picture = (picture * (1 - shade)).astype(np.uint8)

        sway = cv2.getRotationMatrix2D((centre.real, HEIGHT), 3 * np.sin(time_s * 1.14), 1)
        sway[0, 2] += away * 500
        yield cv2.warpAffine(picture, sway, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)


def main(output: str) -> None:
    """Write the clip, with a caption that says what it is."""
    writer = cv2.VideoWriter(output, cv2.VideoWriter.fourcc(*"mp4v"), FPS, (WIDTH, HEIGHT))
    for picture in frames():
        picture[-26:] = 0
        caption = "Synthetic: animated from a NASA portrait of Eileen Collins"
        cv2.putText(picture, caption, (8, HEIGHT - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,))
        writer.write(cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR))
    writer.release()


if __name__ == "__main__":
    main(sys.argv[1])
