"""Fits any of the networks: first on the crowd of strangers, then on the named people as well.

The SVM and the calibration come last.
"""

from collections.abc import Sequence
from copy import deepcopy
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from driver_monitor.arrays import Floats, Integers
from driver_monitor.config import OnnxSettings
from driver_monitor.expression.catalogue import ClassifierName
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.network import LANDMARK_INPUTS, Network
from driver_monitor.training.calibration import best_power, hold_out, mostly_strangers
from driver_monitor.training.cnn.batches import Batch, Batches
from driver_monitor.training.cnn.export import Calibrated, export
from driver_monitor.training.cnn.loop import best_device, fast_precision, minimise
from driver_monitor.training.cnn.networks import (
    Ccnn,
    Fused,
    Glfcnn,
    Net,
    WithLinearVote,
    fixed_layer,
)
from driver_monitor.training.cnn.recipe import (
    CcnnRecipe,
    FusedRecipe,
    GlfcnnRecipe,
    NetworkRecipe,
    SvmRecipe,
)
from driver_monitor.training.cnn.svm import Svm
from driver_monitor.training.drawing import Draws, draw_faces, require_two_classes
from driver_monitor.training.examples import Example
from driver_monitor.training.forest.teacher import Teacher
from driver_monitor.training.forest.triplets import choose_triplets
from driver_monitor.training.provenance import describe_model

_CHUNK = 250
_TUNING_RATE = 0.25  # As a share of the first stage's.
_PLATT_STEPS, _PLATT_RATE = 400, 0.05
_NO_TRIPLETS: Integers = np.empty((3, 0), np.intp)


def fit_network(
    kind: ClassifierName, examples: Sequence[Example], recipe: NetworkRecipe, seed: int, jobs: int
) -> Network:
    """The exported network, as the daemon would load it."""
    torch.set_num_threads(jobs)
    model, batch, triplets = train(examples, recipe, seed)
    metadata = describe_model(EMOTIONS, examples, recipe, seed) | {"triplets": triplets.tolist()}
    return Network(export(model, batch, kind, metadata), kind, OnnxSettings())


def train(
    examples: Sequence[Example], recipe: NetworkRecipe, seed: int
) -> tuple[Calibrated, Batch, Integers]:
    """The network before its export, a batch of its inputs, and its triplets."""
    examples, held_out = hold_out(examples, seed)
    require_two_classes([example.sample.target for example in examples])
    base = mostly_strangers(examples)
    network, triplets = pretrain(tuple(base), recipe, seed)

    torch.manual_seed(seed)
    network = deepcopy(network)
    first = set(base)
    others = [example for example in examples if example not in first]
    if others:
        recipe = recipe.for_tuning()
    draws = draw_faces(base + others, recipe, np.random.default_rng(seed))
    batches = Batches(draws, network.needs, triplets, recipe)
    if others:
        _fit_layers(network, batches, recipe.tuning_epochs, _TUNING_RATE * recipe.rate, recipe)
    if isinstance(recipe, SvmRecipe):
        network.head = _fit_svm(network, batches, recipe)
    elif isinstance(recipe, FusedRecipe):
        network = WithLinearVote(network, _fit_linear(draws, triplets, seed), recipe.linear_share)

    targets = np.array([example.sample.target for example in held_out])
    power = best_power(_scores(network, held_out, triplets), targets)
    return Calibrated(network, power), batches(2), triplets


@lru_cache(maxsize=1)
def pretrain(base: tuple[Example, ...], recipe: NetworkRecipe, seed: int) -> tuple[Net, Integers]:
    """The long first stage, and its triplets. Folds of drivers share it."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    draws = draw_faces(base, recipe, rng)
    network = _build(recipe).to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    triplets = _NO_TRIPLETS
    if network.needs == "geometry":
        triplets = choose_triplets(draws.landmarks, draws.targets, rng)
    batches = Batches(draws, network.needs, triplets, recipe)
    _fit_layers(network, batches, recipe.epochs, recipe.rate, recipe)
    return network, triplets


def _build(recipe: NetworkRecipe) -> Net:
    if isinstance(recipe, CcnnRecipe):
        return Ccnn(recipe)
    return Glfcnn(recipe) if isinstance(recipe, GlfcnnRecipe) else Fused()


def _fit_layers(
    network: Net, batches: Batches, epochs: float, rate: float, recipe: NetworkRecipe
) -> None:
    def attempt() -> tuple[Tensor, Tensor]:
        patches, marks, targets = batches(recipe.batch)
        with fast_precision(patches.device):
            return network(patches, marks), targets

    steps = max(recipe.min_steps, int(epochs * batches.images / recipe.batch))
    minimise(network.train(), attempt, steps, rate, recipe.decay)
    network.eval()


def _fit_linear(draws: Draws, triplets: Integers, seed: int) -> nn.Module:
    """Logistic regression on the geometry alone."""
    features = LANDMARK_INPUTS["geometry"](draws.landmarks, triplets)
    model = Teacher(features, draws.targets, (), np.random.default_rng(seed))
    mean = features.mean(axis=0)
    biases = np.log(model(mean)) - mean @ model.directions
    return fixed_layer(model.directions.T, biases).to(best_device())


def _fit_svm(network: Net, batches: Batches, recipe: SvmRecipe) -> nn.Module:
    """An SVM on the network's features, and a layer that turns its decisions into scores.

    That layer is Platt's scaling for all pairs at once, and is fitted on other draws.
    """

    @torch.no_grad()
    def described() -> tuple[Tensor, Tensor]:
        drawn = [batches(_CHUNK) for _ in range(1 + recipe.svm_faces // _CHUNK)]
        features = torch.cat([network.features(batch.patches, batch.marks) for batch in drawn])
        return features.cpu(), torch.cat([batch.targets for batch in drawn]).cpu()

    features, targets = described()
    labels = targets.argmax(1).numpy()
    kernel = "rbf" if isinstance(recipe, CcnnRecipe) else "linear"
    svm = Svm(features.numpy(), labels, kernel, recipe.svm_c)  # type: ignore[arg-type]
    features, targets = described()
    decisions = svm(features)
    platt = nn.Linear(decisions.shape[1], len(EMOTIONS))
    minimise(platt, lambda: (platt(decisions), targets), _PLATT_STEPS, _PLATT_RATE, recipe.decay)
    return nn.Sequential(svm, platt).to(next(network.parameters()).device)


@torch.no_grad()
def _scores(network: Net, examples: Sequence[Example], triplets: Integers) -> Floats:
    """The network's scores for the examples as they are, shape (examples, 7)."""
    device = next(network.parameters()).device
    scores = [np.empty((0, len(EMOTIONS)), np.float32)]
    for start in range(0, len(examples), _CHUNK):
        views = [example.view() for example in examples[start : start + _CHUNK]]
        patches = torch.tensor(np.array([view.patch for view in views]), device=device)
        marks = None
        if network.needs:
            landmarks = np.array([view.landmarks for view in views])
            marks = torch.tensor(LANDMARK_INPUTS[network.needs](landmarks, triplets), device=device)
        scores.append(network(patches[:, None].float(), marks).cpu().numpy())
    return np.concatenate(scores)
