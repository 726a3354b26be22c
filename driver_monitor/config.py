"""Settings: defaults, then a TOML file, then `DM_*` variables, then flags."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from driver_monitor.errors import InputError
from driver_monitor.expression.catalogue import ClassifierName
from driver_monitor.model_file import SHIPPED

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

COMMAND_SOURCE = "command"
MAX_SETTINGS_BYTES = 2**16

_PREFIX = "DM_"
_SHIPPED_PREDICTOR = SHIPPED / "landmarks.dat"
_NOT_SETTINGS = {"DM_DATA", "DM_DISABLE_UDEV"}  # The tests' data folder, and device-mapper's.
_PATHS = {
    "face.predictor", "face.follower", "face.verifier", "emotion.model", "eyes.model", "head.model",
    "curve.secret_key", "curve.allowed_keys",
}  # fmt: skip

Share = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(gt=0, le=3600)]
Angle = Annotated[float, Field(ge=-90, le=90)]
Limit = Annotated[float, Field(ge=5, le=90)]
Focal = Annotated[float, Field(ge=1)]
Intrinsics = tuple[Focal, Focal, float, float]
"""The focal lengths along x and y, and the principal point's x and y, in the upright picture."""
PixelFormat = Literal["GREY", "Y10", "Y12", "Y16", "YUYV", "UYVY", "YUV420", "NV12", "MJPEG"]

# A variable can only hold text, so a list may be written with commas.
_Commas = BeforeValidator(lambda v: v.strip("[]() ").split(",") if isinstance(v, str) else v)


def _arguments(value: object) -> object:
    """Arguments may hold commas themselves, so a variable gives them in JSON."""
    if isinstance(value, str) and not value.startswith("["):
        raise ValueError('give a list, as ["program", "argument"]: no shell splits the words')
    return json.loads(value) if isinstance(value, str) else value


def _right_angle(angle_deg: int) -> int:
    if angle_deg not in (0, 90, 180, 270):
        raise ValueError("give 0, 90, 180 or 270")
    return angle_deg


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def _require_rising(self, *names: str) -> None:
        values = [getattr(self, name) for name in names]
        if any(lower >= higher for lower, higher in pairwise(values)):
            raise ValueError(f"keep {' < '.join(names)}, which are now {values}")


class CameraSettings(_Section):
    """What a camera is asked for, how it is mounted, and the pace of a folder of images."""

    width: int = Field(default=640, ge=80, le=8192)
    height: int = Field(default=480, ge=80, le=8192)
    fps: float = Field(default=30.0, ge=2, le=1000)
    format: PixelFormat | None = None
    bits: int | None = Field(default=None, ge=8, le=16)
    command: Annotated[tuple[str, ...], BeforeValidator(_arguments)] = ()
    stride: int | None = Field(default=None, ge=80, le=2**15)
    rotation_deg: Annotated[int, AfterValidator(_right_angle)] = 0
    mirrored: bool = False
    drop_unlit: bool = True
    intrinsics: Annotated[Intrinsics | None, _Commas] = None


class FaceSettings(_Section):
    """Whom to follow, and with which models."""

    region: Annotated[tuple[Share, Share, Share, Share], _Commas] = (0.0, 0.0, 1.0, 1.0)
    min_size: float = Field(default=1 / 6, ge=0.04, le=1)
    hold_s: float = Field(default=5.0, ge=0)
    predictor: Path = _SHIPPED_PREDICTOR
    follower: Path | None = None
    verifier: Path = SHIPPED / "verifier.npz"
    publish_landmarks: bool = False

    @field_validator("region")
    @classmethod
    def _has_an_area(cls, region: tuple[float, ...]) -> tuple[float, ...]:
        if region[0] >= region[2] or region[1] >= region[3]:
            raise ValueError("give left, top, right, bottom, with left < right and top < bottom")
        return region

    @property
    def follower_path(self) -> Path | None:
        """The shipped follower goes with the shipped predictor, whose landmarks it matches."""
        is_shipped = os.path.realpath(self.predictor) == os.path.realpath(_SHIPPED_PREDICTOR)
        return self.follower or (SHIPPED / "follower.npz" if is_shipped else None)


class EmotionSettings(_Section):
    """Whether to read expressions, with which model, and how much to smooth them."""

    enabled: bool = True
    model: Path | None = None
    smoothing_s: float = Field(default=0.13, ge=0, le=60)
    switch_margin: Share = 0.06


