"""Fits a dlib shape predictor: a cascade of regression trees on pixel differences.

This is Kazemi and Sullivan's model (2014), which dlib runs, fitted in a way that gets more from
each tree. Later trees each look at one part of the face, and when a level's trees are grown, all
their leaves are solved together by ridge regression, as in Ren et al. (2014).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from driver_monitor.arrays import Floats, Grey, Integers, Points
from driver_monitor.face.crop import BOX_PX, CROP_PX, cut
from driver_monitor.face.geometry import BROWS, EYES, JAW, LANDMARKS, MOUTH, NOSE, Placement
from driver_monitor.face.predictor import BOX_CORNER
from driver_monitor.training.augment import jitter, vary_face
from driver_monitor.training.dlib_format import Level, quantise

# Parts, each with its share of a level's trees. Expression is in the mouth, eyes and brows.
_WHOLE_FACE = [(np.arange(LANDMARKS), 1.0)]
_PARTS = [
    (MOUTH, 0.38), (EYES[:6], 0.12), (EYES[6:], 0.12),
    (BROWS[:5], 0.10), (BROWS[5:], 0.10), (JAW, 0.12), (NOSE, 0.06),
]  # fmt: skip
_WHOLE_FACE_LEVELS = 0.25  # The share of levels that place the face before parts are refined.
_PIXELS = 800  # Read at each level.
_CANDIDATES = 160  # Splits tried at each node.
_VIEWS_PER_TREE = 16_000
_DIRECTIONS = 16  # Principal directions of the error that a split is judged on.
_SHRINKAGE = 0.25
_DEPTH = 3  # Half as many trees of depth 4 run a little faster, and fit worse.
_RIDGE = 0.012  # For each view.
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
    crops, truth = _views(faces, settings.views, rng)
    mean_shape = truth.mean(axis=0)
    shapes = np.tile(mean_shape, (len(truth), 1))
    levels = []
    for index in (progress := tqdm(range(settings.levels), "cascade", disable=None)):
        stage = index / max(settings.levels - 1, 1)
        parts = _WHOLE_FACE if stage < _WHOLE_FACE_LEVELS else _PARTS
        anchors = np.concatenate([rng.choice(part, int(_PIXELS * share)) for part, share in parts])
        offsets = rng.normal(0, 0.16 * 0.22**stage, 2 * len(anchors)).view(complex)
        pixels = _read_pixels(crops, shapes, mean_shape, anchors, offsets)
        positions, errors = mean_shape[anchors] + offsets, truth - shapes
        trees: list[tuple[Integers, Floats, Integers]] = []
        for part, share in parts:
            pool = np.flatnonzero(np.isin(anchors, part))
            count = max(1, round(settings.trees * share))
            trees += _grow_trees(pixels, positions, pool, errors[:, part], count, rng)
        pairs, thresholds, reached = (np.stack(column) for column in zip(*trees, strict=True))

        leaves = quantise(_solve_leaves(reached, errors))
        for rows in _chunks(len(shapes)):
            moves = _one_hot(reached[:, rows]) @ leaves.reshape(-1, 2 * LANDMARKS)
            shapes[rows] += moves.view(np.complex64)
        levels.append(Level(anchors, offsets, pairs, thresholds, leaves))
        progress.set_postfix(error=f"{np.abs(truth - shapes).mean():.4f}")
    return mean_shape, levels


def _views(
    faces: Sequence[tuple[Grey, Points]], count: int, rng: np.random.Generator
) -> tuple[Grey, Points]:
    """Crops, shape (count, 192, 192), and their landmarks in units of the box."""
    crops = np.empty((count, CROP_PX, CROP_PX), np.uint8)
    truth = np.empty((count, LANDMARKS), np.complex64)
    for index, face in enumerate(tqdm(rng.permutation(count) % len(faces), "views", disable=None)):
        picture, landmarks = vary_face(*faces[int(face)], rng)
        # Most views are as near as tracking starts from; the rest are as far off as a detection.
        placement = jitter(Placement.of(landmarks), rng, rng.choice([0.25, 0.5, 1.2]))
        crops[index] = cut(picture, placement).pixels
        truth[index] = placement.to_face(landmarks) + (0.5 + 0.5j)
    return crops, truth


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + _CHUNK) for start in range(0, count, _CHUNK)]


def _read_pixels(
    crops: Grey, shapes: Points, mean_shape: Points, anchors: Integers, offsets: Points
) -> Integers:
    """The pixels, shape (pixels, views), that dlib reads for the shapes so far."""
    centred = mean_shape - mean_shape.mean()
    turns = shapes @ (centred.conj() / np.vdot(centred, centred))
    pixels = np.empty((len(anchors), len(crops)), np.int16)
    for rows in _chunks(len(crops)):
        at = (shapes[rows][:, anchors] + turns[rows, None] * offsets) * BOX_PX + BOX_CORNER
        x, y = (np.floor(part + 0.5).astype(np.intp) for part in (at.real, at.imag))
        inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < CROP_PX)
        flat = crops[rows].reshape(len(at), -1)
        pixels[:, rows] = (np.take_along_axis(flat, (y * CROP_PX + x) * inside, 1) * inside).T
    return pixels


def _grow_trees(
    pixels: Integers,
    positions: Points,
    pool: Integers,
    errors: Points,
    count: int,
    rng: np.random.Generator,
) -> Iterator[tuple[Integers, Floats, Integers]]:
    """Boost trees on one part's errors, shape (views, landmarks), from a pool of the pixels.

    Gives each tree's pixel pairs, its thresholds, and the leaf that each view reaches.
    """
    flat = np.ascontiguousarray(errors).view(np.float32)
    directions = np.linalg.eigh(flat.T @ flat)[1][:, -_DIRECTIONS:]
    unexplained = flat @ directions
    # Near pixels are lit alike, so their difference says more about shape.
    distances = np.abs(positions[pool, None] - positions[pool]).astype(float)
    nearness = (np.exp(-4 * distances / distances.mean()) * (distances > 0)).ravel().cumsum()
    views = np.arange(len(errors))
    for _ in range(count):
        start = rng.integers(max(len(views) - _VIEWS_PER_TREE, 0) + 1)
        batch = slice(start, start + _VIEWS_PER_TREE)
        pairs = np.empty((2**_DEPTH - 1, 2), np.intp)
        thresholds = np.empty(len(pairs), np.float32)
        node = np.zeros(len(views), np.uint8)
        for row in range(_DEPTH):
            drawn = np.searchsorted(nearness, rng.random(_CANDIDATES) * nearness[-1])
            first, second = pool[np.array(np.divmod(drawn, len(pool)))]
            differences = np.ascontiguousarray((pixels[first, batch] - pixels[second, batch]).T)
            before = node.copy()
            for index in range(2**row - 1, 2 ** (row + 1) - 1):
                here = before == index
                best, thresholds[index] = _best_split(
                    differences[here[batch]], unexplained[batch][here[batch]], rng
                )
                pairs[index] = first[best], second[best]
                right = pixels[first[best]] - pixels[second[best]] <= thresholds[index]
                node += here * (right + np.uint8(index + 1))
        leaf = node - np.uint8(len(pairs))
        members = _one_hot(leaf[None, batch])
        means = members.T @ unexplained[batch] / (members.sum(axis=0)[:, None] + 10)
        unexplained -= (_SHRINKAGE * means).take(leaf, axis=0)
        yield pairs, thresholds, leaf


def _best_split(
    differences: Integers, targets: Floats, rng: np.random.Generator
) -> tuple[int, float]:
    """The candidate, and its threshold, that most lowers the squared error of the targets."""
    if not len(targets):
        return 0, 0.0
    examples = differences[rng.integers(len(targets), size=(3, _CANDIDATES)), range(_CANDIDATES)]
    thresholds = np.median(examples, axis=0).astype(differences.dtype)
    centred = np.c_[targets - targets.mean(axis=0), np.ones(len(targets), np.float32)]
    sums = centred.T @ (differences > thresholds).astype(np.float32)
    left = sums[-1]
    best = int(np.argmax((sums[:-1] ** 2).sum(axis=0) / (left * (len(targets) - left) + 1)))
    return best, thresholds[best] + 0.5


def _one_hot(reached: Integers) -> Floats:
    """Leaves reached, shape (trees, views), as indicators, shape (views, trees * leaves)."""
    return np.eye(2**_DEPTH, dtype=np.float32).take(reached.T, axis=0).reshape(reached.shape[1], -1)


def _solve_leaves(reached: Integers, errors: Points) -> Floats:
    """The moves, shape (trees, leaves, 136), that together best remove the errors."""
    size = len(reached) << _DEPTH
    gram, moments = _RIDGE * len(errors) * np.eye(size), np.zeros((size, 2 * LANDMARKS))
    for rows in _chunks(len(errors)):
        members = _one_hot(reached[:, rows])
        gram += members.T @ members
        moments += members.T @ errors[rows].view(np.float32)
    return np.linalg.solve(gram, moments).reshape(len(reached), -1, 2 * LANDMARKS)
