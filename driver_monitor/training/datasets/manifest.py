"""A CSV file that lists images with their labels and, if known, their people."""

import csv
import io
import re
from pathlib import Path

from driver_monitor.errors import InputError
from driver_monitor.training.datasets.folders import named_person
from driver_monitor.training.datasets.sample import Sample, parse_label

_COLUMNS = {
    "path": ("path", "file", "filename", "image"),
    "label": ("label", "emotion", "expression", "class"),
    "subject": ("subject", "person", "driver"),
}
_DELIMITERS = ",;\t"
_LINES_ABOVE_HEADER = 20


def read_manifest(path: Path) -> list[Sample]:
    """The rows under the header. Paths are relative to the manifest's folder."""
    try:
        text = path.read_text("utf-8-sig")
        delimiter, columns, header_line = _header(text, path)
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = [(reader.line_num, row) for row in reader if reader.line_num > header_line]
    except (UnicodeError, csv.Error) as error:
        raise InputError(f"{path} is not CSV in UTF-8 ({error}): save it as CSV UTF-8") from error
    samples = []
    for line, row in rows:
        if not any(cell.strip() for cell in row):
            continue
        cells = {name: "".join(row[index : index + 1]).strip() for name, index in columns.items()}
        where = f"{path}, line {line}"
        for name, cell in cells.items():
            if not cell:
                raise InputError(f"{where}: the {name} is empty: fill it in, or delete the row")
        image = path.parent / cells["path"].replace("\\", "/")
        label = parse_label(cells["label"], where)
        person = person_name(cells["subject"]) if "subject" in cells else named_person(image)
        samples.append(Sample(str(image), image, label, person))
    return samples


def _header(text: str, path: Path) -> tuple[str, dict[str, int], int]:
    """The delimiter, each column's position, and the header's line, which may follow a title."""
    for line, content in enumerate(text.split("\n", _LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER], 1):
        for delimiter in _DELIMITERS:
            row = next(csv.reader([content], delimiter=delimiter, skipinitialspace=True), [])
            titles = [cell.strip().lower() for cell in row]
            columns = {
                name: titles.index(alias)
                for name, aliases in _COLUMNS.items()
                for alias in reversed(aliases)
                if alias in titles
            }
            if {"path", "label"} <= columns.keys():
                return delimiter, columns, line
    raise InputError(f"{path} has no header: start it with the line path,label,subject")


def person_name(text: str) -> str:
    """One name for `07`, `7` and `7.0`, which would put one person on both sides of a split."""
    return re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", text.casefold())
