"""FER2013, with its own labels or with the votes of FER+."""

import bz2
import csv
from pathlib import Path

import numpy as np

from driver_monitor.errors import InputError
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.training.datasets.sample import Part, Sample

VOTES_FILE = "fer2013new.csv"

_SIDE = 48
_LABELS = dict(
    enumerate(["anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral"])
)
_PARTS: dict[str, Part] = {"Training": "train", "PublicTest": "validation", "PrivateTest": "test"}
_OTHER_VOTES = ("contempt", "unknown", "NF")
# In copies of FER2013 these rows come in different orders, so their votes may be another row's.
_UNCERTAIN_ROWS = {
    32727, 32734, 33430, 33431, 33658, 33661, 34496, 34499, 34500,
    35174, 35175, 35738, 35750, 35785, 35790, 35874, 35875,
}  # fmt: skip


def read_fer(path: Path, votes_path: Path | None) -> list[Sample]:
    """The faces in `fer2013.csv`, plain or in bzip2, labelled by FER+ if its file is given."""
    rows = _rows(path)
    ballots = _rows(votes_path) if votes_path else []
    if votes_path and len(ballots) != len(rows):
        raise InputError(
            f"{votes_path} has {len(ballots)} rows and {path} has {len(rows)}: copy both again"
        )
    samples = []
    for index, row in enumerate(rows):
        try:
            pixels = np.array(row["pixels"].split(), np.uint8).reshape(_SIDE, _SIDE)
            label, part, votes = _LABELS[int(row["emotion"])], _PARTS[row["Usage"]], None
            if ballots:
                counts = np.array([ballots[index][key] for key in EMOTIONS + _OTHER_VOTES], float)
                known = counts[: len(EMOTIONS)]
                label = "no majority for one of the seven emotions"
                if index in _UNCERTAIN_ROWS:
                    label = "uncertain row order"
                elif 2 * known.sum() > counts.sum():
                    votes = known / known.sum()
                    label = EMOTIONS[known.argmax()] if 2 * known.max() > counts.sum() else label
        except (KeyError, ValueError, OverflowError, AttributeError, TypeError) as error:
            raise InputError(
                f"{path}, line {index + 2}: not a FER2013 row ({error}): copy the file again"
            ) from error
        samples.append(Sample(f"{path}:{index + 2}", pixels, label, part=part, votes=votes))
    return samples


def _rows(path: Path) -> list[dict[str, str]]:
    opener = bz2.open if path.suffix == ".bz2" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))
    except (OSError, EOFError, UnicodeError, csv.Error) as error:
        raise InputError(f"cannot read {path} ({error}): copy it again") from error
