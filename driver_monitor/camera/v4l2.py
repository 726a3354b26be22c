"""A V4L2 camera, through the kernel's own interface.

OpenCV's capture has no short deadline for a read, and converts formats without saying so.
"""

import ctypes
import errno
import mmap
import os
import select
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fcntl import ioctl
from pathlib import Path

import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.camera import videodev as api
from driver_monitor.camera.formats import ENCODINGS, Decoder
from driver_monitor.config import CameraSettings, PixelFormat
from driver_monitor.errors import InputError

_BUFFERS = 4
_NAMES = {encoding.fourcc: name for name, encoding in ENCODINGS.items()}


def check_device(path: Path) -> None:
    """Refuse what is there and is no V4L2 device, since waiting will not make it one."""
    with suppress(OSError):
        if os.major(path.stat().st_rdev) != api.DEVICE_MAJOR:
            raise InputError(f"{path} is no V4L2 camera: change --source")


def offered_formats(path: Path) -> list[str]:
    """A device's capture formats, even while it is in use. One for metadata has none."""
    with _explained(path), open(path, "r+b", 0, opener=_without_waiting) as device:
        return list(_formats(device.fileno()))


class V4l2Stream:
    """A camera that streams from when it is opened."""

    def __init__(self, path: Path, settings: CameraSettings) -> None:
        self._path = path
        with _explained(path), ExitStack() as resources:
            self._device = _without_waiting(path, os.O_RDWR)
            resources.callback(os.close, self._device)
            self._decode = self._agree_on_format(settings)
            self._ask_for_rate(settings.fps)
            self._maps = [resources.enter_context(mapped) for mapped in self._queue_buffers()]
            ioctl(self._device, api.VIDIOC_STREAMON, ctypes.c_int(api.VIDEO_CAPTURE))
            self._resources = resources.pop_all()
        self._buffer = _buffer()
        self._ready = select.poll()
        self._ready.register(self._device, select.POLLIN)

    def read(self, timeout_s: float) -> Grey | None:
        """The next frame, or None if no whole one comes in time."""
        if not self._ready.poll(1000 * timeout_s):
            return None
        buffer = self._buffer
        try:
            ioctl(self._device, api.VIDIOC_DQBUF, buffer)
            torn = buffer.flags & api.BUFFER_ERROR
            data = self._maps[buffer.index][: buffer.bytesused]  # A copy: the driver reuses it.
            ioctl(self._device, api.VIDIOC_QBUF, buffer)
        except OSError as error:
            raise InputError(
                f"{self._path} has stopped ({error.strerror}): check its cable"
            ) from error
        return None if torn else self._decode(np.frombuffer(data, np.uint8))

    def close(self) -> None:
        """Let go of the device, which ends the stream."""
        self._resources.close()

    def _agree_on_format(self, settings: CameraSettings) -> Decoder:
        """A driver answers a format that it lacks with another one, and not with an error."""
        name = self._choose(settings.format)
        fourcc, pixel_bytes = ENCODINGS[name][:2]
        granted = api.Format(
            type=api.VIDEO_CAPTURE,
            width=settings.width,
            height=settings.height,
            pixelformat=fourcc,
            field=api.FIELD_NONE,
        )
        ioctl(self._device, api.VIDIOC_S_FMT, granted)
        if granted.pixelformat != fourcc:
            raise InputError(
                f"{self._path} gave {_name(granted.pixelformat)} for {name}: change camera.format"
            )
        stride = max(granted.bytesperline, granted.width * pixel_bytes)
        return Decoder(name, (granted.height, granted.width), stride, settings.bits)

    def _choose(self, wanted: PixelFormat | None) -> PixelFormat:
        offered = list(_formats(self._device))
        for name in [wanted] if wanted else ENCODINGS:
            if name in offered:
                return name
        if not offered:
            raise InputError(
                f"{self._path} offers no single-plane capture: try the camera's other device, "
                "or read it with camera.command"
            )
        fix = "change camera.format" if wanted else "read it with camera.command"
        raise InputError(
            f"{self._path} offers {', '.join(offered)}, "
            f"and not {wanted or 'a format that we read'}: {fix}"
        )

    def _ask_for_rate(self, fps: float) -> None:
        interval = api.StreamParameters(
            type=api.VIDEO_CAPTURE, numerator=1000, denominator=round(1000 * fps)
        )
        with suppress(OSError):  # Many sensors have one rate.
            ioctl(self._device, api.VIDIOC_S_PARM, interval)

    def _queue_buffers(self) -> Iterator[mmap.mmap]:
        request = api.BufferRequest(count=_BUFFERS, type=api.VIDEO_CAPTURE, memory=api.MEMORY_MMAP)
        ioctl(self._device, api.VIDIOC_REQBUFS, request)
        for buffer in map(_buffer, range(request.count)):
            ioctl(self._device, api.VIDIOC_QUERYBUF, buffer)
            yield mmap.mmap(self._device, buffer.length, offset=buffer.m.offset)
            ioctl(self._device, api.VIDIOC_QBUF, buffer)


def _buffer(index: int = 0) -> api.Buffer:
    return api.Buffer(index=index, type=api.VIDEO_CAPTURE, memory=api.MEMORY_MMAP)


def _without_waiting(path: Path | str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)


def _formats(device: int) -> Iterator[str]:
    description = api.FormatDescription(type=api.VIDEO_CAPTURE)
    while True:
        try:
            ioctl(device, api.VIDIOC_ENUM_FMT, description)
        except OSError as error:
            if error.errno in (errno.EINVAL, errno.ENOTTY):  # Past the last one, or none at all.
                return
            raise
        yield _name(description.pixelformat)
        description.index += 1


def _name(fourcc: bytes) -> str:
    letters = bytes(byte & 0x7F for byte in fourcc)  # The top bit marks a big-endian format.
    return _NAMES.get(fourcc) or letters.decode().strip() + "-BE" * (letters != fourcc)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
            problem = f"there is no camera at {path}: plug it in, or try --source demo"
        elif isinstance(error, PermissionError):
            problem = f"no permission to use {path}: add this user to the group video"
        elif error.errno == errno.EBUSY:
            problem = f"{path} is busy: close what uses it, or change --source"
        else:
            problem = f"cannot start {path} ({error.strerror}): check its cable and its driver"
        raise InputError(problem) from error
