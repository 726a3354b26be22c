"""How a forest is fitted: our recipe, and the paper's."""

from typing import Annotated, Literal

from msgspec import Meta

from driver_monitor.checked import NonNegative, Share
from driver_monitor.expression.trees import MAX_DEPTH
from driver_monitor.training.recipe import MixingRecipe


class ForestRecipe(MixingRecipe, frozen=True):
    """The defaults fit the shipped model. `docs/training.md` describes each field."""

    identity_noise: NonNegative = 0.2
    source_balance: Share = 1.0
    class_balance: Share = 0.5

    hierarchy: bool = True
    criterion: Literal["entropy", "similarity"] = "entropy"
    symmetric: bool = True
    trees: Annotated[int, Meta(ge=1, le=2000)] = 160
    max_depth: Annotated[int, Meta(ge=1, le=MAX_DEPTH)] = 6
    max_leaves: Annotated[int, Meta(ge=2, le=100_000)] = 64
    candidates: Annotated[int, Meta(ge=1, le=4096)] = 2
    min_accuracy: Share = 0.5
    ratio_weight: Share = 0.4

    combinations: Annotated[int, Meta(ge=0, le=1024)] = 64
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
