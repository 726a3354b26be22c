"""Turns the bytes of a camera's frame into 8-bit grey."""

from typing import NamedTuple

import cv2

from driver_monitor.arrays import Grey
from driver_monitor.camera.images import bits_used
from driver_monitor.camera.picture import sample
from driver_monitor.config import PixelFormat

_HOT_SHARE = 0.006  # Three pixels of a sample.


class Encoding(NamedTuple):
    """How a format stores a pixel of its first plane."""

    fourcc: bytes
    pixel_bytes: int
    least_bits: int = 8
    luma_byte: int = 0
    planar: bool = False


# In the order of preference: the cheapest to read first.
ENCODINGS: dict[PixelFormat, Encoding] = {
    "GREY": Encoding(b"GREY", 1),
    "Y10": Encoding(b"Y10 ", 2, least_bits=10),
    "Y12": Encoding(b"Y12 ", 2, least_bits=12),
    "Y16": Encoding(b"Y16 ", 2, least_bits=10),  # V4L2 lets it hold fewer bits, at the low end.
    "YUYV": Encoding(b"YUYV", 2),
    "UYVY": Encoding(b"UYVY", 2, luma_byte=1),
    "YUV420": Encoding(b"YU12", 1, planar=True),
    "NV12": Encoding(b"NV12", 1, planar=True),
    "MJPEG": Encoding(b"MJPG", 0),
}


class Decoder:
    """Reads the frames of one stream.

    A deep format's scale is a power of two that changes only to make room for brighter pixels.
    Stretching each frame to its own range would flicker, and would hide unlit frames.
    """

    def __init__(
        self, name: PixelFormat, shape: tuple[int, int], stride: int, bits: int | None = None
    ) -> None:
        self._encoding = ENCODINGS[name]
        self._shape, self._stride = shape, stride
        self._bits, self._learns_bits = bits or self._encoding.least_bits, bits is None

    def __call__(self, data: Grey) -> Grey | None:
        """The picture in these bytes, which it may share, or None if they are cut short."""
        (height, width), encoding = self._shape, self._encoding
        if not encoding.pixel_bytes:
            return self._from_jpeg(data)
        if len(data) < height * self._stride:
            return None
        rows = data[: height * self._stride].reshape(height, -1)[:, : width * encoding.pixel_bytes]
        if encoding.pixel_bytes == 1:
            return rows
        if encoding.least_bits == 8:
            return cv2.extractChannel(rows.reshape(height, width, 2), encoding.luma_byte)
        return self._from_deep(rows.view("<u2"))

    def _from_deep(self, pixels: Grey) -> Grey:
        if self._learns_bits:
            self._bits = max(self._bits, bits_used(sample(pixels), _HOT_SHARE))
        return cv2.convertScaleAbs(pixels, alpha=2.0 ** (8 - self._bits))

    def _from_jpeg(self, data: Grey) -> Grey | None:
        try:
            picture = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION)
        except cv2.error:
            return None
        return picture if picture is not None and picture.shape == self._shape else None
