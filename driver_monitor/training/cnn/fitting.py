"""Fits any of the networks: first on the crowd of strangers, then on the named people as well.

A new head and the calibration come last.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from driver_monitor.arrays import Floats, Integers
from driver_monitor.config import OnnxSettings
from driver_monitor.expression.catalogue import ClassifierName
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.network import LANDMARK_INPUTS, Network
from driver_monitor.training.calibration import best_power, hold_out, mostly_strangers
from driver_monitor.training.cnn.batches import CHUNK, Batch, Batches
from driver_monitor.training.cnn.export import Calibrated, export
from driver_monitor.training.cnn.heads import fit_joint, fit_linear, fit_svm
from driver_monitor.training.cnn.loop import best_device, fast_precision, minimise
from driver_monitor.training.cnn.networks import (
    Appearance,
    Ccnn,
    Fused,
    Glfcnn,
    Net,
)
from driver_monitor.training.cnn.recipe import (
    CcnnRecipe,
    FusedRecipe,
    GlfcnnRecipe,
    NetworkRecipe,
    SvmRecipe,
)
from driver_monitor.training.cnn.shipped import LEARNED_FROM, require_every_emotion, shipped_cnn
from driver_monitor.training.drawing import draw_faces, require_two_classes
from driver_monitor.training.examples import Example
from driver_monitor.training.forest.triplets import choose_triplets
from driver_monitor.training.provenance import describe_model

_NO_TRIPLETS: Integers = np.empty((3, 0), np.intp)

_Draw = Callable[[int], Batch]


def fit_network(
    kind: ClassifierName, examples: Sequence[Example], recipe: NetworkRecipe, seed: int, jobs: int
) -> Network:
    """The exported network, as the daemon would load it."""
    torch.set_num_threads(jobs)
    inherited = []
    if isinstance(recipe, FusedRecipe) and recipe.shipped_cnn:
        require_every_emotion(examples)
        inherited = [LEARNED_FROM]
    model, batch, triplets = train(examples, recipe, seed)
    metadata = describe_model(EMOTIONS, examples, recipe, seed, inherited)
    metadata["triplets"] = triplets.tolist()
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
    network, rng = deepcopy(network), np.random.default_rng(seed)
    first = set(base)
    others = [example for example in examples if example not in first]
    tuning = recipe.for_tuning()
    draws = draw_faces(base + others, tuning if others else recipe, rng)
    if isinstance(tuning, FusedRecipe):
        batches = Batches(draws, Fused.needs, triplets, tuning)
        joint = fit_joint(network, batches, tuning)
        network = Fused(network, joint, fit_linear(draws, triplets, seed), tuning)
    else:
        assert isinstance(tuning, SvmRecipe)
        batches = Batches(draws, network.needs, triplets, tuning if others else recipe)
        if others:
            _fit_layers(network, batches, batches.images, tuning)
        network.head = fit_svm(network, batches, tuning)

    targets = np.array([example.sample.target for example in held_out])
    power = best_power(_scores(network, held_out, triplets), targets)
    return Calibrated(network, power), batches(2), triplets


@lru_cache(maxsize=1)
def pretrain(base: tuple[Example, ...], recipe: NetworkRecipe, seed: int) -> tuple[Net, Integers]:
    """The long first stage, and its triplets. Folds of drivers share it."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    draws = draw_faces(base, recipe, rng)
    network = _on_device(_build(recipe))
    triplets = _NO_TRIPLETS
    if isinstance(recipe, FusedRecipe):
        triplets = choose_triplets(draws.landmarks, draws.targets, rng)
        if recipe.shipped_cnn:
            return network, triplets
    batches = Batches(draws, network.needs, triplets, recipe)
    _fit_layers(network, _lessons(batches, recipe), batches.images, recipe)
    return network, triplets


def _lessons(batches: Batches, recipe: NetworkRecipe) -> _Draw:
    """The batches, as teachers label them if the recipe has any."""
    if not (isinstance(recipe, FusedRecipe) and recipe.teacher_epochs):
        return batches
    from driver_monitor.training.cnn.teacher import MODELS, Teacher, lesson

    teachers = [_on_device(Teacher(name)) for name in MODELS]
    for teacher in teachers:
        _fit_layers(teacher, batches, batches.images, recipe.for_teacher())
    return lambda size: lesson(teachers, batches(size))


def _on_device(network: Net) -> Net:
    return network.to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


def _build(recipe: NetworkRecipe) -> Net:
    if isinstance(recipe, CcnnRecipe):
        return Ccnn(recipe)
    if isinstance(recipe, FusedRecipe):
        return shipped_cnn() if recipe.shipped_cnn else Appearance()
    assert isinstance(recipe, GlfcnnRecipe)
    return Glfcnn(recipe)


def _fit_layers(network: Net, draw: _Draw, images: int, recipe: NetworkRecipe) -> None:
    def attempt() -> tuple[Tensor, Tensor]:
        patches, marks, targets, _ = draw(recipe.batch)
        with fast_precision(patches.device):
            return network(patches, marks), targets

    steps = recipe.steps(images)
    minimise(network.train(), attempt, steps, recipe.rate, recipe.decay, recipe.muon_rate)
    network.eval()


@torch.no_grad()
def _scores(network: Net, examples: Sequence[Example], triplets: Integers) -> Floats:
    """The network's scores for the examples as they are, shape (examples, 7)."""
    device = next(network.parameters()).device
    scores = [np.empty((0, len(EMOTIONS)), np.float32)]
    for start in range(0, len(examples), CHUNK):
        views = [example.view() for example in examples[start : start + CHUNK]]
        patches = torch.tensor(np.array([view.patch for view in views]), device=device)
        marks = None
        if network.needs:
            landmarks = np.array([view.landmarks for view in views])
            marks = torch.tensor(LANDMARK_INPUTS[network.needs](landmarks, triplets), device=device)
        scores.append(network(patches[:, None].float(), marks).cpu().numpy())
    return np.concatenate(scores)
