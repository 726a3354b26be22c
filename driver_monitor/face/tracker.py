"""Follows the driver's face from frame to frame, and decides when a search is worth its cost."""

import math
from collections.abc import Iterator
from itertools import cycle

from driver_monitor.arrays import Grey
from driver_monitor.face.detector import Area
from driver_monitor.face.finder import (
    CLEAR_LOG_ODDS,
    DOUBT_LOG_ODDS,
    STREAM_STEP,
    Face,
    Finder,
    stream_sizes,
)
from driver_monitor.face.geometry import Placement, unturned_size
from driver_monitor.face.newcomer import may_have_newcomer
from driver_monitor.face.seat import RIVAL_SIZE, Seat
from driver_monitor.face.vacancy import Vacancy

_KEEP_LOG_ODDS = math.log(0.2 / 0.8)
_FAST_MOVE = 0.12  # In face widths a frame. Beyond it, a second fit is more exact.
_MAX_REFITS = 2
_JUMPS = (0.25, -0.25, 0.25j, -0.25j)
_CHECK_S = 0.15  # The longest that a steady face goes unverified.
_FRESH_S = 1.0  # Between fits that owe nothing to the last landmarks, so that no wrong one lasts.

_QUICK_SEARCH_S = 0.23  # For large faces, and around the seat, while it is held for the driver.
_IDLE_SEARCH_S = 0.29  # The same, after that.
_FULL_SEARCH_S = 0.75  # It waits for the next quick one.
_SMALL_SIZES = (1.1, 1.1 * STREAM_STEP)  # These are multiples of the smallest face.
# The quick search starts from each of two sizes in turn, which fills the gaps between its rungs.
_QUICK_STARTS = (1.1 * STREAM_STEP**1.5, 1.1 * STREAM_STEP**2)
_HELD_SIZES = (0.85, 0.85 * STREAM_STEP)  # Multiples of the face that was lost.
_RIVAL_SEARCH_S = 1.5
_UNCHANGED_SEARCH_S = 6.0  # Where the picture has stayed the same since the search before last.
_DETECTOR_REACH = 1.15  # Weak candidates come from faces this much smaller than were asked for.


