"""The faces of a list of images that the daemon's own face stage can read."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from driver_monitor.arrays import Grey
from driver_monitor.camera.images import read_image
from driver_monitor.face.finder import Face, Finder
from driver_monitor.face.reliability import is_readable


def readable_faces(
    paths: Sequence[Path], finder: Finder, note: Callable[[str], None]
) -> Iterator[tuple[int, Grey, Face]]:
    """Each one's position in the list, its picture and its face. The rest are counted aloud."""
    missed = 0
    for index, path in enumerate(tqdm(paths, "faces", leave=False, disable=None)):
        face = finder.largest(picture := read_image(path))
        if face and is_readable(face):
            yield index, picture, face
        else:
            missed += 1
    if missed:
        note(f"left out {missed} of {len(paths)} images, in which no face could be read")
