"""Decides whose face is the driver's, when it is lost or another one is larger."""

import math
from dataclasses import dataclass

from driver_monitor.arrays import Grey
from driver_monitor.face.detector import Area
from driver_monitor.face.finder import DOUBT_LOG_ODDS, Face, Finder, stream_sizes
from driver_monitor.face.geometry import Placement, unturned_size

RIVAL_SIZE = 1.12  # How much larger another face must be to be taken for the driver.

_ALARM_HOLDS = 6  # How many times as long the seat is held while an alarm stands.
_HOME_PULL = 0.15  # At each search, so that the usual place follows the driver within about 10 s.
_SLUMP_REACH = 1.5  # In widths of the face, as it was last seen.
_LIKE_SIZE = 0.8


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


class Seat:
    """The driver is the largest face in the region, and stays so while briefly out of sight."""

    def __init__(self, finder: Finder, hold_s: float) -> None:
        self.changes = 0  # Goes up when the face is no longer the same person's.
        self.driver: Face | None = None  # As last seen.
        self.in_sight = False  # Whether that was in the last frame.
        self.home: Placement | None = None  # Where the driver usually is.
        self.earlier: tuple[Grey, Face] | None = None  # The last search's frame, and its driver.
        self._finder = finder
        self._hold_s = hold_s
        self._seen_s = self._now_s = -math.inf
        self._alarm = False
        self._earlier_selves: dict[Placement, Face | None] = {}  # Of this frame's faces.
        self._challenge: _Challenge | None = None
        self._displaced: _Displaced | None = None

    def start_frame(self, time_s: float, alarm: bool) -> None:
        """With an `alarm`, the seat is held for longer, since a passenger's face would clear it."""
        self._now_s, self._alarm = time_s, alarm
        self._earlier_selves.clear()

    def give_to(self, face: Face) -> None:
        """Take the driver's face in this frame, who may be someone else than before."""
        if self.driver and not self._is_driver(face, self.driver):
            self._change_person(self.driver, face)
        self.driver, self._seen_s = face, self._now_s

    def pull_home(self, now: Placement) -> None:
        """Move the usual place a little towards the driver's."""
        pairs = zip(self.home or now, now, strict=True)
        self.home = Placement(*(old + _HOME_PULL * (new - old) for old, new in pairs))

    @property
    def held_for(self) -> Face | None:
        """A driver who was lost only just now."""
        return self.driver if self._now_s - self._seen_s <= self._hold_s else None

    @property
    def awaited(self) -> Face | None:
        """A lost driver, for as long as a passenger is kept out of the seat."""
        return self.driver if self._now_s - self._seen_s <= self._wait_s else None

    @property
    def is_challenged(self) -> bool:
        """Whether a larger face waits for the seat."""
        return self._challenge is not None

    @property
    def rival_margin(self) -> float:
        """How many times the driver's size a face needs to have any chance of the seat."""
        return 1 if self._displaced else RIVAL_SIZE

    def admits(self, face: Face) -> bool:
        """Whether a face may have the seat, while the driver is out of sight."""
        return (
            (awaited := self.awaited) is None
            or (self.held_for is None and self._has_claim(face))
            or (self._outranks(face, awaited) and not self._must_wait(face))
            or self._is_driver(face, awaited)
        )

    def contest(self, driver: Face, rival: Face | None) -> Face:
        """Who has the seat, given the largest other face that a search found."""
        now_s = self._now_s
        if rival is None or not self._outranks(rival, driver):
            # The long wait in an alarm would never end if each look away began it again.
            grace_s = self._hold_s if self._alarm else 0.0
            if self._challenge and now_s - self._challenge.seen_s > grace_s:
                self._challenge = None
            return driver
        if self._challenge is None:
            if self._regains(rival):
                return rival
            if not ((leans := self._was_passenger(rival)) or self._must_wait(rival)):
                return rival
            self._challenge = _Challenge(now_s, now_s, leans)
        self._challenge.seen_s = now_s
        return rival if now_s - self._challenge.since_s >= self._wait_s else driver

    def _is_driver(self, face: Face, last: Face) -> bool:
        """One who was lost may also be back in the usual place, or have slumped or come nearer."""
        found, seen = face.placement, last.placement
        if _in_seat(found, seen):
            return True
        # A doubtful fit may be far too large.
        if self.in_sight or face.log_odds < DOUBT_LOG_ODDS:
            return False
        if _alike(found, seen, _SLUMP_REACH) or _alike(found, self.home or seen, 1):
            other = self._earlier_self(face)
            return other is None or other.placement.size < _LIKE_SIZE * found.size
        nearer = found.size > seen.size and _near(found, seen, _SLUMP_REACH)
        return nearer and self._earlier_self(face) is None

    def _change_person(self, before: Face, after: Face) -> None:
        self.changes += 1
        leans = self._challenge.leans if self._challenge else self._was_passenger(after)
        displaced = _Displaced(before.placement, leans, leans or not self._outranks(after, before))
        self._displaced = None if self._has_returned(after) else displaced
        self.home, self._challenge = after.placement, None

    @property
    def _wait_s(self) -> float:
        return self._hold_s * (_ALARM_HOLDS if self._alarm else 1)

    def _must_wait(self, face: Face) -> bool:
        """Whether a new face would clear an alarm. However large, it may be a passenger's."""
        return self._alarm and not self._has_claim(face)

    def _regains(self, rival: Face) -> bool:
        """Whether the rival lost the seat to a lean, and has not won it back by leaning too."""
        if not (self._displaced and self._displaced.to_lean and self._has_returned(rival)):
            return False
        return rival.placement.size < RIVAL_SIZE * self._displaced.place.size

    def _was_passenger(self, rival: Face) -> bool:
        """Whether the rival was no clearly larger face at the last search, and so has leaned in."""
        if self.earlier is None or (before := self._earlier_self(rival)) is None:
            return False
        # A face that was passed over at the margin may measure just over it this time.
        return not self._outranks(before, self.earlier[1], RIVAL_SIZE**2)

    def _earlier_self(self, face: Face) -> Face | None:
        """Whoever was near this face at the last search, apart from the driver."""
        if self.earlier is None:
            return None
        if (place := face.placement) not in self._earlier_selves:
            picture, driver = self.earlier
            sizes = stream_sizes(picture, self._finder.min_size(picture))
            others = self._finder.search(picture, sizes, Area.around(place, 1.2), driver.placement)
            self._earlier_selves[place] = min(
                others, key=lambda other: abs(other.placement.centre - place.centre), default=None
            )
        return self._earlier_selves[place]

    def _outranks(self, face: Face, driver: Face, margin: float = RIVAL_SIZE) -> bool:
        """Someone who lost the seat gets it back without the margin that it takes to win it."""
        margin = 1 if self._has_returned(face) else margin
        return unturned_size(face.landmarks) >= margin * unturned_size(driver.landmarks)

    def _has_returned(self, face: Face) -> bool:
        return self._displaced is not None and _in_seat(face.placement, self._displaced.place)

    def _has_claim(self, face: Face) -> bool:
        return bool(self._displaced and self._displaced.has_claim and self._has_returned(face))


def _near(found: Placement, known: Placement, widths: float) -> bool:
    return abs(found.centre - known.centre) < widths * known.size


def _alike(found: Placement, known: Placement, widths: float) -> bool:
    return _near(found, known, widths) and _LIKE_SIZE < found.size / known.size < 1 / _LIKE_SIZE


def _in_seat(found: Placement, seat: Placement) -> bool:
    """Whether the driver could have moved here. A passenger is further off, or smaller."""
    distance, ratio = abs(found.centre - seat.centre) / seat.size, found.size / seat.size
    # The driver's head hid its own place, so a face there was no passenger in view.
    return (distance < 1 and ratio > 0.7) or (distance < 0.6 and ratio > 0.5)
