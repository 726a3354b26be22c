"""How each network is fitted. `docs/training.md` describes each field."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from driver_monitor.checked import FieldError, NonNegative, Positive, Share
from driver_monitor.training.recipe import MixingRecipe

_TUNING_RATE = 0.25  # As a share of the first stage's.
_SMALL_BATCH = 256  # The most for a teacher or a head, whose few epochs must make enough steps.
_TEACHER_RATE = 2e-3

Batch = Annotated[int, Meta(ge=2, le=8192)]
Variation = Annotated[float, Meta(ge=0, le=2)]


class NetworkRecipe(MixingRecipe, frozen=True):
    """What the networks share."""

    source_balance: Share = 0.5
    class_balance: Share = 0.2
    epochs: Positive = 40
    tuning_epochs: Positive = 4
    tuning_balance: Share = 0.85
    tuning_variation: Variation = 1.0
    min_steps: Annotated[int, Meta(ge=2)] = 400
    batch: Batch = 128
    rate: Positive = 3e-3
    muon_rate: NonNegative = 0
    decay: NonNegative = 0.05
    variation: Variation = 1.0

    def steps(self, images: int) -> int:
        """The length of a stage on this many images."""
        return max(self.min_steps, int(self.epochs * images / self.batch))

    def for_tuning(self) -> "NetworkRecipe":
        """The recipe of the short second stage, which shows a few people often."""
        return replace(
            self,
            epochs=self.tuning_epochs,
            source_balance=self.tuning_balance,
            variation=self.tuning_variation,
            rate=_TUNING_RATE * self.rate,
            muon_rate=_TUNING_RATE * self.muon_rate,
        )


class FusedRecipe(NetworkRecipe, frozen=True):
    """Ours."""

    epochs: Positive = 70
    batch: Batch = 256
    tuning_epochs: Positive = 12
    muon_rate: NonNegative = 0.015
    appearance_weight: Share = 1.0
    joint_noise: NonNegative = 2.0
    linear_share: Share = 0.1
    teacher_epochs: Annotated[int, Meta(ge=0)] = 0
    shipped_cnn: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shipped_cnn and self.teacher_epochs:
            raise FieldError("shipped_cnn", "that CNN learns no more, so set teacher_epochs=0")

    def for_teacher(self) -> "NetworkRecipe":
        """A teacher's own stage. It starts from learned weights, and so takes gentler steps."""
        batch = min(self.batch, _SMALL_BATCH)
        return replace(
            self, epochs=self.teacher_epochs, rate=_TEACHER_RATE, muon_rate=0, batch=batch
        )

    def for_tuning(self) -> "NetworkRecipe":
        """A new head has nothing to forget, so AdamW keeps its rate."""
        return replace(super().for_tuning(), rate=self.rate, batch=min(self.batch, _SMALL_BATCH))


TAUGHT_FUSED = FusedRecipe(teacher_epochs=40, epochs=520, batch=1024, decay=0.02)


class SvmRecipe(NetworkRecipe, frozen=True):
    """A network whose last layer gives way to an SVM."""

    svm_faces: Annotated[int, Meta(ge=100, le=50_000)] = 6000
    svm_c: Positive = 1.0


class CcnnRecipe(SvmRecipe, frozen=True):
    """With each step of the paper's preprocessing, for its ablation."""

    epochs: Positive = 70
    tuning_balance: Share = 0.7
    crop: Literal["eyes", "paper", "none"] = "eyes"
    equalise: bool = True
    gamma: Annotated[float, Meta(gt=0, le=10)] = 0.8


class GlfcnnRecipe(SvmRecipe, frozen=True):
    """The paper's size is 256."""

    batch: Batch = 512
    size: Annotated[int, Meta(ge=16, le=256)] = 40
    variation: Variation = 0.6
