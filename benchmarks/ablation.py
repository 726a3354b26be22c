"""The CCNN paper's preprocessing ablation, on FER+'s validation part and on unseen drivers.

Usage: python -m benchmarks.ablation DATA
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.studies import study
from driver_monitor.training.evaluation import answer, split, summarise
from recipes.held_out import WITHOUT

SHORT = ["epochs=20", "batch=512", "tuning_balance=0.85", "tuning_variation=1.5"]
STEPS = {
    "(a) None": ["crop=none", "equalise=false", "gamma=1"],
    "(b) Crop": ["equalise=false", "gamma=1"],
    "(c) Crop, equalisation": ["gamma=1"],
    "(d) Crop, gamma": ["equalise=false"],
    "(e) All": [],
    "All, with the crop as printed": ["crop=paper"],
}


def main(data: Path) -> None:
    """Print a row for each variant: the mean of four models that each leave two drivers out."""
    print("| Preprocessing | FER+ PublicTest | Unseen drivers |\n|---|---|---|")
    reader = study(without=WITHOUT)
    always = reader.training_examples([data / "fer2013", data / "pointing04"])
    drivers = reader.training_examples([data / "kmu-fed"])
    validation = reader.test_examples([data / "fer2013"], "validation")
    for title, changes in STEPS.items():
        own, scores = study(classifier="ccnn-svm", changes=[*SHORT, *changes]), []
        for train, test in split(drivers, 4, by_person=True, seed=0):
            model = own.fit(always + train)
            scores.append([summarise(answer(model, one))["accuracy"] for one in (validation, test)])
        print("| {} | {:.1%} | {:.1%} |".format(title, *np.mean(scores, axis=0)), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
