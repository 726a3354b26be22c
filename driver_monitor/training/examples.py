"""Runs the daemon's own face stage over data sets, on several cores, and caches what it sees."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
from tqdm import tqdm

from driver_monitor.arrays import Grey, Points
from driver_monitor.config import FaceSettings
from driver_monitor.errors import InputError
from driver_monitor.face.finder import Finder
from driver_monitor.face.geometry import Placement
from driver_monitor.face.patch import align
from driver_monitor.face.reliability import is_readable
from driver_monitor.model_file import check_model_path
from driver_monitor.training.augment import jitter, vary_face
from driver_monitor.training.datasets.sample import Sample

_CHUNK = 200
_PACKAGE = Path(__file__).parents[1]
# A change to any of this code changes the landmarks, so it is part of the cache's key.
_STAGE_CODE = (
    "camera/images.py", "face/crop.py", "face/detector.py", "face/finder.py", "face/geometry.py",
    "face/patch.py", "face/predictor.py", "face/reliability.py", "face/verifier.py",
    "training/augment.py", "training/examples.py",
)  # fmt: skip

_Reading = tuple[Points | None, bool, Grey | None]


class View(NamedTuple):
    """A face as a classifier takes it."""

    landmarks: Points
    patch: Grey


@dataclass(frozen=True, eq=False)
class Example:
    """A sample, and what the face stage made of it."""

    sample: Sample
    landmarks: Points | None  # (1 + views, 68): as it is, then in random views. None if missed.
    readable: bool
    patches: Grey | None  # (1 + views, 64, 64)

    @property
    def views(self) -> int:
        """How many there are, with the face as it is."""
        return 0 if self.landmarks is None else len(self.landmarks)

    def view(self, index: int = 0) -> View:
        """One view of a face that was found."""
        assert self.landmarks is not None
        assert self.patches is not None
        return View(self.landmarks[index], self.patches[index])


def read_examples(
    datasets: Sequence[Sequence[Sample]],
    settings: FaceSettings,
    *,
    views: int,
    seed: int,
    jobs: int,
    cache_folder: Path | None,
) -> list[Example]:
    """An example for each sample. Unreadable images are all named, in one error."""
    chunks = [
        samples[start : start + _CHUNK]
        for samples in datasets
        for start in range(0, len(samples), _CHUNK)
    ]
    if cache_folder:
        try:
            cache_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"cannot make the folder {cache_folder} ({error.strerror}): choose another --cache"
            ) from error
    read = joblib.Memory(cache_folder, verbose=0).cache(_read_chunk, ignore=["samples", "settings"])
    stage = _stage_digest(settings)
    results = joblib.Parallel(jobs, return_as="generator")(
        joblib.delayed(_or_problem)(
            read, samples, settings, views, seed, (stage, _content_digest(samples))
        )
        for samples in chunks
    )
    examples, problems = [], []
    with tqdm(total=sum(map(len, datasets)), desc="landmarks", disable=None) as progress:
        for samples, readings in zip(chunks, results, strict=True):
            if isinstance(readings, str):
                problems.append(readings)
            else:
                examples += [Example(s, *one) for s, one in zip(samples, readings, strict=True)]
            progress.update(len(samples))
    if problems:
        raise InputError("; ".join(problems))
    return examples


def _or_problem(read: Callable[..., list[_Reading]], *arguments: object) -> list[_Reading] | str:
    """An error passes through the cache without being kept, since it names paths."""
    try:
        return read(*arguments)
    except InputError as error:
        return str(error)


def _stage_digest(settings: FaceSettings) -> str:
    digest = hashlib.sha256(repr((settings.region, settings.min_size)).encode())
    code = [_PACKAGE / name for name in _STAGE_CODE]
    for path in (settings.predictor, settings.verifier, *code):
        check_model_path(path)
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _content_digest(samples: Sequence[Sample]) -> str:
    digest = hashlib.sha256()
    for sample in samples:
        try:
            image = sample.image
            digest.update(image.read_bytes() if isinstance(image, Path) else image.tobytes())
        except OSError:
            digest.update(os.fsencode(sample.name))  # Reading it as an image names the cause.
    return digest.hexdigest()


@cache
def _finder(settings: FaceSettings, _stage: str) -> Finder:
    return Finder(settings)


def _read_chunk(
    samples: Sequence[Sample], settings: FaceSettings, views: int, seed: int, key: tuple[str, str]
) -> list[_Reading]:
    stage, content = key
    rng = np.random.default_rng([seed, int(content, 16)])
    readings, problems = [], []
    for sample in samples:
        try:
            picture = sample.pixels()
        except InputError as error:
            problems.append(str(error))
        else:
            readings.append(_read(picture, sample.is_crop, _finder(settings, stage), views, rng))
    if problems:
        raise InputError("; ".join(problems))
    return readings


def _read(
    picture: Grey, is_crop: bool, finder: Finder, views: int, rng: np.random.Generator
) -> _Reading:
    face = finder.polish(picture, finder.in_crop(picture)) if is_crop else finder.largest(picture)
    if face is None:
        return None, False, None
    fits, patches = [face.landmarks], [face.patch]
    for _ in range(views):
        view, landmarks = vary_face(picture, face.landmarks, rng)
        fit = finder.fit(view, jitter(Placement.of(landmarks), rng, 0.25))
        fits.append(fit.landmarks if is_readable(fit) else landmarks)
        patches.append(align(fit.crop, Placement.of(fits[-1])))
    return np.array(fits, np.complex64), is_readable(face), np.array(patches)
