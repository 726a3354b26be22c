"""Our CPU time a frame beside MediaPipe Face Mesh's, on the same decoded frames.

Usage: python -m benchmarks.speed DATA MEDIAPIPE_PYTHON
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.footage import FACE_CLIPS, frames
from driver_monitor.cli.common import use_one_thread

ROUNDS = 3


def measure(python: str, name: str, path: Path, pace_fps: int) -> dict[str, float]:
    """One run of one contender."""
    command = [python, "-m", "benchmarks.contenders", name, str(path), str(pace_fps)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(result.stderr)
    return json.loads(result.stdout)


def main(data: Path, peer_python: Path) -> None:
    """Print a row for each recording: the median of rounds in which the two take turns."""
    use_one_thread()  # As the daemon does. Both contenders inherit it.
    pythons = {"ours": sys.executable, "mediapipe": str(peer_python)}
    cases = [(path, 0) for path in (data / "kmu-fed", *(data / "clips" / c for c in FACE_CLIPS))]
    cases += [(data / "clips/no-face.mp4", 0), (data / "clips" / FACE_CLIPS[0], 30)]
    print("| Frames | Ours, ms | MediaPipe, ms | Ratio | Faces found |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "frames.npy")
        for path, pace_fps in cases:
            np.save(saved, frames(path))
            rounds = [
                [measure(python, name, saved, pace_fps) for name, python in pythons.items()]
                for _ in range(ROUNDS)
            ]
            ours, peer = (
                statistics.median(run["cpu_ms"] for run in runs)
                for runs in zip(*rounds, strict=True)
            )
            found = ", ".join(f"{run['found']:.0%}" for run in rounds[0])
            title = path.name + (f", paced at {pace_fps} a second" if pace_fps else "")
            print(
                f"| {title} | {ours:.2f} | {peer:.2f} | {ours / peer:.2f} | {found} |", flush=True
            )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
