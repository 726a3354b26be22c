"""Muon (Jordan et al. 2024): momentum, with each layer's step as long in every direction.

torch's own takes no convolutions, and computes in bfloat16, which is very slow on many CPUs.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM = 0.95
_STEP_SIZE = 0.2  # The root mean square of AdamW's steps, so that rates and decays compare.
_QUINTIC, _ROUNDS = (3.4445, -4.775, 2.0315), 5


class Muon:
    """Changes layers' weights in place, by their gradients."""

    def __init__(self, layers: Sequence[Tensor], decay: float) -> None:
        self._layers = [(weights, torch.zeros_like(weights)) for weights in layers]
        self._decay = decay

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """One step, with Nesterov's look ahead."""
        for weights, mean in self._layers:
            assert weights.grad is not None
            mean.lerp_(weights.grad, 1 - _MOMENTUM)
            move = evened(weights.grad.lerp(mean, _MOMENTUM).flatten(1))
            length = rate * _STEP_SIZE * math.sqrt(max(move.shape))
            weights.mul_(1 - rate * self._decay).sub_(move.view(weights.shape), alpha=length)


def evened(matrix: Tensor) -> Tensor:
    """The matrix with each singular value near 1, by Newton and Schulz's iteration."""
    first, third, fifth = _QUINTIC
    matrix = matrix / (matrix.square().sum().sqrt() + 1e-7)
    for _ in range(_ROUNDS):
        square = matrix @ matrix.T
        matrix = first * matrix + (third * square + fifth * square @ square) @ matrix
    return matrix
