"""Raw frames from a child process, for cameras that need libcamera or GStreamer."""

import fcntl
import os
import select
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import PurePath

import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.camera.formats import ENCODINGS, Decoder
from driver_monitor.config import CameraSettings
from driver_monitor.errors import InputError

_PIPE_BYTES = 2**20  # The most that Linux grants a user. A frame then crosses in one read.
_EXIT_S = 0.1
_KEPT_TEXT_BYTES = 4096
_GSTREAMER_ROW = 4  # It pads each row of each plane to a multiple of this.
_PI_ROW = 128  # A Pi pads rows by an amount that depends on its model, but never these.


class Command:
    """A program's arguments, with the layout of the frames that it writes."""

    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self.program = settings.command[0]
        self.has_own_descriptor = any("{fd}" in argument for argument in settings.command)
        self.format = settings.format or "GREY"
        name = PurePath(self.program).name
        is_gstreamer = name.startswith("gst-launch")
        if not shutil.which(self.program):
            raise InputError(f"there is no program {self.program}: install it, or give its path")
        if is_gstreamer and not (
            self.has_own_descriptor or {"-q", "--quiet"} & {*settings.command}
        ):
            raise InputError(
                f'{name} would print its progress among the frames: end with "fdsink", "fd={{fd}}"'
            )
        if name.startswith(("rpicam-", "libcamera-")):
            self._check_pi(name)
        self.stride, self.frame_bytes = self._layout(_GSTREAMER_ROW if is_gstreamer else 1)

    def arguments(self, descriptor: int) -> list[str]:
        """With the settings, and the descriptor for the frames, in their places."""
        settings = self._settings
        values = {
            "{width}": settings.width,
            "{height}": settings.height,
            "{fps}": f"{settings.fps:g}",
            "{fd}": descriptor,
        }
        arguments = list(settings.command)
        for name, value in values.items():
            arguments = [argument.replace(name, str(value)) for argument in arguments]
        return arguments

    def decoder(self) -> Decoder:
        """For one run of the program."""
        settings = self._settings
        return Decoder(self.format, (settings.height, settings.width), self.stride, settings.bits)

    def _check_pi(self, name: str) -> None:
        if self._settings.format is None:
            raise InputError(f'{name} writes no GREY frames: set camera.format = "YUV420"')
        if self._settings.width % _PI_ROW and not self._settings.stride:
            raise InputError(
                f"{name} may pad rows of {self._settings.width} px: "
                f"make camera.width a multiple of {_PI_ROW}, or set camera.stride"
            )

    def _layout(self, multiple: int) -> tuple[int, int]:
        """The bytes of a row of the first plane, and of a whole frame."""
        settings, encoding = self._settings, ENCODINGS[self.format]
        row = settings.width * encoding.pixel_bytes
        if not row:
            raise InputError("camera.command must write raw frames: change camera.format")
        stride = settings.stride or _round_up(row, multiple)
        if stride < row:
            raise InputError(f"a row of {self.format} takes {row} bytes: raise camera.stride")
        if not encoding.planar:
            return stride, stride * settings.height
        if settings.width % 2 or settings.height % 2 or stride % 2:
            raise InputError(f"{self.format} needs an even camera.width, height and stride")
        # Colour takes two planes of half the width and half the height, or one that holds both.
        colour = _round_up(stride // 2, multiple if self.format == "YUV420" else 1)
        return stride, (stride + colour) * settings.height


def _round_up(size: int, multiple: int) -> int:
    return size + -size % multiple


class CommandStream:
    """One run of the program. What else it prints is kept to explain a failure."""

    def __init__(self, command: Command) -> None:
        self._command, self._decode = command, command.decoder()
        self._frame, self._filled = np.empty(command.frame_bytes, np.uint8), 0
        self._said = b""
        with ExitStack() as resources, ExitStack() as their_ends:
            try:
                self._frames, frames_end = _pipe(resources, their_ends)
                self._text, text_end = _pipe(resources, their_ends)
                with suppress(PermissionError):  # A smaller pipe only takes more reads.
                    fcntl.fcntl(self._frames, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
                self._process = subprocess.Popen(
                    command.arguments(frames_end),
                    stdin=subprocess.DEVNULL,
                    stdout=text_end if command.has_own_descriptor else frames_end,
                    stderr=text_end,
                    pass_fds=[frames_end],
                    start_new_session=True,
                )
            except OSError as error:
                raise InputError(
                    f"cannot start {command.program} ({error.strerror}): check camera.command"
                ) from error
            self._resources = resources.pop_all()
        self._ready = select.poll()
        self._ready.register(self._text, select.POLLIN)
        self._ready.register(self._frames, select.POLLIN)

    def read(self, timeout_s: float) -> Grey | None:
        """The next frame, or None if it is not whole in time."""
        deadline_s = time.monotonic() + timeout_s
        while (left_s := deadline_s - time.monotonic()) > 0:
            for descriptor, _ in self._ready.poll(1000 * left_s):
                if descriptor == self._text:
                    self._listen()
                elif (frame := self._fill()) is not None:
                    return self._decode(frame)
        return None

    def close(self) -> None:
        """End the program, and whatever it started."""
        self._resources.close()
        for number in (signal.SIGINT, signal.SIGKILL):  # Both camera programs tidy up on SIGINT.
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, number)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_S)

    def _fill(self) -> Grey | None:
        frame = self._frame
        count = os.readv(self._frames, [frame.data[self._filled :]])
        if not count:
            raise self._ended()
        self._filled += count
        if self._filled < len(frame):
            return None
        self._frame, self._filled = np.empty_like(frame), 0
        return frame

    def _listen(self) -> None:
        if text := os.read(self._text, 2**16):
            self._said = (self._said + text)[-_KEPT_TEXT_BYTES:]
        else:
            self._ready.unregister(self._text)

    def _ended(self) -> InputError:
        lines = self._said.decode(errors="replace").strip().splitlines()
        errors = [line for line in lines if "error" in line.lower()]
        words = (errors[:1] or lines[-1:] or ["it gave no reason"])[0]
        return InputError(f"{self._command.program} has ended ({words}): check camera.command")


def _pipe(ours: ExitStack, theirs: ExitStack) -> tuple[int, int]:
    reading, writing = os.pipe()
    ours.callback(os.close, reading)
    theirs.callback(os.close, writing)
    return reading, writing
