"""Spares the searches of an empty seat in which nothing moves, as in a parked car."""

import math

import cv2

from driver_monitor.arrays import Grey
from driver_monitor.camera.picture import cell_means, cell_samples

_STILL_S = 3.0  # For how long a picture gets every search, and then how long it waits for one.
# A cell has changed from the first of these grey levels on, or in noise from up to the second.
_LEAST_CHANGE, _SURE_CHANGE = 2, 8
_TIMES_NOISE = 6


class Vacancy:
    """Remembers how the seat looked when it last changed."""

    def __init__(self) -> None:
        self._cells: Grey | None = None
        self._changed_s = self._searched_s = -math.inf

    def needs_search(self, picture: Grey, time_s: float) -> bool:
        """Take a frame that is due for a search, and say whether to make it."""
        cells = cell_means(cell_samples(picture))
        if self._cells is None or _differ(self._cells, cells):
            self._cells, self._changed_s = cells, time_s
        if time_s - self._searched_s < _STILL_S <= time_s - self._changed_s:
            return False
        self._searched_s = time_s
        return True


def _differ(before: Grey, now: Grey) -> bool:
    changes = cv2.absdiff(before, now)
    return bool(changes.max() > min(_LEAST_CHANGE + _TIMES_NOISE * changes.mean(), _SURE_CHANGE))
