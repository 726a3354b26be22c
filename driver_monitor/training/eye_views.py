"""Random views of eyes, as a cabin camera sees them and as things hide them."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from driver_monitor.arrays import Floats, Grey, Points
from driver_monitor.face.crop import cut, resample
from driver_monitor.face.eye_network import EYE_PX
from driver_monitor.face.eyes import eye_patch
from driver_monitor.face.geometry import Placement
from driver_monitor.face.measures import Measures
from driver_monitor.training.augment import relight

WIDE_PX = 34  # A patch with room to shift, turn and zoom.

_LARGEST_FACE_PX = 170
_CUT_OUT_PX = 32  # At this side, an eye as MRL frames it is as large as one from a face.
_EYE_MEAN, _EYE_DEVIATION = 120.0, 22.0  # What an eye typically has in a face's crop.
_MIDDLE = (WIDE_PX - 1) / 2
_ROWS, _COLUMNS = np.indices((WIDE_PX, WIDE_PX), np.float32) - np.float32(_MIDDLE)


def from_cut_out(image: Grey, side_px: int = EYE_PX) -> Grey:
    """An eye that comes without its face, at the size and the tones that a crop would give it."""
    eye = cv2.resize(image.astype(np.float32), (_CUT_OUT_PX,) * 2, interpolation=cv2.INTER_AREA)
    eye -= np.median(eye)  # Unlike the mean and the variance, these two mind a glint little.
    eye = eye * (_EYE_DEVIATION / (np.abs(eye).mean() + 0.5))
    eye = (eye + _EYE_MEAN).clip(0, 255).astype(np.uint8)
    wide = np.pad(eye, (WIDE_PX - _CUT_OUT_PX) // 2, "edge")
    start = (WIDE_PX - side_px) // 2
    return wide[start : start + side_px, start : start + side_px]


def from_face(
    picture: Grey, landmarks: Points, views: int, rng: np.random.Generator
) -> Iterator[tuple[list[Grey], Grey]]:
    """For each view of a face, its eyes' wide patches, and one of skin, hair or background."""
    centre, axis = Placement.of(landmarks)
    left, top, width, height = Placement(centre, 1.8 * axis).box(picture.shape)
    picture = picture[top : top + height, left : left + width]
    for view in range(views):
        # Sets differ in sharpness, which must not give the label away.
        scale = min(
            1.0, rng.uniform(55 if view else _LARGEST_FACE_PX, _LARGEST_FACE_PX) / abs(axis)
        )
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        points = (landmarks - complex(left, top) + 0.5 + 0.5j) * scale - (0.5 + 0.5j)
        placement, measures = Placement.of(points), Measures.of(points)
        crop = cut(relight(small, rng) if view else small, placement)
        eyes = [measures.left_eye, measures.right_eye]
        # A nose pushes the far eye of a turned head out of sight.
        widths = np.abs(points[[39, 45]] - points[[36, 42]])
        seen = [eye for eye, wide in zip(eyes, widths, strict=True) if wide > 0.6 * widths.max()]
        elsewhere = placement.centre + placement.axis * _no_eye(rng)
        *patches, other = (
            eye_patch(crop, at, placement.axis, WIDE_PX) for at in (*seen, elsewhere)
        )
        yield patches, other


def _no_eye(rng: np.random.Generator) -> complex:
    """A place in the face's frame. It is never the mouth, which looks like a closed eye."""
    if rng.random() < 0.5:
        return complex(rng.uniform(-0.55, 0.55), rng.uniform(-0.6, -0.45))
    return complex(rng.choice([-1, 1]) * rng.uniform(0.3, 0.65), rng.uniform(0.02, 0.6))


