"""A line for each frame: the message as JSON, or a row of a flat table."""

import csv
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import click
from msgspec.inspect import is_struct_type
from msgspec.structs import fields, replace

from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.face.geometry import LANDMARKS
from driver_monitor.messages.schema import AnalyzedFrame
from driver_monitor.service.batch import Result

_LEADING = ("seq", "source", "frame", "time_s", "status")
_PLAIN_NAME = re.compile(r"[\w.].*\.[^\W\d]\w*")  # As drive.mp4, and not as =A1.mp4 or 2027-01-02.
_BOX = ("x", "y", "width", "height")

_Column = tuple[str, tuple[str | int, ...]]
"""A heading, and the keys that lead to its value in a message."""


class JsonLines:
    """Writes each line through at once, so that even a killed run keeps it."""

    encoding = "utf-8"

    def __init__(self, path: Path, *, landmarks: bool) -> None:
        self._file = click.open_file(path, "w", self.encoding)
        self._landmarks = landmarks

    def add(self, result: Result) -> None:
        """Write a frame's line."""
        self._write(result.state)
        self._file.flush()

    def close(self) -> None:
        """Close the file, unless it is standard output."""
        self._file.__exit__(None, None, None)

    def _write(self, state: AnalyzedFrame) -> None:
        if state.face and not self._landmarks:
            state = replace(state, face=replace(state.face, landmarks=None))
        self._file.write(state.to_json().decode() + "\n")


class Table(JsonLines):
    """CSV, with a column for each number or word in the message that says something of a frame."""

    encoding = "utf-8-sig"  # Without the mark, Excel garbles accents.

    def __init__(self, path: Path, *, landmarks: bool) -> None:
        super().__init__(path, landmarks=landmarks)
        self._columns = list(_columns(landmarks=landmarks))
        # The quotes keep a name with a semicolon or a tab in one cell.
        self._rows = csv.writer(self._file, quoting=csv.QUOTE_NONNUMERIC)
        self._rows.writerow([*_LEADING, *(heading for heading, _ in self._columns)])

    def _write(self, state: AnalyzedFrame) -> None:
        message, source = state.as_dict(), state.source
        # A spreadsheet takes a cell that starts with ./ for text, and it names the same file.
        name = source if _PLAIN_NAME.fullmatch(source) else os.path.join(".", source)  # noqa: PTH118
        leading = state.seq, name, state.frame, (state.capture_ns or 0) / 1e9, state.status
        self._rows.writerow([*leading, *(_cell(message, keys) for _, keys in self._columns)])


def _columns(*, landmarks: bool) -> Iterator[_Column]:
    """They follow the schema, so a field that is added to a part of the message gets its own."""
    for field in fields(AnalyzedFrame):
        part, kind = field.name, next(iter(get_args(field.type)), field.type)
        if part == "health" or not is_struct_type(kind):
            continue
        for name in kind.__struct_fields__:
            items: dict[str, tuple[str | int, ...]] = {"": ()}
            if name == "box":
                items = {f".{side}": (index,) for index, side in enumerate(_BOX)}
            elif name in ("probabilities", "smoothed"):
                items = {f".{emotion}": (emotion,) for emotion in EMOTIONS}
            elif name == "landmarks":
                points = range(LANDMARKS if landmarks else 0)
                items = {f".{n}.{axis}": (n, i) for n in points for i, axis in enumerate("xy")}
            yield from ((f"{part}.{name}{end}", (part, name, *keys)) for end, keys in items.items())


def _cell(value: Any, keys: tuple[str | int, ...]) -> object:
    for key in keys:
        if value is None:
            break
        value = value[key]
    return value
