"""The real daemon through a million frames, with camera faults and subscribers that come and go.

Usage: python -m benchmarks.soak [FRAMES]

This process is the camera, behind `cat` and a named pipe. It sends a frame as soon as the last
one's message is back, so the daemon drops none and never waits for a camera's interval.
"""

import json
import os
import re
import select
import subprocess
import sys
import tempfile
import time
from collections import Counter, deque
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import zmq

from driver_monitor.camera.sources import DEMO_CLIP
from driver_monitor.camera.video import read_video

WIDTH, HEIGHT = 128, 96
SEAT_FRAMES = 15_000
FACE_FRAMES = 5_000
VISIT_FRAMES = 250
FAULTS = ("unplugged", "hung", "frozen", "covered")
MAX_GROWTH_MB = 2


class Usage(NamedTuple):
    """What the daemon holds."""

    resident_mb: float
    descriptors: int
    threads: int
    children: int

    @classmethod
    def of(cls, pid: int) -> "Usage":
        """From /proc."""
        process = Path(f"/proc/{pid}")
        resident_kb = int(re.search(r"Rss:\s*(\d+)", (process / "smaps_rollup").read_text())[1])
        tasks = list((process / "task").iterdir())
        children = sum(len((task / "children").read_text().split()) for task in tasks)
        return cls(resident_kb / 1024, len(list((process / "fd").iterdir())), len(tasks), children)


class Rig:
    """The camera and the subscribers."""

    def __init__(self, pipe: Path, endpoint: str) -> None:
        self.statuses: Counter[str] = Counter()
        self.visits = 0
        self._pipe, self._endpoint, self._context = pipe, endpoint, zmq.Context()
        self._reader, self._stalled = self._subscribe(), self._subscribe()
        self._visitors: deque[zmq.Socket] = deque()
        self._captured_ns = 0
        self._camera = pipe.open("wb", buffering=0)

    def _subscribe(self) -> zmq.Socket:
        socket = self._context.socket(zmq.SUB)
        socket.linger, socket.rcvtimeo, socket.rcvhwm = 0, 30_000, 100
        socket.subscribe(b"")
        socket.connect(self._endpoint)
        return socket

    def show(self, frames: Iterator[bytes], count: int, *, visited: bool = True) -> None:
        """Each frame, until its message is back. No visitor ever reads."""
        for index, frame in enumerate(islice(frames, count)):
            self._camera.write(frame)
            while (message := self._receive())["capture_ns"] in (None, self._captured_ns):
                pass
            self._captured_ns = message["capture_ns"]
            self.statuses[message["status"]] += 1
            if visited and index % VISIT_FRAMES == 0:
                self.visits += 1
                self._visitors.append(self._subscribe())
                if len(self._visitors) > 3:
                    self._visitors.popleft().close()
        while self._visitors:
            self._visitors.pop().close()

    def _receive(self) -> dict:
        return json.loads(self._reader.recv())

    def fault(self, name: str, last_frame: bytes) -> float:
        """Seconds from the last good frame to a fault's status. The camera is then put right."""
        began_s = self._captured_ns / 1e9
        if name == "covered":
            blocked = self.statuses["camera_blocked"]
            while self.statuses["camera_blocked"] == blocked:
                self.show(iter([bytes(WIDTH * HEIGHT)]), 1, visited=False)
                time.sleep(0.01)
            return time.monotonic() - began_s
        if name == "unplugged":
            self._camera.close()
        while not (self._reader.poll(30) and self._receive()["status"] == "camera_lost"):
            if name == "frozen":
                self._camera.write(last_frame)
        taken_s = time.monotonic() - began_s
        if name != "unplugged":
            ended = select.poll()
            ended.register(self._camera, select.POLLERR)
            ended.poll()  # Until the daemon has given up on the program.
        self._camera.close()
        self._camera = self._pipe.open("wb", buffering=0)
        return taken_s


def footage() -> tuple[list[bytes], list[bytes]]:
    """Small frames of a face, and of an empty seat lit by a strobing emitter."""
    rng = np.random.default_rng(0)
    clip = [cv2.resize(f.pixels[90:390, 120:520], (WIDTH, HEIGHT)) for f in read_video(DEMO_CLIP)]
    noisy = [cv2.add(frame, rng.integers(0, 3, frame.shape, np.uint8)) for frame in clip]
    seat = [frame.tobytes() + (frame // 16).tobytes() for frame in noisy[268:284]]
    return [frame.tobytes() for frame in noisy[:250]], seat


def soak(daemon: subprocess.Popen, rig: Rig, total: int) -> bool:
    """Print the figures, and say whether nothing leaked."""
    faces, seats = footage()
    usages, delays_s = [], {name: [] for name in FAULTS}
    for name in cycle(FAULTS):
        rig.show(cycle(seats), SEAT_FRAMES)
        found = rig.statuses["ok"]
        while rig.statuses["ok"] < found + FACE_FRAMES:
            rig.show(iter(faces), len(faces))
        rig.show(iter(faces[1:]), 20, visited=False)
        time.sleep(0.2)  # For the daemon to notice that the last visitors have gone.
        usages.append(Usage.of(daemon.pid))
        print(f"{rig.statuses.total():>9,} frames: {usages[-1]}", file=sys.stderr, flush=True)
        if rig.statuses.total() >= total:
            break
        delays_s[name].append(rig.fault(name, faces[20]))
    began_s = time.monotonic()
    daemon.terminate()
    code = daemon.wait(10)
    first, last = usages[0], usages[-1]
    print(f"{rig.statuses.total():,} frames: {dict(rig.statuses)}; {rig.visits:,} subscribers")
    print("| | After the first round | At the end |\n|---|---|---|")
    for field, before, after in zip(Usage._fields, first, last, strict=True):
        print(f"| {field} | {before:.4g} | {after:.4g} |")
    for name, times_s in delays_s.items():
        print(f"{name}: {len(times_s)} times, reported within {max(times_s, default=0):.2f} s")
    print(f"SIGTERM: exit code {code} after {time.monotonic() - began_s:.2f} s")
    return (
        last.resident_mb - first.resident_mb < MAX_GROWTH_MB and last[1:] == first[1:] and not code
    )


def main(total: int) -> None:
    """Exit with 1 if the daemon leaks."""
    with tempfile.TemporaryDirectory() as folder:
        pipe, endpoint = Path(folder, "camera"), f"ipc://{folder}/state.sock"
        os.mkfifo(pipe)
        camera = {"COMMAND": json.dumps(["cat", str(pipe)]), "WIDTH": WIDTH, "HEIGHT": HEIGHT}
        environment = os.environ | {
            f"DM_CAMERA__{key}": str(value) for key, value in camera.items()
        }
        command = [sys.executable, "-m", "driver_monitor", "run"]
        command += ["--source", "command", "--endpoint", endpoint]
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as daemon:
            try:
                sound = soak(daemon, Rig(pipe, endpoint), total)
            finally:
                daemon.kill()
    sys.exit(not sound)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10**6)
