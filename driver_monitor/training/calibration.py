"""Makes a model's confidence match how often it is right on people whom it has not seen."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from driver_monitor.arrays import Floats
from driver_monitor.errors import InputError
from driver_monitor.expression.forest import softmax
from driver_monitor.training.drawing import MIN_FACES
from driver_monitor.training.examples import Example

_HELD_OUT_SHARE = 0.03
_MIN_PEOPLE = 3
_POWERS = np.geomspace(0.25, 64, 81)


def best_power(scores: Floats, targets: Floats, most: float = 2.0) -> float:
    """The factor, up to `most`, on scores of shape (faces, classes) that best gives the targets."""
    powers = _POWERS[most * 1.001 > _POWERS]
    losses = [-(targets * np.log(softmax(power * scores) + 1e-12)).sum() for power in powers]
    return float(powers[np.argmin(losses)])


def mostly_strangers(examples: Sequence[Example]) -> list[Example]:
    """The examples of unnamed people if they are the larger part, and otherwise all."""
    strangers = [example for example in examples if example.sample.person is None]
    return strangers if 2 * len(strangers) > len(examples) else list(examples)


def hold_out(
    examples: Sequence[Example], seed: int, *, labelled_only: bool = True
) -> tuple[list[Example], list[Example]]:
    """The faces to fit on, and a few to calibrate on.

    A handful of drivers beside a crowd of strangers all stay in training. Otherwise people are
    held out whole, those with the fewest images first. One or two people are split by image.
    """
    faces = [example for example in examples if example.landmarks is not None]
    usable = [face for face in faces if face.sample.target is not None or not labelled_only]
    if len(usable) <= MIN_FACES:
        raise InputError(
            f"only {len(usable)} images have a face and an emotion: give over {MIN_FACES}"
        )
    pool = mostly_strangers(usable)
    people = defaultdict(list)
    for face in pool:
        people[face.sample.person or face.sample.name].append(face)
    groups = list(people.values())
    if len(groups) < _MIN_PEOPLE or len(pool) - min(map(len, groups)) < MIN_FACES:
        groups = [[face] for face in pool]
    held_out: list[Example] = []
    shuffled = (groups[index] for index in np.random.default_rng(seed).permutation(len(groups)))
    for group in sorted(shuffled, key=len):
        if len(held_out) < _HELD_OUT_SHARE * len(pool):
            held_out += group
    gone = set(held_out)
    return [face for face in faces if face not in gone], held_out
