"""Data sets that are folders of images, labelled by file name, by folder or by a side file."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from driver_monitor.camera.images import find_images
from driver_monitor.errors import InputError
from driver_monitor.expression.emotions import NO_SMILE, SMILE
from driver_monitor.training.datasets.sample import Part, Sample, parse_label

_NAMED = {
    "kmu-fed": re.compile(r"(?P<person>\d\d?)_(?P<label>[a-z]{2})_[a-z0-9]+_\d+", re.IGNORECASE),
    "kdef": re.compile(
        r"[AB](?P<person>[FM]\d\d)(?P<label>[A-Z]{2})(S|[HF][LR]|[HV])", re.IGNORECASE
    ),
    "jaffe": re.compile(r"(?P<person>[A-Z]{2})[.-](?P<label>[A-Z]{2})\d\.\d+", re.IGNORECASE),
}
_POINTING = re.compile(r"personn?e?(?P<person>\d\d)\d{3}(?P<tilt>[+-]\d+)(?P<pan>[+-]\d+)")
_POINTING_MAX_DEG = 45
_CK = re.compile(r"(?P<person>S\d{3})_\d{3}_\d{8}")
_CK_LABELS = {
    0: "neutral",
    1: "anger",
    2: "contempt",
    3: "disgust",
    4: "fear",
    5: "happiness",
    6: "sadness",
    7: "surprise",
}
_PARTS: dict[str, Part] = {
    "train": "train", "training": "train", "val": "validation", "valid": "validation",
    "validation": "validation", "test": "test",
}  # fmt: skip


def read_folder(folder: Path) -> list[Sample]:
    """The samples under a folder, in whichever supported layout it has."""
    images = find_images(folder)
    if (folder / "labels.txt").is_file() and (folder / "files").is_dir():
        return _read_genki(folder / "labels.txt", find_images(folder / "files"))
    if emotion_files := sorted(folder.rglob("S*_emotion.txt")):
        return _read_ck(emotion_files, images, folder)
    samples = [_sample(image, folder) for image in images]
    # The whole KMU-FED holds six of subject 01's frames twice, the second time as subject 1.
    stems = {image.stem for image in images}
    return [
        replace(sample, label="duplicate")
        if f"0{image.stem}" in stems and sample.person
        else sample
        for sample, image in zip(samples, images, strict=True)
    ]


def named_person(image: Path) -> str | None:
    """Who is in an image, if its name follows one of the known sets."""
    for name, pattern in {**_NAMED, "pointing04": _POINTING, "ck+": _CK}.items():
        if match := pattern.fullmatch(image.stem):
            return f"{name} {match['person'].upper().zfill(2)}"
    return None


def _part(image: Path, root: Path) -> Part | None:
    return _PARTS.get(image.relative_to(root).parts[0].lower())


def _sample(image: Path, root: Path) -> Sample:
    person, part = named_person(image), _part(image, root)
    for pattern in _NAMED.values():
        if match := pattern.fullmatch(image.stem):
            return Sample(str(image), image, parse_label(match["label"], image), person, part)
    if match := _POINTING.fullmatch(image.stem):
        turned = max(abs(int(match["tilt"])), abs(int(match["pan"]))) > _POINTING_MAX_DEG
        label = f"turned over {_POINTING_MAX_DEG}°" if turned else "neutral"
        return Sample(str(image), image, label, person, part)
    classes = image.relative_to(root).parts[bool(part) : -1]
    if not classes:
        raise InputError(f"{image} has no label: put it in a folder that is named for its emotion")
    return Sample(str(image), image, parse_label(classes[0], image), person, part)


def _read_ck(emotion_files: list[Path], images: list[Path], root: Path) -> list[Sample]:
    """The first frame of each labelled sequence is neutral, and its last is the peak."""
    codes = {path.name[:8]: path for path in emotion_files}
    sequences = defaultdict(list)
    for image in images:
        if not _CK.fullmatch(image.stem):
            raise InputError(f"{image} is not named as CK+ names its frames: move it away")
        sequences[image.name[:8]].append(image)
    samples = []
    for sequence, frames in sequences.items():
        labels = {frames[-1]: "sequence without a label"}
        if sequence in codes:
            try:
                peak = _CK_LABELS[int(float(codes[sequence].read_text()))]
            except (ValueError, KeyError, OverflowError):
                raise InputError(
                    f"{codes[sequence]} holds no number from 0 to 7: copy it again"
                ) from None
            labels = {frames[0]: "neutral", frames[-1]: peak}
        person, part = named_person(frames[0]), _part(frames[0], root)
        samples += [Sample(str(one), one, label, person, part) for one, label in labels.items()]
    return samples


def _read_genki(labels: Path, images: list[Path]) -> list[Sample]:
    lines = labels.read_text("utf-8-sig", "replace").splitlines()
    smiles = [line.split()[0] for line in lines if line.strip()]
    if len(smiles) != len(images) or not set(smiles) <= {"0", "1"}:
        raise InputError(
            f"{labels} needs a line that starts with 0 or 1 for each of the {len(images)} images, "
            "in UTF-8"
        )
    return [
        Sample(str(image), image, SMILE if smile == "1" else NO_SMILE)
        for image, smile in zip(images, smiles, strict=True)
    ]
