"""Each classifier's accuracy, under the papers' protocol and on unseen drivers.

Usage: python -m benchmarks.classifiers DATA [CLASSIFIER...]
"""

import sys
from pathlib import Path

from benchmarks.studies import study
from driver_monitor.expression.catalogue import SUFFIXES
from driver_monitor.training.evaluation import answer, split, summarise
from recipes.held_out import WITHOUT


def recipe(name: str) -> str:
    """`fused` keeps its shipped CNN, which has seen no driver and takes a GPU to make."""
    return "heads" if name == "fused" else "default"


def papers_protocol(data: Path, name: str) -> list[float]:
    """FER2013's own labels, and a random fifth of KMU-FED's frames."""
    own = study(classifier=name, recipe=recipe(name), fer_plus=False, without=WITHOUT)
    drivers = own.training_examples([data / "kmu-fed"])
    train, test = next(split(drivers, 5, by_person=False, seed=0))
    model = own.fit(own.training_examples([data / "fer2013", data / "pointing04"]) + train)
    tests = own.test_examples([data / "fer2013"], "test"), test
    return [summarise(answer(model, examples))["accuracy"] for examples in tests]


def unseen_drivers(data: Path, name: str) -> float:
    """The mean of four folds, each without two drivers."""
    own = study(classifier=name, recipe=recipe(name), without=WITHOUT)
    others = [data / "fer2013", data / "pointing04"]
    folds = own.judge_recipe([data / "kmu-fed"], "test", others, 4, by_person=True)["folds"]
    return sum(folds) / len(folds)


def main(data: Path, chosen: list[str]) -> None:
    """Print a row for each classifier. The FER+ column is the shipped model's."""
    print("| Classifier | FER2013 | Random frames | FER+ | Unseen drivers |\n|---|---|---|---|---|")
    for name in chosen or SUFFIXES:
        shipped = study(classifier=name).judge_model([data / "fer2013"], "test", None)["accuracy"]
        shares = (
            *papers_protocol(data, name),
            shipped,
            unseen_drivers(data, name),
        )
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
