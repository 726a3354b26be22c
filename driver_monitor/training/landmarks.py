"""Fits a dlib shape predictor: a cascade of regression trees on pixel differences.

This is Kazemi and Sullivan's model (2014), which dlib runs, fitted in a way that needs far fewer
trees. When a level's trees are grown, all their leaves are solved together by ridge regression,
as in Ren et al. (2014).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from tqdm import tqdm

from driver_monitor.arrays import Floats, Grey, Integers, Points
from driver_monitor.errors import InputError
from driver_monitor.face.crop import BOX_PX, CROP_PX, cut
from driver_monitor.face.geometry import JAW, LANDMARKS, NOSE, Placement
from driver_monitor.face.predictor import BOX_CORNER
from driver_monitor.training.augment import jitter, vary_face
from driver_monitor.training.dlib_format import Level, quantise
from driver_monitor.training.pixel_trees import LEAVES, RIDGE, grow_trees, one_hot, walk

IMPORTANCE = np.ones(LANDMARKS, np.float32)  # Expression is in the mouth, the eyes and the brows.
IMPORTANCE[JAW], IMPORTANCE[NOSE] = 0.4, 0.7
_POOL = 2000  # Pixels on offer at each level. Only those that its trees use are stored.
_FIRST_REACH, _LAST_REACH = 0.16, 0.03  # From a pixel to its landmark, in face widths.
_VIEW_JITTERS = 0.25, 0.5, 1.2  # Two are as near as a second fit starts, and one as a detection.
_GROWING_VIEWS = 32_000
_DIRECTIONS = 40  # Principal directions of the error that a split is judged on.
_CHUNK = 4096


@dataclass(frozen=True)
class CascadeSettings:
    """The predictor's size, and how many random views of the faces it is fitted on."""

    levels: int
    trees: int
    views: int


def fit_cascade(
    faces: Sequence[tuple[Grey, Points]], settings: CascadeSettings, seed: int
) -> tuple[Points, list[Level]]:
    """The mean shape and the levels, from pictures with their landmarks."""
    rng = np.random.default_rng(seed)
    crops, truth = draw_views(faces, settings.views, _VIEW_JITTERS, rng)
    mean_shape = truth.mean(axis=0)
    shapes = np.tile(mean_shape, (len(truth), 1))
    levels = []
    for stage in (progress := tqdm(np.linspace(0, 1, settings.levels), "cascade", disable=None)):
        errors = truth - shapes
        weights = _weights(errors, stage)
        anchors, offsets = _pool(stage, rng)
        start = rng.integers(max(len(crops) - _GROWING_VIEWS, 0) + 1)
        some = slice(start, start + _GROWING_VIEWS)
        pairs, thresholds = grow_trees(
            _read_pixels(crops[some], shapes[some], mean_shape, anchors, offsets),
            _targets(errors[some], weights[some], stage),
            weights[some],
            settings.trees,
            rng,
        )
        used, renumbered = np.unique(pairs, return_inverse=True)
        anchors, offsets, pairs = anchors[used], offsets[used], renumbered.reshape(pairs.shape)
        pixels = _read_pixels(crops, shapes, mean_shape, anchors, offsets).T.astype(np.int16, "C")
        reached = np.array([walk(pixels, *tree) for tree in zip(pairs, thresholds, strict=True)])

        leaves = quantise(_solve_leaves(reached, errors, weights))
        for rows in _chunks(len(shapes)):
            moves = one_hot(reached[:, rows]).T @ leaves.reshape(-1, 2 * LANDMARKS)
            shapes[rows] += moves.view(np.complex64)
        levels.append(Level(anchors, offsets, pairs, thresholds, leaves))
        progress.set_postfix(error=f"{np.abs(truth - shapes).mean():.4f}")
    return mean_shape, levels


