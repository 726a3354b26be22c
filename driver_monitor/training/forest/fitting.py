"""Fits the hierarchical weighted random forest, in NumPy alone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import joblib
import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from driver_monitor.arrays import Floats, Integers
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.features import ANGLES, RATIOS, triplet_features
from driver_monitor.expression.forest import Forest, softmax
from driver_monitor.expression.symmetric import fastest
from driver_monitor.expression.trees import Trees
from driver_monitor.training.calibration import best_power
from driver_monitor.training.drawing import Draws, draw_faces, require_two_classes
from driver_monitor.training.examples import Example
from driver_monitor.training.forest.growing import grow_tree
from driver_monitor.training.forest.recipe import ForestRecipe
from driver_monitor.training.forest.refining import SHARPNESS, refine_leaves
from driver_monitor.training.forest.teacher import Teacher
from driver_monitor.training.forest.triplets import choose_triplets
from driver_monitor.training.provenance import describe_model

# The paper's first level is fear, happiness and the rest. Surprise is as plain to see as those
# two, so it joins them. Neutral differs from the rest in small ways, so it joins the second level.
_ALIKE = ("neutral", "sadness", "anger", "disgust")
_Levels = list[list[tuple[str, ...]]]
_HIERARCHY: _Levels = [
    [("happiness",), ("surprise",), ("fear",), _ALIKE],
    [(emotion,) for emotion in _ALIKE],
]
_FLAT: _Levels = [[(emotion,) for emotion in EMOTIONS]]

_MAX_BAG = 30_000
_MAX_OUT_OF_BAG = 4000
# The teachers' hidden layers. Networks are the more exact on a crowd. They learn a few people by
# heart, and from those a linear model carries over better.
_NETWORK, _LINEAR = (192, 96), ()
_CROWD = 500  # People in a data set.
_CALIBRATION_FOLDS = 3


def fit_forest(
    examples: Sequence[Example], recipe: ForestRecipe, seed: int, jobs: int = 1
) -> Forest:
    """A forest from the examples."""
    # The number of threads changes how a product is rounded, and so which of two splits wins.
    with threadpool_limits(1), joblib.parallel_config("loky", n_jobs=jobs, inner_max_num_threads=1):
        return _fit_forest(examples, recipe, seed)


def _fit_forest(examples: Sequence[Example], recipe: ForestRecipe, seed: int) -> Forest:
    rng = np.random.default_rng(seed)
    draws = draw_faces(examples, recipe, rng)
    require_two_classes(draws.targets)
    triplets = choose_triplets(draws.landmarks, draws.targets, rng)
    features, targets = triplet_features(draws.landmarks, triplets, RATIOS), draws.targets
    if recipe.distil:
        targets = _distilled(draws, features, rng)
    power = _calibration(draws, features, triplets, rng) if recipe.calibrate else 1.0

    has_alike = np.isin(np.take(EMOTIONS, draws.targets.argmax(axis=1)), _ALIKE).any()
    levels = _HIERARCHY if recipe.hierarchy and has_alike else _FLAT
    # (levels, classes, 7): which emotions make up each class of each level
    members = np.array(
        [[np.isin(EMOTIONS, group) for group in level] for level in levels], np.float32
    )
    inputs: list[Floats] = []
    trees, weights = [], []
    for level, classes in enumerate(members):
        shares = targets @ classes.T
        rows = np.flatnonzero(rng.random(len(shares)) < shares.sum(axis=1))
        shares = shares[rows] / shares[rows].sum(axis=1, keepdims=True)
        directions, grown, votes = _fit_level(
            features[rows], shares, draws.origins[rows], recipe, rng
        )
        trees.append(
            replace(grown, features=grown.features + sum(block.shape[1] for block in inputs))
        )
        weights.append(np.outer(np.eye(len(levels), dtype=np.float32)[level], votes))
        inputs.append(directions)

    return Forest(
        triplets,
        np.hstack(inputs),
        fastest(Trees.join(trees)),
        np.hstack(weights),
        np.array([SHARPNESS if recipe.refine else 1], np.float32),
        power * members.reshape(-1, len(EMOTIONS)),
        describe_model(EMOTIONS, examples, recipe, seed),
    )


def _fit_level(
    features: Floats,
    shares: Floats,
    origins: Integers,
    recipe: ForestRecipe,
    rng: np.random.Generator,
) -> tuple[Floats, Trees, Floats]:
    """A forest on each family: what their trees compare, the trees, and their weights (eq. 10)."""
    mix = [(slice(RATIOS), recipe.ratio_weight), (slice(RATIOS, None), 1 - recipe.ratio_weight)]
    directions = np.empty((RATIOS + ANGLES, 0), np.float32)
    grown: list[Trees] = []
    weights: list[float] = []
    for family, share in mix:
        own = _directions(features[:, family], shares, recipe.combinations, rng)
        trees, accuracies = _weighted_trees(features[:, family] @ own, shares, origins, recipe, rng)
        grown += [replace(tree, features=tree.features + directions.shape[1]) for tree in trees]
        weights += list(share * accuracies / accuracies.sum())
        directions = np.c_[directions, np.eye(len(directions), dtype=np.float32)[:, family] @ own]
    joined, votes = Trees.join(grown), np.array(weights, np.float32)
    if recipe.refine:
        joined = refine_leaves(joined, votes, features @ directions, shares, rng)
    return directions, joined, votes


def _distilled(draws: Draws, features: Floats, rng: np.random.Generator) -> Floats:
    """The teachers' answers for the draws, which are smoother than the labels."""
    sets = np.array([example.sample.collection for example in draws.examples])[draws.origins]
    crowds = [name for name in np.unique(sets) if len(set(draws.people[sets == name])) >= _CROWD]
    in_crowd, targets = np.isin(sets, crowds), draws.targets.copy()
    # A linear model sees some emotion in many a calm face, which a drive is mostly made of.
    posing = ~in_crowd & (targets.argmax(axis=1) != EMOTIONS.index("neutral"))
    for rows, teachers in ((in_crowd, [_NETWORK, _NETWORK]), (posing, [_LINEAR])):
        if rows.any():
            targets[rows] = softmax(_taught(features, draws.targets, features[rows], teachers, rng))
    return targets


