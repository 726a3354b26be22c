"""A small network that guides the forest. It is used in fitting only, and is not shipped."""

from itertools import pairwise

import numpy as np

from driver_monitor.arrays import Floats
from driver_monitor.expression.forest import softmax
from driver_monitor.training.descent import descend

_BATCH = 256
_PEAK_RATE = 5e-3
_DECAY = 0.05


class Teacher:
    """A ReLU network on standardised features, fitted with AdamW."""

    def __init__(
        self, features: Floats, targets: Floats, hidden: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        self._mean, self._spread = features.mean(axis=0), features.std(axis=0) + np.float32(1e-6)
        sizes = list(pairwise((features.shape[1], *hidden, targets.shape[1])))
        self._weights = [rng.normal(0, size[0] ** -0.5, size).astype(np.float32) for size in sizes]
        self._biases = [np.zeros(size[1], np.float32) for size in sizes]

        def gradients() -> list[Floats]:
            rows = rng.integers(len(features), size=_BATCH)
            return self._gradients(features[rows], targets[rows])

        steps = max(500, len(features) // 75)
        descend([*self._weights, *self._biases], gradients, steps, _PEAK_RATE, _DECAY)

    def __call__(self, features: Floats) -> Floats:
        """Probabilities, shape (samples, classes)."""
        return softmax(self._layers(features)[-1])

    @property
    def directions(self) -> Floats:
        """The first layer's weights on the plain features, shape (features, units)."""
        return self._weights[0] / self._spread[:, None]  # type: ignore[no-any-return]

    def _layers(self, features: Floats) -> list[Floats]:
        layers = [(features - self._mean) / self._spread]
        for weights, biases in zip(self._weights, self._biases, strict=True):
            output = layers[-1] @ weights + biases
            layers.append(output if weights is self._weights[-1] else np.maximum(output, 0))
        return layers

    def _gradients(self, features: Floats, targets: Floats) -> list[Floats]:
        *inputs, scores = self._layers(features)
        error = (softmax(scores) - targets) / len(features)
        of_weights: list[Floats] = []
        of_biases: list[Floats] = []
        for layer, weights in zip(inputs[::-1], self._weights[::-1], strict=True):
            of_weights.insert(0, layer.T @ error)
            of_biases.insert(0, error.sum(axis=0))
            error = error @ weights.T * (layer > 0)
        return of_weights + of_biases
