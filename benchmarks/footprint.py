"""The real daemon's peak memory, and the time from its start to its first emotion.

Usage: python -m benchmarks.footprint DATA
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2

from benchmarks.footage import frames
from driver_monitor import Subscriber

ROUNDS = 3
RUN_S = 3.5


def measure(source: Path, endpoint: str) -> tuple[float, float]:
    """Seconds to the first emotion at a subscriber, and peak resident MB."""
    command = [Path(sys.executable).with_name("driver-monitor"), "run", "--loop"]
    command += ["--source", source, "--endpoint", endpoint]
    with Subscriber(endpoint, origins=["recording"]) as subscriber:
        started_s = time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as daemon:
            try:
                while not subscriber.receive(10).emotion:
                    pass
                first_s = time.monotonic() - started_s
                time.sleep(RUN_S)
                status = Path(f"/proc/{daemon.pid}/status").read_text()
            finally:
                daemon.terminate()
    return first_s, int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def main(data: Path) -> None:
    """Print a row for each kind of source: the median start, and the highest peak."""
    print("| Source | First emotion, s | Peak memory, MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        # The face leaves, so the peak includes a search of the whole frame.
        for index, frame in enumerate(frames(data / "clips/face-then-none.mov")[50:]):
            cv2.imwrite(f"{folder}/{index}.pgm", frame)
        sources = {"plain 640×480 frames": Path(folder), "kmu-fed": data / "kmu-fed"}
        sources |= {
            path.name: path for path in sorted((data / "clips").iterdir()) if path.stem != "no-face"
        }
        for title, source in sources.items():
            runs = [measure(source, f"ipc://{folder}/state.sock") for _ in range(ROUNDS)]
            starts, peaks = zip(*runs, strict=True)
            print(f"| {title} | {statistics.median(starts):.2f} | {max(peaks):.0f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
