"""How a forest is fitted: our recipe, and the paper's."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from driver_monitor.config import check_known
from driver_monitor.errors import InputError
from driver_monitor.expression.trees import MAX_DEPTH


class Recipe(BaseModel):
    """The defaults fit the shipped model. `docs/training.md` describes each field."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    hierarchy: bool = True
    criterion: Literal["entropy", "similarity"] = "entropy"
    trees: int = Field(default=170, ge=1, le=2000)
    max_depth: int = Field(default=6, ge=1, le=MAX_DEPTH)
    max_leaves: int = Field(default=48, ge=2, le=100_000)
    candidates: int = Field(default=8, ge=1, le=4096)
    min_accuracy: float = Field(default=0.5, ge=0, le=1)
    ratio_weight: float = Field(default=0.4, ge=0, le=1)

    views: int = Field(default=3, ge=0, le=64)
    draws: int = Field(default=300_000, ge=0)
    identity_noise: float = Field(default=0.5, ge=0)
    source_balance: float = Field(default=0.85, ge=0, le=1)
    class_balance: float = Field(default=0.35, ge=0, le=1)
    combinations: int = Field(default=64, ge=0, le=1024)
    distil: bool = True
    refine: bool = True
    calibrate: bool = True


RECIPES = {
    "default": Recipe(),
    "paper": Recipe(
        criterion="similarity",
        trees=200,
        max_depth=20,
        max_leaves=4096,
        candidates=50,
        views=0,
        identity_noise=0,
        draws=0,
        combinations=0,
        distil=False,
        refine=False,
        calibrate=False,
    ),
}


def load_recipe(name: str, changes: Sequence[str]) -> Recipe:
    """A named recipe, with changes written as `field=value`."""
    fields = RECIPES[name].model_dump()
    for change in changes:
        field, _, value = change.partition("=")
        check_known(field, list(fields), "in --set")
        fields[field] = value
    try:
        return Recipe.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"bad --set {first['loc'][0]}={first['input']}: {first['msg']}") from None