def hide(eye: Grey, others: Sequence[Grey], rng: np.random.Generator) -> Grey:
    """A wide patch whose eye is behind a dark lens, glare, hair or anything else."""
    other = others[int(rng.integers(len(others)))].astype(np.float32)
    kind = rng.random()
    if kind < 0.45:
        mirrored = (other - other.mean()) * rng.uniform(0, 0.6) * rng.random()
        cover = rng.uniform(0, 100) + mirrored + _ROWS * rng.normal(0, 0.5)
        cover += (eye - eye.mean()) * rng.uniform(0, 0.06)
        share = _oval(rng, rng.uniform(12, 22), rng.uniform(8, 18), 1.5)
    elif kind < 0.6:
        cover = rng.uniform(190, 300) + (other - other.mean()) * rng.uniform(0, 0.3)
        share = _oval(rng, rng.uniform(9, 16), rng.uniform(6.5, 14), 2.5)
    elif kind < 0.72:
        strands = cv2.resize(rng.normal(0, 1, (2, rng.integers(6, 20))), eye.shape)
        cover = rng.uniform(20, 150) + strands * rng.uniform(3, 30)
        share = _oval(rng, rng.uniform(11, 30), 30, 2)
    else:
        cover, share = other, _oval(rng, rng.uniform(12, 40), rng.uniform(9, 40), 2)
    hidden: Grey = (eye + share * (cover - eye)).clip(0, 255).astype(np.uint8)
    return hidden


def _oval(rng: np.random.Generator, across_px: float, down_px: float, edge_px: float) -> Floats:
    """1 within an oval near the middle, and 0 outside."""
    x, y = rng.normal(0, 0.12, 2).tolist()
    radius = np.hypot(_COLUMNS / across_px - x, _ROWS / down_px - y)
    share: Floats = ((1 - radius) * min(across_px, down_px) / edge_px + 1).clip(0, 1)
    return share


def vary(patches: Sequence[Grey], rng: np.random.Generator) -> Iterator[Grey]:
    """The network's view of each wide patch: misplaced, mirrored, relit, and some with glasses."""
    count = len(patches)
    steps = np.exp(rng.normal(0.03, 0.13, count) + 1j * rng.normal(0, 0.12, count))
    centres = _MIDDLE * (1 + 1j) + rng.normal(0, 2, 2 * count).view(complex)
    gains = np.exp(rng.normal(-0.1, 0.3, count))
    offsets = _EYE_MEAN * (1 - gains) + rng.normal(0, 14, count)
    grain = rng.standard_normal((count, EYE_PX, EYE_PX), np.float32)
    for index, (mirror, glasses, noisy, blur) in enumerate(rng.random((count, 4)).tolist()):
        step = steps.item(index)
        corner = centres.item(index) - step * (EYE_PX - 1) * (0.5 + 0.5j)
        view = resample(patches[index], corner, step, EYE_PX)
        if glasses < 0.3:
            view = _behind_glasses(view, rng)
        if blur < 0.25:
            view = cv2.GaussianBlur(view, (5, 5), 0.5 + 2 * blur)
        view = cv2.addWeighted(
            view, gains[index], grain[index], 5 * noisy**3, offsets[index], dtype=cv2.CV_8U
        )
        yield cv2.flip(view, 1) if mirror < 0.5 else view


def _behind_glasses(view: Grey, rng: np.random.Generator) -> Grey:
    """A rim, and the emitters mirrored in the lens. Few closed eyes in the data wear glasses."""
    x, y, width, height, shade, weight = rng.random(6).tolist()
    rim = (8 + 8 * x, 11 + 5 * y), (26 + 14 * width, 15 + 12 * height), 0
    drawn = cv2.ellipse(view.copy(), rim, (140 * shade**2,), 1 + (weight > 0.5))
    view = cv2.addWeighted(view, 0.4, cv2.blur(drawn, (2, 2)), 0.6, 0)
    glints = np.zeros_like(view)
    for x, y, size in rng.random((rng.integers(4), 3)).tolist():
        cv2.circle(glints, (int(x * EYE_PX), int(y * EYE_PX)), int(1 + 2.5 * size**2), (255,), -1)
    return cv2.add(view, cv2.GaussianBlur(glints, (5, 5), 0.9))
