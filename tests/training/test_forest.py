from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs
from threadpoolctl import threadpool_limits

from driver_monitor import InputError
from driver_monitor.config import FaceSettings
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.forest import Forest
from driver_monitor.expression.symmetric import SymmetricTrees, fastest
from driver_monitor.expression.trees import Trees
from driver_monitor.face.finder import Finder
from driver_monitor.training.classifiers import load_recipe
from driver_monitor.training.datasets.sample import Sample
from driver_monitor.training.examples import Example
from driver_monitor.training.forest.fitting import fit_forest
from driver_monitor.training.forest.growing import entropy_gain, grow_tree, similarity_gain
from driver_monitor.training.forest.recipe import ForestRecipe
from tests.support import scene

PAPER = load_recipe("wrf", "paper", ["trees=8"])
OURS = load_recipe("wrf", "default", ["trees=8", "draws=3000", "combinations=8"])


@pytest.fixture(scope="module")
def make_examples():
    """A real face, moved in a direction of its own for each emotion, with noise."""
    face = Finder(FaceSettings()).largest(scene((320, 240, 200))).landmarks
    moves = np.random.default_rng(0).normal(0, 3, (7, 136)).view(complex)

    def make(seed, noise=1.0):
        rng = np.random.default_rng(seed)
        return [
            Example(
                Sample(f"{label} {index}", None, label, f"person {index % 4}"),
                (face + move + rng.normal(0, noise, (1, 136)).view(complex)).astype(np.complex64),
                True,
                None,
            )
            for label, move in zip(EMOTIONS, moves, strict=True)
            for index in range(20)
        ]

    return make


def accuracy(forest, examples):
    return np.mean([EMOTIONS[forest(e.landmarks[0]).argmax()] == e.sample.label for e in examples])


def similarity(features, labels):
    """Eq. 5 and 6, as the paper prints them."""
    return sum(
        np.mean(labels == c) * (features[:, f].mean() - features[labels == c, f].mean()) ** 2
        for f in range(features.shape[1])
        for c in set(labels)
    )


def entropy(_, labels):
    return -sum(np.mean(labels == c) * np.log(np.mean(labels == c)) for c in set(labels))


@pytest.mark.parametrize(
    ("gain", "impurity"), [(similarity_gain, similarity), (entropy_gain, entropy)]
)
@given(seed=st.integers(0, 999), size=st.integers(1, 29))
def test_gains_match_the_plain_formulas(gain, impurity, seed, size):
    rng = np.random.default_rng(seed)
    features, labels, left = (
        rng.normal(size=(30, 5)),
        rng.integers(3, size=30),
        np.arange(30) < size,
    )
    children = sum(side.mean() * impurity(features[side], labels[side]) for side in (left, ~left))
    found = gain(features, np.eye(3)[labels], left[None].astype(float))
    assert found == pytest.approx([impurity(features, labels) - children], abs=1e-6)


@pytest.mark.parametrize("symmetric", [(False,) * 3, (True,) * 3, (True, True, False)])
@given(seed=st.integers(0, 999), depth=st.integers(1, 9), leaves=st.sampled_from([2, 5, 40, 600]))
def test_trees_stepped_together_match_a_walk_down_each(symmetric, seed, depth, leaves):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(100, 4)).astype(np.float32)
    targets = np.eye(3, dtype=np.float32)[rng.integers(3, size=100)]
    recipes = [ForestRecipe(max_depth=depth, max_leaves=leaves, symmetric=s) for s in symmetric]
    grown = [grow_tree(features, targets, np.arange(100), recipe, rng) for recipe in recipes]

    def walk(tree, sample, node=0):
        if tree.left[node] == node:
            return tree.values[node]
        return walk(
            tree, sample, tree.left[node] + (sample[tree.features[node]] > tree.thresholds[node])
        )

    expected = [[walk(tree, sample) for tree in grown] for sample in features]
    joined = Trees.join(grown)
    assert isinstance(fastest(joined), SymmetricTrees) or not all(symmetric)
    for trees in (joined, fastest(joined)):
        assert np.array_equal(trees.predict(features), expected)
        assert np.array_equal(trees.predict(features[0]), expected[0])
    assert all(tree.depth <= depth and tree.is_leaf.sum() <= leaves for tree in grown)
    # Each leaf holds the mean of its samples, so the mean prediction is the mean target.
    assert np.mean(expected, axis=(0, 1)) == pytest.approx(targets.mean(axis=0), abs=1e-5)


