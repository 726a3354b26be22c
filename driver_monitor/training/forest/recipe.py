"""How a forest is fitted: our recipe, and the paper's."""

from typing import Literal

from pydantic import Field

from driver_monitor.expression.trees import MAX_DEPTH
from driver_monitor.training.recipe import MixingRecipe


class ForestRecipe(MixingRecipe):
    """The defaults fit the shipped model. `docs/training.md` describes each field."""

    identity_noise: float = Field(default=0.2, ge=0)
    source_balance: float = Field(default=1.0, ge=0, le=1)
    class_balance: float = Field(default=0.5, ge=0, le=1)

    hierarchy: bool = True
    criterion: Literal["entropy", "similarity"] = "entropy"
    symmetric: bool = True
    trees: int = Field(default=160, ge=1, le=2000)
    max_depth: int = Field(default=6, ge=1, le=MAX_DEPTH)
    max_leaves: int = Field(default=64, ge=2, le=100_000)
    candidates: int = Field(default=2, ge=1, le=4096)
    min_accuracy: float = Field(default=0.5, ge=0, le=1)
    ratio_weight: float = Field(default=0.4, ge=0, le=1)

    combinations: int = Field(default=64, ge=0, le=1024)
    distil: bool = True
    refine: bool = True
    calibrate: bool = True


PAPER_FOREST = ForestRecipe(
    criterion="similarity",
    symmetric=False,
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
)
