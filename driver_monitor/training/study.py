"""Takes data sets on disk to fitted forests and their answers, for `train` and `evaluate`."""

from collections import Counter
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from driver_monitor.camera.images import find_images
from driver_monitor.config import load_settings
from driver_monitor.errors import InputError
from driver_monitor.expression.forest import Forest
from driver_monitor.face.finder import Finder
from driver_monitor.face.verifier import Verifier
from driver_monitor.training.datasets import read_dataset
from driver_monitor.training.datasets.folders import named_person
from driver_monitor.training.datasets.manifest import person_name
from driver_monitor.training.datasets.points import read_landmarked
from driver_monitor.training.datasets.sample import Sample
from driver_monitor.training.evaluation import SCORED_LABELS, answer, split, summarise
from driver_monitor.training.examples import Example, read_examples
from driver_monitor.training.forest.fitting import fit_forest
from driver_monitor.training.forest.recipe import load_recipe
from driver_monitor.training.landmark_error import judge_landmarks
from driver_monitor.training.provenance import people_in, seen_people


class Study:
    """One choice of face stage, recipe and seed. Whatever it leaves out, it tells `note`."""

    def __init__(
        self,
        *,
        note: Callable[[str], None],
        config: Path | None = None,
        recipe: str = "default",
        changes: Sequence[str] = (),
        without: Sequence[str] = (),
        fer_plus: bool = True,
        jobs: int = 1,
        cache: Path | None = None,
        seed: int = 0,
    ) -> None:
        self.settings = load_settings(config)
        self.recipe = load_recipe(recipe, changes)
        self._note, self._without, self._fer_plus = note, without, fer_plus
        self._jobs, self._cache, self._seed = jobs, cache, seed
        self._matched: set[str] = set()

    def training_examples(self, paths: Sequence[Path]) -> list[Example]:
        """The training parts of the data sets, in the recipe's random views too."""
        sets = [self._samples(path, "train", lambda s: s.target is not None) for path in paths]
        examples = self._read(sets, self.recipe.views)
        if missed := [example.sample.name for example in examples if example.landmarks is None]:
            self._note(f"no face to train on in {', '.join(missed)}")
        return examples

    def test_examples(self, paths: Sequence[Path], part: str, views: int = 0) -> list[Example]:
        """The images to score: one part of the data sets that have parts, and all of the others."""
        sets = [self._samples(path, part, lambda s: s.label in SCORED_LABELS) for path in paths]
        return self._read(sets, views)

    def fit(self, examples: Sequence[Example]) -> Forest:
        """A forest by the recipe."""
        self._check_without()
        return fit_forest(examples, self.recipe, self._seed, self._jobs)

    def judge_model(self, paths: Sequence[Path], part: str, model: Path) -> dict[str, Any]:
        """The figures of a stored forest."""
        forest, examples = Forest.load(model), self.test_examples(paths, part)
        self._check_without()
        people = people_in(examples)
        seen = self._seen_by_face_stage(people) | seen_people(forest.metadata, people)
        return summarise(answer(forest, examples)) | {"seen_in_training": sorted(seen)}

    def judge_recipe(
        self,
        paths: Sequence[Path],
        part: str,
        also_train: Sequence[Path],
        folds: int,
        *,
        by_person: bool,
    ) -> dict[str, Any]:
        """The figures of forests that are each fitted on all folds but one, and on `also_train`."""
        examples = self.test_examples(paths, part, self.recipe.views)
        splits = list(split(examples, folds, by_person=by_person, seed=self._seed))
        always = self.training_examples(also_train)
        people = people_in(examples)
        seen = self._seen_by_face_stage(people) | people & people_in(always)
        answers = [answer(self.fit(always + train), test) for train, test in splits]
        return summarise([one for fold in answers for one in fold]) | {
            "folds": [summarise(fold)["accuracy"] for fold in answers],
            "seen_in_training": sorted(seen if by_person else people),
        }

    def judge_face_stage(self, folders: Sequence[Path]) -> dict[str, Any]:
        """The figures of the detector, predictor and verifier, on images with landmarks."""
        faces = [face for folder in folders for face in read_landmarked(folder)]
        people = {
            person
            for folder in folders
            for path in find_images(folder)
            if (person := named_person(path))
        }
        seen = sorted(self._seen_by_face_stage(people))
        return judge_landmarks(Finder(self.settings.face), faces) | {"seen_in_training": seen}

    def _check_without(self) -> None:
        if unmatched := sorted(set(self._without) - self._matched):
            raise InputError(
                f"--without {unmatched[0]!r} matches nobody: give a name like '7' or 'kmu-fed 02'"
            )

    def _seen_by_face_stage(self, people: set[str]) -> set[str]:
        # dlib's file holds no metadata. The verifier is trained on the predictor's faces.
        return seen_people(Verifier(self.settings.face.verifier).metadata, people)

    def _samples(self, path: Path, part: str, has_label: Callable[[Sample], bool]) -> list[Sample]:
        kept, left_out = [], Counter[str]()
        for sample in read_dataset(path, fer_plus=self._fer_plus):
            if sample.part not in (None, part):
                continue
            if matched := {p for p in self._without if _is_named(sample.person, p)}:
                self._matched |= matched
                left_out["--without"] += 1
            elif has_label(sample):
                kept.append(sample)
            else:
                left_out[sample.label] += 1
        for reason, count in left_out.items():
            self._note(f"{path}: left out {count} images: {reason}")
        if not kept:
            raise InputError(
                f"{path} has no {part} images with one of the seven emotions: give other data"
            )
        return kept

    def _read(self, sets: list[list[Sample]], views: int) -> list[Example]:
        return read_examples(
            sets,
            self.settings.face,
            views=views,
            seed=self._seed,
            jobs=self._jobs,
            cache_folder=self._cache,
        )


def _is_named(person: str | None, pattern: str) -> bool:
    return person is not None and fnmatch(person.casefold(), person_name(pattern))
