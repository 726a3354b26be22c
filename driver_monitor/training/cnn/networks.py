"""The three networks. Each takes patches, and perhaps something made from the landmarks."""

from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from driver_monitor.arrays import Floats
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.face.patch import PATCH_PX
from driver_monitor.training.cnn import filters
from driver_monitor.training.cnn.recipe import CcnnRecipe, FusedRecipe, GlfcnnRecipe

# Width, and height above and below the eyes, in halves of the distance between the eyes. The
# paper's crop ends one eye distance below the eyes, which is above most mouths.
_CCNN_CROPS = {"paper": (2.5, 0.8, 2.0), "eyes": (4.0, 1.3, 3.2)}
_CCNN_PX = 48


class Net(nn.Module):
    """`features`, and then a `head` that scores the emotions, which an SVM may replace."""

    needs: ClassVar[str | None] = None  # A key of `LANDMARK_INPUTS`.
    head: nn.Module

    def prepare(self, patches: Tensor, marks: Tensor | None) -> Tensor:
        """The fixed steps, in full precision, from grey levels of shape (faces, 1, 64, 64)."""
        raise NotImplementedError

    def learned(self, images: Tensor, marks: Tensor | None) -> Tensor:
        """The layers before the head."""
        raise NotImplementedError

    def features(self, patches: Tensor, marks: Tensor | None) -> Tensor:
        """What the head reads."""
        with torch.no_grad(), torch.autocast(patches.device.type, enabled=False):
            images = self.prepare(patches, marks)
        return self.learned(images, marks)

    def forward(self, patches: Tensor, marks: Tensor | None = None) -> Tensor:
        """Scores, shape (faces, 7)."""
        scores: Tensor = self.head(self.features(patches, marks))
        return scores


class Appearance(Net):
    """The CNN of `fused`. Its features are the maps of its middle layer."""

    def __init__(self) -> None:
        super().__init__()
        # Whole blocks of 16 channels and strides in place of pooling are what CPUs run fastest.
        # Separable convolutions of the same running time follow a teacher less closely.
        self.layers = nn.Sequential(
            *_convolution(1, 16, size=5, stride=2), *_stage(16, 32), *_stage(32, 64)
        )
        self.head = nn.Sequential(*_stage(64, 96), nn.Flatten(), *scorer(96 * 4 * 3, 48))

    def prepare(self, patches: Tensor, marks: Tensor | None) -> Tensor:
        """The face without the margin."""
        return centred(middle(patches, 56, 48))

    def learned(self, images: Tensor, marks: Tensor | None) -> Tensor:
        """Shape (faces, 64, 7, 6)."""
        maps: Tensor = self.layers(images)
        return maps


class Fused(Net):
    """Ours: a weighted vote of three heads."""

    needs = "geometry"

    def __init__(
        self, appearance: Net, joint: nn.Module, linear: nn.Module, recipe: FusedRecipe
    ) -> None:
        super().__init__()
        self.appearance, self.joint, self.linear, self._recipe = appearance, joint, linear, recipe

    def forward(self, patches: Tensor, marks: Tensor | None = None) -> Tensor:
        """Scores, shape (faces, 7)."""
        assert marks is not None
        maps, share = self.appearance.features(patches, None), self._recipe.linear_share
        own = self.appearance.head(maps) * self._recipe.appearance_weight
        corrected = own + self.joint(joint_features(maps, marks))
        scores: Tensor = corrected * (1 - share) + self.linear(marks) * share
        return scores


class Ccnn(Net):
    """CCNN: the preprocessing of its section 3.1, and the layers of its Table 4."""

    needs = "eyes"

    def __init__(self, recipe: CcnnRecipe) -> None:
        super().__init__()
        self._recipe = recipe
        layers = [*_convolution(1, 32, size=5)]
        for before, after in ((32, 32), (32, 64), (64, 64), (64, 128), (128, 256)):
            layers += [nn.MaxPool2d(2), *_convolution(before, after)]
        self.layers = nn.Sequential(*layers, nn.Flatten())
        self.head = nn.Linear(256, len(EMOTIONS))

    def prepare(self, patches: Tensor, marks: Tensor | None) -> Tensor:
        """Crop, equalise and correct the gamma."""
        assert marks is not None
        recipe = self._recipe
        if recipe.crop == "none":
            images = functional.interpolate(patches, _CCNN_PX, mode="bilinear")
        else:
            images = eye_crop(patches, marks, *_CCNN_CROPS[recipe.crop])
        if recipe.equalise:
            images = filters.equalise(images)
        return centred(255 * (images / 255) ** recipe.gamma)

    def learned(self, images: Tensor, marks: Tensor | None) -> Tensor:
        """The six convolutions."""
        features: Tensor = self.layers(images)
        return features


