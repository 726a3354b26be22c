"""What every classifier's recipe has: which faces it is fitted on."""

from pydantic import BaseModel, ConfigDict, Field


class Recipe(BaseModel):
    """`docs/training.md` describes each field."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    views: int = Field(default=3, ge=0, le=64)
    draws: int = Field(default=300_000, ge=0)
    source_balance: float = Field(default=0.85, ge=0, le=1)
    class_balance: float = Field(default=0.35, ge=0, le=1)

    def uses_no_smile(self, *, only_smiles: bool) -> bool:
        """Whether it learns from faces of which it is only known that they do not smile."""
        return False


class MixingRecipe(Recipe):
    """One that gives a few people the proportions of many."""

    identity_noise: float = Field(default=0.5, ge=0)