def draw_views(
    faces: Sequence[tuple[Grey, Points]],
    count: int,
    jitters: Sequence[float],
    rng: np.random.Generator,
) -> tuple[Grey, Points]:
    """Crops, shape (count, 192, 192), and their landmarks in units of the box.

    Each is misplaced with one of the strengths in `jitters`.
    """
    try:
        crops = np.empty((count, CROP_PX, CROP_PX), np.uint8)
    except MemoryError:
        raise InputError(f"{count} views do not fit in memory: lower --views") from None
    truth = np.empty((count, LANDMARKS), np.complex64)
    for index, face in enumerate(tqdm(rng.permutation(count) % len(faces), "views", disable=None)):
        picture, landmarks = vary_face(*faces[int(face)], rng)
        placement = jitter(Placement.of(landmarks), rng, rng.choice(jitters))
        crops[index] = cut(picture, placement).pixels
        truth[index] = placement.to_face(landmarks) + (0.5 + 0.5j)
    return crops, truth


def _weights(errors: Points, stage: float) -> Floats:
    """Each view's. Late levels give up on the views that are lost, to perfect the others."""
    sizes = np.abs(errors * IMPORTANCE).mean(axis=1) + 1e-9
    weights = np.minimum(np.median(sizes) / sizes, 1) ** min(2 * stage, 1.2)
    return weights.astype(np.float32)  # type: ignore[no-any-return]


def _pool(stage: float, rng: np.random.Generator) -> tuple[Integers, Points]:
    """Random pixels: the landmark that each one moves with, and its offset from it."""
    reach = _FIRST_REACH * (_LAST_REACH / _FIRST_REACH) ** stage * rng.lognormal(0, 0.4, _POOL)
    anchors = rng.choice(LANDMARKS, _POOL, p=IMPORTANCE / IMPORTANCE.sum())
    return anchors, reach * rng.normal(size=2 * _POOL).view(complex)


def _targets(errors: Points, weights: Floats, stage: float) -> Floats:
    """The errors' main directions. Late levels stress the small ones, which carry expression."""
    flat = (errors * IMPORTANCE).view(np.float32)
    variances, directions = np.linalg.eigh((flat.T * weights) @ flat)
    shares = np.maximum(variances[-_DIRECTIONS:] / (variances[-1] + 1e-12), 1e-4)
    targets: Floats = flat @ (directions[:, -_DIRECTIONS:] * shares ** (-0.2 * float(stage)))
    return targets


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + _CHUNK) for start in range(0, count, _CHUNK)]


def _read_pixels(
    crops: Grey, shapes: Points, mean_shape: Points, anchors: Integers, offsets: Points
) -> Grey:
    """The pixels, shape (views, pixels), that dlib reads for the shapes so far."""
    centred = mean_shape - mean_shape.mean()
    turns = shapes @ (centred.conj() / np.vdot(centred, centred))
    offsets_px = (offsets * BOX_PX).astype(np.complex64)
    pixels = np.empty((len(crops), len(anchors)), np.uint8)
    for row, crop, shape, turn in zip(pixels, crops, shapes, turns, strict=True):
        at = (shape * BOX_PX + BOX_CORNER).take(anchors) + turn * offsets_px
        row[:] = cv2.remap(crop, at.view(np.float32).reshape(1, -1, 2), None, cv2.INTER_NEAREST)
    return pixels


def _solve_leaves(reached: Integers, errors: Points, weights: Floats) -> Floats:
    """The moves, shape (trees, leaves, 136), that together best remove the errors."""
    size = len(reached) * LEAVES
    gram, moments = RIDGE * weights.sum() * np.eye(size), np.zeros((size, 2 * LANDMARKS))
    for rows in _chunks(len(errors)):
        roots = np.sqrt(weights[rows])
        members = one_hot(reached[:, rows]) * roots
        gram += members @ members.T
        moments += members @ (errors[rows].view(np.float32) * roots[:, None])
    return np.linalg.solve(gram, moments).reshape(len(reached), LEAVES, 2 * LANDMARKS)
