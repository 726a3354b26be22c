"""The smile paper's classifier at inference: boosted or bagged trees on its descriptor."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from driver_monitor.arrays import Floats
from driver_monitor.expression.emotions import EMOTIONS, SMILES
from driver_monitor.expression.forest import softmax
from driver_monitor.expression.interface import FaceView
from driver_monitor.expression.regions import FEATURES, describe
from driver_monitor.expression.trees import Trees
from driver_monitor.model_file import load_model, save_model

KIND = "histogram"

_LEAST_SHARE = 1e-3  # No class is ever ruled out.


@dataclass(frozen=True)
class HistogramTrees:
    """A weighted vote of trees, on the seven emotions or on smile against no smile."""

    trees: Trees
    tree_weights: Floats  # (trees,) they sum to 1
    power: Floats  # (1,) what the vote is raised to, so that it is calibrated
    metadata: Mapping[str, Any]

    def read(self, face: FaceView) -> Floats:
        """Each class's probability."""
        vote = self.tree_weights @ self.trees.predict(describe(face.patch, face.landmarks))
        return softmax(np.log(vote + _LEAST_SHARE, dtype=np.float64) * self.power)

    @property
    def parameters(self) -> int:
        """The trees' numbers, their weights and the power."""
        return self.trees.parameters + len(self.tree_weights) + 1

    def save(self, path: Path) -> None:
        """Write the model file."""
        arrays = {"tree_weights": self.tree_weights, "power": self.power}
        save_model(path, KIND, arrays | self.trees.to_arrays(), self.metadata)

    @classmethod
    def load(cls, path: Path) -> "HistogramTrees":
        """Read and check a model file."""
        model = load_model(path, KIND)
        trees, classes = Trees.from_file(model, FEATURES), model.metadata.get("emotions")
        model.require(classes in (list(EMOTIONS), list(SMILES)), "it has other classes")
        model.require(len(classes or ()) == trees.values.shape[1], "its leaves have other classes")
        tree_weights = model.floats("tree_weights", len(trees.roots))
        model.require(bool(tree_weights.min() >= 0), "a tree's weight is negative")
        return cls(trees, tree_weights, model.floats("power", 1), model.metadata)
