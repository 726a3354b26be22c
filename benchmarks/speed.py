"""Our CPU time a frame beside MediaPipe Face Mesh's, on the same decoded frames.

Usage: python -m benchmarks.speed DATA MEDIAPIPE_PYTHON
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.footage import FACE_CLIPS, frames
from benchmarks.operations import count
from driver_monitor.cli.common import use_one_thread
from driver_monitor.expression.catalogue import SUFFIXES

ROUNDS = 3


def measure(python: str, name: str, path: Path, pace_fps: int, classifier: str) -> dict[str, float]:
    """One run of one contender."""
    command = [python, "-m", "benchmarks.contenders", name, str(path), str(pace_fps)]
    environment = os.environ | {"DM_CLASSIFIER": classifier}
    result = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    if result.returncode:
        sys.exit(result.stderr)
    return json.loads(result.stdout)


def compare(peer_python: Path, path: Path, pace_fps: int = 0, classifier: str = "wrf") -> str:
    """A row's cells: the median of rounds in which the two take turns."""
    pythons = {"ours": sys.executable, "mediapipe": str(peer_python)}
    rounds = [
        [measure(python, name, path, pace_fps, classifier) for name, python in pythons.items()]
        for _ in range(ROUNDS)
    ]
    ours, peer = (
        statistics.median(run["cpu_ms"] for run in runs) for runs in zip(*rounds, strict=True)
    )
    found = ", ".join(f"{run['found']:.0%}" for run in rounds[0])
    return f"{ours:.2f} | {peer:.2f} | {ours / peer:.2f} | {found}"


def main(data: Path, peer_python: Path) -> None:
    """Print a row for each recording, and then one for each classifier."""
    use_one_thread()  # As the daemon does. Both contenders inherit it.
    faces = [data / "kmu-fed", *(data / "clips" / clip for clip in FACE_CLIPS)]
    cases = [(path, 0) for path in faces]
    cases += [(data / "clips/no-face.mp4", 0), (data / "clips" / FACE_CLIPS[0], 30)]
    columns = "Ours, ms | MediaPipe, ms | Ratio | Faces found"
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "frames.npy")
        print(f"| Frames | {columns} |\n{'|---' * 5}|")
        for path, pace_fps in cases:
            np.save(saved, frames(path))
            title = path.name + (f", paced at {pace_fps} a second" if pace_fps else "")
            print(f"| {title} | {compare(peer_python, saved, pace_fps)} |", flush=True)

        np.save(saved, np.concatenate([frames(path) for path in faces]))
        print(f"\n| Classifier | Parameters | Operations | {columns} |\n{'|---' * 7}|")
        for name in SUFFIXES:
            cells = compare(peer_python, saved, classifier=name)
            print("| {} | {:,} | {:,} | {} |".format(name, *count(name), cells), flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
