"""The forest paper's Table 1, with scikit-learn's forest as the baseline.

Usage: python -m benchmarks.paper DATA_SET [FOLDS]

Each method is trained and tested within the one set, on the same landmarks: on random frames, as
the paper's cross-validation is, and on unseen people where the set names them.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks.studies import study
from driver_monitor.arrays import Floats
from driver_monitor.cli.learning import CORES
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.features import RATIOS, facing_right, triplet_features
from driver_monitor.expression.interface import Classifier, FaceView
from driver_monitor.training.classifiers import load_recipe
from driver_monitor.training.drawing import draw_faces
from driver_monitor.training.evaluation import answer, split, summarise
from driver_monitor.training.examples import Example
from driver_monitor.training.forest.fitting import fit_forest
from driver_monitor.training.forest.recipe import PAPER_FOREST
from driver_monitor.training.forest.triplets import choose_triplets


def ours(*changes: str) -> Callable[[Sequence[Example]], Classifier]:
    """The paper's recipe, with changes."""
    return lambda examples: fit_forest(examples, load_recipe("wrf", "paper", changes), 0, CORES)


def baseline(examples: Sequence[Example]) -> Classifier:
    """One scikit-learn forest of 200 trees on all 172 features."""
    rng = np.random.default_rng(0)
    draws = draw_faces(examples, PAPER_FOREST, rng)
    triplets = choose_triplets(draws.landmarks, draws.targets, rng)
    forest = RandomForestClassifier(200, random_state=0)
    forest.fit(triplet_features(draws.landmarks, triplets, RATIOS), draws.targets.argmax(axis=1))

    def read(face: FaceView) -> Floats:
        features = triplet_features(facing_right(face.landmarks), triplets, RATIOS)
        return forest.predict_proba(features[None])[0] @ np.eye(len(EMOTIONS))[forest.classes_]

    return SimpleNamespace(read=read, metadata={"emotions": EMOTIONS})


METHODS = {
    "scikit-learn's forest": baseline,
    "Single WRF, entropy": ours("hierarchy=false", "criterion=entropy"),
    "Single WRF, data similarity": ours("hierarchy=false"),
    "Hierarchical WRF, entropy": ours("criterion=entropy"),
    "Hierarchical WRF, data similarity": ours(),
}


def main(path: str, folds: str = "4") -> None:
    """Print a row for each method."""
    examples = study().test_examples([Path(path)], "train")
    protocols = {"Random frames": False}
    if all(example.sample.person for example in examples):
        protocols["Unseen people"] = True
    print(f"| Method | {' | '.join(protocols)} |\n|---|{'---|' * len(protocols)}")
    for title, fit in METHODS.items():
        cells = []
        for by_person in protocols.values():
            splits = split(examples, int(folds), by_person=by_person, seed=0)
            answers = [one for train, test in splits for one in answer(fit(train), test)]
            cells.append(f"{summarise(answers)['accuracy']:.1%}")
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
