"""Grows the trees of one level of the shape predictor, so that each is worth what it costs.

Every pair of pixels is ranked by how its difference correlates with the error, as in Cao et al.
(2012), and the best pairs are then tried as splits. Each tree is grown on what all the earlier
ones leave over once their leaves are solved together.
"""

import numpy as np

from driver_monitor.arrays import Floats, Grey, Integers

LEAVES = 16
RIDGE = 0.002  # For each view.

_RANKING_VIEWS = 12_000
_CANDIDATES = 80
_QUANTILES = np.linspace(0.1, 0.9, 13)
_MIN_VIEWS = 20
_NOISE = 30  # The least variance of a difference, in grey levels squared.
# dlib reads every pixel of a level for every face. A new one must add this share of a tree's gain.
_PIXEL_PRICE = 0.01
_SOLVE_EVERY = 4
_SHRINKAGE = 0.7  # Of a tree's own means, until its leaves are solved.


def walk(pixels: Integers, pairs: Integers, thresholds: Floats) -> Integers:
    """The leaf that each view reaches in one tree, for signed pixels of shape (pixels, views)."""
    node = np.zeros(pixels.shape[1], np.uint8)
    for index, ((first, second), threshold) in enumerate(zip(pairs, thresholds, strict=True)):
        right = pixels[first] - pixels[second] <= threshold
        node += (node == index) * (right + np.uint8(index + 1))
    return node - np.uint8(len(pairs))


def one_hot(reached: Integers) -> Floats:
    """Leaves reached, shape (trees, views), as indicators, shape (trees * leaves, views)."""
    members = reached[:, None] == np.arange(LEAVES, dtype=np.uint8)[:, None]
    return members.reshape(-1, reached.shape[1]).astype(np.float32)


def grow_trees(
    pixels: Grey, targets: Floats, weights: Floats, count: int, rng: np.random.Generator
) -> tuple[Integers, Floats]:
    """Each node's pair of pixels and its threshold, for pixels of shape (views, pixels)."""
    search = _Search(pixels, weights, rng)
    pairs, thresholds = np.empty((count, LEAVES - 1, 2), np.intp), np.empty((count, LEAVES - 1))
    members = np.empty((count * LEAVES, len(pixels)), np.float32)
    gram, moments = np.zeros((len(members),) * 2), np.zeros((len(members), targets.shape[1]))
    left_over = targets
    for tree in range(count):
        pairs[tree], thresholds[tree], leaf = search.tree(left_over)
        new, so_far = slice(tree * LEAVES, (tree + 1) * LEAVES), slice((tree + 1) * LEAVES)
        members[new] = one_hot(leaf[None])
        weighted = members[new] * weights
        gram[new, so_far], moments[new] = weighted @ members[so_far].T, weighted @ targets
        gram[so_far, new] = gram[new, so_far].T
        if (tree + 1) % _SOLVE_EVERY:
            means = weighted @ left_over / (weighted.sum(axis=1, keepdims=True) + 10)
            left_over = left_over - (_SHRINKAGE * means).take(leaf, axis=0)
        else:
            ridge = RIDGE * weights.sum() * np.eye(so_far.stop)
            leaves = np.linalg.solve(gram[so_far, so_far] + ridge, moments[so_far])
            left_over = targets - members[so_far].T @ leaves.astype(np.float32)
    return pairs, thresholds


class _Search:
    """Finds splits, and remembers which pixels are paid for."""

    def __init__(self, pixels: Grey, weights: Floats, rng: np.random.Generator) -> None:
        self._by_pixel = pixels.T.astype(np.int16, "C")
        self._by_view, self._weights, self._rng = pixels, weights, rng
        covariance = np.cov(pixels[:_RANKING_VIEWS].T, bias=True, dtype=np.float32)
        variance = covariance.diagonal()
        self._precision = 1 / (variance[:, None] + variance - 2 * covariance + _NOISE)
        self._used = np.arange(pixels.shape[1]) == 0  # A node with too few views compares this one.
        self._price = 0.0

    def tree(self, targets: Floats) -> tuple[Integers, Floats, Integers]:
        """One tree's pairs and thresholds, breadth first, and the leaf that each view reaches."""
        nodes = [np.arange(len(targets))]
        pairs, thresholds, gain = np.zeros((LEAVES - 1, 2), np.intp), np.zeros(LEAVES - 1), 0.0
        for index, pair in enumerate(pairs):
            if len(views := nodes[index]) >= _MIN_VIEWS:
                pair[:], thresholds[index], more = self._split(views, targets[views])
                self._used[pair], gain = True, gain + more
            left = self._differences(pair[None], views)[0] > thresholds[index]
            nodes += [views[left], views[~left]]
        self._price = _PIXEL_PRICE * gain
        reached = np.empty(len(targets), np.uint8)
        for leaf, views in enumerate(nodes[-LEAVES:]):
            reached[views] = leaf
        return pairs, thresholds, reached

    def _split(self, views: Integers, targets: Floats) -> tuple[Integers, float, float]:
        weights = self._weights[views]
        pulls = (targets - weights @ targets / weights.sum()) * weights[:, None]
        candidates = self._candidates(views, pulls)
        differences = self._differences(candidates, views)
        medians = np.median(differences[:, :101], axis=1, keepdims=True).astype(np.int16)
        prices = self._price * (~self._used[candidates]).sum(axis=1)
        best = np.argmax(_gains(differences > medians, pulls, weights) - prices)
        thresholds = np.quantile(differences[best, :1001], _QUANTILES).astype(np.int16)
        gains = _gains(differences[best] > thresholds[:, None], pulls, weights)
        return candidates[best], thresholds[gains.argmax()] + 0.5, float(gains.max())

    def _candidates(self, views: Integers, pulls: Floats) -> Integers:
        """The pairs that correlate best: among all, with one pixel paid for, and with both."""
        start = self._rng.integers(max(len(views) - _RANKING_VIEWS, 0) + 1)
        some = slice(start, start + _RANKING_VIEWS)
        sums = self._by_view[views[some]].astype(np.float32).T @ pulls[some]
        sums -= sums.mean(axis=0)
        # |a - b|² for every pair, as one matrix product.
        squares, ones = (sums**2).sum(axis=1), np.ones(len(sums), np.float32)
        scores = np.c_[sums, squares, ones] @ np.c_[-2 * sums, ones, squares].T
        scores *= self._precision
        every, used = np.arange(len(scores)), np.flatnonzero(self._used)
        return np.concatenate(
            [
                _best_pairs(scores, every, every),
                _best_pairs(scores[used], used, every)[: _CANDIDATES // 2],
                _best_pairs(scores[np.ix_(used, used)], used, used),
            ]
        )

    def _differences(self, pairs: Integers, views: Integers) -> Integers:
        differences: Integers = self._by_pixel[pairs[:, 0]] - self._by_pixel[pairs[:, 1]]
        return differences.take(views, axis=1)


def _best_pairs(scores: Floats, firsts: Integers, seconds: Integers) -> Integers:
    partners = scores.argmax(axis=1)
    best = np.argsort(-scores[np.arange(len(scores)), partners])[:_CANDIDATES]
    return np.stack([firsts[best], seconds[partners[best]]], axis=1)


def _gains(goes_left: np.ndarray, pulls: Floats, weights: Floats) -> Floats:
    """How much each split, shape (splits, views), lowers the weighted squared error."""
    sums, whole = goes_left.astype(np.float32) @ np.c_[pulls, weights], weights.sum()
    left = sums[:, -1]
    return (sums[:, :-1] ** 2).sum(axis=1) * whole / (left * (whole - left) + whole)  # type: ignore[no-any-return]
