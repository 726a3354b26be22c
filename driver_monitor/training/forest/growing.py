"""Grows one tree, by entropy or by the paper's data similarity (eq. 4 to 6)."""

import heapq
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from driver_monitor.arrays import Floats, Integers
from driver_monitor.expression.symmetric import MAX_DEPTH, SymmetricTrees
from driver_monitor.expression.trees import Trees
from driver_monitor.training.forest.recipe import ForestRecipe

_SAMPLES_PER_SPLIT = 3000  # More would hardly change which candidate wins.
_TINY = 1e-9
_ROUNDING = 1e-3  # A count below this is what float32 leaves of an absent class.


def entropy_gain(features: Floats, targets: Floats, goes_left: Floats) -> Floats:
    """Each candidate's gain. `goes_left`, shape (candidates, samples), holds 1 and 0."""

    def entropy(counts: Floats) -> Floats:
        shares = counts / (counts.sum(axis=-1, keepdims=True) + _TINY)
        return -(shares * np.log(np.maximum(shares, _TINY))).sum(axis=-1)  # type: ignore[no-any-return]

    return _gain(entropy, targets, goes_left)


def similarity_gain(features: Floats, targets: Floats, goes_left: Floats) -> Floats:
    """As `entropy_gain`, with the between-class variance summed over all features as impurity."""
    centred = np.c_[np.ones(len(features), features.dtype), features - features.mean(axis=0)]

    def between_class_variance(sums: Floats) -> Floats:
        by_class = sums.reshape(*sums.shape[:-1], targets.shape[1], -1)
        counts, totals = by_class[..., :1], by_class[..., 1:]
        size = np.maximum(counts.sum(axis=-2, keepdims=True), _ROUNDING)
        gaps = totals / np.maximum(counts, _ROUNDING) - totals.sum(axis=-2, keepdims=True) / size
        return (counts / size * gaps**2).sum(axis=(-2, -1))  # type: ignore[no-any-return]

    statistics = (targets[:, :, None] * centred[:, None]).reshape(len(targets), -1)
    return _gain(between_class_variance, statistics, goes_left)


def _gain(impurity: Callable[[Floats], Floats], statistics: Floats, goes_left: Floats) -> Floats:
    """The node's impurity less its children's, each weighted by its share of the samples.

    Eq. 4 as printed also sums each child's impurity over its samples, which counts sizes twice.
    """
    whole, left = statistics.sum(axis=0), goes_left @ statistics
    share = goes_left.mean(axis=1)
    return impurity(whole) - share * impurity(left) - (1 - share) * impurity(whole - left)


def grow_tree(
    features: Floats,
    targets: Floats,
    bag: Integers,
    recipe: ForestRecipe,
    rng: np.random.Generator,
) -> Trees:
    """A tree on the rows in `bag`, which are in random order.

    `features` has shape (samples, features), and `targets` holds each sample's share of each class.
    A split is the best of some random pairs of a feature and a threshold, as in the paper.
    """
    grow = _grow_symmetric if recipe.symmetric else _grow_best_first
    return grow(features, targets, bag, recipe, rng)


class _Split(NamedTuple):
    gain: float  # For each sample.
    feature: int
    threshold: float


def _best_split(
    features: Floats,
    targets: Floats,
    nodes: list[Integers],
    recipe: ForestRecipe,
    rng: np.random.Generator,
) -> _Split:
    """The one split that gains most over these nodes, each given by the rows that judge it."""
    gain_of = entropy_gain if recipe.criterion == "entropy" else similarity_gain
    judges = np.concatenate(nodes)
    tried = rng.integers(features.shape[1], size=recipe.candidates)
    # Between two of the nodes' own values, so that thresholds follow the data.
    thresholds = features[rng.choice(judges, (2, recipe.candidates)), tried].mean(axis=0)
    gains = np.zeros(recipe.candidates)
    for rows in filter(len, nodes):
        sample = features.take(rows, axis=0)
        goes_left = (sample[:, tried] <= thresholds).T.astype(np.float32)
        gain = gain_of(sample, targets.take(rows, axis=0), goes_left)
        gains += len(rows) * gain * ~goes_left.all(axis=1)
    best = gains.argmax()
    return _Split(gains[best] / len(judges), int(tried[best]), thresholds[best])


def _only_leaves(nodes: int, classes: int) -> Trees:
    return Trees(
        np.zeros(1, np.intp),
        np.zeros(nodes, np.intp),
        np.full(nodes, np.inf, np.float32),
        np.arange(nodes),
        np.zeros((nodes, classes), np.float32),
    )


def _grow_symmetric(
    features: Floats, targets: Floats, bag: Integers, recipe: ForestRecipe, rng: np.random.Generator
) -> Trees:
    """All nodes at one depth share a split. A leaf that no row reaches answers as its parent."""
    depth = min(recipe.max_depth, recipe.max_leaves.bit_length() - 1, MAX_DEPTH)
    asked, limits = np.zeros((1, depth), np.intp), np.zeros((1, depth), np.float32)
    nodes, values = [bag], [targets.take(bag, axis=0).mean(axis=0)]
    for row in range(depth):
        judges = [rows[: -(-len(rows) * _SAMPLES_PER_SPLIT // len(bag))] for rows in nodes]
        _, feature, threshold = _best_split(features, targets, judges, recipe, rng)
        asked[0, row], limits[0, row] = feature, threshold
        sides = [features[rows, feature] > threshold for rows in nodes]
        nodes = [
            rows[to] for rows, right in zip(nodes, sides, strict=True) for to in (~right, right)
        ]
        values = [
            targets.take(rows, axis=0).mean(axis=0) if len(rows) else values[index // 2]
            for index, rows in enumerate(nodes)
        ]
    return SymmetricTrees(asked, limits, np.array(values, np.float32)).as_nodes()


def _grow_best_first(
    features: Floats, targets: Floats, bag: Integers, recipe: ForestRecipe, rng: np.random.Generator
) -> Trees:
    """Each node has its own split, and the tree grows where it gains most."""
    size = 2 * recipe.max_leaves - 1
    tree = _only_leaves(size, targets.shape[1])
    waiting: list[tuple[float, int, int, int, float, Integers]] = []

    def add_leaf(node: int, rows: Integers, depth: int) -> None:
        tree.values[node] = targets.take(rows, axis=0).mean(axis=0)
        if depth == recipe.max_depth or tree.values[node].max() == 1:
            return
        gain, feature, threshold = _best_split(
            features, targets, [rows[:_SAMPLES_PER_SPLIT]], recipe, rng
        )
        if gain > 0:
            heapq.heappush(waiting, (-gain * len(rows), node, depth, feature, threshold, rows))

    add_leaf(0, bag, 0)
    used = 1
    while waiting and used < size:
        _, node, depth, feature, threshold, rows = heapq.heappop(waiting)
        tree.features[node], tree.thresholds[node], tree.left[node] = feature, threshold, used
        tree.values[node] = 0
        right = features[rows, feature] > threshold
        add_leaf(used, rows[~right], depth + 1)
        add_leaf(used + 1, rows[right], depth + 1)
        used += 2
    arrays = tree.features, tree.thresholds, tree.left, tree.values
    return Trees(tree.roots, *(array[:used] for array in arrays))  # type: ignore[arg-type]
