"""Fits the verifier on the predictor's own good and bad fits."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import cycle

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from tqdm import tqdm

from driver_monitor.arrays import Floats, Grey, Points
from driver_monitor.face.crop import cut
from driver_monitor.face.detector import Area, Detector, ladder
from driver_monitor.face.geometry import Placement, as_pairs, upright
from driver_monitor.face.predictor import Predictor
from driver_monitor.face.verifier import GRID, describe
from driver_monitor.training.augment import jitter, relight, vary_face
from driver_monitor.training.landmark_error import fit_error

# Mean error of the inner landmarks, in face widths. Fits between the two teach nothing clear.
_GOOD_FIT, _BAD_FIT = 0.055, 0.12
_HIDDEN_UNITS = 96

_Start = tuple[Grey, Placement, Points | None]  # With the true landmarks, if there is a face.


def fit_verifier(
    faces: Sequence[tuple[Grey, Points]],
    backgrounds: Sequence[Grey],
    predictor: Predictor,
    views: int,
    seed: int,
) -> dict[str, Floats]:
    """The verifier's arrays. `backgrounds` are pictures with no face in them."""
    rng = np.random.default_rng(seed)
    mesh = _mesh(np.mean([upright(marks) for _, marks in faces], axis=0))
    features, is_face = [], []
    # Two thirds of the starts are on backgrounds, which vary far more than faces do.
    elsewhere = _on_backgrounds(backgrounds, rng)
    starts = cycle([_on_faces(faces, rng), elsewhere, elsewhere])
    for _ in tqdm(range(views), "fits", disable=None):
        picture, placement, truth = next(next(starts))
        # A tracker that is left on a background settles on whatever looks most like a face.
        for _ in range(rng.integers(1, 4)):
            crop = cut(picture, placement)
            in_crop = predictor(crop.pixels)
            placement = Placement.of(landmarks := crop.to_picture(in_crop))
        error = np.inf if truth is None else fit_error(landmarks, truth)
        if not _GOOD_FIT < error < _BAD_FIT:
            features.append(describe(crop.pixels, in_crop, mesh))
            is_face.append(error <= _GOOD_FIT)
    return {"mesh": mesh, **_fit_network(np.array(features), is_face, seed)}


def _fit_network(features: Floats, is_face: list[bool], seed: int) -> dict[str, Floats]:
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
    network = MLPClassifier(
        (_HIDDEN_UNITS,), alpha=0.02, batch_size=min(512, len(features)), random_state=seed
    )
    features = (features - mean) / spread
    for rate in np.geomspace(1.5e-3, 3e-5, 4):
        network.set_params(learning_rate_init=rate, warm_start=True, max_iter=3)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # The schedule ends it.
            network.fit(features, is_face)
    hidden = network.coefs_[0].T / spread
    return {
        "hidden": np.ascontiguousarray(hidden),
        "hidden_bias": network.intercepts_[0] - hidden @ mean,
        "output": network.coefs_[1][:, 0],
        "output_bias": network.intercepts_[1],
    }


def _mesh(mean_shape: Points) -> Floats:
    """A smoothed thin-plate spline from the mean shape to a grid over the face, as a matrix."""
    grid = (np.linspace(-0.5, 0.5, GRID) + 1j * np.linspace(-0.48, 0.6, GRID)[:, None]).ravel()
    spline = RBFInterpolator(as_pairs(mean_shape), np.eye(len(mean_shape)), smoothing=0.02)
    weights: Floats = spline(as_pairs(grid)).astype(np.float32)
    return weights


def _on_faces(faces: Sequence[tuple[Grey, Points]], rng: np.random.Generator) -> Iterator[_Start]:
    """Starts on a face, and starts so far off that the fit lands on an ear or a collar."""
    while True:
        picture, landmarks = vary_face(*faces[int(rng.integers(len(faces)))], rng)
        strength = rng.choice([0.3, 1.0, 1.0, 1.0, 5.0])
        yield picture, jitter(Placement.of(landmarks), rng, strength), landmarks


def _on_backgrounds(backgrounds: Sequence[Grey], rng: np.random.Generator) -> Iterator[_Start]:
    """The detector's false alarms, and as many starts at random."""
    detector = Detector()
    side = 200
    while True:
        source = backgrounds[int(rng.integers(len(backgrounds)))]
        height, width = source.shape
        centre = (rng.uniform(0.1, 0.9) * width, rng.uniform(0.1, 0.9) * height)
        zoom = side / min(source.shape) * np.exp(rng.uniform(0, 1.5))
        warp = cv2.getRotationMatrix2D(centre, rng.normal(0, 40), zoom)
        warp[:, 2] += side / 2 - np.array(centre)
        view = cv2.warpAffine(source, warp, (side, side), borderMode=cv2.BORDER_REFLECT)
        view = relight(view[:, :: rng.choice([1, -1])], rng)
        for candidate in detector(view, Area(0, 0, side, side), ladder(80, side, 1.2)):
            for _ in range(3):
                yield view, jitter(candidate.placement, rng, 0.6), None
        for _ in range(3):
            yield view, jitter(Placement(side / 2 * (1 + 1j), side / 2), rng, 3), None
