"""New last layers for a network whose convolutions stay as they are."""

import torch
from torch import Tensor, nn

from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.training.cnn.batches import CHUNK, Batches
from driver_monitor.training.cnn.loop import best_device, minimise
from driver_monitor.training.cnn.networks import APPEARANCE, Net, dense
from driver_monitor.training.cnn.recipe import CcnnRecipe, FusedRecipe, SvmRecipe
from driver_monitor.training.cnn.svm import Svm
from driver_monitor.training.drawing import calm_faces

_PLATT_STEPS, _PLATT_RATE = 400, 0.05
_HIDDEN, _HEAD_RATE = 64, 3e-3
_POSED_WEIGHT, _STRANGERS = 0.5, 0.75
_MOST_FACES = 100_000  # Gathering their features takes a gigabyte.


def fit_head(network: Net, batches: Batches, recipe: FusedRecipe) -> nn.Module:
    """One hidden layer on the features of `Fused`.

    It learns under noise that drowns any single feature, and so cannot learn a few people by heart.
    Their features also get the difference of two calm strangers', which shows what to ignore.
    """
    steps = recipe.steps(batches.images)
    features, targets, posed = _described(network, batches, min(steps * recipe.batch, _MOST_FACES))
    spread, mean = torch.std_mean(features, 0)
    spread[:APPEARANCE] = spread[:APPEARANCE].mean()  # A unit that hardly fires stays faint.
    spread += 1e-6
    features.sub_(mean).div_(spread)
    first, norm, *rest = dense(len(mean), _HIDDEN)
    head = nn.Sequential(first, norm, *rest, nn.Linear(_HIDDEN, len(EMOTIONS)))
    calm = features[~posed][calm_faces(targets[~posed].numpy())]
    chances = torch.where(posed, _POSED_WEIGHT, 1.0)

    def attempt() -> tuple[Tensor, Tensor]:
        rows = torch.multinomial(chances, 2 * recipe.batch, replacement=True)
        drawn = features[rows]
        if len(calm):
            one, other = calm[torch.randint(len(calm), (2, len(rows)))]
            drawn += (one - other) * _STRANGERS * posed[rows, None]
        return head(drawn + recipe.head_noise * torch.randn_like(drawn)), targets[rows]

    minimise(head, attempt, 2 * steps, _HEAD_RATE, recipe.decay, recipe.muon_rate)
    with torch.no_grad():  # From here on, it takes the features as they come.
        weights = first.get_parameter("weight").div_(spread)
        norm.get_buffer("running_mean").add_(weights @ mean)
    return head.eval().to(best_device())


def fit_svm(network: Net, batches: Batches, recipe: SvmRecipe) -> nn.Module:
    """An SVM on the network's features, and a layer that turns its decisions into scores.

    That layer is Platt's scaling for all pairs at once, and is fitted on other draws.
    """
    features, targets, _ = _described(network, batches, recipe.svm_faces)
    labels = targets.argmax(1).numpy()
    kernel = "rbf" if isinstance(recipe, CcnnRecipe) else "linear"
    svm = Svm(features.numpy(), labels, kernel, recipe.svm_c)  # type: ignore[arg-type]
    features, targets, _ = _described(network, batches, recipe.svm_faces)
    decisions = svm(features)
    platt = nn.Linear(decisions.shape[1], len(EMOTIONS))
    minimise(platt, lambda: (platt(decisions), targets), _PLATT_STEPS, _PLATT_RATE, recipe.decay)
    return nn.Sequential(svm, platt).to(best_device())


@torch.no_grad()
def _described(network: Net, batches: Batches, faces: int) -> list[Tensor]:
    """At least this many fresh draws' features, targets and whether they are posed, on the CPU."""
    drawn = (batches(CHUNK) for _ in range(1 + faces // CHUNK))
    parts = [(network.features(*one[:2]).cpu(), one.targets, one.posed) for one in drawn]
    return [torch.cat(part).cpu() for part in zip(*parts, strict=True)]
