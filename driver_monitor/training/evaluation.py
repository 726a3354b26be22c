"""Judges a classifier, and cross-validates a recipe."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from driver_monitor.errors import InputError
from driver_monitor.expression.emotions import EMOTIONS, NO_SMILE, SMILE, SMILES
from driver_monitor.expression.interface import Classifier
from driver_monitor.training.examples import Example

SCORED_LABELS = (*EMOTIONS, *SMILES)
NO_READING = "no reading"
_BINS = 10


@dataclass(frozen=True)
class Answer:
    """What a classifier made of an example. `guess` is set even where the face is unreliable."""

    example: Example
    guess: str | None
    confidence: float

    @property
    def said(self) -> str:
        """What the daemon would publish."""
        return self.guess if self.guess and self.example.readable else NO_READING

    @property
    def right(self) -> bool:
        """A missed or unreliable face is wrong."""
        return self.said == self.example.sample.label


def answer(classifier: Classifier, examples: Sequence[Example]) -> list[Answer]:
    """Classify each example as it is."""
    classes = classifier.metadata["emotions"]
    if SMILE in classes and not all(example.sample.label in SMILES for example in examples):
        raise InputError("this model tells only smiles from other faces: score it on GENKI")
    answers = []
    for example in examples:
        if example.landmarks is None:
            answers.append(Answer(example, None, 0.0))
            continue
        shares: dict[str, float] = dict(
            zip(classes, classifier.read(example.view()).tolist(), strict=True)
        )
        if example.sample.label in SMILES and SMILE not in classes:
            shares = {SMILE: shares["happiness"], NO_SMILE: 1 - shares["happiness"]}
        answers.append(Answer(example, *max(shares.items(), key=lambda item: item[1])))
    return answers


def split(
    examples: Sequence[Example], folds: int, *, by_person: bool, seed: int
) -> Iterator[tuple[list[Example], list[Example]]]:
    """Each fold's training and test examples. People go to folds in the order of their names."""
    if by_person and not all(example.sample.person for example in examples):
        raise InputError(
            "the data does not say who is in each image: list the subjects in a manifest, "
            "or accept an optimistic score with --split frames"
        )
    if by_person:
        names, groups = np.unique([str(e.sample.person) for e in examples], return_inverse=True)
        count = len(names)
    else:
        count = len(examples)
        groups = np.random.default_rng(seed).permutation(count)
    if count < folds:
        unit = "people" if by_person else "images"
        raise InputError(f"{count} {unit} cannot fill {folds} folds: lower --folds")
    for fold in range(folds):
        tested = groups * folds // count == fold
        yield (
            list(compress(examples, ~tested)),
            list(compress(examples, tested)),
        )


def summarise(answers: Sequence[Answer]) -> dict[str, Any]:
    """The figures of a report, as JSON can hold them."""
    recall = _accuracy_by(answers, lambda one: one.example.sample.label)
    labels = [label for label in SCORED_LABELS if label in recall]
    said = {one.said for one in answers}
    confusion = {
        label: {
            other: 0 for other in (*SCORED_LABELS, NO_READING) if other in said or other in labels
        }
        for label in labels
    }
    for one in answers:
        confusion[one.example.sample.label][one.said] += 1
    bins = _reliability([one for one in answers if one.said != NO_READING])
    gaps = sum(row["images"] * abs(row["accuracy"] - row["confidence"]) for row in bins)
    return {
        "images": len(answers),
        "accuracy": _mean(one.right for one in answers),
        "balanced_accuracy": _mean(recall.values()),
        "missed": _mean(one.guess is None for one in answers),
        "unreliable": _mean(one.guess is not None and one.said == NO_READING for one in answers),
        "accuracy_with_guesses": _mean(one.guess == one.example.sample.label for one in answers),
        "calibration_error": gaps / sum(row["images"] for row in bins) if bins else None,
        "recall": {label: recall[label] for label in labels},
        "people": _accuracy_by(answers, lambda one: one.example.sample.person),
        "confusion": confusion,
        "reliability": bins,
    }


def _mean(values: Iterable[float]) -> float:
    return float(np.mean(list(values)))


def _accuracy_by(
    answers: Sequence[Answer], key: Callable[[Answer], str | None]
) -> dict[str, float]:
    groups = defaultdict(list)
    for one in answers:
        if name := key(one):
            groups[name].append(one.right)
    return {name: _mean(groups[name]) for name in sorted(groups)}


def _reliability(answers: Sequence[Answer]) -> list[dict[str, float]]:
    """Mean confidence and accuracy in equal bins of confidence."""
    bins = defaultdict(list)
    for one in answers:
        bins[min(int(one.confidence * _BINS), _BINS - 1)].append(one)
    return [
        {
            "images": len(members),
            "confidence": _mean(one.confidence for one in members),
            "accuracy": _mean(one.right for one in members),
        }
        for _, members in sorted(bins.items())
    ]
