"""The one message that the daemon publishes. `docs/message.md` describes each field."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from driver_monitor.expression.emotions import Emotion

SCHEMA_VERSION = 1
VALID_FOR_MS = 1000

Status = Literal[
    "starting", "ok", "no_face", "unreliable", "camera_blocked", "camera_lost", "stopped"
]
Origin = Literal["camera", "recording", "replay"]
Probability = Annotated[float, Field(ge=0, le=1)]


class _Part(BaseModel):
    # The schema only grows, so fields from a newer publisher are ignored.
    model_config = ConfigDict(extra="ignore", allow_inf_nan=False, defer_build=True)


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


class Health(_Part):
    """How well the daemon keeps up with its source."""

    fps: float = 0.0
    dropped_frames: int = 0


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
    health: Health = Field(default_factory=Health)
    capture_ns: int | None = None
    status: Status
    face: FaceReading | None = None
    emotion: EmotionReading | None = None


class AnalyzedFrame(DriverState):
    """A line of `analyze`'s output."""

    source: str
    frame: int
