"""New last layers for a network whose convolutions stay as they are."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from driver_monitor.arrays import Integers
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.features import ANGLES, RATIOS
from driver_monitor.expression.network import LANDMARK_INPUTS
from driver_monitor.training.cnn.batches import CHUNK, Batch, Batches
from driver_monitor.training.cnn.loop import best_device, minimise
from driver_monitor.training.cnn.networks import Net, fixed_layer, joint_features, scorer
from driver_monitor.training.cnn.recipe import CcnnRecipe, FusedRecipe, SvmRecipe
from driver_monitor.training.cnn.svm import Svm
from driver_monitor.training.drawing import Draws, calm_faces
from driver_monitor.training.forest.teacher import Teacher

_PLATT_STEPS, _PLATT_RATE = 400, 0.05
_HIDDEN = 32
_POSED_WEIGHT = 0.35  # On a named person's chance of being drawn.
_STRANGERS = 0.75  # The share of two calm strangers' difference that is added.
_MOST_FACES, _MOST_EACH = 120_000, 100  # In all, which takes 1.4 GB, and for each image.


def fit_joint(appearance: Net, batches: Batches, recipe: FusedRecipe) -> nn.Module:
    """One hidden layer on the CNN's middle maps and the geometry, which corrects the CNN's scores.

    It learns under noise that drowns any single feature, and so not by heart. Noise on named
    people's scores makes it correct with a margin, which a new person needs. Their features
    also get the difference of two calm strangers', which shows what to ignore.
    """

    def describe(batch: Batch) -> tuple[Tensor, ...]:
        assert batch.marks is not None
        maps = appearance.features(batch.patches, None)
        own = appearance.head(maps) * recipe.appearance_weight
        return joint_features(maps, batch.marks), own, batch.targets, batch.posed

    steps, size = recipe.steps(batches.images), recipe.batch
    faces = min(steps * size, _MOST_FACES, _MOST_EACH * batches.images)
    features, own, targets, posed = _gather(describe, batches, faces)
    spread, mean = torch.std_mean(features, 0)
    maps = slice(-RATIOS - ANGLES)
    spread[maps] = spread[maps].mean()  # A unit that hardly fires stays faint.
    spread += 1e-6
    features.sub_(mean).div_(spread)
    calm = torch.nonzero(~posed)[calm_faces(targets[~posed].numpy()), 0]
    chances = torch.where(posed, _POSED_WEIGHT, 1.0)
    head = scorer(len(mean), _HIDDEN)

    def attempt() -> tuple[Tensor, Tensor]:
        rows = torch.multinomial(chances, size, replacement=True)
        drawn = features[rows]
        if batches.has_calm and len(calm):
            one, other = features[calm[torch.randint(len(calm), (2, size))]]
            drawn += (one - other) * (_STRANGERS * posed[rows, None])
        scores = head(drawn + recipe.joint_noise * torch.randn_like(drawn)) + own[rows]
        doubt = torch.randn_like(scores) * recipe.joint_noise
        return scores + doubt * posed[rows, None], targets[rows]

    minimise(head, attempt, steps, recipe.rate, recipe.decay, recipe.muon_rate)
    with torch.no_grad():  # From here on, it takes the features as they come.
        weights = head[0].get_parameter("weight").div_(spread)
        head[1].get_buffer("running_mean").add_(weights @ mean)
    return head.eval().to(best_device())


def fit_linear(draws: Draws, triplets: Integers, seed: int) -> nn.Module:
    """Logistic regression on the geometry alone."""
    features = LANDMARK_INPUTS["geometry"](draws.landmarks, triplets)
    model = Teacher(features, draws.targets, (), np.random.default_rng(seed))
    mean = features.mean(axis=0)
    biases = np.log(model(mean)) - mean @ model.directions
    return fixed_layer(model.directions.T, biases).to(best_device())


def fit_svm(network: Net, batches: Batches, recipe: SvmRecipe) -> nn.Module:
    """An SVM on the network's features, and a layer that turns its decisions into scores.

    That layer is Platt's scaling for all pairs at once, and is fitted on other draws.
    """

    def describe(batch: Batch) -> tuple[Tensor, ...]:
        return network.features(batch.patches, batch.marks), batch.targets

    features, targets = _gather(describe, batches, recipe.svm_faces)
    labels = targets.argmax(1).numpy()
    kernel = "rbf" if isinstance(recipe, CcnnRecipe) else "linear"
    svm = Svm(features.numpy(), labels, kernel, recipe.svm_c)  # type: ignore[arg-type]
    features, targets = _gather(describe, batches, recipe.svm_faces)
    decisions = svm(features)
    platt = nn.Linear(decisions.shape[1], len(EMOTIONS))
    minimise(platt, lambda: (platt(decisions), targets), _PLATT_STEPS, _PLATT_RATE, recipe.decay)
    return nn.Sequential(svm, platt).to(best_device())


@torch.no_grad()
def _gather(
    describe: Callable[[Batch], tuple[Tensor, ...]], batches: Batches, faces: int
) -> list[Tensor]:
    """Descriptions of at least this many fresh draws, on the CPU."""
    chunks = 1 + faces // CHUNK
    wholes: list[Tensor] = []
    for chunk in range(chunks):
        parts = describe(batches(CHUNK))
        wholes = wholes or [torch.empty(chunks, *part.shape, dtype=part.dtype) for part in parts]
        for whole, part in zip(wholes, parts, strict=True):
            whole[chunk] = part
    return [whole.flatten(0, 1) for whole in wholes]
