"""Large networks that learn the faces first, and then label endless blends of them."""

import os
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from driver_monitor.errors import InputError
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.training.cnn.batches import Batch
from driver_monitor.training.cnn.loop import fast_precision
from driver_monitor.training.cnn.networks import Net, centred

MODELS = "resnet18.a1_in1k", "resnet50.a1_in1k"

_SIDE_PX = 160  # Their filters were learned on larger pictures than a patch.
_BLENDED_SHARE, _MAX_BLEND = 0.6, 0.5


class Teacher(Net):
    """One of timm's networks, which starts from its ImageNet weights."""

    def __init__(self, name: str) -> None:
        super().__init__()
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # Its client reads this as it is imported.
        import timm

        try:
            self.layers = timm.create_model(name, pretrained=True, num_classes=len(EMOTIONS))
        except OSError as error:
            raise InputError(
                f"cannot download timm/{name} ({error}): "
                "connect to Hugging Face, or use --recipe heads"
            ) from error
        self.head = nn.Identity()

    def prepare(self, patches: Tensor, marks: Tensor | None) -> Tensor:
        """Enlarged, with the grey in each colour."""
        images = functional.interpolate(centred(patches), _SIDE_PX, mode="bilinear")
        return images.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)

    def learned(self, images: Tensor, marks: Tensor | None) -> Tensor:
        """All the layers."""
        scores: Tensor = self.layers(images)
        return scores


@torch.no_grad()
def lesson(teachers: Sequence[Net], batch: Batch) -> Batch:
    """The faces, many of them blended with another, and the teachers' answer as their targets.

    No blend comes twice, so a pupil cannot learn them by heart, however long it trains.
    """
    patches = batch.patches
    amounts, chances = torch.rand(2, len(patches), 1, 1, 1, device=patches.device)
    blends = patches.lerp(patches.roll(1, 0), _MAX_BLEND * amounts * (chances < _BLENDED_SHARE))
    with fast_precision(patches.device):
        scores = torch.stack([teacher(blends).float() for teacher in teachers]).mean(0)
    return batch._replace(patches=blends, targets=scores.softmax(1))
