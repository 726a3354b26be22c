"""The one message that the daemon publishes. `docs/message.md` describes each field."""

from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct

from driver_monitor.expression.emotions import Emotion

SCHEMA_VERSION = 1
VALID_FOR_MS = 1000

Status = Literal[
    "starting", "ok", "no_face", "unreliable", "camera_blocked", "camera_lost", "stopped"
]
Origin = Literal["camera", "recording", "replay"]
Probability = Annotated[float, Meta(ge=0, le=1)]
Duration = Annotated[float, Meta(ge=0)]
Angle = Annotated[float, Meta(ge=-180, le=180)]
EyeState = Literal["open", "closed", "unknown"]
DrowsinessLevel = Literal["alert", "drowsy", "microsleep", "sleep", "unresponsive", "unknown"]
AttentionLevel = Literal["attentive", "distracted", "unknown"]


# A newer publisher may add names to these.
_GROWING = {
    ("eyes", "state"): get_args(EyeState),
    ("drowsiness", "level"): get_args(DrowsinessLevel),
    ("attention", "level"): get_args(AttentionLevel),
}
_Self = TypeVar("_Self", bound="DriverState")


def _number(text: str) -> float:
    """Another tool may have written a whole number with a point or an exponent."""
    whole = round(number := float(text))
    return whole if whole == number else number


_decode = msgspec.json.Decoder(float_hook=_number).decode


class FaceReading(Struct, omit_defaults=True):
    """Where the driver's face is, in the source's pixels."""

    box: tuple[int, int, int, int]
    quality: Probability
    landmarks: list[tuple[float, float]] | None = None


class EmotionReading(Struct):
    """The facial expression, in this frame alone and filtered over time."""

    classifier: str
    label: Emotion
    probabilities: dict[str, Probability]
    smoothed: dict[str, Probability]


class HeadReading(Struct):
    """Relative to the camera. Positive is to the driver's left, up, and leaning right."""

    yaw_deg: Angle
    pitch_deg: Angle
    roll_deg: Angle


class EyesReading(Struct):
    """The eyes in this frame, and over the last minute."""

    state: EyeState
    closed_s: Duration = 0.0
    perclos: Probability = 0.0
    blinks_per_min: int = 0


class Drowsiness(Struct, frozen=True):
    """`held` marks an alarm that stands although the eyes cannot be seen."""

    level: DrowsinessLevel = "unknown"
    held: bool = False
    yawning: bool = False


class Attention(Struct, frozen=True):
    """`held` marks an alarm that stands although the head's direction is not known."""

    level: AttentionLevel = "unknown"
    held: bool = False
    away_s: Duration = 0.0
    calibration: Probability = 0.0


class Events(Struct, frozen=True):
    """Running totals, from which a subscriber can tell what it skipped."""

    microsleeps: int = 0
    yawns: int = 0
    distractions: int = 0


class Health(Struct, frozen=True):
    """How well the daemon keeps up with its source."""

    fps: float = 0.0
    dropped_frames: int = 0


class DriverState(Struct, kw_only=True):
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
    health: Health = Health()
    capture_ns: int | None = None
    status: Status
    face: FaceReading | None = None
    emotion: EmotionReading | None = None
    head: HeadReading | None = None
    eyes: EyesReading | None = None
    drowsiness: Drowsiness = Drowsiness()
    attention: Attention = Attention()
    events: Events = Events()

    @classmethod
    def of(cls: type[_Self], **fields: Any) -> _Self:
        """A state that is checked against the schema. Its parts may be given as dicts."""
        return msgspec.convert(fields, cls)

    @classmethod
    def from_json(cls: type[_Self], text: str | bytes) -> _Self:
        """Read a message, or raise `ValueError`.

        The schema only grows, so a new field is ignored, and a new level reads as `unknown`.
        """
        try:
            with suppress(msgspec.ValidationError):  # Most need no mending, which is far slower.
                return msgspec.json.decode(text, type=cls)
            fields = _decode(text)
        except (RecursionError, OverflowError):
            raise ValueError("JSON is nested too deeply, or a number is too large") from None
        for (part, key), known in _GROWING.items():
            with suppress(KeyError, TypeError):
                if isinstance(name := fields[part][key], str) and name not in known:
                    fields[part][key] = "unknown"
        return msgspec.convert(fields, cls)

    def to_json(self) -> bytes:
        """The message as it is published, in UTF-8."""
        return msgspec.json.encode(self)

    def as_dict(self) -> dict[str, Any]:
        """The message in plain dicts and tuples."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields


class AnalyzedFrame(DriverState, kw_only=True):
    """A line of `analyze`'s output."""

    source: str
    frame: int