class HeadSettings(_Section):
    """The model of the head's pose."""

    model: Path = SHIPPED / "pose.npz"


class EyeSettings(_Section):
    """The model of the eyes, and how sure it must be."""

    model: Path = SHIPPED / "eyes.npz"
    closed_log_odds: float = Field(default=0.0, ge=-10, le=10)  # Chosen on validation faces.


class DrowsinessSettings(_Section):
    """When closed eyes and yawns raise which level. `docs/driver-state.md` gives the sources."""

    microsleep_s: Seconds = 1.0  # Euro NCAP: 1 to 2 s.
    sleep_s: Seconds = 3.0  # Euro NCAP.
    unresponsive_s: Seconds = 6.0  # Euro NCAP.
    reopen_s: Seconds = 0.1  # Ours: longer than a misread frame, shorter than between two blinks.
    wake_s: Seconds = 0.3  # Ours: a flutter of the lids is not waking up.
    perclos_window_s: Seconds = 60.0  # US DOT.
    perclos: float = Field(default=0.12, gt=0, le=1)  # Drivers' mean after hours on a test track.
    yawn_gap: float = Field(default=0.5, gt=0, le=3)  # Ours: wider than speech or laughter.
    yawn_s: Seconds = 2.0  # Ours: longer than any syllable.
    yawns: int = Field(default=3, ge=1)  # Ours: one yawn says little.
    yawn_window_s: Seconds = 300.0

    @model_validator(mode="after")
    def _in_order(self) -> "DrowsinessSettings":
        self._require_rising("microsleep_s", "sleep_s", "unresponsive_s")
        return self


class AttentionSettings(_Section):
    """What counts as looking away, and for how long. `docs/driver-state.md` gives the sources."""

    forward_deg: Annotated[tuple[Angle, Angle] | None, _Commas] = None
    yaw_deg: Limit = 25.0  # openpilot: 23 to 29°.
    down_deg: Limit = 18.0  # openpilot.
    up_deg: Limit = 25.0  # Ours: as for yaw.
    long_s: Seconds = 3.0  # Euro NCAP: 3 to 4 s.
    short_s: Seconds = 10.0  # Euro NCAP: 10 s within 30 s.
    short_window_s: Seconds = 30.0
    return_s: Seconds = 0.5  # Ours: a head that sweeps past the road has not come back to it.
    calibration_s: Seconds = 10.0  # Ours: several times a long glance.
    relearn_s: Seconds = 45.0  # Ours: longer than any glance from a moving car.

    @model_validator(mode="after")
    def _in_order(self) -> "AttentionSettings":
        self._require_rising("short_s", "short_window_s")
        self._require_rising("long_s", "relearn_s")
        return self


class StreamSettings(_Section):
    """When a gap breaks the timers, and when it ends what was learned of the driver."""

    max_gap_s: Seconds = 0.6  # Ours: above the slowest camera's interval, below a microsleep.
    forget_s: Seconds = 30.0  # Ours: time enough to change drivers.
    min_likeness: float = Field(default=0.46, ge=0, lt=1)  # Ours: chosen on validation faces.


class OnnxSettings(_Section):
    """Where onnxruntime runs the networks."""

    provider: Literal["cpu", "cuda", "tensorrt"] = "cpu"
    threads: int = Field(default=1, ge=1, le=64)


class CurveSettings(_Section):
    """The keys that encrypt the messages, and that say who may read them."""

    secret_key: Path | None = None
    allowed_keys: Path | None = None

    @model_validator(mode="after")
    def _both_or_neither(self) -> "CurveSettings":
        if (self.secret_key is None) != (self.allowed_keys is None):
            raise ValueError("give both secret_key and allowed_keys")
        return self


class Settings(_Section):
    """Everything that can be set. `docs/settings.md` describes each field."""

    source: str = Field(default="0", min_length=1, coerce_numbers_to_str=True)
    loop: bool = False
    endpoint: str | None = None
    classifier: ClassifierName = "wrf"
    camera: CameraSettings = Field(default_factory=CameraSettings)
    face: FaceSettings = Field(default_factory=FaceSettings)
    emotion: EmotionSettings = Field(default_factory=EmotionSettings)
    head: HeadSettings = Field(default_factory=HeadSettings)
    eyes: EyeSettings = Field(default_factory=EyeSettings)
    drowsiness: DrowsinessSettings = Field(default_factory=DrowsinessSettings)
    attention: AttentionSettings = Field(default_factory=AttentionSettings)
    stream: StreamSettings = Field(default_factory=StreamSettings)
    onnx: OnnxSettings = Field(default_factory=OnnxSettings)
    curve: CurveSettings = Field(default_factory=CurveSettings)

    @model_validator(mode="after")
    def _command_is_the_source(self) -> "Settings":
        if self.source == COMMAND_SOURCE and not self.camera.command:
            raise ValueError(f'source = "{COMMAND_SOURCE}" needs camera.command')
        if self.camera.command and "source" not in self.model_fields_set:
            raise ValueError(f'set source = "{COMMAND_SOURCE}" to use camera.command')
        return self


