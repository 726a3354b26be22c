"""The real daemon's start-up time, peak memory, CPU time and latency, by source and classifier.

Usage: python -m benchmarks.footprint DATA
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.footage import frames
from driver_monitor import Settings
from driver_monitor.bench.daemon import time_daemon, write_plain

ROUNDS = 3
RUN_S = 4.0
VIDEOS = "expressions-1.mp4", "head-turns.gif", "face-then-none.mov"


def main(data: Path) -> None:
    """Print a row for each case: the highest peak, and the median of the rest."""
    print("| Source | First emotion, s | Peak memory, MB | CPU a frame, ms | Latency p99, ms |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        # The face leaves, so the peak includes a search of the whole frame.
        leaving = frames(data / "clips/face-then-none.mov")[50:]
        plain = write_plain(leaving, Path(folder, "plain"))
        cases = {"Plain 640×480 frames": (plain, "wrf"), "The same, `fused`": (plain, "fused")}
        cases |= {name: (data / "clips" / name, "wrf") for name in VIDEOS}
        for title, (source, name) in cases.items():
            settings, endpoint = Settings(classifier=name), f"ipc://{folder}/state.sock"
            runs = [time_daemon(settings, source, endpoint, RUN_S) for _ in range(ROUNDS)]
            cells = (
                f"{median(run.first_result_s for run in runs):.2f}",
                f"{max(run.peak_mb for run in runs):.1f}",
                f"{median(run.cpu_ms for run in runs):.2f}",
                f"{median(run.latency.p99_ms for run in runs):.1f}",
            )
            print(f"| {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
