"""Writes dlib's frontal face detector so that it scans one scale. We choose the scales.

Usage: python -m recipes.detector OUTPUT
"""

import sys
from pathlib import Path

import dlib

from driver_monitor.model_file import sealed
from driver_monitor.training.dlib_format import integer

_WINDOW = 2 * integer(80)  # In dlib's format, the limit on the pyramid's levels follows this.


def main(output: Path) -> None:
    """Save the detector, and lower its limit from 1000 levels to 1."""
    dlib.get_frontal_face_detector().save(str(output))
    before, after = output.read_bytes().split(_WINDOW + integer(1000), maxsplit=1)
    output.write_bytes(sealed(before + _WINDOW + integer(1) + after))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
