"""Settings: defaults, then a TOML file, then `DM_*` variables, then flags."""

import os
import sys
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import msgspec
from msgspec import Meta, field

from driver_monitor.checked import Checked, FieldError, NonNegative, Share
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

Seconds = Annotated[float, Meta(gt=0, le=3600)]
Angle = Annotated[float, Meta(ge=-90, le=90)]
Limit = Annotated[float, Meta(ge=5, le=90)]
Focal = Annotated[float, Meta(ge=1)]
Intrinsics = tuple[Focal, Focal, float, float]
"""The focal lengths along x and y, and the principal point's x and y, in the upright picture."""
PixelFormat = Literal["GREY", "Y10", "Y12", "Y16", "YUYV", "UYVY", "YUV420", "NV12", "MJPEG"]


def _arguments(text: str) -> list[str]:
    """Arguments may hold commas themselves, so a variable gives them in JSON."""
    try:
        return msgspec.json.decode(text, type=list[str])
    except ValueError:
        raise FieldError(
            "command", 'give a list, as ["program", "argument"]: no shell splits the words'
        ) from None


def _require_rising(section: Checked, *names: str) -> None:
    values = [getattr(section, name) for name in names]
    if any(lower >= higher for lower, higher in pairwise(values)):
        raise FieldError("", f"keep {' < '.join(names)}, which are now {values}")


class CameraSettings(Checked, frozen=True):
    """What a camera is asked for, how it is mounted, and the pace of a folder of images."""

    width: Annotated[int, Meta(ge=80, le=8192)] = 640
    height: Annotated[int, Meta(ge=80, le=8192)] = 480
    fps: Annotated[float, Meta(ge=2, le=1000)] = 30.0
    format: PixelFormat | None = None
    bits: Annotated[int, Meta(ge=8, le=16)] | None = None
    command: tuple[str, ...] = ()
    stride: Annotated[int, Meta(ge=80, le=2**15)] | None = None
    rotation_deg: Literal[0, 90, 180, 270] = 0
    mirrored: bool = False
    drop_unlit: bool = True
    intrinsics: Intrinsics | None = None

    def __post_init__(self) -> None:
        if isinstance(text := cast(object, self.command), str):
            msgspec.structs.force_setattr(self, "command", _arguments(text))
        super().__post_init__()


class FaceSettings(Checked, frozen=True):
    """Whom to follow, and with which models."""

    region: tuple[Share, Share, Share, Share] = (0.0, 0.0, 1.0, 1.0)
    min_size: Annotated[float, Meta(ge=0.04, le=1)] = 1 / 6
    hold_s: NonNegative = 5.0
    predictor: Path = _SHIPPED_PREDICTOR
    follower: Path | None = None
    verifier: Path = SHIPPED / "verifier.npz"
    publish_landmarks: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        left, top, right, bottom = self.region
        if left >= right or top >= bottom:
            raise FieldError(
                "region", "give left, top, right, bottom, with left < right and top < bottom"
            )

    @property
    def follower_path(self) -> Path | None:
        """The shipped follower goes with the shipped predictor, whose landmarks it matches."""
        is_shipped = os.path.realpath(self.predictor) == os.path.realpath(_SHIPPED_PREDICTOR)
        return self.follower or (SHIPPED / "follower.npz" if is_shipped else None)


class EmotionSettings(Checked, frozen=True):
    """Whether to read expressions, with which model, and how much to smooth them."""

    enabled: bool = True
    model: Path | None = None
    smoothing_s: Annotated[float, Meta(ge=0, le=60)] = 0.13
    switch_margin: Share = 0.06


class HeadSettings(Checked, frozen=True):
    """The model of the head's pose."""

    model: Path = SHIPPED / "pose.npz"


class EyeSettings(Checked, frozen=True):
    """The model of the eyes, and how sure it must be."""

    model: Path = SHIPPED / "eyes.npz"
    closed_log_odds: Annotated[float, Meta(ge=-10, le=10)] = 0.0  # Chosen on validation faces.


class DrowsinessSettings(Checked, frozen=True):
    """When closed eyes and yawns raise which level. `docs/driver-state.md` gives the sources."""

    microsleep_s: Seconds = 1.0  # Euro NCAP: 1 to 2 s.
    sleep_s: Seconds = 3.0  # Euro NCAP.
    unresponsive_s: Seconds = 6.0  # Euro NCAP.
    reopen_s: Seconds = 0.1  # Ours: longer than a misread frame, shorter than between two blinks.
    wake_s: Seconds = 0.3  # Ours: a flutter of the lids is not waking up.
    perclos_window_s: Seconds = 60.0  # US DOT.
    perclos: Annotated[float, Meta(gt=0, le=1)] = 0.12  # Drivers' mean after hours on a test track.
    yawn_gap: Annotated[float, Meta(gt=0, le=3)] = 0.5  # Ours: wider than speech or laughter.
    yawn_s: Seconds = 2.0  # Ours: longer than any syllable.
    yawns: Annotated[int, Meta(ge=1)] = 3  # Ours: one yawn says little.
    yawn_window_s: Seconds = 300.0

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_rising(self, "microsleep_s", "sleep_s", "unresponsive_s")


