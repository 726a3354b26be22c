from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from driver_monitor import InputError, Monitor, Settings
from driver_monitor.expression.emotions import NO_SMILE, SMILE
from driver_monitor.expression.histogram import HistogramTrees
from driver_monitor.expression.regions import describe, histogram_statistics
from driver_monitor.face.geometry import mirrored
from driver_monitor.training.calibration import hold_out
from driver_monitor.training.evaluation import answer
from driver_monitor.training.histogram import HistogramRecipe, as_trees, fit_ensemble, fit_histogram

SMALL = HistogramRecipe(trees=10, draws=500)


def test_the_six_statistics_are_scipys():
    pixels = np.random.default_rng(0).binomial(31, 0.2, 200)
    shares = np.bincount(pixels, minlength=32) / 200
    expected = [
        pixels.mean(),
        pixels.std(),
        stats.skew(pixels),
        stats.kurtosis(pixels, fisher=False),
        np.mean(pixels[:, None] == pixels),
        stats.entropy(shares, base=2),
    ]
    assert histogram_statistics(shares[None])[:, 0] == pytest.approx(expected)


def test_a_smile_has_a_larger_beta_and_teeth_a_larger_alpha(examples):
    views = {e.sample.label: e.view() for e in examples if e.views}
    assert describe(*views["happiness"][::-1])[-1] > describe(*views["neutral"][::-1])[-1]
    landmarks, patch = views["surprise"]
    teeth = np.where(patch < 70, 255, patch).astype(np.uint8)
    assert describe(teeth, landmarks)[-2] > describe(patch, landmarks)[-2] + 0.2


def test_a_mirrored_face_has_the_same_descriptor(examples):
    landmarks, patch = examples[5].view()
    flipped = describe(patch[:, ::-1].copy(), mirrored(landmarks))
    assert flipped == pytest.approx(describe(patch, landmarks), abs=1e-4)


@pytest.mark.parametrize("ensemble", ["bagging", "adaboost", "rusboost"])
def test_our_evaluator_gives_the_ensembles_own_answers(ensemble):
    rng = np.random.default_rng(0)
    labels = rng.choice([0, 2, 5], 600, p=[0.6, 0.3, 0.1])
    features = (rng.normal(size=(7, 9))[labels] + rng.normal(size=(600, 9))).astype(np.float32)
    recipe = HistogramRecipe(ensemble=ensemble, trees=12, max_depth=4)
    fitted = fit_ensemble(features[:400], labels[:400], recipe, seed=0, jobs=1)
    trees, weights = as_trees(fitted, 7)
    votes = weights @ trees.predict(features[400:])
    assert len(trees.roots) > 1
    assert (votes.argmax(axis=1) == fitted.predict(features[400:])).all()
    if ensemble == "bagging":
        assert votes[:, [0, 2, 5]] == pytest.approx(fitted.predict_proba(features[400:]), abs=1e-5)


def test_smile_labels_give_a_smile_model_which_the_daemon_refuses(examples, tmp_path):
    smiles = [
        replace(e, sample=replace(e.sample, label=SMILE if e.sample.target[1] else NO_SMILE))
        for e in examples
    ]
    fit_histogram(smiles, SMALL, seed=0).save(tmp_path / "smile.npz")
    model = HistogramTrees.load(tmp_path / "smile.npz")
    assert sum(one.right for one in answer(model, smiles)) == 36
    with pytest.raises(InputError, match="only smiles"):
        answer(model, examples)
    with pytest.raises(InputError, match="seven emotions"):
        Monitor(Settings(classifier="histogram", emotion={"model": tmp_path / "smile.npz"}))


def test_calibration_holds_out_whole_people_and_prefers_strangers(examples):
    kept, held = hold_out(examples, seed=0)
    assert len(held) == 12
    assert not {e.sample.person for e in kept} & {e.sample.person for e in held}
    strangers = [
        replace(e, sample=replace(e.sample, name=f"other {index}", person=None))
        for index, e in enumerate(examples)
    ]
    assert {e.sample.person for e in hold_out(examples[:20] + strangers, seed=0)[1]} == {None}
