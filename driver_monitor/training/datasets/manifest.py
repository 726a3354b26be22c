"""A CSV file that lists images with their labels and, if known, their people."""

import re
from pathlib import Path

from driver_monitor.training.datasets.folders import named_person
from driver_monitor.training.datasets.sample import Sample, parse_label
from driver_monitor.training.datasets.table import filled, read_table


def read_manifest(path: Path) -> list[Sample]:
    """A sample for each row."""
    samples = []
    for row in read_table(
        path, {"label": ("emotion", "expression", "class")}, {"subject": ("person", "driver")}
    ):
        named = "subject" in row.cells
        person = person_name(filled(row, "subject")) if named else named_person(row.image)
        label = parse_label(row.cells["label"], row.where)
        samples.append(Sample(str(row.image), row.image, label, person))
    return samples


def person_name(text: str) -> str:
    """One name for `07`, `7` and `7.0`, which would put one person on both sides of a split."""
    return re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", text.casefold())
