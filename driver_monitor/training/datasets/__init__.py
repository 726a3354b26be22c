"""Readers for labelled faces. `docs/training.md` gives the layouts."""

from dataclasses import replace
from pathlib import Path

from driver_monitor.errors import InputError
from driver_monitor.training.datasets.fer import VOTES_FILE, read_fer
from driver_monitor.training.datasets.folders import read_folder
from driver_monitor.training.datasets.manifest import read_manifest
from driver_monitor.training.datasets.sample import Sample

_FER_FILES = ("fer2013.csv", "fer2013.csv.bz2")


def read_dataset(path: Path, *, fer_plus: bool = True) -> list[Sample]:
    """A data set's samples. FER2013 gets the votes of FER+ if they lie beside it."""
    if not path.exists():
        raise InputError(f"there is no data set at {path}: check the path")
    path = next((path / name for name in _FER_FILES if (path / name).is_file()), path)
    if path.name in _FER_FILES:
        votes = path.with_name(VOTES_FILE)
        name, samples = "fer2013", read_fer(path, votes if fer_plus and votes.is_file() else None)
    else:
        name, samples = path.resolve().name, (read_folder if path.is_dir() else read_manifest)(path)
    return [replace(sample, collection=name) for sample in samples]
