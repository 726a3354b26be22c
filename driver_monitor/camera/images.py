"""Finding and reading image files."""

import os
import re
import struct
from decimal import Decimal
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from driver_monitor.arrays import Grey
from driver_monitor.errors import InputError

IMAGE_SUFFIXES = {
    ".bmp", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp",
}  # fmt: skip
# A dot is a decimal point in a Unix time, and in a name that is nothing but a number. But only a
# counter has both ".1" and ".10": decimals that end in 0 have one length, and sort right anyway.
_WHOLE, _TENS = re.compile(r"([0-9]+)"), re.compile(r"[0-9]\.[0-9]+0(?![0-9])")
_DECIMAL = re.compile(r"([0-9]{9,}\.[0-9]+|(?<=/)[0-9]+\.[0-9]+(?=\.[a-z])|[0-9]+)")
# For TIFF and BigTIFF: the place of the first table, its length, and a tag with a short value.
_TIFF_FORMS = {42: ("4xI", "H", "H6xH2x"), 43: ("8xQ", "Q", "H10xH6x")}
_PHOTOMETRIC, _SAMPLES, _PLANAR = 262, 277, 284


def is_image(path: Path) -> bool:
    """Whether the name is an image's."""
    return path.suffix.lower() in IMAGE_SUFFIXES


def find_images(folder: Path) -> list[Path]:
    """The images in a folder, as `find_files` lists them."""
    return find_files(folder, IMAGE_SUFFIXES)


def find_files(folder: Path, suffixes: set[str]) -> list[Path]:
    """The files at any depth, without hidden ones, with `frame2` before `frame10`."""
    found, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder, followlinks=True):
        here = Path(parent)
        if here.resolve() in visited:
            folders.clear()
            continue
        visited.add(here.resolve())
        # A folder goes by its own name, and not by that of a link beside it.
        order = sorted(((here / n).is_symlink(), n) for n in folders if n[0] != ".")
        folders[:] = [name for _, name in order]
        found += [here / n for n in names if n[0] != "." and Path(n).suffix.lower() in suffixes]
    if not found:
        endings = ", ".join(sorted(suffixes))
        raise InputError(f"{folder} holds no images: give a folder of files that end in {endings}")
    number = _WHOLE if any(_TENS.search(path.name) for path in found) else _DECIMAL
    return sorted(found, key=lambda path: _natural_order(path, number))


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"cannot read {error.filename} ({error.strerror}): check the path")


def _natural_order(path: Path, number: re.Pattern[str]) -> list[str | Decimal]:
    pieces = number.split(f"/{path}".lower())
    return [Decimal(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def read_image(path: Path) -> Grey:
    """An image as 8-bit grey, turned as its EXIF data says."""
    try:
        data = path.read_bytes()
        if data.startswith(b"\x89PNG") and data.rfind(b"IEND") < 0:
            data = b""  # libpng would print an error of its own.
        # Unlike imread, imdecode refuses a truncated JPEG and does not fill it with grey.
        image = cv2.imdecode(
            np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH
        )
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): check the path") from error
    except cv2.error:
        image = None
    if image is None:
        raise InputError(f"{path} is empty, cut short or not an image: copy it again")
    if image.dtype == np.uint16:
        if data.startswith((b"II", b"MM")) and _is_jumbled_tiff(data):
            raise InputError(
                f"{path} is a 16-bit TIFF, planar, inverted or with extra samples: save it as PNG"
            )
        return to_8_bits(image, bits_used(image))
    if image.dtype != np.uint8:
        raise InputError(f"{path} has {image.dtype} pixels: save it with 8 or 16 unsigned bits")
    return image


def _is_jumbled_tiff(data: bytes) -> bool:
    """Whether its first picture has a layout that OpenCV misreads at 16 bits."""
    order = "<" if data.startswith(b"II") else ">"
    head, count, entry = (struct.Struct(order + part) for part in _TIFF_FORMS[data[2] + data[3]])
    start = head.unpack_from(data)[0]
    table = data[start + count.size :][: count.unpack_from(data, start)[0] * entry.size]
    tags = dict(entry.iter_unpack(table))
    several = tags.get(_SAMPLES, 1) != 1
    tones = tags.get(_PHOTOMETRIC)  # 0 is inverted grey, and 1 is grey.
    return tones == 0 or (several and (tones == 1 or tags.get(_PLANAR) == 2))


def bits_used(deep: NDArray[Any], hot_share: float = 0.001) -> int:
    """Sensors store 10 or 12 bits in 16, which a plain shift by 8 would turn black."""
    hot_pixels = deep.size * hot_share  # These say nothing of the depth.
    return next((n for n in (8, 10, 12, 14) if np.count_nonzero(deep >> n) <= hot_pixels), 16)


def to_8_bits(deep: NDArray[Any], bits: int) -> Grey:
    """A uint16 picture that uses this many bits, as uint8."""
    return np.asarray((deep >> (bits - 8)).clip(0, 255), np.uint8)