class Tracker:
    """Looks for the faces. `Seat` says which one is the driver's."""

    def __init__(self, finder: Finder, hold_s: float) -> None:
        self.seat = Seat(finder, hold_s)
        self._finder = finder
        self._now_s, self._rewound_s = -math.inf, 0.0
        self._quick_due_s = self._full_due_s = self._rival_due_s = -math.inf
        self._check_due_s = self._fresh_due_s = self._unchanged_due_s = -math.inf
        self._quick_starts = cycle(_QUICK_STARTS)
        self._vacancy = Vacancy()
        self._unsearched: tuple[Grey, Face] | None = None  # A frame, and its driver.

    def update(self, picture: Grey, time_s: float, *, alarm: bool = False) -> Face | None:
        """The driver's face in the next frame. An earlier time counts as no time at all."""
        self.catch_up()
        self._rewound_s = max(self._rewound_s, self._now_s - time_s)
        self._now_s = time_s = time_s + self._rewound_s
        seat = self.seat
        seat.start_frame(time_s, alarm)
        face = self._follow(picture, seat.driver, time_s) if seat.driver and seat.in_sight else None
        if face:
            seat.give_to(face)
            if time_s >= self._rival_due_s:
                self._rival_due_s = time_s + _RIVAL_SEARCH_S
                seat.pull_home(face.placement)
                if self._may_have_rival(picture, face, time_s):
                    self._unsearched = picture.copy(), face
        elif face := self._find(picture, time_s):
            seat.give_to(face)
            seat.earlier = picture.copy(), face
            seat.pull_home(face.placement)
        seat.in_sight = face is not None
        return face

    def catch_up(self) -> None:
        """Search the last frame for a rival, if that is due. The frame's answer did not wait."""
        if self._unsearched:
            (picture, face), self._unsearched = self._unsearched, None
            winner = self.seat.contest(face, self._rival(picture, face))
            self.seat.give_to(winner)
            self.seat.earlier = picture, winner

    def _follow(self, picture: Grey, last: Face, time_s: float) -> Face | None:
        if time_s < self._fresh_due_s:
            face = self._finder.follow(picture, last, checked_lately=time_s < self._check_due_s)
        else:
            face = self._finder.refit(picture, last.placement)
            self._fresh_due_s = time_s + _FRESH_S
        if face.checked is not last.checked:
            self._check_due_s = time_s + _CHECK_S
        face = self._refined(picture, face, last.placement)
        if face.log_odds < _KEEP_LOG_ODDS:
            face = self._jumped(picture, last.placement) or face
        in_region = self._finder.region(picture).holds(face.placement.centre)
        return face if face.log_odds >= _KEEP_LOG_ODDS and in_region else None

    def _refined(self, picture: Grey, face: Face, start: Placement) -> Face:
        """Fit again while the fit is doubtful, or far from where it started."""
        for _ in range(_MAX_REFITS):
            moved = abs(face.placement.centre - start.centre) / start.size
            if moved <= _FAST_MOVE and face.log_odds >= DOUBT_LOG_ODDS:
                break
            face, start = self._finder.fit(picture, face.placement), face.placement
        return face

    def _jumped(self, picture: Grey, last: Placement) -> Face | None:
        """A clear face just beyond the predictor's reach, as after a bump or dropped frames."""
        starts = (Placement(last.centre + jump * last.axis, last.axis) for jump in _JUMPS)
        best = max((self._finder.fit(picture, at) for at in starts), key=lambda face: face.log_odds)
        face = self._finder.fit(picture, best.placement)
        return face if face.log_odds > CLEAR_LOG_ODDS else None

    def _find(self, picture: Grey, time_s: float) -> Face | None:
        """Search, if it is time to."""
        if time_s < self._quick_due_s:
            return None
        seat = self.seat
        self._quick_due_s = time_s + (_QUICK_SEARCH_S if seat.held_for else _IDLE_SEARCH_S)
        if seat.awaited is None and not self._vacancy.needs_search(picture, time_s):
            return None
        self._unchanged_due_s = time_s
        return next(filter(seat.admits, self._searches(picture, time_s)), None)

    def _searches(self, picture: Grey, time_s: float) -> Iterator[Face]:
        """What each search finds, the cheapest first, so that a find spares the dearer ones."""
        search, smallest = self._finder.search, self._finder.min_size(picture)
        if held := self.seat.held_for:
            sizes = [max(smallest, share * held.placement.size) for share in _HELD_SIZES]
            yield from search(picture, sizes, Area.around(held.placement, 1.1))
        self._rival_due_s = time_s + _RIVAL_SEARCH_S
        yield from search(picture, stream_sizes(picture, next(self._quick_starts) * smallest))
        if time_s >= self._full_due_s:
            self._full_due_s = time_s + _FULL_SEARCH_S
            yield from search(picture, [share * smallest for share in _SMALL_SIZES])
        elif (home := self.seat.home) and home.size < min(_QUICK_STARTS) * smallest:
            yield from search(picture, [max(smallest, home.size)], Area.around(home, 1))

    def _may_have_rival(self, picture: Grey, face: Face, time_s: float) -> bool:
        """A change is searched twice, since someone who is still moving is easily missed."""
        changed = (
            (earlier := self.seat.earlier) is None
            or earlier[1].placement.size > RIVAL_SIZE * face.placement.size
            or may_have_newcomer(*earlier, picture, face)
        )
        if changed or self.seat.is_challenged or time_s >= self._unchanged_due_s:
            self._unchanged_due_s = time_s + (0 if changed else _UNCHANGED_SEARCH_S)
            return True
        return False

    def _rival(self, picture: Grey, face: Face) -> Face | None:
        """The largest other face. Only large ones matter, so the search is coarse."""
        wanted = self.seat.rival_margin * unturned_size(face.landmarks)
        size = max(_DETECTOR_REACH * wanted, self._finder.min_size(picture))
        rivals = self._finder.search(picture, stream_sizes(picture, size), skip=face.placement)
        return rivals[0] if rivals else None
