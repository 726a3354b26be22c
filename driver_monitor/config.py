"""Settings: defaults, then a TOML file, then `DM_*` variables, then flags."""

import difflib
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from driver_monitor.errors import InputError
from driver_monitor.expression.catalogue import ClassifierName
from driver_monitor.model_file import SHIPPED

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_PREFIX = "DM_"
_NOT_SETTINGS = {"DM_DATA", "DM_DISABLE_UDEV"}  # The tests' data folder, and device-mapper's.
_MODEL_PATHS = {"face.predictor", "face.verifier", "emotion.model"}

Share = Annotated[float, Field(ge=0, le=1)]
# A variable can only hold text, so a list may be written with commas.
_Commas = BeforeValidator(lambda v: v.strip("[]() ").split(",") if isinstance(v, str) else v)


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class CameraSettings(_Section):
    """What a camera is asked for, and the pace of a folder of images."""

    width: int = Field(default=640, ge=80, le=8192)
    height: int = Field(default=480, ge=80, le=8192)
    fps: float = Field(default=30.0, ge=2, le=1000)


class FaceSettings(_Section):
    """Whom to follow, and with which models."""

    region: Annotated[tuple[Share, Share, Share, Share], _Commas] = (0.0, 0.0, 1.0, 1.0)
    min_size: float = Field(default=1 / 6, ge=0.04, le=1)
    hold_s: float = Field(default=5.0, ge=0)
    predictor: Path = SHIPPED / "landmarks.dat"
    verifier: Path = SHIPPED / "verifier.npz"
    publish_landmarks: bool = False

    @field_validator("region")
    @classmethod
    def _has_an_area(cls, region: tuple[float, ...]) -> tuple[float, ...]:
        if region[0] >= region[2] or region[1] >= region[3]:
            raise ValueError("give left, top, right, bottom, with left < right and top < bottom")
        return region


class EmotionSettings(_Section):
    """Whether to read expressions, with which model, and how much to smooth them."""

    enabled: bool = True
    model: Path | None = None
    smoothing_s: float = Field(default=0.2, ge=0, le=60)
    switch_margin: Share = 0.15


class OnnxSettings(_Section):
    """Where onnxruntime runs the networks."""

    provider: Literal["cpu", "cuda", "tensorrt"] = "cpu"
    threads: int = Field(default=1, ge=1, le=64)


class Settings(_Section):
    """Everything that can be set. `docs/settings.md` describes each field."""

    source: str = Field(default="0", min_length=1, coerce_numbers_to_str=True)
    loop: bool = False
    endpoint: str | None = None
    classifier: ClassifierName = "wrf"
    camera: CameraSettings = Field(default_factory=CameraSettings)
    face: FaceSettings = Field(default_factory=FaceSettings)
    emotion: EmotionSettings = Field(default_factory=EmotionSettings)
    onnx: OnnxSettings = Field(default_factory=OnnxSettings)


def load_settings(path: Path | None = None, **flags: object) -> Settings:
    """Settings from a file, the environment and flags. A flag that is None is not given."""
    names = list(setting_names())
    variables = {_PREFIX + name.upper().replace(".", "__"): name for name in names}
    given: dict[str, tuple[object, str]] = {}  # Each setting's value, and where it was given.
    for name, value in _flatten(_read_toml(path) if path else {}):
        check_known(name, names, f"in {path}")
        if path and name in _MODEL_PATHS and isinstance(value, str):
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
        return Settings.model_validate(nested)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(part for part in first["loc"] if isinstance(part, str))
        value, where = given[name]
        raise InputError(f"bad setting {name} = {value!r} {where}: {first['msg']}") from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): check --config") from error
    except (UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8 ({error}): correct it") from error


def setting_names(section: type[BaseModel] = Settings) -> Iterator[str]:
    """Each setting, as `face.region`."""
    for name, field in section.model_fields.items():
        if isinstance(field.default_factory, type) and issubclass(field.default_factory, _Section):
            yield from (f"{name}.{inner}" for inner in setting_names(field.default_factory))
        else:
            yield name


def _flatten(table: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", leaf) for inner, leaf in _flatten(value))
        else:
            yield key, value


def check_known(name: str, known: list[str], where: str) -> None:
    """Refuse an unknown setting, and suggest the nearest known one."""
    if name not in known:
        nearest = difflib.get_close_matches(name, known, n=1, cutoff=0.6)
        fix = f"did you mean {nearest[0]}?" if nearest else f"use one of {', '.join(known)}"
        raise InputError(f"unknown setting {name} {where}: {fix}")
