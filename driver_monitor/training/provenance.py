"""Records whom a model has seen, so that a score on those people is not taken for an honest one."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from driver_monitor.camera.images import find_images
from driver_monitor.training.datasets.folders import named_person
from driver_monitor.training.examples import Example
from driver_monitor.training.recipe import Recipe


def _fingerprint(name: str) -> str:
    # Model files get passed around, so they do not spell out anybody's name.
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:12]


def people_in(examples: Iterable[Example]) -> set[str]:
    """Every name that the people go by: a manifest's, and that of a known set's file name."""
    samples = [example.sample for example in examples]
    named = {named_person(sample.image) for sample in samples if isinstance(sample.image, Path)}
    return {sample.identity for sample in samples} | {name for name in named if name}


def people_pictured(folders: Iterable[Path]) -> set[str]:
    """Those whom a known set's file names give away."""
    paths = (path for folder in folders for path in find_images(folder))
    return {person for path in paths if (person := named_person(path))}


def record_people(people: Iterable[str]) -> dict[str, list[str]]:
    """The metadata entry for a model that is trained on these people."""
    return {"trained_on": sorted({_fingerprint(person) for person in people})}


def describe_model(
    classes: Sequence[str],
    examples: Iterable[Example],
    recipe: Recipe,
    seed: int,
    inherited: Iterable[str] = (),
) -> dict[str, Any]:
    """The metadata of a classifier that is fitted on these examples, and `inherited` people."""
    people = record_people([*people_in(examples), *inherited])
    return {"emotions": list(classes), "recipe": recipe.as_dict(), "seed": seed, **people}


def seen_people(metadata: Mapping[str, Any], people: Iterable[str]) -> set[str]:
    """Those of the people that the model with this metadata was trained on."""
    trained_on = set(metadata.get("trained_on", ()))
    return {person for person in people if _fingerprint(person) in trained_on}
