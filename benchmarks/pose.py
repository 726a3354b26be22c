"""The error of the head's pose, on stills of unseen Pointing'04 people.

Usage: python -m benchmarks.pose DATA
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.footage import pointing_poses
from driver_monitor import Monitor
from driver_monitor.camera.images import read_image
from driver_monitor.training.pose import Posed


def errors_deg(monitor: Monitor, heads: list[Posed]) -> np.ndarray:
    """The errors in yaw and pitch of the heads that get a pose, shape (heads, 2)."""
    found = [(monitor.process_still(read_image(head.path)).head, head) for head in heads]
    return np.abs(
        [(got.yaw_deg - true.yaw_deg, got.pitch_deg - true.pitch_deg) for got, true in found if got]
    )


def main(data: Path) -> None:
    """Print a row for each range of yaw. The set's pitch is within ±30° throughout."""
    monitor, heads = Monitor(), pointing_poses(data, unseen=True)
    print("| Yaw | Faces | With a pose | Mean error in yaw | In pitch |\n|---|---|---|---|---|")
    for title, least, most in (("Within ±45°", 0, 45), ("±60°", 60, 60), ("±75°", 75, 75)):
        chosen = [head for head in heads if least <= abs(head.yaw_deg) <= most]
        errors = errors_deg(monitor, chosen)
        yaw, pitch = errors.mean(axis=0)
        share = len(errors) / len(chosen)
        print(f"| {title} | {len(chosen)} | {share:.1%} | {yaw:.1f}° | {pitch:.1f}° |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
