"""The part of the kernel's `linux/videodev2.h` that capture needs."""

import ctypes
from ctypes import c_char, c_long, c_uint8, c_uint32, c_ulong, c_void_p

DEVICE_MAJOR = 81
VIDEO_CAPTURE = 1
MEMORY_MMAP = 1
FIELD_NONE = 1
BUFFER_ERROR = 0x40


def _words(*names: str) -> list[tuple[str, type]]:
    return [(name, c_uint32) for name in names]


class FormatDescription(ctypes.Structure):
    """`v4l2_fmtdesc`."""

    _fields_ = (
        *_words("index", "type", "flags"),
        ("description", c_char * 32),
        ("pixelformat", c_char * 4),
        ("reserved", c_uint32 * 4),
    )


class Format(ctypes.Structure):
    """`v4l2_format`, with `v4l2_pix_format` in its union of 200 bytes, which holds pointers too."""

    _fields_ = (
        ("type", c_uint32),
        ("alignment", c_void_p * 0),
        *_words("width", "height"),
        ("pixelformat", c_char * 4),
        *_words("field", "bytesperline"),
        ("rest", c_uint8 * 180),
    )


class StreamParameters(ctypes.Structure):
    """`v4l2_streamparm`, with `v4l2_captureparm` in its union of 200 bytes."""

    _fields_ = (
        *_words("type", "capability", "capturemode", "numerator", "denominator"),
        ("rest", c_uint8 * 184),
    )


class BufferRequest(ctypes.Structure):
    """`v4l2_requestbuffers`."""

    _fields_ = (*_words("count", "type", "memory"), ("rest", c_uint32 * 2))


class _Place(ctypes.Union):
    _fields_ = (("offset", c_uint32), ("userptr", c_ulong))


class Buffer(ctypes.Structure):
    """`v4l2_buffer`."""

    _fields_ = (
        *_words("index", "type", "bytesused", "flags", "field"),
        ("timestamp", c_long * 2),
        ("timecode", c_uint32 * 4),
        *_words("sequence", "memory"),
        ("m", _Place),
        ("length", c_uint32),
        ("rest", c_uint32 * 2),
    )


def _request(number: int, argument: type, *, answers: bool = True) -> int:
    """The `_IOWR` and `_IOW` macros, as x86 and Arm have them."""
    return (3 if answers else 1) << 30 | ctypes.sizeof(argument) << 16 | ord("V") << 8 | number


VIDIOC_ENUM_FMT = _request(2, FormatDescription)
VIDIOC_S_FMT = _request(5, Format)
VIDIOC_REQBUFS = _request(8, BufferRequest)
VIDIOC_QUERYBUF = _request(9, Buffer)
VIDIOC_QBUF = _request(15, Buffer)
VIDIOC_DQBUF = _request(17, Buffer)
VIDIOC_STREAMON = _request(18, ctypes.c_int, answers=False)
VIDIOC_S_PARM = _request(22, StreamParameters)
