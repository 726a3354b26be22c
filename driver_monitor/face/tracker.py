"""Follows the driver's face from frame to frame, and decides when a search is worth its cost."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle

from driver_monitor.arrays import Grey
from driver_monitor.face.detector import Area, ladder
from driver_monitor.face.finder import CLEAR_LOG_ODDS, Face, Finder
from driver_monitor.face.geometry import Placement, unturned_size
from driver_monitor.face.newcomer import may_have_newcomer
from driver_monitor.face.vacancy import Vacancy

_KEEP_LOG_ODDS, _DOUBT_LOG_ODDS = math.log(0.2 / 0.8), math.log(0.8 / 0.2)
_FAST_MOVE = 0.12  # In face widths a frame. Beyond it, a second fit is more exact.
_MAX_REFITS = 2
_JUMPS = (0.25, -0.25, 0.25j, -0.25j)
_CHECK_S = 0.15  # The longest that a steady face goes unverified.
_FRESH_S = 1.0  # Between fits that owe nothing to the last landmarks, so that no wrong one lasts.

_ALARM_HOLDS = 6  # How many times as long the seat is held while an alarm stands.
_QUICK_SEARCH_S = 0.23  # For large faces, and around the seat, while it is held for the driver.
_IDLE_SEARCH_S = 0.29  # The same, after that.
_FULL_SEARCH_S = 0.75  # It waits for the next quick one.
# A stream gets another try, so it scans half as many sizes as a still. The quick search starts
# from each of two sizes in turn, which fills the gaps.
_STEP = 1.44
_SMALL_SIZES = (1.1, 1.1 * _STEP)  # These are multiples of the smallest face.
_QUICK_STARTS = (1.1 * _STEP**1.5, 1.1 * _STEP**2)
_RIVAL_SEARCH_S = 1.5
_UNCHANGED_SEARCH_S = 6.0  # Where the picture has stayed the same since the search before last.
_RIVAL_SIZE = 1.12  # How much larger another face must be to be taken for the driver.
_HOME_PULL = 0.15  # At each search, so that the usual place follows the driver within about 10 s.
_SLUMP_REACH = 1.5  # In widths of the face, as it was last seen.
_LIKE_SIZE = 0.8
_DETECTOR_REACH = 1.15  # Weak candidates come from faces this much smaller than were asked for.


@dataclass
class _Challenge:
    """A larger face that waits for the seat."""

    since_s: float
    seen_s: float
    leans: bool  # Whether it was a smaller one before.


@dataclass
class _Displaced:
    """Whoever last lost the seat."""

    place: Placement
    to_lean: bool
    has_claim: bool  # One who yields to a larger face that did not lean in was a passenger.


class Tracker:
    """The driver is the largest face in the region, and stays so while briefly out of sight."""

    def __init__(self, finder: Finder, hold_s: float) -> None:
        self.faces_followed = 0  # Goes up when the face is no longer the same person's.
        self._finder = finder
        self._hold_s = hold_s
        self._last: Face | None = None  # The driver, as last seen.
        self._home: Placement | None = None  # Where the driver usually is.
        self._seen_s = self._now_s = -math.inf
        self._rewound_s = 0.0
        self._tracking = self._alarm = False
        self._quick_due_s = self._full_due_s = self._rival_due_s = -math.inf
        self._check_due_s = self._fresh_due_s = self._unchanged_due_s = -math.inf
        self._quick_starts = cycle(_QUICK_STARTS)
        self._vacancy = Vacancy()
        # The frame of the last search, and its driver.
        self._earlier: tuple[Grey, Face] | None = None
        self._unsearched: tuple[Grey, Face] | None = None  # The same, for the next search.
        self._earlier_selves: dict[Placement, Face | None] = {}  # Of this frame's faces.
        self._challenge: _Challenge | None = None
        self._displaced: _Displaced | None = None

    def update(self, picture: Grey, time_s: float, *, alarm: bool = False) -> Face | None:
        """The driver's face in the next frame. An earlier time counts as no time at all.

        With an `alarm`, the seat is held for longer, since a passenger's face would clear it.
        """
        self.catch_up()
        self._alarm = alarm
        self._rewound_s = max(self._rewound_s, self._now_s - time_s)
        self._now_s = time_s = time_s + self._rewound_s
        self._earlier_selves.clear()
        face = self._follow(picture, self._last, time_s) if self._last and self._tracking else None
        if face:
            self._see(face)
            if time_s >= self._rival_due_s:
                self._rival_due_s = time_s + _RIVAL_SEARCH_S
                self._home = _towards(self._home, face.placement)
                if self._may_have_rival(picture, face, time_s):
                    self._unsearched = picture.copy(), face
        elif face := self._find(picture, time_s):
            self._see(face)
            self._earlier = picture.copy(), face
            self._home = _towards(self._home, face.placement)
        self._tracking = face is not None
        return face

    def catch_up(self) -> None:
        """Search the last frame for a rival, if that is due. The frame's answer did not wait."""
        if self._unsearched:
            (picture, face), self._unsearched = self._unsearched, None
            if rival := self._rival(picture, face, self._now_s):
                self._see(rival)
            self._earlier = picture, rival or face

    def _see(self, face: Face) -> None:
        if self._last and not self._is_driver(face, self._last):
            self._change_person(self._last, face)
        self._last, self._seen_s = face, self._now_s

    def _is_driver(self, face: Face, last: Face) -> bool:
        """One who was lost may also be back in the usual place, or have slumped or come nearer."""
        found, seen = face.placement, last.placement
        if _in_seat(found, seen):
            return True
        # A doubtful fit may be far too large.
        if self._tracking or face.log_odds < _DOUBT_LOG_ODDS:
            return False
        if _alike(found, seen, _SLUMP_REACH) or _alike(found, self._home or seen, 1):
            other = self._earlier_self(face)
            return other is None or other.placement.size < _LIKE_SIZE * found.size
        nearer = found.size > seen.size and _near(found, seen, _SLUMP_REACH)
        return nearer and self._earlier_self(face) is None

    def _change_person(self, before: Face, after: Face) -> None:
        self.faces_followed += 1
        leans = self._challenge.leans if self._challenge else self._was_passenger(after)
        displaced = _Displaced(before.placement, leans, leans or not self._outranks(after, before))
        self._displaced = None if self._has_returned(after) else displaced
        self._home, self._challenge = after.placement, None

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
            if moved <= _FAST_MOVE and face.log_odds >= _DOUBT_LOG_ODDS:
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
        lost_s = time_s - self._seen_s
        held = self._last if lost_s <= self._hold_s else None
        awaited = self._last if lost_s <= self._wait_s else None
        self._quick_due_s = time_s + (_QUICK_SEARCH_S if held else _IDLE_SEARCH_S)
        if awaited is None and not self._vacancy.needs_search(picture, time_s):
            return None
        self._unchanged_due_s = time_s
        for face in self._searches(picture, time_s, held):
            if (
                awaited is None
                or (held is None and self._has_claim(face))
                or (self._outranks(face, awaited) and not self._must_wait(face))
                or self._is_driver(face, awaited)
            ):
                return face
        return None

    @property
    def _wait_s(self) -> float:
        """For how long a passenger is kept out of the seat."""
        return self._hold_s * (_ALARM_HOLDS if self._alarm else 1)

    def _must_wait(self, face: Face) -> bool:
        """Whether a new face would clear an alarm. However large, it may be a passenger's."""
        return self._alarm and not self._has_claim(face)

    def _searches(self, picture: Grey, time_s: float, held: Face | None) -> Iterator[Face]:
        """What each search finds, the cheapest first, so that a find spares the dearer ones."""
        smallest = self._finder.min_size(picture)
        if held:
            sizes = [max(smallest, share * held.placement.size) for share in (0.85, 0.85 * _STEP)]
            yield from self._finder.search(picture, sizes, _around(held.placement, 1.1))
        self._rival_due_s = time_s + _RIVAL_SEARCH_S
        yield from self._finder.search(picture, _from(next(self._quick_starts) * smallest, picture))
        if time_s >= self._full_due_s:
            self._full_due_s = time_s + _FULL_SEARCH_S
            yield from self._finder.search(picture, [share * smallest for share in _SMALL_SIZES])
        elif (home := self._home) and home.size < min(_QUICK_STARTS) * smallest:
            yield from self._finder.search(picture, [max(smallest, home.size)], _around(home, 1))

    def _may_have_rival(self, picture: Grey, face: Face, time_s: float) -> bool:
        """A change is searched twice, since someone who is still moving is easily missed."""
        changed = (
            self._earlier is None
            or self._earlier[1].placement.size > _RIVAL_SIZE * face.placement.size
            or may_have_newcomer(*self._earlier, picture, face)
        )
        if changed or self._challenge or time_s >= self._unchanged_due_s:
            self._unchanged_due_s = time_s + (0 if changed else _UNCHANGED_SEARCH_S)
            return True
        return False

    def _rival(self, picture: Grey, face: Face, time_s: float) -> Face | None:
        """A larger face than the one followed. Only large ones matter, so the search is coarse."""
        wanted = (1 if self._displaced else _RIVAL_SIZE) * unturned_size(face.landmarks)
        size = max(_DETECTOR_REACH * wanted, self._finder.min_size(picture))
        rivals = self._finder.search(picture, _from(size, picture), skip=face.placement)
        if not rivals or not self._outranks(rival := rivals[0], face):
            # The long wait in an alarm would never end if each look away began it again.
            grace_s = self._hold_s if self._alarm else 0.0
            if self._challenge and time_s - self._challenge.seen_s > grace_s:
                self._challenge = None
            return None
        if self._challenge is None:
            if self._regains(rival):
                return rival
            if not ((leans := self._was_passenger(rival)) or self._must_wait(rival)):
                return rival
            self._challenge = _Challenge(time_s, time_s, leans)
        self._challenge.seen_s = time_s
        return rival if time_s - self._challenge.since_s >= self._wait_s else None

    def _regains(self, rival: Face) -> bool:
        """Whether the rival lost the seat to a lean, and has not won it back by leaning too."""
        if not (self._displaced and self._displaced.to_lean and self._has_returned(rival)):
            return False
        return rival.placement.size < _RIVAL_SIZE * self._displaced.place.size

    def _was_passenger(self, rival: Face) -> bool:
        """Whether the rival was no clearly larger face at the last search, and so has leaned in."""
        if self._earlier is None or (before := self._earlier_self(rival)) is None:
            return False
        # A face that was passed over at the margin may measure just over it this time.
        return not self._outranks(before, self._earlier[1], _RIVAL_SIZE**2)

    def _earlier_self(self, face: Face) -> Face | None:
        """Whoever was near this face at the last search, apart from the driver."""
        if self._earlier is None:
            return None
        if (place := face.placement) not in self._earlier_selves:
            picture, driver = self._earlier
            sizes = _from(self._finder.min_size(picture), picture)
            others = self._finder.search(picture, sizes, _around(place, 1.2), driver.placement)
            self._earlier_selves[place] = min(
                others, key=lambda other: abs(other.placement.centre - place.centre), default=None
            )
        return self._earlier_selves[place]

    def _outranks(self, face: Face, driver: Face, margin: float = _RIVAL_SIZE) -> bool:
        """Someone who lost the seat gets it back without the margin that it takes to win it."""
        margin = 1 if self._has_returned(face) else margin
        return unturned_size(face.landmarks) >= margin * unturned_size(driver.landmarks)

    def _has_returned(self, face: Face) -> bool:
        return self._displaced is not None and _in_seat(face.placement, self._displaced.place)

    def _has_claim(self, face: Face) -> bool:
        return bool(self._displaced and self._displaced.has_claim and self._has_returned(face))


def _from(size: float, picture: Grey) -> list[float]:
    return ladder(size, 2 * min(picture.shape), _STEP)


def _towards(home: Placement | None, now: Placement) -> Placement:
    pairs = zip(home or now, now, strict=True)
    return Placement(*(old + _HOME_PULL * (new - old) for old, new in pairs))


def _around(placement: Placement, widths: float) -> Area:
    x, y = placement.centre.real, placement.centre.imag
    return Area(x, y, x, y).grown(widths * placement.size)


def _near(found: Placement, known: Placement, widths: float) -> bool:
    return abs(found.centre - known.centre) < widths * known.size


def _alike(found: Placement, known: Placement, widths: float) -> bool:
    return _near(found, known, widths) and _LIKE_SIZE < found.size / known.size < 1 / _LIKE_SIZE


def _in_seat(found: Placement, seat: Placement) -> bool:
    """Whether the driver could have moved here. A passenger is further off, or smaller."""
    distance, ratio = abs(found.centre - seat.centre) / seat.size, found.size / seat.size
    # The driver's head hid its own place, so a face there was no passenger in view.
    return (distance < 1 and ratio > 0.7) or (distance < 0.6 and ratio > 0.5)
