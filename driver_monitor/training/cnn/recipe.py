"""How each network is fitted. `docs/training.md` describes each field."""

from typing import Literal

from pydantic import Field

from driver_monitor.training.recipe import MixingRecipe


class NetworkRecipe(MixingRecipe):
    """What the networks share."""

    source_balance: float = Field(default=0.5, ge=0, le=1)
    class_balance: float = Field(default=0.2, ge=0, le=1)
    epochs: int = Field(default=40, ge=1)
    tuning_epochs: float = Field(default=4, gt=0)
    tuning_balance: float = Field(default=0.85, ge=0, le=1)
    tuning_variation: float = Field(default=1.5, ge=0, le=2)
    min_steps: int = Field(default=400, ge=2)
    batch: int = Field(default=128, ge=2, le=8192)
    rate: float = Field(default=3e-3, gt=0)
    decay: float = Field(default=0.05, ge=0)
    variation: float = Field(default=1.0, ge=0, le=2)

    def for_tuning(self) -> "NetworkRecipe":
        """The second stage shows a few people often, and so changes their pictures more."""
        changes = {"source_balance": self.tuning_balance, "variation": self.tuning_variation}
        return self.model_copy(update=changes)


class FusedRecipe(NetworkRecipe):
    """Ours."""

    epochs: int = Field(default=70, ge=1)
    linear_share: float = Field(default=0.3, ge=0, le=1)


class SvmRecipe(NetworkRecipe):
    """A network whose last layer gives way to an SVM."""

    svm_faces: int = Field(default=6000, ge=100, le=50_000)
    svm_c: float = Field(default=1.0, gt=0)


class CcnnRecipe(SvmRecipe):
    """With each step of the paper's preprocessing, for its ablation."""

    epochs: int = Field(default=70, ge=1)
    tuning_balance: float = Field(default=0.7, ge=0, le=1)
    tuning_variation: float = Field(default=1.0, ge=0, le=2)
    crop: Literal["eyes", "paper", "none"] = "eyes"
    equalise: bool = True
    gamma: float = Field(default=0.8, gt=0, le=10)


class GlfcnnRecipe(SvmRecipe):
    """The paper's size is 256."""

    batch: int = Field(default=512, ge=2, le=8192)
    size: int = Field(default=40, ge=16, le=256)
    variation: float = Field(default=0.6, ge=0, le=2)
    tuning_variation: float = Field(default=1.0, ge=0, le=2)
