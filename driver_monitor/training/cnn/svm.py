"""Fits a one-against-one SVM with scikit-learn, and turns it into layers of the network."""

from itertools import combinations
from typing import Literal

import numpy as np
from sklearn.svm import SVC
from torch import Tensor, nn

from driver_monitor.arrays import Floats, Integers
from driver_monitor.training.cnn.networks import fixed_layer

Kernel = Literal["linear", "rbf"]


class Svm(nn.Module):
    """From features to the decision value of each pair of classes."""

    def __init__(self, features: Floats, labels: Integers, kernel: Kernel, c: float) -> None:
        super().__init__()
        self._gamma = float(1 / (features.var(axis=0).sum() + 1e-9))
        self.fitted = SVC(C=c, kernel=kernel, gamma=self._gamma, decision_function_shape="ovo")
        self.fitted.fit(features, labels)
        vectors, weights = self.fitted.support_vectors_, _pair_weights(self.fitted)
        if kernel == "linear":
            self.distances, weights = None, weights @ vectors
        else:
            # −γ|x − v|² is a dense layer on x, less γ|x|².
            self.distances = fixed_layer(
                2 * self._gamma * vectors, -self._gamma * (vectors**2).sum(1)
            )
        self.decisions = fixed_layer(weights, self.fitted.intercept_)

    def forward(self, features: Tensor) -> Tensor:
        """Shape (faces, pairs)."""
        if self.distances is not None:
            own = self._gamma * (features * features).sum(1, keepdim=True)
            features = (self.distances(features) - own).exp()
        decisions: Tensor = self.decisions(features)
        return decisions


def _pair_weights(svm: SVC) -> Floats:
    """Each support vector's weight in each pair's decision, from libsvm's packed form."""
    owners = np.repeat(np.arange(len(svm.classes_)), svm.n_support_)
    return np.array(
        [
            svm.dual_coef_[second - 1] * (owners == first)
            + svm.dual_coef_[first] * (owners == second)
            for first, second in combinations(range(len(svm.classes_)), 2)
        ]
    )
