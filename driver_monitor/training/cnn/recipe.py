"""How each network is fitted. `docs/training.md` describes each field."""

from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from driver_monitor.training.recipe import MixingRecipe

_TUNING_RATE = 0.25  # As a share of the first stage's.
_SMALL_BATCH = 256  # The most for a teacher or a head, whose few epochs must make enough steps.
_TEACHER_RATE = 2e-3


class NetworkRecipe(MixingRecipe):
    """What the networks share."""

    source_balance: float = Field(default=0.5, ge=0, le=1)
    class_balance: float = Field(default=0.2, ge=0, le=1)
    epochs: int = Field(default=40, ge=1)
    tuning_epochs: float = Field(default=4, gt=0)
    tuning_balance: float = Field(default=0.85, ge=0, le=1)
    tuning_variation: float = Field(default=1.0, ge=0, le=2)
    min_steps: int = Field(default=400, ge=2)
    batch: int = Field(default=128, ge=2, le=8192)
    rate: float = Field(default=3e-3, gt=0)
    muon_rate: float = Field(default=0, ge=0)
    decay: float = Field(default=0.05, ge=0)
    variation: float = Field(default=1.0, ge=0, le=2)

    def steps(self, images: int) -> int:
        """The length of a stage on this many images."""
        return max(self.min_steps, int(self.epochs * images / self.batch))

    def for_tuning(self) -> "NetworkRecipe":
        """The recipe of the short second stage, which shows a few people often."""
        changes = {
            "epochs": self.tuning_epochs,
            "source_balance": self.tuning_balance,
            "variation": self.tuning_variation,
            "rate": _TUNING_RATE * self.rate,
            "muon_rate": _TUNING_RATE * self.muon_rate,
        }
        return self.model_copy(update=changes)


class FusedRecipe(NetworkRecipe):
    """Ours."""

    epochs: int = Field(default=70, ge=1)
    batch: int = Field(default=256, ge=2, le=8192)
    tuning_epochs: float = Field(default=12, gt=0)
    muon_rate: float = Field(default=0.015, ge=0)
    appearance_weight: float = Field(default=1.0, ge=0, le=1)
    joint_noise: float = Field(default=2.0, ge=0)
    linear_share: float = Field(default=0.1, ge=0, le=1)
    teacher_epochs: int = Field(default=0, ge=0)
    shipped_cnn: bool = False

    @field_validator("shipped_cnn")
    @classmethod
    def _needs_no_teacher(cls, shipped: bool, others: ValidationInfo) -> bool:
        if shipped and others.data.get("teacher_epochs"):
            raise ValueError("that CNN learns no more, so set teacher_epochs=0")
        return shipped

    def for_teacher(self) -> "NetworkRecipe":
        """A teacher's own stage. It starts from learned weights, and so takes gentler steps."""
        changes = {"epochs": self.teacher_epochs, "rate": _TEACHER_RATE, "muon_rate": 0}
        return self.model_copy(update=changes | {"batch": min(self.batch, _SMALL_BATCH)})

    def for_tuning(self) -> "NetworkRecipe":
        """A new head has nothing to forget, so AdamW keeps its rate."""
        changes = {"rate": self.rate, "batch": min(self.batch, _SMALL_BATCH)}
        return super().for_tuning().model_copy(update=changes)


TAUGHT_FUSED = FusedRecipe(teacher_epochs=40, epochs=520, batch=1024, decay=0.02)


class SvmRecipe(NetworkRecipe):
    """A network whose last layer gives way to an SVM."""

    svm_faces: int = Field(default=6000, ge=100, le=50_000)
    svm_c: float = Field(default=1.0, gt=0)


class CcnnRecipe(SvmRecipe):
    """With each step of the paper's preprocessing, for its ablation."""

    epochs: int = Field(default=70, ge=1)
    tuning_balance: float = Field(default=0.7, ge=0, le=1)
    crop: Literal["eyes", "paper", "none"] = "eyes"
    equalise: bool = True
    gamma: float = Field(default=0.8, gt=0, le=10)


class GlfcnnRecipe(SvmRecipe):
    """The paper's size is 256."""

    batch: int = Field(default=512, ge=2, le=8192)
    size: int = Field(default=40, ge=16, le=256)
    variation: float = Field(default=0.6, ge=0, le=2)
