"""A labelled face, and the spellings of its label."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from driver_monitor.arrays import Floats, Grey
from driver_monitor.camera.images import read_image
from driver_monitor.errors import InputError
from driver_monitor.expression.emotions import EMOTIONS, SMILE

Part = Literal["train", "validation", "test"]

_SPELLINGS = {
    "neutral": "ne neu neutrality calm",
    "happiness": "ha hap happy joy",
    "surprise": "su sur surprised",
    "sadness": "sa sad",
    "anger": "an ang angry",
    "disgust": "di dis disgusted",
    "fear": "fe af fea afraid fearful scared",
    "contempt": "co contemptuous",
}
_LABELS = {word: label for label, words in _SPELLINGS.items() for word in (label, *words.split())}


def parse_label(text: str, where: object) -> str:
    """The label that a usual spelling means: one of the seven emotions, or contempt."""
    try:
        return _LABELS[text.strip().lower()]
    except KeyError:
        known = ", ".join(_SPELLINGS)
        raise InputError(f"{where}: unknown label {text!r}: use one of {known}") from None


@dataclass(frozen=True, eq=False)
class Sample:
    """One picture of a data set.

    `label` is an emotion, or `smile` or `no smile`, or else why the picture has no such label.
    `image` is a file to search for a face, or the pixels of a face that is cut out already.
    """

    name: str
    image: Path | Grey = field(repr=False)
    label: str
    person: str | None = None
    part: Part | None = None  # Where the set has a split of its own.
    votes: Floats | None = None  # The share of votes for each emotion.
    collection: str = ""  # The data set's name.

    @property
    def is_crop(self) -> bool:
        """Whether the face fills the picture, so that it needs no detector."""
        return not isinstance(self.image, Path)

    @property
    def target(self) -> Floats | None:
        """The share of each emotion to train on, or None if the sample says nothing of them."""
        if self.votes is not None:
            return self.votes
        label = "happiness" if self.label == SMILE else self.label
        return np.eye(len(EMOTIONS))[EMOTIONS.index(label)] if label in EMOTIONS else None

    @property
    def identity(self) -> str:
        """Who this is, or failing that, which pictures it belongs with."""
        return self.person or f"{self.collection} {self.part or 'all'}"

    def pixels(self) -> Grey:
        """The picture."""
        return read_image(self.image) if isinstance(self.image, Path) else self.image
