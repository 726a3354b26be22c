"""Model files: named arrays and JSON metadata in a NumPy `.npz` archive, never a pickle."""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driver_monitor.errors import InputError

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 256 * 2**20  # The stock dlib predictor, the largest in common use, has 95 MB.

_MAX_WEIGHT = 1e6  # Far above any fitted weight, and low enough that no sum overflows.
_SEAL = b"driver-monitor crc32"
_PACKAGE = Path(__file__).parent
# A wheel carries the checkout's `models/` inside the package.
SHIPPED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


def damaged(path: Path, reason: str) -> InputError:
    """The error for a model that cannot be used."""
    return InputError(f"the model {path} is damaged ({reason}): copy it again, or retrain it")


def check_model_path(path: Path) -> None:
    """Refuse a model that is missing, forbidden or too large, before anything reads it."""
    if not path.is_file():
        raise InputError(f"there is no model file at {path}: check the path")
    if not os.access(path, os.R_OK):
        raise InputError(f"no permission to read the model {path}: let this user read it")
    _check_size(path, path.stat().st_size)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_MODEL_BYTES:
        raise InputError(f"{path} is over {MAX_MODEL_BYTES >> 20} MB: use a smaller model")


def sealed(data: bytes) -> bytes:
    """With a checksum at the end, for dlib's format and ONNX, which have none of their own."""
    return data + _SEAL + zlib.crc32(data).to_bytes(4, "little")


def check_seal(path: Path) -> None:
    """Catch a changed byte, which could give wrong answers, or make dlib crash."""
    checksum, left = 0, path.stat().st_size - len(sealed(b""))
    with path.open("rb") as file:
        file.seek(max(left, 0))
        if not (ending := file.read()).startswith(_SEAL):
            return
        file.seek(0)
        while block := file.read(min(left, 2**16)):
            checksum, left = zlib.crc32(block, checksum), left - len(block)
    if ending != _SEAL + checksum.to_bytes(4, "little"):
        raise damaged(path, "its checksum is wrong")


@dataclass(frozen=True)
class ModelFile:
    """A loaded archive, whose arrays are checked as they are taken."""

    path: Path
    metadata: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    def floats(self, name: str, *shape: int | None) -> NDArray[np.float32]:
        """A finite array of this shape, in which None is any length."""
        array = self._array(name, "f", shape)
        self.require(float(np.abs(array).max()) < _MAX_WEIGHT, f"{name} is out of range")
        return array.astype(np.float32, copy=False)

    def indices(self, name: str, *shape: int | None, below: int) -> NDArray[np.intp]:
        """An array of this shape with whole numbers from 0 up to, and not including, `below`."""
        array = self._array(name, "iu", shape)
        self.require(bool(array.min() >= 0 and array.max() < below), f"{name} is out of range")
        return array.astype(np.intp)

    def require(self, holds: bool, reason: str) -> None:
        """Call the file damaged unless a condition holds."""
        if not holds:
            raise damaged(self.path, reason)

    def _array(self, name: str, kinds: str, shape: tuple[int | None, ...]) -> NDArray[Any]:
        self.require(name in self.arrays, f"{name} is missing")
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(
            wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        )
        self.require(
            fits and array.size > 0 and array.dtype.kind in kinds,
            f"{name} has the wrong shape or type",
        )
        return array


def load_model(path: Path, kind: str) -> ModelFile:
    """Read a model of one kind. The archive's checksums catch any changed byte of an array."""
    check_model_path(path)
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
        with np.load(path, allow_pickle=False) as archive:
            arrays = {name: np.asarray(array) for name, array in archive.items()}
        metadata = read_header(path, arrays.pop("metadata").item(), kind)
    except (
        zipfile.BadZipFile, zlib.error, EOFError, OSError, MemoryError,
        RuntimeError, KeyError, TypeError, ValueError,
    ) as error:  # fmt: skip
        raise damaged(path, "it is not a whole model archive") from error
    return ModelFile(path, metadata, arrays)


def header(kind: str, metadata: Mapping[str, Any]) -> str:
    """The JSON that a model file carries."""
    return json.dumps({"format_version": FORMAT_VERSION, "kind": kind, **metadata})


def read_header(path: Path, text: str, kind: str) -> dict[str, Any]:
    """A model's metadata, if the model is of this kind and of a format that we read."""
    metadata: dict[str, Any] = json.loads(text)
    version, found = metadata["format_version"], metadata["kind"]
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has model format {version}, and this release reads {FORMAT_VERSION}: "
            "upgrade driver-monitor"
        )
    if found != kind:
        raise InputError(f"{path} is a model of the kind {found}: give one of the kind {kind}")
    return metadata


def save_model(
    path: Path, kind: str, arrays: Mapping[str, NDArray[Any]], metadata: Mapping[str, Any]
) -> None:
    """Write a model."""
    members: dict[str, Any] = {"metadata": np.array(header(kind, metadata)), **arrays}
    with path.open("wb") as file:
        np.savez_compressed(file, **members)
