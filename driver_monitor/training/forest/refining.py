"""Refits all the leaves of a level together, so that each tree makes up for the others' errors.

This is the global refinement of Ren et al. (2015), with leaves that stay class distributions.
"""

from dataclasses import replace

import numpy as np

from driver_monitor.arrays import Floats
from driver_monitor.expression.forest import softmax
from driver_monitor.expression.trees import Trees
from driver_monitor.training.descent import descend

# The power that the vote is raised to. Without it, a sure answer needs every tree to be sure.
SHARPNESS = 24.0

_BATCH = 2048
_STEPS = 500
_PEAK_RATE = 0.05
_DECAY = 0.05


def refine_leaves(
    trees: Trees, weights: Floats, inputs: Floats, shares: Floats, rng: np.random.Generator
) -> Trees:
    """The trees with leaves whose weighted vote, once sharpened, best gives the shares."""
    parts = np.array_split(inputs, 1 + len(inputs) // _BATCH)
    reached = np.concatenate([trees.leaves(part).astype(np.int32) for part in parts])
    start = np.log(trees.values + np.float32(0.01)) / np.float32(SHARPNESS)
    change = np.zeros_like(start)

    def gradients() -> list[Floats]:
        rows = rng.integers(len(inputs), size=_BATCH)
        values, leaves = softmax(start + change), reached[rows].astype(np.intp)
        vote = weights @ values.take(leaves, axis=0)
        errors = (softmax(SHARPNESS * np.log(vote)) - shares[rows]) / vote
        by_value = np.transpose(
            [
                np.bincount(leaves.ravel(), error.repeat(len(weights)), len(values))
                for error in errors.T
            ]
        )
        return [values * (by_value - (by_value * values).sum(axis=1, keepdims=True))]

    descend([change], gradients, _STEPS, _PEAK_RATE, _DECAY)
    return replace(trees, values=softmax(start + change) * trees.is_leaf[:, None])
