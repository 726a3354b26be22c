"""Reads a CSV file that lists images, as people type it and as spreadsheets save it."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from driver_monitor.errors import InputError

Columns = Mapping[str, Sequence[str]]
"""Each column's name, and the other titles that it may have."""

_PATH: Columns = {"path": ("file", "filename", "image")}
_DELIMITERS = ",;\t"
_LINES_ABOVE_HEADER = 20


class Row(NamedTuple):
    """An image and its cells. `where` is the file and the line, for an error."""

    image: Path
    cells: dict[str, str]
    where: str


def read_table(path: Path, required: Columns, optional: Columns) -> list[Row]:
    """The rows under the header. Their paths start from the file's folder."""
    try:
        text = path.read_text("utf-8-sig")
        delimiter, positions, header_line = _header(text, path, {**_PATH, **required}, optional)
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        lines = [(reader.line_num, row) for row in reader if reader.line_num > header_line]
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): check the path") from error
    except (UnicodeError, csv.Error) as error:
        raise InputError(f"{path} is not CSV in UTF-8 ({error}): save it as CSV UTF-8") from error
    rows = []
    for line, row in lines:
        if not any(cell.strip() for cell in row):
            continue
        cells = {name: "".join(row[at : at + 1]).strip() for name, at in positions.items()}
        rows.append(
            Row(path.parent / cells["path"].replace("\\", "/"), cells, f"{path}, line {line}")
        )
        for name in (*_PATH, *required):
            filled(rows[-1], name)
    return rows


def filled(row: Row, name: str) -> str:
    """A cell that must not be empty."""
    if not row.cells[name]:
        raise InputError(f"{row.where}: the {name} is empty: fill it in, or delete the row")
    return row.cells[name]


def _header(
    text: str, path: Path, required: Columns, optional: Columns
) -> tuple[str, dict[str, int], int]:
    """The delimiter, each column's position, and the header's line, which may follow a title."""
    columns = {**required, **optional}
    for line, content in enumerate(text.split("\n", _LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER], 1):
        for delimiter in _DELIMITERS:
            row = next(csv.reader([content], delimiter=delimiter, skipinitialspace=True), [])
            titles = [cell.strip().lower() for cell in row]
            positions = {
                name: titles.index(title)
                for name, others in columns.items()
                for title in reversed((name, *others))
                if title in titles
            }
            if required.keys() <= positions.keys():
                return delimiter, positions, line
    raise InputError(f"{path} has no header: start it with the line {','.join(columns)}")
