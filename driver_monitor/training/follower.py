"""Fits the follower on its own mistakes.

Each view keeps the landmarks that the network last gave it. When it is drawn again they are pushed
off, as if the face had moved and changed, and the network must find the true ones. Since no start
is made from the truth, it cannot learn to trust its start and stay put.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from driver_monitor.arrays import Floats, Grey, Integers, Points
from driver_monitor.face.crop import BOX_CENTRE, BOX_PX, CROP_PX, resample
from driver_monitor.face.geometry import LANDMARKS, as_pairs, upright
from driver_monitor.face.measures import Measures
from driver_monitor.face.predictor import BOX_CORNER
from driver_monitor.training.cnn.loop import minimise
from driver_monitor.training.landmarks import IMPORTANCE, draw_views

# Every other point of the jaw, the brows and the lips, some of the nose's, and all of the eyes'.
_POINTS = np.r_[0:17:2, 17:22:2, 22:27:2, 27, 30, 31:36:2, 36:48, 48:67:2, 51, 57]
_GRID = np.array([-12, -7, -3, -1, 1, 3, 7, 12])  # In pixels: dense near a point, to place it.
_OFFSETS = as_pairs((_GRID + 1j * _GRID[:, None]).ravel()).astype(np.float32)
_WIDTHS = len(_OFFSETS), 64, 48, 8
_HIDDEN, _LINEAR = 112, 40  # Some hidden units have no floor, and start as the shapes' main modes.
_NO_FLOOR = -1e5
_OWN_LEVEL, _GREY_SPAN, _SHAPE_SPAN = 0.8, 24.0, 8.0  # How the inputs are centred and scaled.

_VIEW_JITTERS = 0.1, 0.25, 0.5
# Only calm mouths are covered, so that a hidden one is taken for calm. The average one smiles.
_CALM_GAP, _CALM_WIDTH, _COVERED_SHARE = 0.07, 0.82, 0.5
_MAX_SHIFT_PX, _MAX_TURN, _MAX_CHANGE = 8.0, 0.07, 0.8
_MOVED_SHARE, _CHANGED_SHARE, _RESTARTED_SHARE = 0.6, 0.5, 0.05
_LOST_PX = 2.0  # From this mean error on, a view counts less and less.
_BATCH, _RATE, _MUON_RATE, _DECAY = 256, 4e-3, 6e-3, 0.01


def fit_follower(
    faces: Sequence[tuple[Grey, Points]], views: int, steps: int, seed: int
) -> dict[str, NDArray[Any]]:
    """The follower's arrays, from pictures with their landmarks."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    crops, in_box = draw_views(faces, views, _VIEW_JITTERS, rng)
    truth = (in_box * BOX_PX + BOX_CORNER).astype(np.complex64)
    for crop, face in zip(crops, map(Measures.of, truth), strict=True):
        is_calm = face.lip_gap < _CALM_GAP and face.mouth_width < _CALM_WIDTH
        if is_calm and rng.random() < _COVERED_SHARE:
            _cover(crop, crops[rng.integers(views)], rng)
    mean, shapes = truth.mean(axis=0), upright(truth) * BOX_PX
    network, latest = _Network(truth), np.tile(mean, (views, 1))

    def attempt() -> tuple[Tensor, Tensor]:
        rows = rng.integers(views, size=_BATCH)
        starts = latest[rows] + _pushes(shapes, rng)
        starts[rng.random(_BATCH) < _RESTARTED_SHARE] = mean
        centres = as_pairs(starts[:, _POINTS]).round().astype(np.float32)
        inside = (_to_index(centres)[..., None] + _to_index(_OFFSETS)).clip(0, CROP_PX**2 - 1)
        pixels = crops.take(inside + rows[:, None, None] * CROP_PX**2)
        placed = network(torch.from_numpy(pixels).float(), torch.from_numpy(centres))
        latest[rows] = placed.detach().numpy().view(np.complex64)
        return placed, torch.from_numpy(truth[rows].view(np.float32))

    minimise(network, attempt, steps, _RATE, _DECAY, _MUON_RATE, _loss)
    return network.arrays()


def _to_index(pairs: Floats) -> Integers:
    """Whole x and y, shape (..., 2), as places in a flat crop."""
    return (pairs[..., 0] + CROP_PX * pairs[..., 1]).astype(np.intp)


def _cover(crop: Grey, other: Grey, rng: np.random.Generator) -> None:
    """Hide a part of a face, mostly a lower one, behind an enlarged piece of another picture.

    Without this, the lips settle on the edge of a hand or a cup, and seem to smile.
    """
    step = rng.uniform(0.1, 0.5) * np.exp(1j * rng.uniform(0, 2 * np.pi))
    piece = resample(other, complex(*rng.uniform(0, CROP_PX, 2)), step, CROP_PX).astype(np.float32)
    piece = (piece - piece.mean()) * rng.uniform(0, 1) + rng.normal(128, 55)
    piece += cv2.blur(rng.standard_normal(crop.shape, np.float32), (3, 3)) * rng.uniform(0, 20)
    middle = BOX_CENTRE + BOX_PX * complex(rng.normal(0, 0.15), rng.normal(0.35, 0.15))
    sides = BOX_PX * rng.uniform(0.3, 1.2), BOX_PX * rng.uniform(0.25, 0.8)
    outline = (middle.real, middle.imag), sides, rng.normal(0, 30)
    hidden = cv2.blur(cv2.ellipse(np.zeros_like(piece), outline, (1,), -1), (3, 3))
    crop[:] = (crop + hidden * (piece - crop)).clip(0, 255)


