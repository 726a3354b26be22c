"""The eyes' state on unseen people, and the alarms that awake people raise.

Usage: python -m benchmarks.eyes DATA PART

PART is the test folder that `recipes.split_state_data` writes.
"""

import sys
from collections.abc import Iterable, Iterator
from itertools import cycle, groupby, islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.footage import FRAME_NS, in_frame
from driver_monitor import DriverState, Monitor, Settings
from driver_monitor.arrays import Grey
from driver_monitor.camera.images import find_images, read_image
from driver_monitor.camera.video import read_video
from driver_monitor.face.finder import Finder
from driver_monitor.face.measures import Measures
from driver_monitor.state.lids import laughter
from driver_monitor.training.datasets.eyes import EyeData, read_eye_data
from driver_monitor.training.eye_scores import answer_cut_outs, answer_faces, as_table

SETTINGS = Settings(emotion={"enabled": False})


def recordings(paths: Iterable[Path]) -> Iterator[tuple[str, list[Grey]]]:
    """KMU-FED's runs of one driver and one expression, at 640×480."""
    for name, run in groupby(paths, lambda path: path.name[:5]):
        yield name, [in_frame(read_image(path)) for path in run]


def looped(monitor: Monitor, frames: list[Grey], seconds: float) -> list[DriverState]:
    """The states at 30 frames a second. The monitor is not told of the cuts."""
    monitor.reset()
    shown = islice(cycle(frames), round(30 * seconds))
    return [monitor.process(frame, index * FRAME_NS) for index, frame in enumerate(shown)]


def covered(frame: Grey, landmarks: list[tuple[float, float]], shade: int) -> Grey:
    """A face with two opaque lenses of one shade, which is simpler than anything in training."""
    eyes = np.reshape(landmarks[36:48], (2, 6, 2)).mean(axis=1)
    apart = float(np.linalg.norm(eyes[1] - eyes[0]))
    result = frame.copy()
    for x, y in eyes.tolist():
        cv2.ellipse(result, ((x, y), (0.85 * apart, 0.6 * apart), 0), (shade,), -1)
    return result


def print_lenses(paths: list[Path]) -> None:
    """What drivers' eyes read as behind dark and glaring lenses."""
    monitor = Monitor(Settings(emotion={"enabled": False}, face={"publish_landmarks": True}))
    frames = [in_frame(read_image(path)) for path in paths]
    faces = [(frame, monitor.process_still(frame).face) for frame in frames]
    for title, shade in (("dark", 8), ("glaring", 250)):
        states = [monitor.process_still(covered(f, face.landmarks, shade)) for f, face in faces]
        read = [state.eyes.state for state in states if state.eyes]
        counts = ", ".join(f"{read.count(name)} {name}" for name in ("open", "closed", "unknown"))
        print(f"{len(states)} frames with {title} lenses drawn on: {counts}, the rest not read")


def print_held(paths: list[Path]) -> None:
    """When a tracked photograph of closed eyes raises its alarm. Many of them laugh."""
    monitor, onsets = Monitor(SETTINGS), {"laughing": [], "other": []}
    finder = Finder(SETTINGS.face)
    for path in paths:
        face = finder.largest(picture := read_image(path))
        alarms_s = (
            s.capture_ns / 1e9 for s in looped(monitor, [picture], 3.2) if s.events.microsleeps
        )
        laughing = face and laughter(Measures.of(face.landmarks))
        onsets["laughing" if laughing else "other"].append(next(alarms_s, np.inf))
    for kind, found in onsets.items():
        on_time, late = (np.mean(np.array(found) <= limit_s) for limit_s in (1.04, 3.2))
        print(f"{len(found)} {kind} closed faces: {on_time:.1%} alarm at 1 s, {late:.1%} by 3.2 s")


def main(data: Path, part: Path) -> None:
    """Print each figure."""
    eyes = read_eye_data([part])
    print(as_table("MRL", answer_cut_outs(eyes.cut_outs, SETTINGS)))
    cew = EyeData({label: eyes.faces[label] for label in ("open", "closed")}, [])
    print(as_table("CEW", answer_faces(cew, SETTINGS)))
    print_held(eyes.faces["closed"])
    drivers = find_images(part / "awake/kmu-fed")
    print(as_table("KMU-FED", answer_faces(EyeData({"awake": drivers}, []), SETTINGS)))
    monitor, runs = Monitor(SETTINGS), dict(recordings(drivers))
    loops = {name: looped(monitor, frames, 10) for name, frames in runs.items()}
    alarmed = [name for name, states in loops.items() if states[-1].events.microsleeps]
    first_laps = [state for name, states in loops.items() for state in states[: len(runs[name])]]
    closed = np.mean([bool(state.eyes and state.eyes.state == "closed") for state in first_laps])
    print(f"KMU-FED tracked, each frame once: {closed:.1%} closed")
    print(f"{len(loops)} recordings looped for 10 s: alarms in {alarmed or 'none'}")
    print_lenses(drivers[::2])
    print("| Clip | Longest closure, s | Microsleeps | Yawns |\n|---|---|---|---|")
    for clip in sorted((data / "clips").iterdir()):
        monitor.reset()
        states = [monitor.process(*frame) for frame in read_video(clip)]
        longest_s = max((state.eyes.closed_s for state in states if state.eyes), default=0)
        events = states[-1].events
        print(f"| {clip.name} | {longest_s:.1f} | {events.microsleeps} | {events.yawns} |")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
