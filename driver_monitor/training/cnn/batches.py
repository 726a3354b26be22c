"""Endless batches of drawn faces, each changed at random on the training device."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from driver_monitor.arrays import Integers
from driver_monitor.expression.network import LANDMARK_INPUTS
from driver_monitor.face.patch import PATCH_PX
from driver_monitor.training.cnn.filters import gaussian
from driver_monitor.training.cnn.loop import best_device
from driver_monitor.training.cnn.recipe import NetworkRecipe
from driver_monitor.training.drawing import Draws, calm_faces

CHUNK = 250  # The faces that a network is given at once, outside of training.


class Batch(NamedTuple):
    """What a network reads, and what it should answer."""

    patches: Tensor  # (faces, 1, 64, 64) grey levels
    marks: Tensor | None
    targets: Tensor  # (faces, 7)
    posed: Tensor  # (faces,) whether its set names its people


class Batches:
    """Draws from a fixed set of faces. torch's global generator makes the choices."""

    def __init__(
        self,
        draws: Draws,
        needs: str | None,
        triplets: Integers,
        recipe: NetworkRecipe,
    ) -> None:
        self.images = len(draws.examples)
        self._recipe, self._needs, self._device = recipe, needs, best_device()
        self._patches = self._put(np.array([example.patches for example in draws.examples]))
        self._origins, self._views = self._put(draws.origins), self._put(draws.views)
        self._targets, self._posed = self._put(draws.targets), self._put(draws.posed)
        self._calm = self._put(calm_faces(np.array([e.sample.target for e in draws.examples])))
        self.has_calm = len(self._calm) > 0
        self._marks = None
        if needs:
            # The eyes must lie where the patch has them. Geometry may take another's proportions.
            seen = np.array([example.landmarks for example in draws.examples])
            landmarks = seen[draws.origins, draws.views] if needs == "eyes" else draws.landmarks
            self._marks = self._put(LANDMARK_INPUTS[needs](landmarks, triplets))

    def __call__(self, size: int) -> Batch:
        """A fresh batch."""
        rows = torch.randint(len(self._origins), (size,), device=self._device)
        patches = self._patches[self._origins[rows], self._views[rows], None].float()
        marks = None if self._marks is None else self._marks[rows]
        posed = self._posed[rows]
        if self.has_calm:
            patches = patches + self._strangers(size) * posed.view(-1, 1, 1, 1)
        flipped = torch.rand(size, 1, 1, device=self._device) < 0.5
        patches = torch.where(flipped[..., None], patches.flip(3), patches)
        if marks is not None and self._needs == "eyes":
            mirror = torch.stack([PATCH_PX - 1 - marks[..., 0], marks[..., 1]], -1).flip(1)
            marks = torch.where(flipped, mirror, marks)
        return Batch(vary(patches, self._recipe.variation), marks, self._targets[rows], posed)

    def _strangers(self, size: int) -> Tensor:
        """Differences of calm faces, which change who a face is and leave its expression."""
        pairs = self._calm[torch.randint(len(self._calm), (2, size), device=self._device)]
        first, second = self._patches[pairs, 0, None].float()
        amounts = torch.rand(size, 1, 1, 1, device=self._device) * self._recipe.identity_noise
        return torch.sub(first, second) * amounts

    def _put(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)


def vary(patches: Tensor, strength: float) -> Tensor:
    """The patches as other landmarks, another face's shape and another camera would give them."""

    def normal(spread: float, *shape: int) -> Tensor:
        shape = shape or (1, 1, 1)
        return torch.randn(len(patches), *shape, device=patches.device) * (spread * strength)

    def sometimes(share: float) -> Tensor:
        return torch.rand(len(patches), 1, 1, 1, device=patches.device) < share * min(strength, 1)

    def smooth(coarse: Tensor) -> Tensor:
        return functional.interpolate(coarse, PATCH_PX, mode="bilinear", align_corners=True)

    steps = torch.linspace(-1, 1, PATCH_PX, device=patches.device)
    x, y = steps.view(1, 1, 1, -1), steps.view(1, 1, -1, 1)
    zoom, roll = 1 + normal(0.04), normal(0.05)
    turned = normal(0.05) * (1 - x * x)  # A turn of the head moves the middle of the face most.
    grid = torch.cat(
        [
            x * (zoom + normal(0.03)) - y * roll + normal(0.03) + turned,
            y * zoom + x * (roll + normal(0.02)) + normal(0.03),
        ],
        1,
    ) + smooth(normal(0.015, 2, 5, 5))
    images = functional.grid_sample(
        patches, grid.permute(0, 2, 3, 1), padding_mode="border", align_corners=True
    )

    spread, mean = torch.std_mean(images, dim=(2, 3), keepdim=True)
    images = images + (images - gaussian(images, 1.5)) * normal(0.6).clamp(min=-1)
    images = ((images.clamp(0, 255) + 20) / 275) ** normal(0.35).exp()
    images = images * smooth(normal(0.2, 1, 4, 4) * sometimes(0.6)).exp()
    # The face stage evens out the brightness and the contrast, so little of their change is left.
    new_spread, new_mean = torch.std_mean(images, dim=(2, 3), keepdim=True)
    images = (images - new_mean) * (spread * normal(0.1).exp() / (new_spread + 1e-6))
    images = images + mean + normal(5) + torch.randn_like(images) * normal(4) * sometimes(0.5)

    hidden = ((x - normal(0.5)).abs() < normal(0.3).abs()) & (
        (y - normal(0.5)).abs() < normal(0.3).abs()
    )
    return torch.where(hidden & sometimes(0.4), mean + normal(50), images).clamp(0, 255)
