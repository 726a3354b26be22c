"""What every classifier's recipe has: which faces it is fitted on."""

from typing import Annotated

from msgspec import Meta

from driver_monitor.checked import Checked, NonNegative, Share


class Recipe(Checked, frozen=True):
    """`docs/training.md` describes each field."""

    views: Annotated[int, Meta(ge=0, le=64)] = 3
    draws: Annotated[int, Meta(ge=0)] = 300_000
    source_balance: Share = 0.85
    class_balance: Share = 0.35

    def uses_no_smile(self, *, only_smiles: bool) -> bool:
        """Whether it learns from faces of which it is only known that they do not smile."""
        return False


class MixingRecipe(Recipe, frozen=True):
    """One that gives a few people the proportions of many."""

    identity_noise: NonNegative = 0.5