def _taught(
    features: Floats,
    targets: Floats,
    asked: Floats,
    teachers: Sequence[tuple[int, ...]],
    rng: np.random.Generator,
) -> Floats:
    """The mean log-probabilities for `asked` of networks that are fitted on the features."""
    answers = [Teacher(features, targets, hidden, rng)(asked) for hidden in teachers]
    return np.log(np.array(answers) + np.float32(1e-6)).mean(axis=0)


def _calibration(
    draws: Draws, features: Floats, triplets: Integers, rng: np.random.Generator
) -> float:
    """The power that makes the most voted emotion likeliest, on people unseen by the teachers."""
    folds = rng.permutation(draws.people.max() + 1)[draws.people] % _CALIBRATION_FOLDS
    if folds.min() == folds.max():
        return 1.0
    scores, targets = [], []
    for fold in np.unique(folds):
        seen, unseen = folds != fold, np.flatnonzero(folds == fold)[:_MAX_BAG]
        asked = triplet_features(draws.originals[unseen], triplets, RATIOS)
        scores.append(_taught(features[seen], draws.targets[seen], asked, [_NETWORK, _LINEAR], rng))
        targets.append(draws.targets[unseen])
    winners = np.concatenate(targets).argmax(axis=1)
    return best_power(np.concatenate(scores), np.eye(len(EMOTIONS))[winners])


def _directions(features: Floats, shares: Floats, count: int, rng: np.random.Generator) -> Floats:
    """What the trees compare: learned sums of the features, or with a `count` of 0 the features."""
    if not count:
        return np.eye(features.shape[1], dtype=np.float32)
    linear = Teacher(features, shares, _LINEAR, rng).directions
    contrasts = [first - second for first, second in combinations(linear.T, 2)]
    hidden = Teacher(features, shares, (count,), rng).directions
    return np.column_stack([*contrasts, hidden])


def _weighted_trees(
    features: Floats,
    shares: Floats,
    origins: Integers,
    recipe: ForestRecipe,
    rng: np.random.Generator,
) -> tuple[list[Trees], Floats]:
    """The trees that pass the cut-off, or else the best one, with their weights (eq. 7)."""
    results = joblib.Parallel(return_as="generator")(
        joblib.delayed(_bagged_tree)(features, shares, origins, recipe, own)
        for own in rng.spawn(recipe.trees)
    )
    grown = list(tqdm(results, "trees", recipe.trees, leave=False, disable=None))
    cut_off = min(recipe.min_accuracy, max(accuracy for _, accuracy in grown))
    trees, accuracies = zip(*(pair for pair in grown if pair[1] >= cut_off), strict=True)
    return list(trees), np.maximum(accuracies, 1e-6)


def _bagged_tree(
    features: Floats,
    shares: Floats,
    origins: Integers,
    recipe: ForestRecipe,
    rng: np.random.Generator,
) -> tuple[Trees, float]:
    """A tree and its out-of-bag accuracy. All draws of one example are in the bag, or none is."""
    # joblib hands over memory maps, which index slowly.
    features, shares = np.asarray(features), np.asarray(shares)
    count = origins.max() + 1
    copies = np.bincount(rng.integers(count, size=count), minlength=count)[origins]
    everything = np.arange(len(origins))
    bag = rng.permutation(np.repeat(everything, copies) if copies.any() else everything)[:_MAX_BAG]
    tree = grow_tree(features, shares, bag, recipe, rng)
    out = everything[copies == 0][:_MAX_OUT_OF_BAG]
    right = tree.predict(features[out])[:, 0].argmax(axis=1) == shares[out].argmax(axis=1)
    return tree, float(right.sum() / max(len(out), 1))