class Glfcnn(Net):
    """GLFCNN: the filters of its sections 3.1 and 3.3, and the layers of its section 3.4."""

    def __init__(self, recipe: GlfcnnRecipe) -> None:
        super().__init__()
        self._size = recipe.size
        self.layers = nn.Sequential(
            *_convolution(10, 8),
            nn.MaxPool2d(2),
            *_convolution(8, 16),
            nn.MaxPool2d(2),
            *_convolution(16, 32),
            nn.Flatten(),
            nn.Linear(32 * (recipe.size // 4) ** 2, 1000),
            nn.ReLU(),
            nn.Dropout(0.3),
            nn.Linear(1000, len(EMOTIONS)),
        )
        self.head = nn.Identity()

    def prepare(self, patches: Tensor, marks: Tensor | None) -> Tensor:
        """Two Gabor channels and eight of the local binary pattern."""
        images = functional.interpolate(middle(patches, 52, 52), self._size, mode="bilinear")
        images = filters.wiener(filters.equalise(filters.median(filters.gaussian(images))))
        return torch.cat([filters.gabor(images) / 4, filters.local_binary_pattern(images) - 0.5], 1)

    def learned(self, images: Tensor, marks: Tensor | None) -> Tensor:
        """All the layers: the paper's SVM reads the last one's seven outputs."""
        scores: Tensor = self.layers(images)
        return scores


class _Residual(nn.Module):
    """A convolution that is added to its input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.change = nn.Sequential(*_convolution(channels, channels)[:-1])

    def forward(self, images: Tensor) -> Tensor:
        return torch.relu(images + self.change(images))


def middle(patches: Tensor, height: int, width: int) -> Tensor:
    """The rectangle in the middle of each patch."""
    top, left = (PATCH_PX - height) // 2, (PATCH_PX - width) // 2
    return patches[:, :, top : top + height, left : left + width]


def eye_crop(patches: Tensor, eyes: Tensor, width: float, above: float, below: float) -> Tensor:
    """48×48 pixels, laid out by the middles of the eyes, shape (faces, 2, 2)."""
    steps = (torch.arange(_CCNN_PX, device=patches.device) + 0.5) / _CCNN_PX
    columns = ((steps - 0.5) * width).view(1, 1, -1, 1)
    rows = (steps * (above + below) - above).view(1, -1, 1, 1)
    left, right = eyes[:, None, None, 0], eyes[:, None, None, 1]
    across = (right - left) / 2
    down = torch.cat([-across[..., 1:], across[..., :1]], -1)
    grid = ((left + right) / 2 + columns * across + rows * down) * (2 / (PATCH_PX - 1)) - 1
    return functional.grid_sample(patches, grid, padding_mode="border", align_corners=True)


def joint_features(maps: Tensor, geometry: Tensor) -> Tensor:
    """What the joint head of `Fused` reads."""
    return torch.cat([maps.flatten(1), geometry], 1)


def scorer(inputs: int, hidden: int) -> nn.Sequential:
    """One hidden layer, and the emotions' scores."""
    return nn.Sequential(
        nn.Linear(inputs, hidden, bias=False),
        nn.BatchNorm1d(hidden),
        nn.ReLU(inplace=True),
        nn.Linear(hidden, len(EMOTIONS)),
    )


def fixed_layer(weights: Floats, biases: Floats) -> nn.Linear:
    """A dense layer that was fitted elsewhere. `weights` has shape (outputs, inputs)."""
    layer = nn.Linear(weights.shape[1], len(weights))
    layer.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(biases)})
    return layer.requires_grad_(False)


def centred(images: Tensor) -> Tensor:
    """Grey levels as numbers from -2 to 2."""
    return (images - 128) / 64


def _convolution(before: int, after: int, size: int = 3, stride: int = 1) -> list[nn.Module]:
    layer = nn.Conv2d(before, after, size, stride, size // 2, bias=False)
    return [layer, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]


def _stage(before: int, after: int) -> list[nn.Module]:
    return [*_convolution(before, after, stride=2), _Residual(after)]
