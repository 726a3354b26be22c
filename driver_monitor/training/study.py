"""Takes data sets on disk to fitted classifiers and their answers, for `train` and `evaluate`."""

from collections import Counter
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from driver_monitor.config import load_settings
from driver_monitor.errors import InputError
from driver_monitor.expression.emotions import NO_SMILE, SMILES
from driver_monitor.expression.interface import Classifier
from driver_monitor.expression.loading import load_any_classifier
from driver_monitor.face.finder import Finder
from driver_monitor.face.follower import Follower
from driver_monitor.face.verifier import Verifier
from driver_monitor.training.classifiers import fit_classifier, load_recipe, require_libraries
from driver_monitor.training.datasets import read_dataset
from driver_monitor.training.datasets.manifest import person_name
from driver_monitor.training.datasets.points import read_landmarked
from driver_monitor.training.datasets.sample import Sample
from driver_monitor.training.evaluation import SCORED_LABELS, answer, split, summarise
from driver_monitor.training.examples import Example, read_examples
from driver_monitor.training.landmark_error import judge_landmarks
from driver_monitor.training.provenance import people_in, people_pictured, seen_people


class Study:
    """One face stage, classifier, recipe and seed. Whatever it leaves out, it tells `note`."""

    def __init__(
        self,
        *,
        note: Callable[[str], None],
        config: Path | None = None,
        classifier: str | None = None,
        recipe: str = "default",
        changes: Sequence[str] = (),
        without: Sequence[str] = (),
        fer_plus: bool = True,
        jobs: int = 1,
        cache: Path | None = None,
        seed: int = 0,
    ) -> None:
        self.settings = load_settings(config, classifier=classifier)
        self.recipe = load_recipe(self.settings.classifier, recipe, changes)
        self._note, self._without, self._fer_plus = note, without, fer_plus
        self._jobs, self._cache, self._seed = jobs, cache, seed
        self._matched: set[str] = set()

    def training_examples(self, paths: Sequence[Path]) -> list[Example]:
        """The training parts of the data sets, in the recipe's random views too."""
        require_libraries(self.recipe)
        whole = {path: self._dataset(path) for path in paths}
        only_smiles = all(sample.label in SMILES for one in whole.values() for sample in one)
        uses_no_smile = self.recipe.uses_no_smile(only_smiles=only_smiles)

        def is_useful(sample: Sample) -> bool:
            return sample.target is not None or (uses_no_smile and sample.label == NO_SMILE)

        sets = [self._kept(path, whole[path], "train", is_useful) for path in paths]
        examples = self._read(sets, self.recipe.views)
        if missed := [example.sample.name for example in examples if example.landmarks is None]:
            self._note(f"no face to train on in {', '.join(missed)}")
        return examples

    def test_examples(self, paths: Sequence[Path], part: str, views: int = 0) -> list[Example]:
        """The images to score: one part of the data sets that have parts, and all of the others."""
        sets = [
            self._kept(path, self._dataset(path), part, lambda s: s.label in SCORED_LABELS)
            for path in paths
        ]
        return self._read(sets, views)

    def fit(self, examples: Sequence[Example]) -> Classifier:
        """A classifier by the recipe."""
        self._check_without()
        return fit_classifier(
            self.settings.classifier, examples, self.recipe, self._seed, self._jobs
        )

    def judge_model(self, paths: Sequence[Path], part: str, model: Path | None) -> dict[str, Any]:
        """The figures of a stored model, by default the one in the settings."""
        classifier = load_any_classifier(self.settings, model)
        examples = self.test_examples(paths, part)
        self._check_without()
        people = people_in(examples)
        seen = self.seen_by_face_stage(people) | seen_people(classifier.metadata, people)
        return summarise(answer(classifier, examples)) | {"seen_in_training": sorted(seen)}

    def judge_recipe(
        self,
        paths: Sequence[Path],
        part: str,
        also_train: Sequence[Path],
        folds: int,
        *,
        by_person: bool,
    ) -> dict[str, Any]:
        """The figures of models that are each fitted on all folds but one, and on `also_train`."""
        require_libraries(self.recipe)
        examples = self.test_examples(paths, part, self.recipe.views)
        splits = list(split(examples, folds, by_person=by_person, seed=self._seed))
        always = self.training_examples(also_train)
        people = people_in(examples)
        seen = self.seen_by_face_stage(people) | people & people_in(always)
        answers = [answer(self.fit(always + train), test) for train, test in splits]
        return summarise([one for fold in answers for one in fold]) | {
            "folds": [summarise(fold)["accuracy"] for fold in answers],
            "seen_in_training": sorted(seen if by_person else people),
        }

    def judge_face_stage(self, folders: Sequence[Path]) -> dict[str, Any]:
        """The figures of the face models together, on images with landmarks."""
        faces = [face for folder in folders for face in read_landmarked(folder)]
        seen = sorted(self.seen_by_face_stage(people_pictured(folders)))
        return judge_landmarks(Finder(self.settings.face), faces) | {"seen_in_training": seen}

    def _check_without(self) -> None:
        if unmatched := sorted(set(self._without) - self._matched):
            raise InputError(
                f"--without {unmatched[0]!r} matches nobody: give a name like '7' or 'kmu-fed 02'"
            )

    def seen_by_face_stage(self, people: set[str]) -> set[str]:
        """Those of these people whom a face model was trained on."""
        # dlib's file holds no metadata. The verifier is trained on the predictor's faces.
        face = self.settings.face
        seen = seen_people(Verifier(face.verifier).metadata, people)
        if face.follower_path:
            seen |= seen_people(Follower(face.follower_path).metadata, people)
        return seen

    def _dataset(self, path: Path) -> list[Sample]:
        return read_dataset(path, fer_plus=self._fer_plus)

    def _kept(
        self, path: Path, samples: list[Sample], part: str, has_label: Callable[[Sample], bool]
    ) -> list[Sample]:
        kept, left_out = [], Counter[str]()
        for sample in samples:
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
