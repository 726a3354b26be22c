"""Fits the smile paper's ensembles with scikit-learn and imbalanced-learn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
from tqdm import tqdm

from driver_monitor.arrays import Floats, Integers
from driver_monitor.expression.emotions import EMOTIONS, SMILES
from driver_monitor.expression.histogram import HistogramTrees
from driver_monitor.expression.regions import describe
from driver_monitor.expression.trees import MAX_DEPTH, Trees
from driver_monitor.training.calibration import best_power, hold_out
from driver_monitor.training.drawing import choose_views, require_two_classes
from driver_monitor.training.examples import Example
from driver_monitor.training.provenance import describe_model
from driver_monitor.training.recipe import Recipe

_MAX_POWER = 64  # Boosted trees' votes differ little, even where the answer is clear.


class HistogramRecipe(Recipe, frozen=True):
    """`docs/training.md` describes each field."""

    draws: Annotated[int, Meta(ge=0)] = 30_000
    ensemble: Literal["bagging", "adaboost", "rusboost"] = "adaboost"
    trees: Annotated[int, Meta(ge=1, le=2000)] = 150
    max_depth: Annotated[int, Meta(ge=1, le=MAX_DEPTH)] = 6
    max_leaves: Annotated[int, Meta(ge=2, le=100_000)] = 400
    feature_share: Annotated[float, Meta(gt=0, le=1)] = 0.15

    def uses_no_smile(self, *, only_smiles: bool) -> bool:
        """Data that says nothing of emotions gives a model of smile against no smile."""
        return only_smiles


def fit_histogram(
    examples: Sequence[Example], recipe: HistogramRecipe, seed: int, jobs: int = 1
) -> HistogramTrees:
    """Trees on the seven emotions, or on smiles if the examples have no other labels."""
    rng = np.random.default_rng(seed)
    only_smiles = all(example.sample.label in SMILES for example in examples)
    classes = SMILES if only_smiles else EMOTIONS

    def targets_of(faces: Sequence[Example]) -> Floats:
        if only_smiles:
            return np.eye(len(SMILES))[[SMILES.index(face.sample.label) for face in faces]]
        return np.array([face.sample.target for face in faces])

    faces, held_out = hold_out(examples, seed, labelled_only=not only_smiles)
    faces = [face for face in faces if only_smiles or face.sample.target is not None]
    targets = targets_of(faces)
    require_two_classes(targets)
    origins, views = choose_views(faces, targets, recipe, rng)
    # A view that was drawn several times is described once.
    drawn, rows = np.unique(np.c_[origins, views], axis=0, return_inverse=True)
    seen = (faces[origin].view(view) for origin, view in tqdm(drawn, "regions", disable=None))
    features = np.array([describe(view.patch, view.landmarks) for view in seen])[rows.ravel()]
    labels = targets.argmax(axis=1)[origins]

    trees, weights = as_trees(fit_ensemble(features, labels, recipe, seed, jobs), len(classes))
    metadata = describe_model(classes, examples, recipe, seed)
    model = HistogramTrees(trees, weights, np.ones(1, np.float32), metadata)
    scores = np.log([model.read(face.view()) for face in held_out])
    return replace(model, power=model.power * best_power(scores, targets_of(held_out), _MAX_POWER))


def fit_ensemble(
    features: Floats, labels: Integers, recipe: HistogramRecipe, seed: int, jobs: int
) -> Any:
    """The recipe's scikit-learn or imbalanced-learn estimator, fitted."""
    from imblearn.ensemble import RUSBoostClassifier
    from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(
        max_depth=recipe.max_depth,
        max_leaf_nodes=recipe.max_leaves,
        max_features=recipe.feature_share,
    )
    options: dict[str, Any] = {"n_estimators": recipe.trees, "random_state": seed}
    if recipe.ensemble == "bagging":
        return BaggingClassifier(tree, n_jobs=jobs, **options).fit(features, labels)
    booster = AdaBoostClassifier if recipe.ensemble == "adaboost" else RUSBoostClassifier
    return booster(tree, learning_rate=0.3, **options).fit(features, labels)


def as_trees(ensemble: Any, classes: int) -> tuple[Trees, Floats]:
    """An ensemble's trees for our evaluator, and their weights."""
    boosted = hasattr(ensemble, "estimator_weights_")
    trees = []
    for estimator in ensemble.estimators_:
        # Bagging numbers the classes anew for its trees, and boosting does not.
        known = estimator.classes_ if boosted else ensemble.classes_[estimator.classes_]
        shares = estimator.tree_.value[:, 0]
        if boosted:  # SAMME counts a tree's answer, and not how sure it is.
            shares = np.eye(len(known))[shares.argmax(axis=1)]
        trees.append(_flattened(estimator.tree_, shares @ np.eye(classes)[known]))
    weights = ensemble.estimator_weights_[: len(trees)] if boosted else np.ones(len(trees))
    return Trees.join(trees), (weights / weights.sum()).astype(np.float32)


def _flattened(tree: Any, values: Floats) -> Trees:
    """A scikit-learn tree, renumbered so that each right child follows its sibling."""
    splits = tree.children_left >= 0
    order = np.r_[0, np.c_[tree.children_left, tree.children_right][splits].ravel()]
    left = np.where(splits, np.argsort(order)[tree.children_left], np.argsort(order))
    # Rounding a threshold up could send a float32 feature that equals it the other way.
    thresholds = tree.threshold.astype(np.float32)
    thresholds = np.where(
        thresholds > tree.threshold, np.nextafter(thresholds, -np.inf), thresholds
    )
    return Trees(
        np.zeros(1, np.intp),
        np.where(splits, tree.feature, 0)[order],
        np.where(splits, thresholds, np.inf).astype(np.float32)[order],
        left[order],
        (values * ~splits[:, None]).astype(np.float32)[order],
    )
