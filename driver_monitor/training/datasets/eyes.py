"""Folders of eyes and of faces, labelled by the state of the eyes."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.camera.images import find_images, read_image
from driver_monitor.errors import InputError

FACE_LABELS = ("open", "closed", "hidden", "awake")
ARCHIVE = "eyes.npz"
# MRL's own names: subject, number, gender, glasses, open, reflections, lighting, sensor.
_MRL = re.compile(r"s\d{4}_\d{5}_\d_\d_(?P<open>[01])_\d_\d_\d\d")


class CutOut(NamedTuple):
    """One eye, framed as MRL frames it."""

    pixels: Grey
    label: str


class EyeData(NamedTuple):
    """Images of faces by their label, and eyes that come without a face."""

    faces: dict[str, list[Path]]
    cut_outs: list[CutOut]


def read_eye_data(folders: list[Path]) -> EyeData:
    """All that the folders hold. `docs/driver-state.md` gives the layouts."""
    data = EyeData({label: [] for label in FACE_LABELS}, [])
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"there is no folder at {folder}: check the path")
        labels = [label for label in FACE_LABELS if (folder / label).is_dir()]
        for label in labels:
            data.faces[label] += find_images(folder / label)
        if (folder / ARCHIVE).is_file():
            data.cut_outs.extend(_read_archive(folder / ARCHIVE))
        elif not labels:
            data.cut_outs.extend(map(_read_mrl, find_images(folder)))
    return data


def _read_mrl(path: Path) -> CutOut:
    if not (match := _MRL.fullmatch(path.stem)):
        raise InputError(
            f"{path} has no label: put faces in folders named {', '.join(FACE_LABELS)}"
        )
    label = "open" if match["open"] == "1" else "closed"
    return CutOut(read_image(path), label)


def _read_archive(path: Path) -> list[CutOut]:
    wrong = InputError(
        f"{path} is not an archive of eyes: it needs `image` (uint8, shape (eyes, height, width)), "
        "and for each eye `is_open` (true or false)"
    )
    try:
        with np.load(path, allow_pickle=False) as archive:
            images, is_open = archive["image"], archive["is_open"]
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise wrong from error
    if (
        images.ndim != 3
        or images.dtype != np.uint8
        or not images.size
        or is_open.shape != images.shape[:1]
        or not np.isin(is_open, (0, 1)).all()
    ):
        raise wrong
    return [
        CutOut(image, "open" if opened else "closed")
        for image, opened in zip(images, is_open, strict=True)
    ]