def test_a_symmetric_tree_counts_each_question_once():
    rng = np.random.default_rng(0)
    features, targets = rng.normal(size=(2, 200, 3)).astype(np.float32)
    tree = grow_tree(features, targets**2, np.arange(200), ForestRecipe(max_depth=4), rng)
    assert fastest(tree).parameters == 2 * 4 + 3 * 16


@pytest.mark.parametrize(
    "recipe",
    [PAPER, OURS, structs.replace(PAPER, hierarchy=False)],
    ids=["paper", "ours", "flat"],
)
def test_a_forest_learns_and_survives_its_file(make_examples, recipe, tmp_path):
    forest, unseen = fit_forest(make_examples(0), recipe, seed=0), make_examples(1)
    assert accuracy(forest, unseen) >= 0.95
    forest.save(tmp_path / "forest.npz")
    loaded = Forest.load(tmp_path / "forest.npz")
    assert isinstance(loaded.trees, SymmetricTrees) == recipe.symmetric
    for face in (example.landmarks[0] for example in unseen):
        assert loaded(face) == pytest.approx(forest(face), abs=5e-3)


@pytest.mark.parametrize("recipe", [PAPER, OURS], ids=["paper", "ours"])
def test_the_seed_decides_the_forest_and_the_cores_do_not(make_examples, recipe):
    def thresholds(seed, jobs, threads):
        with threadpool_limits(threads):
            return fit_forest(make_examples(0), recipe, seed, jobs).trees.thresholds

    first = thresholds(1, jobs=1, threads=2)
    assert np.array_equal(first, thresholds(1, jobs=2, threads=1))
    assert not np.array_equal(first, thresholds(2, jobs=1, threads=1))


def test_each_level_mixes_ratios_and_angles_as_eq_10_says(make_examples):
    forest = fit_forest(make_examples(0, noise=3), PAPER, seed=0)
    on_ratios = forest.combinations[:84, forest.trees.features[forest.trees.roots]].any(axis=0)
    assert forest.tree_weights @ on_ratios == pytest.approx([0.4, 0.4])
    assert forest.tree_weights @ ~on_ratios == pytest.approx([0.6, 0.6])
    assert len(set(forest.tree_weights[0])) > 4  # Each tree has its own out-of-bag accuracy.


@pytest.mark.parametrize(("cut_off", "trees"), [(0, range(32, 33)), (1, range(4, 9))])
def test_the_cut_off_drops_trees_but_never_a_whole_forest(make_examples, cut_off, trees):
    forest = fit_forest(make_examples(0, noise=30), structs.replace(PAPER, min_accuracy=cut_off), 0)
    assert len(forest.trees.roots) in trees
    assert forest.tree_weights.sum(axis=1) == pytest.approx([1, 1])


@pytest.mark.parametrize("labels", [("happiness", "surprise"), ("anger", "neutral")])
@pytest.mark.parametrize("recipe", [PAPER, OURS], ids=["paper", "ours"])
def test_data_with_only_some_emotions_trains(make_examples, labels, recipe):
    train, test = ([e for e in make_examples(seed) if e.sample.label in labels] for seed in (0, 1))
    assert accuracy(fit_forest(train, recipe, 0), test) >= 0.95


def test_one_emotion_is_not_enough(make_examples):
    with pytest.raises(InputError, match="one emotion"):
        fit_forest([e for e in make_examples(0) if e.sample.label == "anger"], PAPER, 0)


def test_too_few_faces_are_refused(make_examples):
    with pytest.raises(InputError, match="only 0 images"):
        fit_forest([replace(example, landmarks=None) for example in make_examples(0)], PAPER, 0)


@pytest.mark.parametrize(
    ("change", "message"), [("tress=5", "did you mean trees"), ("trees=0", "trees=0")]
)
def test_a_bad_recipe_is_named(change, message):
    with pytest.raises(InputError, match=message):
        load_recipe("wrf", "default", [change])
