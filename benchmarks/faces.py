"""How many faces are found in stills of unseen people, beside dlib with its defaults.

Usage: python -m benchmarks.faces DATA
"""

import sys
from pathlib import Path

import cv2
import dlib
import numpy as np

from benchmarks.footage import frames, unseen_pointing
from driver_monitor import Monitor
from driver_monitor.arrays import Grey
from driver_monitor.camera.images import find_images, read_image

SMALL_FACE_PX = 80


def shrunk(picture: Grey, monitor: Monitor) -> Grey:
    """The scene, reduced until the face is SMALL_FACE_PX wide, in a frame of the same size."""
    face = monitor.process_still(picture).face
    scale = SMALL_FACE_PX / face.box[2] if face else 1 / 3
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    frame = np.zeros_like(picture)
    frame[: small.shape[0], : small.shape[1]] = small
    return frame


def main(data: Path) -> None:
    """Print a row for each set of pictures."""
    monitor, stock = Monitor(), dlib.get_frontal_face_detector()
    drivers, pointing = frames(data / "kmu-fed"), unseen_pointing(data)
    sets = {
        "KMU-FED at 1600×1200": [read_image(path) for path in find_images(data / "kmu-fed")],
        "KMU-FED at 640×480": drivers,
        f"KMU-FED with {SMALL_FACE_PX} px faces": [shrunk(frame, monitor) for frame in drivers],
        "Pointing'04 within ±45°": [picture for picture, yaw in pointing if yaw <= 45],
        **{
            f"Pointing'04 at ±{wanted}°": [picture for picture, yaw in pointing if yaw == wanted]
            for wanted in (45, 60, 75)
        },
        "no-face.mp4": frames(data / "clips/no-face.mp4"),
    }
    print(
        "| Pictures | Count | Face found | Of all, `ok` | dlib's defaults |\n|---|---|---|---|---|"
    )
    for title, pictures in sets.items():
        states = [monitor.process_still(picture) for picture in pictures]
        found = np.mean([state.face is not None for state in states])
        read = np.mean([state.status == "ok" for state in states])
        default = np.mean([len(stock(picture)) > 0 for picture in pictures])
        print(
            f"| {title} | {len(pictures)} | {found:.1%} | {read:.1%} | {default:.1%} |", flush=True
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