def _pushes(shapes: Points, rng: np.random.Generator) -> Points:
    """For a batch, what may happen between two frames: a shift, a turn and another expression."""

    def amounts(share: float) -> Floats:
        return (rng.random((_BATCH, 1)) < share) * rng.random((_BATCH, 1))

    one, other, third = shapes[rng.integers(len(shapes), size=(3, _BATCH))]
    shift, turn = rng.normal(0, 0.5**0.5, (2, _BATCH, 2)).view(complex)
    moves = _MAX_SHIFT_PX * shift + _MAX_TURN * turn * third
    changes = _MAX_CHANGE * (one - other)
    pushes: Points = moves * amounts(_MOVED_SHARE) + changes * amounts(_CHANGED_SHARE)
    return pushes


def _loss(placed: Tensor, truth: Tensor) -> Tensor:
    distances = ((placed - truth).view(-1, LANDMARKS, 2).square().sum(2) + 0.05).sqrt()
    return (distances @ torch.from_numpy(IMPORTANCE / IMPORTANCE.sum()) + _LOST_PX).log().mean()


class _Network(nn.Module):
    """`Follower`'s layers, on inputs that are centred and scaled."""

    def __init__(self, truth: Points) -> None:
        super().__init__()
        self.shared = nn.ModuleList(
            nn.Linear(before, after, bias=False) for before, after in pairwise(_WIDTHS)
        )
        # Each point has biases of its own, by which the shared layers tell an eye from a lip.
        self.biases = nn.ParameterList(torch.zeros(len(_POINTS) * n) for n in _WIDTHS[1:-1])
        self.hidden = nn.Linear(len(_POINTS) * (_WIDTHS[-1] + 2), _HIDDEN)
        self.output = nn.Linear(_HIDDEN, 2 * LANDMARKS)
        self._floor = torch.tensor([_NO_FLOOR] * _LINEAR + [0.0] * (_HIDDEN - _LINEAR))
        flat = torch.from_numpy(truth.view(np.float32))
        self._mean = flat.mean(0)
        self._mean_centres = self._mean.view(-1, 2)[_POINTS.tolist()].flatten()
        spread = flat - self._mean
        modes = torch.linalg.eigh(spread.T @ spread)[1][:, -_LINEAR:]
        with torch.no_grad():  # At first, it gives back the shape that it was given.
            for weights in self.shared.parameters():
                nn.init.kaiming_normal_(weights)
            self.hidden.weight.mul_(0.2)
            self.hidden.weight[:_LINEAR, -2 * len(_POINTS) :] = 0.9 * torch.linalg.pinv(
                modes.reshape(LANDMARKS, 2, -1)[_POINTS].flatten(0, 1), rtol=0.15
            )
            self.output.weight.mul_(0.1)[:, :_LINEAR] = modes
            self.output.bias.zero_()

    def forward(self, pixels: Tensor, centres: Tensor) -> Tensor:
        level = _OWN_LEVEL * pixels.mean(2, keepdim=True) + (1 - _OWN_LEVEL) * 128
        values = (pixels - level) / _GREY_SPAN
        for layer, bias in zip(self.shared, self.biases, strict=False):
            values = (layer(values) + bias.view(len(_POINTS), -1)).relu_()
        shape = (centres.flatten(1) - self._mean_centres) / _SHAPE_SPAN
        hidden = self.hidden(torch.cat([self.shared[-1](values).flatten(1), shape], 1))
        placed: Tensor = self.output(hidden.maximum(self._floor)) * _SHAPE_SPAN + self._mean
        return placed

    @torch.no_grad()
    def arrays(self) -> dict[str, NDArray[Any]]:
        """The same function on plain inputs, and without biases.

        relu(z + b) is max(z, -b) + b, so each b becomes a floor and is carried into the next.
        """
        weights = [one.T.clone() for one in self.shared.parameters()]
        carried = -(1 - _OWN_LEVEL) * 128 / _GREY_SPAN * weights[0].sum(0)
        weights[0] = (weights[0] - _OWN_LEVEL * weights[0].mean(0)) / _GREY_SPAN
        named = {f"weights{index}": one for index, one in enumerate(weights)}
        for index, bias in enumerate(self.biases):
            carried = carried + bias.view(len(_POINTS), -1)
            named[f"floor{index}"], carried = -carried, carried @ weights[index + 1]
        hidden = self.hidden.weight.clone()
        hidden[:, carried.numel() :] /= _SHAPE_SPAN
        carried = self.hidden.bias + hidden @ torch.cat([carried.flatten(), -self._mean_centres])
        named |= {
            "hidden": hidden,
            "hidden_floor": self._floor - carried,
            "output": self.output.weight * _SHAPE_SPAN,
            "output_bias": self.output(carried) * _SHAPE_SPAN + self._mean,
        }
        arrays = {name: one.contiguous().numpy() for name, one in named.items()}
        return arrays | {"points": _POINTS, "offsets": _OFFSETS}
