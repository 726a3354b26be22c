"""Who is in no shipped model's training, and so is left to measure them on."""

from pathlib import Path

_POINTING_PEOPLE = "07", "08", "09", "10"

WITHOUT = tuple(f"pointing04 {person}" for person in _POINTING_PEOPLE)
"""As `--without` takes them. The Makefile repeats them."""


def pointing_held_out(image: Path) -> bool:
    """For an image of Pointing'04."""
    return image.name[6:8] in _POINTING_PEOPLE


def cew_held_out(index: int) -> bool:
    """For an image's place in its folder of CEW."""
    return index % 4 == 0
