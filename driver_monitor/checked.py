"""The base of settings and recipes: named values that are checked against their annotations."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec import inspect as kinds

from driver_monitor.errors import InputError

Share = Annotated[float, Meta(ge=0, le=1)]
NonNegative = Annotated[float, Meta(ge=0)]
Positive = Annotated[float, Meta(gt=0)]

_SWITCHES = {
    **dict.fromkeys(("yes", "y", "on", "t"), True),
    **dict.fromkeys(("no", "n", "off", "f"), False),
}
_BOUNDS = {"gt": "over", "ge": "at least", "lt": "under", "le": "at most"}


class FieldError(InputError, ValueError):
    """A value that cannot be used. `name` is dotted, and empty if several values disagree."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"bad {self.name or 'values'}: {self.reason}"


class Checked(Struct, frozen=True):
    """A value may also be given as text, as a variable holds it, and a section as a mapping."""

    def __post_init__(self) -> None:
        for name, annotation, kind in _fields(type(self)):
            try:
                value = _plain(getattr(self, name), kind)
                value = msgspec.convert(value, annotation, strict=False)
            except FieldError as inner:
                raise FieldError(f"{name}.{inner.name}".rstrip("."), inner.reason) from None
            except ValueError:
                raise FieldError(name, f"give {_wanted(kind)}") from None
            msgspec.structs.force_setattr(self, name, value)

    def as_dict(self) -> dict[str, Any]:
        """The values, in the types that JSON has."""
        values: dict[str, Any] = msgspec.to_builtins(self, enc_hook=str)
        return values


@cache
def _fields(section: type[Struct]) -> list[tuple[str, Any, kinds.Type]]:
    fields = msgspec.structs.fields(section)
    described = kinds.multi_type_info([field.type for field in fields])
    return [(field.name, field.type, kind) for field, kind in zip(fields, described, strict=True)]


def _plain(value: Any, kind: kinds.Type) -> object:
    """msgspec takes no NumPy number, and only such text as JSON would have."""
    value = value.tolist() if hasattr(value, "tolist") else value
    match kind, value:
        case kinds.UnionType(types=[inner, _]), _:
            return _plain(value, inner)
        case kinds.StructType(cls=section), Mapping():
            if unknown := [name for name in value if name not in section.__struct_fields__]:
                raise FieldError(unknown[0], f"use one of {', '.join(section.__struct_fields__)}")
            return section(**value)
        case kinds.TupleType(), str():
            return _plain(value.strip("[]() ").split(","), kind)
        case kinds.TupleType(), list() | tuple():
            return list(map(_plain, value, kind.item_types)) + list(value[len(kind.item_types) :])
        case kinds.IntType() | kinds.FloatType() | kinds.LiteralType([int(), *_]), str() | float():
            if not math.isfinite(number := float(value)):
                raise ValueError(number)
            return int(number) if number.is_integer() else number
        case kinds.BoolType(), str():
            return _SWITCHES.get(value.lower(), value)
        case kinds.StrType(), str():
            value.encode()  # A file's name may hold bytes that no message or report can.
        case kinds.CustomType(), str():
            return Path(value)
    return value


def _wanted(kind: kinds.Type) -> str:
    match kind:
        case kinds.UnionType(types=[inner, _]):
            return _wanted(inner)
        case kinds.IntType() | kinds.FloatType():
            limits = [(words, getattr(kind, bound)) for bound, words in _BOUNDS.items()]
            span = " and ".join(f"{words} {limit}" for words, limit in limits if limit is not None)
            number = "a whole number" if isinstance(kind, kinds.IntType) else "a number"
            return f"{number} ({span})" if span else number
        case kinds.TupleType():
            items = [_wanted(item) for item in kind.item_types]
            each = f"each {items[0]}" if len(set(items)) == 1 else f"in turn {', '.join(items)}"
            return f"a list of {len(items)}, {each}"
        case kinds.LiteralType():
            return f"one of {', '.join(map(repr, kind.values))}"
        case kinds.BoolType():
            return "true or false"
        case kinds.VarTupleType():
            return "a list of words, each in quotes"
        case kinds.StructType():
            return "a mapping of its settings"
    return "some text, in UTF-8"
