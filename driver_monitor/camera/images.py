"""Finding and reading image files."""

import re
from pathlib import Path

import cv2
import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.errors import InputError

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def is_image(path: Path) -> bool:
    """Whether the name is an image's."""
    return path.suffix.lower() in IMAGE_SUFFIXES


def find_images(folder: Path) -> list[Path]:
    """The images in a folder, as `find_files` lists them."""
    return find_files(folder, IMAGE_SUFFIXES)


def find_files(folder: Path, suffixes: set[str]) -> list[Path]:
    """The files at any depth, without hidden ones, with `frame2` before `frame10`."""
    found = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not found:
        raise InputError(f"{folder} holds no images: give a folder of PNG, JPEG or TIFF files")
    return sorted(found, key=_natural_order)


def _natural_order(path: Path) -> list[str | int]:
    pieces = re.split(r"([0-9]+)", str(path).lower())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def read_image(path: Path) -> Grey:
    """An image as 8-bit grey, turned as its EXIF data says."""
    try:
        data = np.fromfile(path, np.uint8)
        # Unlike imread, imdecode refuses a truncated JPEG and does not fill it with grey.
        image = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH)
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): check the path") from error
    except cv2.error:
        image = None
    if image is None:
        raise InputError(f"{path} is empty, cut short or not an image: copy it again")
    if image.dtype == np.uint16:
        # Sensors store 10 or 12 bits in 16, which a plain shift by 8 would turn black.
        bits = max(8, int(image.max()).bit_length())
        return np.right_shift(np.asarray(image, np.uint16), bits + bits % 2 - 8).astype(np.uint8)
    if image.dtype != np.uint8:
        raise InputError(f"{path} has {image.dtype} pixels: save it with 8 or 16 bits")
    return image
