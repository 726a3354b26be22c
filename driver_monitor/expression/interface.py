"""What every classifier takes and offers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from driver_monitor.arrays import Floats, Grey, Points


class FaceView(Protocol):
    """A face from the tracker, or from the training cache."""

    @property
    def landmarks(self) -> Points:
        """Shape (68,), in any frame of reference."""

    @property
    def patch(self) -> Grey:
        """The aligned face, shape (64, 64)."""


class Classifier(Protocol):
    """A fitted model."""

    @property
    def metadata(self) -> Mapping[str, Any]:
        """Its classes as `emotions`, its recipe, and whom it was trained on."""

    @property
    def parameters(self) -> int:
        """How many numbers were fitted."""

    def read(self, face: FaceView) -> Floats:
        """Each class's probability."""

    def save(self, path: Path) -> None:
        """Write the model file."""
