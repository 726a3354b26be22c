"""Times one contender on saved frames, in a process and an environment of its own.

Usage: python -m benchmarks.contenders NAME FRAMES.npy PACE_FPS [MODEL]

`benchmarks.race` starts it. `DM_*` variables set ours up.
"""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import numpy as np

# From a frame to an emotion's name, to another word for a face with none, or to None.
Step = Callable[[np.ndarray], str | None]


@contextmanager
def ours() -> Iterator[Step]:
    """From pixels to the sent message."""
    from driver_monitor.cli.common import leave_out_unused

    leave_out_unused()
    from driver_monitor import Monitor, load_settings
    from driver_monitor.messages.publisher import Publisher
    from driver_monitor.messages.stamper import Stamper

    settings, stamper, times_ns = load_settings(), Stamper("recording"), count(0, 10**9 // 30)

    def step(frame: np.ndarray) -> str | None:
        state = monitor.process(frame, next(times_ns))
        publisher.send(stamper.stamp(state))
        return state.face and (state.emotion.label if state.emotion else state.status)

    with closing(Publisher(settings.endpoint)) as publisher:
        monitor = Monitor(settings)
        yield step


@contextmanager
def mediapipe() -> Iterator[Step]:
    """Face Mesh while tracking one face, without irises."""
    import mediapipe as mp

    with mp.solutions.face_mesh.FaceMesh(static_image_mode=False, max_num_faces=1) as mesh:
        yield lambda frame: "face" if mesh.process(frame).multi_face_landmarks else None


@contextmanager
def fer() -> Iterator[Step]:
    """The `fer` package with its defaults, on the largest face."""
    from fer.fer import FER

    detector = FER()

    def step(frame: np.ndarray) -> str | None:
        face = max(detector.detect_emotions(frame), key=lambda face: face["box"][2], default=None)
        return face and max(face["emotions"], key=face["emotions"].get)

    yield step


@contextmanager
def dlib(model: str) -> Iterator[Step]:
    """The usual recipe."""
    import joblib

    from benchmarks.dlib_recipe import Describer

    describe, forest = Describer(), joblib.load(model)
    yield lambda frame: None if (row := describe(frame)) is None else forest.predict([row])[0]


def saved_frames(path: str, *, colour: bool) -> Iterator[np.ndarray]:
    """One at a time, as a camera gives them, so that they add nothing to the memory."""
    with Path(path).open("rb") as file:
        np.lib.format.read_magic(file)
        (frames, *shape), _, _ = np.lib.format.read_array_header_1_0(file)
        for _ in range(frames):
            frame = np.fromfile(file, np.uint8, np.prod(shape)).reshape(shape)
            frame = np.stack([frame] * 3, axis=-1) if colour else frame
            frame.flags.writeable = False  # So that MediaPipe does not copy it.
            yield frame


def main(name: str, path: str, pace_fps: str, *model: str) -> None:
    """Print the figures. CPU time is of all threads, without the first frame and the reading."""
    frames, pace = saved_frames(path, colour=name in ("mediapipe", "fer")), float(pace_fps)
    contender = {"ours": ours, "mediapipe": mediapipe, "fer": fer, "dlib": dlib}[name]
    with contender(*model) as step:
        labels = [step(next(frames))]
        first_s = time.monotonic()
        time.sleep(0.1)  # For the subscriber to connect.
        started_s, cpu_s, reading_s = time.monotonic(), time.process_time(), 0.0
        for index in count():
            if pace:
                time.sleep(max(0, started_s + index / pace - time.monotonic()))
            before_s = time.thread_time()
            if (frame := next(frames, None)) is None:
                break
            reading_s += time.thread_time() - before_s
            labels.append(step(frame))
        cpu_ms = 1000 * (time.process_time() - cpu_s - reading_s) / index
    peak_mb = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    print(json.dumps({"cpu_ms": cpu_ms, "peak_mb": peak_mb, "first_s": first_s, "labels": labels}))


if __name__ == "__main__":
    main(*sys.argv[1:])
