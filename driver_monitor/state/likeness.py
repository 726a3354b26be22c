"""Tells whether the face that comes back is the one that left. It knows of no other face."""

from collections.abc import Callable

import cv2
import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.face.verifier import PORTRAIT_PX
from driver_monitor.state.timers import reached

_LOOK_S = 0.5  # Between looks.
_KNOWING_LOOKS = 6
_TELLING_LOOKS = 20  # So that a hand or a cup has gone again.
_DOUBT_S = 60.0  # By then, the baselines are mostly the new driver's own.
_KEPT = 1 - _LOOK_S / 30  # At each look, so that the last half minute counts most.
_SURROUNDINGS = (3, 3)
# Rows of the face. A hand may hide the second and a cap the first, so a match in either counts.
_PARTS = slice(0, 24), slice(8, PORTRAIT_PX)
_BLANK = np.zeros((PORTRAIT_PX, PORTRAIT_PX), np.float32)


class _Texture:
    """How often each pixel is brighter than its surroundings, which light hardly changes."""

    def __init__(self) -> None:
        self.looks = 0
        self._sum = _BLANK

    def add(self, portrait: Grey) -> None:
        pixels = portrait.astype(np.float32)
        self._sum = _KEPT * self._sum + np.sign(pixels - cv2.blur(pixels, _SURROUNDINGS))
        self.looks += 1

    def likeness(self, other: "_Texture") -> float:
        """The cosine between the two, in the part where they agree most."""
        parts = ((self._sum[rows], other._sum[rows]) for rows in _PARTS)
        return max(float(np.vdot(a, b)) / (cv2.norm(a) * cv2.norm(b) + 1e-6) for a, b in parts)


class Likeness:
    """Compares only after an absence, since nobody changes seats in plain view."""

    def __init__(self, least: float) -> None:
        self._least = least
        self.forget()

    def forget(self) -> None:
        """Keep nothing of any face."""
        self._known = _Texture()
        self._returned: _Texture | None = None
        self._waited_s = self._doubted_s = 0.0

    def doubt(self) -> None:
        """Say that there has been time for someone else to sit down."""
        if self._known.looks >= _KNOWING_LOOKS:
            self._returned, self._waited_s, self._doubted_s = _Texture(), 0.0, 0.0

    def is_another(self, step_s: float, portrait: Callable[[], Grey] | None) -> bool:
        """Take a frame, with the face if it is in plain view. True once that is someone else's."""
        self._doubted_s += step_s
        if not (portrait and self._least):
            return False
        self._waited_s += step_s
        if not reached(self._waited_s, _LOOK_S):
            return False
        self._waited_s = min(self._waited_s - _LOOK_S, _LOOK_S)
        if self._doubted_s > _DOUBT_S:
            self._returned = None
        (self._returned or self._known).add(portrait())
        if self._returned and self._returned.likeness(self._known) >= self._least:
            self._returned = None
        return self._returned is not None and self._returned.looks >= _TELLING_LOOKS
