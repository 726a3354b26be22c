"""The one message that the daemon publishes. `docs/message.md` describes each field."""

from functools import cache
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from driver_monitor.expression.emotions import Emotion

SCHEMA_VERSION = 1
VALID_FOR_MS = 1000

Status = Literal[
    "starting", "ok", "no_face", "unreliable", "camera_blocked", "camera_lost", "stopped"
]
Origin = Literal["camera", "recording", "replay"]
Probability = Annotated[float, Field(ge=0, le=1)]
Duration = Annotated[float, Field(ge=0)]
EyeState = Literal["open", "closed", "unknown"]
DrowsinessLevel = Literal["alert", "drowsy", "microsleep", "sleep", "unresponsive", "unknown"]
AttentionLevel = Literal["attentive", "distracted", "unknown"]


def _or_unknown(names: object) -> BeforeValidator:
    """Reads a name from a newer publisher as `unknown`."""
    known = get_args(names)
    return BeforeValidator(lambda v: "unknown" if v not in known and isinstance(v, str) else v)


class _Part(BaseModel):
    # The schema only grows, so fields from a newer publisher are ignored.
    model_config = ConfigDict(extra="ignore", allow_inf_nan=False, defer_build=True)


class _Shared(_Part):
    # These seldom change, so successive states hold the same object.
    model_config = ConfigDict(frozen=True)


class FaceReading(_Part):
    """Where the driver's face is, in the source's pixels."""

    box: tuple[int, int, int, int]
    quality: Probability
    landmarks: list[tuple[float, float]] | None = Field(
        default=None, exclude_if=lambda v: v is None
    )


class EmotionReading(_Part):
    """The facial expression, in this frame alone and filtered over time."""

    classifier: str
    label: Emotion
    probabilities: dict[str, Probability]
    smoothed: dict[str, Probability]


class HeadReading(_Part):
    """Relative to the camera. Positive is to the driver's left, up, and leaning right."""

    yaw_deg: float
    pitch_deg: float
    roll_deg: float


class EyesReading(_Part):
    """The eyes in this frame, and over the last minute."""

    state: Annotated[EyeState, _or_unknown(EyeState)]
    closed_s: Duration = 0.0
    perclos: Probability = 0.0
    blinks_per_min: int = 0


class Drowsiness(_Shared):
    """`held` marks an alarm that stands although the eyes cannot be seen."""

    level: Annotated[DrowsinessLevel, _or_unknown(DrowsinessLevel)] = "unknown"
    held: bool = False
    yawning: bool = False


class Attention(_Shared):
    """`held` marks an alarm that stands although the head's direction is not known."""

    level: Annotated[AttentionLevel, _or_unknown(AttentionLevel)] = "unknown"
    held: bool = False
    away_s: Duration = 0.0
    calibration: Probability = 0.0


class Events(_Shared):
    """Running totals, from which a subscriber can tell what it skipped."""

    microsleeps: int = 0
    yawns: int = 0
    distractions: int = 0


class Health(_Shared):
    """How well the daemon keeps up with its source."""

    fps: float = 0.0
    dropped_frames: int = 0


@cache
def _no_health() -> Health:
    return Health()


class DriverState(_Part):
    """The whole current state.

    `Monitor` has no clock, so it leaves the fields from `run_id` to `health` to the publisher.
    """

    schema_version: int = SCHEMA_VERSION
    run_id: str = ""
    seq: int = 0
    origin: Origin = "recording"
    publish_ns: int = 0
    unix_ms: int = 0
    valid_for_ms: int = VALID_FOR_MS
    health: Health = Field(default_factory=_no_health)
    capture_ns: int | None = None
    status: Status
    face: FaceReading | None = None
    emotion: EmotionReading | None = None
    head: HeadReading | None = None
    eyes: EyesReading | None = None
    drowsiness: Drowsiness = Field(default_factory=Drowsiness)
    attention: Attention = Field(default_factory=Attention)
    events: Events = Field(default_factory=Events)


class AnalyzedFrame(DriverState):
    """A line of `analyze`'s output."""

    source: str
    frame: int
