"""A state as COVESA Vehicle Signal Specification signals. `docs/message.md` has the table."""

from driver_monitor.messages.schema import DriverState

# VSS asks for percentages and defines no scale. These only rank the levels.
_FATIGUE = {"alert": 0.0, "drowsy": 50.0, "microsleep": 75.0, "sleep": 90.0, "unresponsive": 100.0}
_DISTRACTION = {"attentive": 0.0, "distracted": 100.0}
_FAULTS = ("camera_blocked", "camera_lost", "stopped")


def to_vss(state: DriverState) -> dict[str, float | bool | None]:
    """Each signal's value by its path. None stands for "not available"."""
    fatigue = _FATIGUE.get(state.drowsiness.level)
    distraction = _DISTRACTION.get(state.attention.level)
    impairment = max(fatigue or 0.0, distraction or 0.0)
    both_known = fatigue is not None and distraction is not None
    return {
        "Vehicle.Driver.FatigueLevel": fatigue,
        "Vehicle.Driver.DistractionLevel": distraction,
        "Vehicle.Driver.AttentiveProbability": 100 - impairment
        if impairment or both_known
        else None,
        "Vehicle.Driver.IsEyesOnRoad": _eyes_on_road(state),
        "Vehicle.ADAS.DMS.IsWarning": impairment > 0,
        "Vehicle.ADAS.DMS.IsError": state.status in _FAULTS,
    }


def _eyes_on_road(state: DriverState) -> bool | None:
    eyes = state.eyes.state if state.eyes else "unknown"
    if eyes == "closed" or state.attention.away_s > 0 or state.attention.level == "distracted":
        return False
    return True if eyes == "open" and state.attention.level == "attentive" else None
