"""Whether a face that was found can also be read."""

from driver_monitor.face.finder import MIN_LOG_ODDS, Face
from driver_monitor.face.geometry import turn

_MIN_CONTRAST = 2.0  # In grey levels: a face that is all but black, or burnt out.
_MIN_SIZE_PX = 24
_MAX_TURN = 1.4  # About 60° of yaw.


def is_readable(face: Face) -> bool:
    """False where pose, blur, darkness or size would make an expression a guess."""
    return (
        face.log_odds >= MIN_LOG_ODDS
        and face.checked.contrast >= _MIN_CONTRAST
        and not face.checked.is_blurred
        and face.placement.size >= _MIN_SIZE_PX
        and abs(float(turn(face.landmarks))) <= _MAX_TURN
    )
