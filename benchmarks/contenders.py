"""Times one contender on saved frames, in a process and an environment of its own.

Usage: python -m benchmarks.contenders ours|mediapipe FRAMES.npy [PACE_FPS]

`DM_*` variables set ours up.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import numpy as np

from benchmarks.footage import FRAME_NS

SUBSCRIBER = """
import sys, driver_monitor
subscriber = driver_monitor.Subscriber(sys.argv[1], origins=["recording"])
while subscriber.receive(5).status != "stopped":
    pass
"""


@contextmanager
def ours(frames: np.ndarray) -> Iterator[Callable[[int], bool]]:
    """From pixels to the sent message. A subscriber in another process receives them."""
    from driver_monitor import DriverState, Monitor, load_settings
    from driver_monitor.messages.publisher import Publisher
    from driver_monitor.messages.stamper import Stamper

    monitor, stamper = Monitor(load_settings()), Stamper("recording")

    def step(index: int) -> bool:
        state = monitor.process(frames[index], index * FRAME_NS)
        publisher.send(stamper.stamp(state))
        return state.face is not None

    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Publisher(f"ipc://{folder}/speed.sock")) as publisher,
        subprocess.Popen([sys.executable, "-c", SUBSCRIBER, publisher.endpoint]) as subscriber,
    ):
        time.sleep(1)
        yield step
        publisher.send(stamper.stamp(DriverState(status="stopped")))
    if subscriber.returncode:
        sys.exit("the subscriber did not get the messages")


@contextmanager
def mediapipe(frames: np.ndarray) -> Iterator[Callable[[int], bool]]:
    """Face Mesh while tracking one face, without irises. Making the frames RGB is not timed."""
    import mediapipe as mp

    colour = np.repeat(frames[..., None], 3, axis=-1)
    colour.flags.writeable = False  # So that MediaPipe does not copy them.
    with mp.solutions.face_mesh.FaceMesh(static_image_mode=False, max_num_faces=1) as mesh:
        yield lambda index: bool(mesh.process(colour[index]).multi_face_landmarks)


def main(name: str, path: str, pace_fps: str = "0") -> None:
    """Print the CPU time a frame, of all threads, and the share of frames with a face."""
    frames, pace = np.load(path), float(pace_fps)
    with {"ours": ours, "mediapipe": mediapipe}[name](frames) as step:
        step(0)  # Start-up is measured elsewhere.
        found, started_s, cpu_s = 0, time.monotonic(), time.process_time()
        for index in range(1, len(frames)):
            if pace:
                time.sleep(max(0, started_s + index / pace - time.monotonic()))
            found += step(index)
        cpu_s = time.process_time() - cpu_s
    print(json.dumps({"cpu_ms": 1000 * cpu_s / index, "found": found / index}))


if __name__ == "__main__":
    main(*sys.argv[1:])
