"""Draws a state on the picture that it came from."""

import cmath
import math
from itertools import pairwise

import cv2
import numpy as np
from cv2.typing import MatLike
from msgspec.structs import replace

from driver_monitor.arrays import Grey
from driver_monitor.config import Settings
from driver_monitor.messages.schema import DriverState, HeadReading
from driver_monitor.views.palette import colour

# Where each line of the 68 points starts: jaw, brows and nose, and then the closed eyes and lips.
_OPEN_LINES, _CLOSED_LINES = (0, 17, 22, 27, 31, 36), (36, 42, 48, 60, 68)
_CHIN, _NOSE_TIP, _EYE_CORNERS = 8, 30, (36, 45)
_SUBPIXEL_BITS = 4
_WHITE = (255, 255, 255)
_PANEL_ROWS = 24  # The picture's shorter side, in lines of text.


def with_landmarks(settings: Settings) -> Settings:
    """The same settings, for a monitor whose states can be drawn."""
    return replace(settings, face=replace(settings.face, publish_landmarks=True))


def draw_face(pixels: Grey, state: DriverState, size: tuple[int, int]) -> MatLike:
    """The picture in BGR, fitted into this width and height, with the landmarks and the pose."""
    height, width = pixels.shape
    scale = min(size[0] / width, size[1] / height)
    fitted = max(1, round(width * scale)), max(1, round(height * scale))
    way = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    picture = cv2.cvtColor(cv2.resize(pixels, fitted, interpolation=way), cv2.COLOR_GRAY2BGR)
    if state.face and state.face.landmarks:
        points = (np.array(state.face.landmarks) + 0.5) * scale - 0.5
        side = max(state.face.box[2:]) * scale
        ink = _bgr("surprise" if state.status == "ok" else "unknown")
        for starts, closed in ((_OPEN_LINES, False), (_CLOSED_LINES, True)):
            for start, end in pairwise(starts):
                _line(picture, points[start:end], ink, side / 220, closed=closed)
        if state.head:
            _draw_pose(picture, points, state.head, side)
    return picture


def _draw_pose(picture: MatLike, points: MatLike, head: HeadReading, side: float) -> None:
    """A pin that stands out of the nose. It goes by the face's own axes, as the picture may lie."""
    yaw, pitch = math.radians(head.yaw_deg), math.radians(head.pitch_deg)
    ahead = complex(math.sin(yaw) * math.cos(pitch), math.sin(pitch))
    ahead *= cmath.rect(side / 2, -math.radians(head.roll_deg))
    across = points[_EYE_CORNERS[1]] - points[_EYE_CORNERS[0]]
    across /= max(np.hypot(*across), 1)
    up, nose = np.array([across[1], -across[0]]), points[_NOSE_TIP]
    up *= np.sign(up @ (points[_EYE_CORNERS[0]] - points[_CHIN]))
    tip = nose + ahead.real * across + ahead.imag * up
    _line(picture, np.array([nose, tip]), _bgr("happiness"), side / 90)
    _line(picture, np.array([tip, tip]), _bgr("happiness"), side / 25)


def _line(
    picture: MatLike, points: MatLike, ink: tuple[int, ...], width: float, *, closed: bool = False
) -> None:
    fine = np.round(points * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(picture, [fine], closed, ink, max(1, round(width)), cv2.LINE_AA, _SUBPIXEL_BITS)


def draw_panel(picture: MatLike, state: DriverState, heading: str) -> None:
    """Write the state in the top left corner: its levels, and a bar for each emotion."""
    drowsiness, attention, eyes = state.drowsiness, state.attention, state.eyes
    rows = [(heading, "", 0.0)]
    if state.status != "ok":
        rows.append((state.status.replace("_", " "), "unknown", 0.0))
    if eyes:
        rows.append((f"eyes {eyes.state}", eyes.state, 0.0))
    for part, subject in ((drowsiness, "drowsiness"), (attention, "attention")):
        text = f"{subject} ?" if part.level == "unknown" else part.level + " (held)" * part.held
        rows.append((text, part.level, 0.0))
    if drowsiness.yawning:
        rows.append(("yawning", "yawn", 0.0))
    if state.emotion:
        rows += [(name, name, share) for name, share in state.emotion.smoothed.items()]

    step = min(picture.shape[:2]) / _PANEL_ROWS
    left, right = round(1.3 * step), round(7.6 * step)
    panel = picture[: round((len(rows) + 0.6) * step), : round(8 * step)]
    panel[:] = panel // 4
    for index, (text, name, share) in enumerate(rows):
        top, bottom = round((index + 0.45) * step), round((index + 1.15) * step)
        if name:
            picture[top:bottom, round(0.4 * step) : left - round(0.25 * step)] = _bgr(name)
            bar = picture[top:bottom, left : left + round(share * (right - left))]
            bar[:] = np.array(_bgr(name)) * 0.6  # Dark enough for white text.
        origin = left + round(0.1 * step) if name else round(0.4 * step), bottom - round(step / 9)
        weight = max(1, round(step / 30))
        cv2.putText(
            picture, text, origin, cv2.FONT_HERSHEY_SIMPLEX, step / 44, _WHITE, weight, cv2.LINE_AA
        )


def _bgr(name: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour(name)[1:])[::-1])
