"""Decision trees as flat arrays, all stepped together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driver_monitor.arrays import Floats, Integers
from driver_monitor.model_file import ModelFile

MAX_DEPTH = 64


@dataclass(frozen=True)
class Trees:
    """Any number of trees.

    A sample moves from a node to `left[node]`, or to the node after that one if its feature is
    above the threshold. A leaf is its own `left`, with a threshold that nothing exceeds.
    """

    roots: Integers  # (trees,)
    features: Integers  # (nodes,)
    thresholds: Floats  # (nodes,)
    left: Integers  # (nodes,)
    values: Floats  # (nodes, classes), 0 except at leaves

    @cached_property
    def is_leaf(self) -> NDArray[np.bool_]:
        """Shape (nodes,)."""
        return np.equal(self.left, np.arange(len(self.left)))

    @cached_property
    def depth(self) -> int:
        """The comparisons on the longest path, or MAX_DEPTH + 1 if there are more."""
        depth, nodes = 0, self.roots
        while depth <= MAX_DEPTH and len(nodes := nodes[~self.is_leaf[nodes]]):
            reached = np.zeros(len(self.left), bool)
            reached[self.left[nodes]] = reached[self.left[nodes] + 1] = True
            depth, nodes = depth + 1, np.flatnonzero(reached)
        return depth

    @property
    def parameters(self) -> int:
        """Two numbers a question, and one a class in each leaf."""
        leaves = int(self.is_leaf.sum())
        return int(2 * (len(self.left) - leaves) + self.values.shape[1] * leaves)

    def predict(self, features: Floats) -> Floats:
        """Each tree's values, shape (..., trees, classes), for features, shape (..., features)."""
        return self.values.take(self.leaves(features), 0, mode="clip")

    def leaves(self, features: Floats) -> Integers:
        """The leaf that each tree reaches, shape (..., trees)."""
        nodes, rows = self.roots, None
        if features.ndim > 1:
            rows = np.arange(0, features.size, features.shape[-1])[:, None]
            nodes = np.tile(nodes, rows.shape)
        for _ in range(self.depth):
            wanted = self.features.take(nodes)
            compared = features.take(wanted if rows is None else wanted + rows)
            goes_right = compared > self.thresholds.take(nodes)
            nodes = np.add(self.left.take(nodes), goes_right, dtype=np.intp)
        return nodes

    @classmethod
    def join(cls, parts: list["Trees"]) -> "Trees":
        """Several sets of trees as one."""
        starts = np.cumsum([0, *(len(part.left) for part in parts[:-1])])
        return cls(
            np.concatenate([part.roots + start for part, start in zip(parts, starts, strict=True)]),
            np.concatenate([part.features for part in parts]),
            np.concatenate([part.thresholds for part in parts]),
            np.concatenate([part.left + start for part, start in zip(parts, starts, strict=True)]),
            np.concatenate([part.values for part in parts]),
        )

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """What a model file stores."""
        splits = ~self.is_leaf
        return {
            "roots": self.roots.astype(np.int32),
            "left": self.left.astype(np.int32),
            "split_features": self.features[splits].astype(np.int16),
            "split_thresholds": self.thresholds[splits],
            "leaf_values": self.values[self.is_leaf].astype(np.float16),
        }

    @classmethod
    def from_file(cls, model: ModelFile, features: int) -> "Trees":
        """The trees of a model file, checked so that every walk ends at a leaf."""
        nodes = model.arrays.get("left", np.empty(0)).size
        # Narrow indices, as the file has them, spare the daemon's memory and cache.
        left = model.indices("left", nodes, below=nodes).astype(np.int32)
        shares = model.floats("leaf_values", int(np.sum(left == np.arange(nodes))), None)
        trees = cls(
            model.indices("roots", None, below=nodes),
            np.zeros(nodes, np.int16),
            np.full(nodes, np.inf, np.float32),
            left,
            np.zeros((nodes, shares.shape[1]), np.float32),
        )
        splits, leaves = ~trees.is_leaf, trees.is_leaf
        trees.features[splits] = model.indices("split_features", int(splits.sum()), below=features)
        trees.thresholds[splits] = model.floats("split_thresholds", int(splits.sum()))
        trees.values[leaves] = shares
        model.require(bool(shares.min() >= 0 and shares.max() <= 1), "a leaf is not a probability")
        model.require(bool(left[splits].max() < nodes - 1), "a node has one child")
        model.require(trees.depth <= MAX_DEPTH, f"a tree is over {MAX_DEPTH} deep")
        return trees
