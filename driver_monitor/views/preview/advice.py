"""What to change about the camera's mounting, in plain words."""

from collections import Counter, deque

import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.face.crop import BURNT_GREY
from driver_monitor.messages.schema import DriverState

ADVICE = {
    "lost": "The camera gives no picture. Only one program can use it at a time: if the service "
    "is running, stop it with “sudo systemctl stop driver-monitor”, and start it again when you "
    "are done. Otherwise check the cable.",
    "blocked": "The lens seems covered. Clear it, and check that the infrared light is on.",
    "no face": "No face is in view. Sit in the driver's seat and point the camera at your face. "
    "If face.region is set, the face must be inside it.",
    "dark": "It is too dark. Check that the infrared light is on and points at the face, or raise "
    "the exposure.",
    "bright": "The face is burnt out. Lower the exposure or the infrared light.",
    "small": "The face is too small. Move the camera closer, or use a narrower lens.",
    "edge": "The face is at the edge of the picture. Turn the camera towards it or move it back, "
    "to leave room for a taller or shorter driver.",
    "turned": "The face is turned too far. If you are facing the road, move the camera closer to "
    "straight ahead of the driver.",
    "below": "The camera looks at the face from too far below. Mount it higher.",
    "above": "The camera looks at the face from too far above, where the lids hide the eyes. "
    "Mount it lower.",
    "tilted": "The face is tilted. Rotate the camera until the eyes are level.",
    "eyes": "The eyes cannot be read. Look for glare on glasses, or for a shadow or the wheel in "
    "front of them.",
    "unclear": "The face cannot be read. Focus and clean the lens, and check that nothing hides "
    "the face.",
    "slow": "Frames come too slowly to time a blink. Add light or shorten the exposure, or ask "
    "for a smaller picture.",
}

# Each leaves a margin before the reading fails, since a driver moves and the light changes.
_MIN_FACE_PX = 100
_MIN_FACE_SHARE = 1.2  # Of the smallest face that is searched for.
_MIN_MARGIN = 0.1  # In face widths.
_MIN_GREY = 20  # The darkest faces in KMU-FED's night drives average about 25.
_MAX_BURNT = 0.25
_MAX_YAW_DEG = 35  # Beyond it only the near eye is read.
_MAX_PITCH_DEG = 30
_MAX_ROLL_DEG = 20
_MIN_FPS = 10  # A blink lasts from a tenth of a second.
_STEADY_NS = 10**9


class Adviser:
    """Names a fault that most of the last second had, so that a glance or a blink is none."""

    def __init__(self, min_size: float) -> None:
        self._min_size = min_size
        self._recent: deque[tuple[int, list[str]]] = deque()

    def update(self, state: DriverState, pixels: Grey | None) -> list[str]:
        """The advice after one more state, which has been stamped."""
        self._recent.append((state.publish_ns, find_faults(state, pixels, self._min_size)))
        while state.publish_ns - self._recent[0][0] > _STEADY_NS:
            self._recent.popleft()
        seen = Counter(fault for _, faults in self._recent for fault in faults)
        return [text for fault, text in ADVICE.items() if seen[fault] > len(self._recent) / 2]


def find_faults(state: DriverState, pixels: Grey | None, min_size: float) -> list[str]:
    """The keys of `ADVICE` that fit one frame. `min_size` is the setting `face.min_size`."""
    if state.status == "camera_blocked":
        return ["blocked"]
    if pixels is None:
        return ["lost"] if state.status == "camera_lost" else []
    if state.face is None:
        return ["dark"] * bool(pixels[::8, ::8].mean() < _MIN_GREY) + ["no face"]
    x, y, width, height = state.face.box
    face, side = pixels[y : y + height : 2, x : x + width : 2], max(width, height)
    margin = min(x, y, pixels.shape[1] - x - width, pixels.shape[0] - y - height)
    head = state.head
    found = {
        "dark": face.size and face.mean() < _MIN_GREY,
        "bright": np.count_nonzero(face >= BURNT_GREY) > _MAX_BURNT * face.size,
        "small": side < max(_MIN_FACE_PX, _MIN_FACE_SHARE * min_size * min(pixels.shape)),
        "edge": margin < _MIN_MARGIN * side,
        "turned": head and abs(head.yaw_deg) > _MAX_YAW_DEG,
        "below": head and head.pitch_deg > _MAX_PITCH_DEG,
        "above": head and head.pitch_deg < -_MAX_PITCH_DEG,
        "tilted": head and abs(head.roll_deg) > _MAX_ROLL_DEG,
        "eyes": state.eyes and state.eyes.state == "unknown",
    }
    found["unclear"] = state.status == "unreliable" and not any(found.values())
    found["slow"] = state.origin == "camera" and 0 < state.health.fps < _MIN_FPS
    return [fault for fault, present in found.items() if present]
