"""Draws the faces that a model is fitted on, from examples that are few and unevenly spread."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from driver_monitor.arrays import Floats, Integers, Points
from driver_monitor.errors import InputError
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.features import facing_right
from driver_monitor.face.geometry import upright
from driver_monitor.training.examples import Example
from driver_monitor.training.recipe import MixingRecipe, Recipe

MIN_FACES = 10
_VARIED_SHARE = 0.4
_CALM_SHARE, _MIN_CALM_FACES = 0.7, 50


class Draws(NamedTuple):
    """Faces in random order."""

    landmarks: Points  # (draws, 68)
    targets: Floats  # (draws, 7)
    origins: Integers  # (draws,) the example that each one was made from
    people: Integers  # (draws,) a number for its person, or for the example if that is unknown
    originals: Points  # (draws, 68) the example as it is
    views: Integers  # (draws,) which of the example's views
    posed: NDArray[np.bool_]  # (draws,) whether its set names its people
    examples: list[Example]  # What `origins` counts through.


def draw_faces(
    examples: Sequence[Example], recipe: MixingRecipe, rng: np.random.Generator
) -> Draws:
    """Faces with an emotion, balanced by data set and by class, and varied as the recipe says."""
    usable = [e for e in examples if e.landmarks is not None and e.sample.target is not None]
    if len(usable) < MIN_FACES:
        raise InputError(
            f"only {len(usable)} images have a face and an emotion: give {MIN_FACES} or more"
        )
    views = upright(np.array([example.landmarks for example in usable]))
    targets = np.array([example.sample.target for example in usable], np.float32)
    people = np.unique([e.sample.person or e.sample.name for e in usable], return_inverse=True)[1]
    origins, varied = choose_views(usable, targets, recipe, rng)
    landmarks = views[origins, varied]
    posed = np.array([example.sample.person is not None for example in usable])[origins]

    # Posed sets show few people. The difference between two strangers' calm faces, added to one
    # of theirs, gives it other proportions and another pose, and leaves its expression.
    calm = views[calm_faces(targets), 0]
    if len(calm):
        first, second = rng.integers(len(calm), size=(2, posed.sum()))
        landmarks[posed] += recipe.identity_noise * (calm[first] - calm[second])
    return Draws(
        facing_right(landmarks),
        targets[origins],
        origins,
        people[origins],
        facing_right(views[:, 0])[origins],
        varied,
        posed,
        usable,
    )


def require_two_classes(targets: Sequence[Floats | None] | Floats) -> None:
    """Refuse faces that leave nothing to tell apart."""
    if len({target.argmax() for target in targets if target is not None}) < 2:
        raise InputError("all the faces show one emotion: give two or more")


def calm_faces(targets: Floats) -> Integers:
    """The indices of the clearly neutral faces, or none if they are too few to stand for people."""
    calm = np.flatnonzero(targets[:, EMOTIONS.index("neutral")] > _CALM_SHARE)
    return calm if len(calm) >= _MIN_CALM_FACES else calm[:0]


def choose_views(
    faces: Sequence[Example], targets: Floats, recipe: Recipe, rng: np.random.Generator
) -> tuple[Integers, Integers]:
    """For each draw, the index of a face and that of one of its views."""
    if recipe.draws:
        sources = np.array([face.sample.collection for face in faces])
        origins = rng.choice(len(faces), recipe.draws, p=_chances(targets, sources, recipe))
    else:
        origins = rng.permutation(len(faces))
    views = rng.integers(faces[0].views, size=len(origins))
    return origins, views * (rng.random(len(origins)) < _VARIED_SHARE)


def _chances(targets: Floats, sources: NDArray[np.str_], recipe: Recipe) -> Floats:
    """Each face's chance. A set's share grows with its classes, but slowly with its size."""
    chances = np.zeros(len(targets))
    for source in np.unique(sources):
        inside = sources == source
        counts = targets[inside].sum(axis=0)
        weights = targets[inside] @ np.maximum(counts, 1) ** -recipe.class_balance
        share = (counts[counts > 0] ** (1 - recipe.source_balance)).sum()
        chances[inside] = weights / weights.sum() * share
    return chances / chances.sum()