def load_settings(path: Path | str | None = None, **flags: object) -> Settings:
    """Settings from a file, the environment and flags. A flag that is None is not given."""
    path, names = Path(path) if path else None, list(setting_names())
    variables = {variable_name(name): name for name in names}
    given: dict[str, tuple[object, str]] = {}  # Each setting's value, and where it was given.
    for name, value in _read_toml(path) if path else []:
        check_known(name, names, f"in {path}")
        if any("\0" in str(part) for part in (value if isinstance(value, list) else [value])):
            raise InputError(f"bad setting {name} in {path}: remove its zero character")
        if path and name in _PATHS and isinstance(value, str):
            value = path.parent / os.path.expanduser(value)  # noqa: PTH111, since it never raises
        given[name] = value, f"in {path}"
    for variable, value in os.environ.items():
        if variable.startswith(_PREFIX) and variable not in _NOT_SETTINGS:
            check_known(variable, list(variables), "in the environment")
            given[variables[variable]] = value, f"in {variable}"
    given |= {
        name: (flag, "on the command line") for name, flag in flags.items() if flag is not None
    }

    # A section that is left to its default would build a validator of its own, which takes time.
    nested: dict[str, Any] = {name.partition(".")[0]: {} for name in names if "." in name}
    for name, (value, _) in given.items():
        section, _, key = name.rpartition(".")
        (nested[section] if section else nested)[key] = value
    try:
        return Settings.model_validate(nested)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(part for part in first["loc"] if isinstance(part, str))
        reason = first["msg"].removeprefix("Value error, ")
        if first["type"] == "missing":  # Every setting has a default, so it is an item of a list.
            reason = "it needs more numbers"
        if name not in given:  # Two settings contradict each other.
            raise InputError(f"bad {f'{name} settings'.strip()}: {reason}") from None
        value, where = given[name]
        raise InputError(f"bad setting {name} = {value!r} {where}: {reason}") from None


def _read_toml(path: Path) -> list[tuple[str, object]]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SETTINGS_BYTES + 1)
        if len(data) > MAX_SETTINGS_BYTES:
            raise InputError(f"{path} is over {MAX_SETTINGS_BYTES >> 10} KB: check --config")
        return list(flatten(tomllib.loads(data.decode("utf-8-sig"))))
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): check --config") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8 ({error}): correct it") from error


def setting_names(section: type[BaseModel] = Settings) -> Iterator[str]:
    """Each setting, as `face.region`."""
    for name, field in section.model_fields.items():
        if isinstance(field.default_factory, type) and issubclass(field.default_factory, _Section):
            yield from (f"{name}.{inner}" for inner in setting_names(field.default_factory))
        else:
            yield name


def variable_name(setting: str) -> str:
    """`DM_FACE__REGION` for `face.region`."""
    return _PREFIX + setting.upper().replace(".", "__")


def flatten(table: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    """Each value of nested tables, by its dotted name."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", leaf) for inner, leaf in flatten(value))
        else:
            yield key, value


def check_known(name: str, known: list[str], where: str) -> None:
    """Refuse an unknown setting, and suggest the nearest known one."""
    if name not in known:
        import difflib  # Only a mistake pays for it.

        # The right name in the wrong section is nearer than any other spelling.
        moved = [other for other in known if other.split(".")[-1] == name.lower().split(".")[-1]]
        moved += [other for other in known if other == f"{name}.enabled"]
        spelled = name if name.startswith(_PREFIX) else name.lower()
        nearest = difflib.get_close_matches(spelled, moved or known, 1, 0.0 if moved else 0.6)
        fix = f"did you mean {nearest[0]}?" if nearest else f"use one of {', '.join(known)}"
        raise InputError(f"unknown setting {name} {where}: {fix}")
