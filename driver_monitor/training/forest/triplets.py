"""Chooses the landmark triplets from data, since the paper gives its own only as a figure."""

import numpy as np

from driver_monitor.arrays import Floats, Integers, Points
from driver_monitor.expression.features import ANGLES, RATIOS, triplet_features
from driver_monitor.face.geometry import JAW, LANDMARKS

_POOL = 3000
_FACES = 12_000
_USABLE = np.r_[6:11, len(JAW) : LANDMARKS]  # The sides of the jaw move with pose, not expression.
_MIN_LEG = 0.08  # In lengths of the face. Shorter legs mostly measure the landmarks' noise.
_MAX_ANGLE = 2.9  # Near ±π a signed angle jumps.
_RIDGE = 0.02


def choose_triplets(landmarks: Points, targets: Floats, rng: np.random.Generator) -> Integers:
    """Triplets, shape (3, 172), for faces, shape (faces, 68), in random order."""
    landmarks, targets = landmarks[:_FACES], targets[:_FACES]
    typical = landmarks[:500]
    distances = np.median(np.abs(typical[:, _USABLE, None] - typical[:, None, _USABLE]), axis=0)
    distances /= distances.max()
    chosen = []
    for count, is_ratio in ((RATIOS, True), (ANGLES, False)):
        drawn = rng.integers(len(_USABLE), size=(3, 40 * _POOL))
        legs = distances[drawn[[0, 2]], drawn[1]]
        # Mostly local triplets, which a turn of the head changes least.
        keep = (legs.min(axis=0) > _MIN_LEG) & (drawn[0] != drawn[2])
        keep &= rng.random(len(keep)) < np.exp(-3 * legs.sum(axis=0))
        pool = _USABLE[np.unique(drawn[:, keep], axis=1)]
        pool = pool[:, rng.permutation(pool.shape[1])[:_POOL]]
        features = triplet_features(landmarks, pool, pool.shape[1] if is_ratio else 0)
        steady = np.flatnonzero((np.abs(features) > _MAX_ANGLE).mean(axis=0) < 0.002)
        chosen.append(pool[:, steady[_forward_selection(features[:, steady], targets, count)]])
    return np.hstack(chosen)


def _forward_selection(features: Floats, targets: Floats, count: int) -> list[int]:
    """Columns, each the one that adds most to a ridge regression on those before it.

    It is a pivoted Cholesky factorisation, which needs only the chosen rows of the covariance.
    """
    standard = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6)
    wanted = (targets - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-6)
    with_targets = (standard.T @ wanted).astype(float) / len(features)
    unexplained = standard.var(axis=0, dtype=float) + _RIDGE
    factor = np.zeros((count, features.shape[1]))
    chosen: list[int] = []
    for row in factor:
        worth = (with_targets**2).sum(axis=1) / unexplained
        worth[chosen] = -1
        chosen.append(best := int(worth.argmax()))
        covariance = standard[:, best] @ standard / len(features) - factor[:, best] @ factor
        row[:] = covariance / np.sqrt(unexplained[best])
        with_targets -= np.outer(covariance, with_targets[best] / unexplained[best])
        unexplained = np.maximum(unexplained - row**2, _RIDGE / 2)
    return chosen
