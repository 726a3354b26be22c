"""Makes the README's picture: three annotated frames of the demo clip, side by side.

Usage: python -m recipes.demo_picture docs/demo.jpg
"""

import sys

import cv2

from driver_monitor.camera.sources import DEMO_CLIP
from driver_monitor.camera.video import read_video
from driver_monitor.config import AttentionSettings, Settings
from driver_monitor.monitor import Monitor
from driver_monitor.views.annotation import draw_face, draw_panel, with_landmarks
from driver_monitor.views.clock import clock

FRAMES = (45, 100, 200)  # Calm, smiling and surprised.
SHOWN_COLUMNS = slice(0, 480)
GAP_PX = 6


def main(output: str) -> None:
    """The clip is too short to learn where the road is, so that is given."""
    monitor = Monitor(with_landmarks(Settings(attention=AttentionSettings(forward_deg=(0, 0)))))
    pictures = []
    for index, frame in enumerate(read_video(DEMO_CLIP)):
        state = monitor.process(*frame)
        if index in FRAMES:
            picture = draw_face(frame.pixels, state, frame.pixels.shape[::-1])[:, SHOWN_COLUMNS]
            picture = picture.copy()
            draw_panel(picture, state, clock(frame.capture_ns / 1e9))
            picture[:, -GAP_PX:] = 255
            pictures.append(picture)
    cv2.imwrite(output, cv2.hconcat(pictures)[:, :-GAP_PX], [cv2.IMWRITE_JPEG_QUALITY, 82])


if __name__ == "__main__":
    main(sys.argv[1])
