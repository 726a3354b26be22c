"""A large pretrained network that labels the small ones' batches. It is not shipped."""

from torch import Tensor, nn
from torch.nn import functional

from driver_monitor.errors import InputError
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.training.cnn.networks import Net, middle

_BACKBONE_RATE, _HEAD_RATE = 8e-5, 1e-3
_SIDE_PX = 112
_IMAGENET_MEAN, _IMAGENET_SPREAD = 114.0, 58.0


class Teacher(Net):
    """An image backbone from Hugging Face or from a folder, with a new last layer."""

    def __init__(self, name: str) -> None:
        super().__init__()
        from transformers import AutoModel

        try:
            self.backbone = AutoModel.from_pretrained(name, use_safetensors=True)
            width = self.learned(next(self.parameters()).new_zeros(2, 3, _SIDE_PX, _SIDE_PX), None)
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise InputError(
                f"cannot use the teacher {name} ({error}): name an image model such as "
                "facebook/dinov2-small, or its folder"
            ) from error
        self.head = nn.Linear(width.shape[1], len(EMOTIONS))
        nn.init.zeros_(self.head.weight)

    def rates(self, rate: float) -> list[tuple[nn.Module, float]]:
        """The recipe's rate would wipe out what the backbone knows."""
        return [(self.backbone, _BACKBONE_RATE), (self.head, _HEAD_RATE)]

    def prepare(self, patches: Tensor, marks: Tensor | None) -> Tensor:
        """Enlarged, and with three equal colours."""
        images = functional.interpolate(middle(patches, 56), _SIDE_PX, mode="bilinear")
        return ((images - _IMAGENET_MEAN) / _IMAGENET_SPREAD).expand(-1, 3, -1, -1)

    def learned(self, images: Tensor, marks: Tensor | None) -> Tensor:
        """The backbone's summary of each image."""
        features: Tensor = self.backbone(pixel_values=images).pooler_output.flatten(1)
        return features
