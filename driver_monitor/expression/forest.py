"""The hierarchical weighted random forest of Jeong and Ko (2018), at inference."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from driver_monitor.arrays import Floats, Integers, Points
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.features import ANGLES, RATIOS, facing_right, triplet_features
from driver_monitor.expression.interface import FaceView
from driver_monitor.expression.symmetric import SymmetricTrees, fastest
from driver_monitor.expression.trees import Trees
from driver_monitor.face.geometry import LANDMARKS
from driver_monitor.model_file import load_model, save_model

KIND = "wrf"

_LEAST_SHARE = 1e-4  # No emotion is ever ruled out.
_MAX_POWER = 64  # Up to which no share overflows or vanishes.


@dataclass(frozen=True)
class Forest:
    """Two levels, each the weighted vote of a forest on ratios and a forest on angles.

    The first level picks a group of emotions, and the second an emotion inside the group that
    looks alike. An emotion's probability is the product of its shares at the levels.
    """

    triplets: Integers  # (3, 172)
    combinations: Floats  # (172, inputs) what the trees compare, as sums of one family's features
    trees: Trees | SymmetricTrees
    tree_weights: Floats  # (levels, trees) out-of-bag accuracy (eq. 7) times the mix (eq. 10)
    sharpness: Floats  # (1,) the power that a level's vote is raised to
    routes: Floats  # (levels * classes, 7) each class's power in each emotion's product
    metadata: Mapping[str, Any]

    def __call__(self, landmarks: Points) -> Floats:
        """Probabilities, shape (7,), for one face's landmarks."""
        votes = self.tree_weights.dot(self.trees.predict(self.inputs(landmarks)))
        # On so few numbers, plain Python is quicker than NumPy's calls.
        sharpness, shares = self.sharpness.item(), []
        for level in votes.tolist():
            powers = [(vote + _LEAST_SHARE) ** sharpness for vote in level]
            total = sum(powers)
            shares += [power / total + _LEAST_SHARE for power in powers]
        products = [1.0] * len(EMOTIONS)
        for share, emotion, power in self._factors:
            products[emotion] *= shares[share] ** power
        total = sum(products)
        return np.array([product / total for product in products])

    def inputs(self, landmarks: Points) -> Floats:
        """What the trees compare, for one face, as if it were facing right."""
        features = triplet_features(facing_right(landmarks), self.triplets, RATIOS)
        return features.dot(self.combinations)  # type: ignore[no-any-return]

    @cached_property
    def _factors(self) -> list[tuple[int, int, float]]:
        """Each route that is not zero: its share, its emotion and its power."""
        return [(row, column, float(x)) for (row, column), x in np.ndenumerate(self.routes) if x]

    def read(self, face: FaceView) -> Floats:
        """Probabilities for one face."""
        return self(face.landmarks)

    @property
    def parameters(self) -> int:
        """The trees' numbers, and the nonzero weights around them."""
        weights = (self.combinations, self.tree_weights, self.sharpness, self.routes)
        return self.trees.parameters + sum(int(np.count_nonzero(array)) for array in weights)

    def save(self, path: Path) -> None:
        """Write the model file."""
        arrays = {
            name: getattr(self, name)
            for name in ("triplets", "combinations", "tree_weights", "sharpness", "routes")
        }
        save_model(path, KIND, arrays | self.trees.to_arrays(), self.metadata)

    @classmethod
    def load(cls, path: Path) -> "Forest":
        """Read and check a model file."""
        model = load_model(path, KIND)
        model.require(model.metadata.get("emotions") == list(EMOTIONS), "it has other classes")
        combinations = model.floats("combinations", RATIOS + ANGLES, None)
        trees = Trees.from_file(model, combinations.shape[1])
        tree_weights = model.floats("tree_weights", None, len(trees.roots))
        model.require(bool(tree_weights.min() >= 0), "a tree's weight is negative")
        sharpness = model.floats("sharpness", 1)
        routes = model.floats("routes", len(tree_weights) * trees.values.shape[1], len(EMOTIONS))
        powers = np.r_[np.abs(sharpness), np.abs(routes).sum(axis=0), tree_weights.sum(axis=1)]
        model.require(bool(powers.max() <= _MAX_POWER), "a weight is out of range")
        return cls(
            model.indices("triplets", 3, RATIOS + ANGLES, below=LANDMARKS),
            combinations,
            fastest(trees),
            tree_weights,
            sharpness,
            routes,
            model.metadata,
        )


def softmax(scores: Floats) -> Floats:
    """Scores, shape (..., classes), as probabilities."""
    weights: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