class AttentionSettings(Checked, frozen=True):
    """What counts as looking away, and for how long. `docs/driver-state.md` gives the sources."""

    forward_deg: tuple[Angle, Angle] | None = None
    yaw_deg: Limit = 25.0  # openpilot: 23 to 29°.
    down_deg: Limit = 18.0  # openpilot.
    up_deg: Limit = 25.0  # Ours: as for yaw.
    long_s: Seconds = 3.0  # Euro NCAP: 3 to 4 s.
    short_s: Seconds = 10.0  # Euro NCAP: 10 s within 30 s.
    short_window_s: Seconds = 30.0
    return_s: Seconds = 0.5  # Ours: a head that sweeps past the road has not come back to it.
    calibration_s: Seconds = 10.0  # Ours: several times a long glance.
    relearn_s: Seconds = 45.0  # Ours: longer than any glance from a moving car.

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_rising(self, "short_s", "short_window_s")
        _require_rising(self, "long_s", "relearn_s")


class StreamSettings(Checked, frozen=True):
    """When a gap breaks the timers, and when it ends what was learned of the driver."""

    max_gap_s: Seconds = 0.6  # Ours: above the slowest camera's interval, below a microsleep.
    forget_s: Seconds = 30.0  # Ours: time enough to change drivers.
    min_likeness: Annotated[float, Meta(ge=0, lt=1)] = 0.46  # Ours: chosen on validation faces.


class OnnxSettings(Checked, frozen=True):
    """Where onnxruntime runs the networks."""

    provider: Literal["cpu", "cuda", "tensorrt"] = "cpu"
    threads: Annotated[int, Meta(ge=1, le=64)] = 1


class CurveSettings(Checked, frozen=True):
    """The keys that encrypt the messages, and that say who may read them."""

    secret_key: Path | None = None
    allowed_keys: Path | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.secret_key is None) != (self.allowed_keys is None):
            raise FieldError("", "give both secret_key and allowed_keys")


class Settings(Checked, frozen=True):
    """Everything that can be set. `docs/settings.md` describes each field."""

    source: Annotated[str, Meta(min_length=1)] = "0"
    loop: bool = False
    endpoint: str | None = None
    classifier: ClassifierName = "wrf"
    camera: CameraSettings = field(default_factory=CameraSettings)
    face: FaceSettings = field(default_factory=FaceSettings)
    emotion: EmotionSettings = field(default_factory=EmotionSettings)
    head: HeadSettings = field(default_factory=HeadSettings)
    eyes: EyeSettings = field(default_factory=EyeSettings)
    drowsiness: DrowsinessSettings = field(default_factory=DrowsinessSettings)
    attention: AttentionSettings = field(default_factory=AttentionSettings)
    stream: StreamSettings = field(default_factory=StreamSettings)
    onnx: OnnxSettings = field(default_factory=OnnxSettings)
    curve: CurveSettings = field(default_factory=CurveSettings)

    def __post_init__(self) -> None:
        if type(source := cast(object, self.source)) is int or isinstance(source, Path):
            msgspec.structs.force_setattr(self, "source", str(source))
        super().__post_init__()
        if self.source == COMMAND_SOURCE and not self.camera.command:
            raise FieldError("", f'source = "{COMMAND_SOURCE}" needs camera.command')


def load_settings(path: Path | str | None = None, **flags: object) -> Settings:
    """Settings from a file, the environment and flags. A flag that is None is not given."""
    path, names = Path(path) if path else None, setting_names()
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

    nested: dict[str, Any] = {}
    for name, (value, _) in given.items():
        section, _, key = name.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[key] = value
    try:
        settings = Settings(**nested)
    except FieldError as error:
        if error.name not in given:  # Two settings contradict each other.
            raise InputError(f"bad {f'{error.name} settings'.strip()}: {error.reason}") from None
        value, where = given[error.name]
        raise InputError(f"bad setting {error.name} = {value!r} {where}: {error.reason}") from None
    if settings.camera.command and "source" not in given:
        raise InputError(f'bad settings: set source = "{COMMAND_SOURCE}" to use camera.command')
    return settings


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


def setting_names() -> list[str]:
    """Each setting, as `face.region`."""
    return [name for name, _ in flatten(Settings().as_dict())]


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
