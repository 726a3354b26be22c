"""Trees that ask one question at each depth, whatever the answers before it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from driver_monitor.arrays import Floats, Integers
from driver_monitor.expression.trees import Trees

MAX_DEPTH = 8  # So that a tree's answers fill one byte.


class SymmetricTrees:
    """All questions are asked at once, and a tree's answers are its leaf's number.

    They need no table of nodes, and so take a third of the memory of the same `Trees`.
    """

    def __init__(self, features: Integers, thresholds: Floats, values: Floats) -> None:
        """From questions, shape (trees, depth), and leaves, shape (trees * 2**depth, classes)."""
        self.features, self.thresholds, self.values = features, thresholds, values
        count, self.depth = features.shape
        in_front = (0, 0), (MAX_DEPTH - self.depth, 0)  # Questions that say no.
        self._asked = np.pad(features.astype(np.intp), in_front).ravel()
        self._limits = np.pad(thresholds, in_front, constant_values=np.inf).ravel()
        self._first_leaves = np.arange(count) << self.depth

    @property
    def parameters(self) -> int:
        """Two numbers a question, and one a class in each leaf."""
        return 2 * self.features.size + self.values.size

    def predict(self, features: Floats) -> Floats:
        """Each tree's values, shape (..., trees, classes), for features, shape (..., features)."""
        answers = features.take(self._asked, -1, mode="wrap") > self._limits
        leaves: Integers = self._first_leaves + np.packbits(answers, -1)
        return self.values.take(leaves, 0, mode="clip")

    def as_nodes(self) -> Trees:
        """The same trees, each stored row by row."""
        count, splits = len(self.features), 2**self.depth - 1
        nodes = np.arange(2 * splits + 1)
        roots, rows = np.arange(count) * len(nodes), np.log2(nodes + 1).astype(np.intp)
        behind, classes = ((0, 0), (0, 1)), self.values.shape[1]
        values = np.pad(self.values.reshape(count, -1, classes), ((0, 0), (splits, 0), (0, 0)))
        return Trees(
            roots,
            np.pad(self.features, behind)[:, rows].ravel(),
            np.pad(self.thresholds, behind, constant_values=np.inf)[:, rows].ravel(),
            (roots[:, None] + np.where(nodes < splits, 2 * nodes + 1, nodes)).ravel(),
            values.reshape(-1, classes),
        )

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """What a model file stores."""
        return self.as_nodes().to_arrays()


def fastest(trees: Trees) -> Trees | SymmetricTrees:
    """The trees as `SymmetricTrees` if they are such, all of one depth and stored row by row."""
    if not 0 < trees.depth <= MAX_DEPTH:
        return trees
    nodes, firsts = trees.roots[:, None], []
    for _ in range(trees.depth):
        firsts.append(first := nodes[:, :1])
        children = trees.left[first] + np.arange(2 * nodes.shape[1])
        if (
            trees.is_leaf[nodes].any()
            or (trees.left[nodes] != children[:, ::2]).any()
            or (trees.features[nodes] != trees.features[first]).any()
            or (trees.thresholds[nodes] != trees.thresholds[first]).any()
        ):
            return trees
        nodes = children
    asking = np.hstack(firsts)
    return SymmetricTrees(
        trees.features[asking], trees.thresholds[asking], trees.values[nodes.ravel()]
    )
