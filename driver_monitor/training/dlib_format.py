"""Writes a cascade of regression trees as the file that `dlib.shape_predictor` loads."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from driver_monitor.arrays import Floats, Integers, Points
from driver_monitor.model_file import sealed


@dataclass(frozen=True)
class Level:
    """One step of the cascade, in units of the face box, whose top left corner is 0.

    Trees are complete and stored breadth first. A face goes left where the difference of a
    node's two pixels is above its threshold.
    """

    anchors: Integers  # (pixels,) the landmark that each pixel moves with
    offsets: Points  # (pixels,)
    pairs: Integers  # (trees, nodes, 2)
    thresholds: Floats  # (trees, nodes)
    leaves: Floats  # (trees, nodes + 1, 136) the move of x and y of each landmark


def quantise(values: Floats) -> Floats:
    """Round each row to 8 bits and a power of two, which dlib stores in 4 bytes and not 6."""
    mantissas, exponents = _split(values)
    rounded: Floats = np.ldexp(mantissas, exponents).astype(np.float32)
    return rounded


def write_predictor(path: Path, mean_shape: Points, levels: list[Level]) -> None:
    """Save in version 1 of dlib's format, with leaves as `quantise` rounds them."""
    start = mean_shape.astype(np.complex64).view(np.float32)
    data = (
        integer(1)
        + _column_header(start)
        + b"".join(map(_real, start))
        + _list(_list(_trees(level)) for level in levels)
        + _list(_list(map(integer, level.anchors)) for level in levels)
        + _list(_list(_real(z.real) + _real(z.imag) for z in level.offsets) for level in levels)
    )
    path.write_bytes(sealed(data))


def _trees(level: Level) -> Iterable[bytes]:
    for pairs, thresholds, leaves in zip(level.pairs, level.thresholds, level.leaves, strict=True):
        splits = (
            integer(first) + integer(second) + _real(threshold)
            for (first, second), threshold in zip(pairs, thresholds, strict=True)
        )
        yield _list(splits) + _list(map(_leaf, leaves))


def _split(values: Floats) -> tuple[Floats, Integers]:
    exponents = np.frexp(np.abs(values).max(axis=-1, keepdims=True))[1] - 8
    return np.ldexp(values, -exponents).round().clip(-255, 255), exponents


def _leaf(values: Floats) -> bytes:
    mantissas, exponents = _split(values)
    exponent = integer(exponents.item())
    return _column_header(values) + b"".join(integer(m) + exponent for m in mantissas.tolist())


def integer(value: float) -> bytes:
    """A byte that holds the sign and the length, then the magnitude, low byte first."""
    magnitude = abs(int(value))
    length = max(1, (magnitude.bit_length() + 7) // 8)
    return bytes([length | (0x80 if value < 0 else 0)]) + magnitude.to_bytes(length, "little")


def _real(value: float) -> bytes:
    fraction, exponent = math.frexp(value)
    return integer(fraction * 2**24) + integer(exponent - 24)


def _column_header(values: Floats) -> bytes:
    return integer(-len(values)) + integer(-1)


def _list(items: Iterable[bytes]) -> bytes:
    encoded = list(items)
    return integer(len(encoded)) + b"".join(encoded)
