"""How often the baselines start afresh after 2 s away, for the same person and for another.

Usage: python -m benchmarks.swaps DATA

Someone is shown for 15 s in all of their recordings but one. After the gap comes that one, or any
of anyone else's, for 20 s.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, cycle, islice, product
from pathlib import Path

import numpy as np

from benchmarks.eyes import recordings
from benchmarks.footage import pointing_poses
from driver_monitor import Settings
from driver_monitor.arrays import Grey
from driver_monitor.camera.images import find_images, read_image
from driver_monitor.face.finder import Finder
from driver_monitor.face.observation import Observation, Observer
from driver_monitor.face.reliability import is_readable
from driver_monitor.face.tracker import Tracker
from driver_monitor.state.driver import Driver
from recipes.split_state_data import KMU_VALIDATION

FPS = 10
Recording = list[Observation | None]
People = dict[str, list[Recording]]


def observed(finder: Finder, frames: list[Grey]) -> Recording:
    """What the face stage makes of each frame."""
    settings = Settings()
    tracker, observe = Tracker(finder, settings.face.hold_s), Observer(settings, finder)
    faces = (tracker.update(frame, index / FPS) for index, frame in enumerate(frames))
    return [face and observe(face, readable=is_readable(face)) for face in faces]


def drivers(finder: Finder, data: Path, *, unseen: bool) -> People:
    """KMU-FED's recordings. Each has another strong expression, and many another light."""
    people: People = defaultdict(list)
    paths = find_images(data / "kmu-fed")
    for name, frames in recordings(p for p in paths if (p.name[:2] in KMU_VALIDATION) != unseen):
        people[name[:2]].append(observed(finder, frames))
    return people


def sitters(finder: Finder, data: Path, *, unseen: bool) -> People:
    """Pointing'04's two sittings of each person, within 15° of the front."""
    people: People = defaultdict(lambda: [[], []])
    for path, yaw_deg, pitch_deg, _ in pointing_poses(data, unseen=unseen):
        if max(abs(yaw_deg), abs(pitch_deg)) <= 15:
            sitting = people[path.name[6:8]][int(path.name[8]) - 1]
            sitting += observed(finder, [read_image(path)] * 3)[1:]
    return people


def starts_afresh(before: Recording, after: Recording, settings: Settings) -> bool:
    """Whether calibration falls."""
    driver, progress = Driver(settings), []
    shown = islice(cycle(before), 15 * FPS), [None] * 2 * FPS, islice(cycle(after), 20 * FPS)
    for index, seen in enumerate(chain(*shown)):
        driver.update(index / FPS, seen)
        progress.append(driver.report()["attention"]["calibration"])
    return bool(np.diff(progress).min() < 0)


def trials(people: People, settings: Settings) -> Iterator[tuple[bool, bool]]:
    """Whether it was the same person, and whether the baselines started afresh."""
    for (person, own), (other, theirs) in product(people.items(), repeat=2):
        for left_out in own:
            before = [seen for one in own if one is not left_out for seen in one]
            for after in [left_out] if other == person else theirs:
                yield other == person, starts_afresh(before, after, settings)


def main(data: Path) -> None:
    """Print the table."""
    finder = Finder(Settings().face)
    print("| People | The same person | Another |\n|---|---|---|")
    sets = {"KMU-FED": drivers, "Pointing'04": sitters}
    for (title, read), unseen in product(sets.items(), (False, True)):
        same, afresh = np.array(list(trials(read(finder, data, unseen=unseen), Settings()))).T
        cells = (f"{afresh[rows].sum()} of {rows.sum()}" for rows in (same, ~same))
        print(f"| {title}, {'test' if unseen else 'validation'} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
