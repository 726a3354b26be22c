"""Who is in no shipped model's training, and so is left to measure them on."""

import shlex
from pathlib import Path

_POINTING_PEOPLE = "07", "08", "09", "10"

WITHOUT = tuple(f"pointing04 {person}" for person in _POINTING_PEOPLE)
"""As `--without` takes them."""


def pointing_held_out(image: Path) -> bool:
    """For an image of Pointing'04."""
    return image.name[6:8] in _POINTING_PEOPLE


def cew_held_out(index: int) -> bool:
    """For an image's place in its folder of CEW."""
    return index % 4 == 0


if __name__ == "__main__":
    print(shlex.join(f"--without={person}" for person in WITHOUT))
