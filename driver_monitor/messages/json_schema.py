"""The message's JSON Schema, from which subscribers generate code."""

import json
from typing import Any, get_args

import msgspec

from driver_monitor.expression.emotions import Emotion
from driver_monitor.messages.schema import (
    AttentionLevel,
    DriverState,
    DrowsinessLevel,
    EyeState,
    Origin,
    Status,
)

_CHOICES = Status, Origin, Emotion, EyeState, DrowsinessLevel, AttentionLevel
_IN_ORDER = {frozenset(names): list(names) for names in map(get_args, _CHOICES)}


def json_schema() -> dict[str, Any]:
    """With the message itself at the top, and its parts in `$defs`."""
    _, parts = msgspec.json.schema_components([DriverState])
    parts = json.loads(json.dumps(parts), object_hook=_portable)
    return {**parts.pop("DriverState"), "$defs": parts}


def _portable(node: dict[str, Any]) -> dict[str, Any]:
    if "enum" in node:  # msgspec sorts the names, which would scramble a generated enum's levels.
        node.update(enum=_IN_ORDER[frozenset(node["enum"])], type="string")
    if node.get("items") is False:  # To a draft 7 validator, it forbids every item of a tuple.
        del node["items"]
    return node
