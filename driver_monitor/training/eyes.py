"""Gathers labelled eyes, and draws the batches that the eye network learns from."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from driver_monitor.arrays import Floats, Grey
from driver_monitor.errors import InputError
from driver_monitor.face.eye_network import standardise
from driver_monitor.face.finder import Finder
from driver_monitor.training.datasets.eyes import EyeData
from driver_monitor.training.eye_fitting import BATCH, Batch, fit_network
from driver_monitor.training.eye_views import WIDE_PX, from_cut_out, from_face, hide, vary
from driver_monitor.training.readable import readable_faces

# How likely each label is for an eye that is really open, closed or hidden. Labels have mistakes,
# and among faces that are only known to be awake there are blinks and sunglasses.
_LIKELIHOODS = {
    "open": (1, 0.005, 0.02),
    "closed": (0.005, 1, 0.02),
    "awake": (1, 0.02, 0.2),
    "hidden": (0.002, 0, 1),
}
# The share of a batch for each source and label. Those that are missing are left out.
_SHARES = {
    ("cut-out", "open"): 0.22,
    ("cut-out", "closed"): 0.22,
    ("face", "open"): 0.1,
    ("face", "closed"): 0.2,
    ("face", "awake"): 0.27,
    ("face", "hidden"): 0.03,
    ("drawn", "hidden"): 0.13,
}
_VIEWS = {"open": 12, "closed": 12, "hidden": 12, "awake": 4}
_HIDDEN_PER_STEP = 2

_Pools = dict[tuple[str, str], list[Grey]]


def fit_eyes(
    data: EyeData, finder: Finder, steps: int, seed: int, note: Callable[[str], None]
) -> dict[str, Floats]:
    """The arrays of an `EyeNetwork`."""
    rng = np.random.default_rng(seed)
    pools = _gather(data, finder, _HIDDEN_PER_STEP * steps, rng, note)
    patches = list(pools.values())
    sizes = np.array([len(pool) for pool in patches])
    shares = np.array([_SHARES[key] for key in pools])
    likelihoods = np.array([_LIKELIHOODS[label] for _, label in pools], np.float32)

    def next_batch() -> Batch:
        chosen = rng.choice(len(pools), BATCH, p=shares / shares.sum())
        pairs = zip(chosen.tolist(), rng.integers(sizes[chosen]).tolist(), strict=True)
        views = vary([patches[pool][index] for pool, index in pairs], rng)
        return np.array([standardise(view) for view in views]), likelihoods[chosen]

    return fit_network(next_batch, steps, rng)


def _gather(
    data: EyeData,
    finder: Finder,
    hidden: int,
    rng: np.random.Generator,
    note: Callable[[str], None],
) -> _Pools:
    pools: _Pools = defaultdict(list)
    no_eyes = []
    for eye in data.cut_outs:
        pools["cut-out", eye.label].append(from_cut_out(eye.pixels, WIDE_PX))
    for label, paths in data.faces.items():
        for _, picture, face in readable_faces(paths, finder, note):
            for patches, other in from_face(picture, face.landmarks, _VIEWS[label], rng):
                pools["face", label] += patches
                no_eyes.append(other)
    labels = {label for _, label in pools}
    if not no_eyes or "closed" not in labels or not labels & {"open", "awake"}:
        raise InputError("the data needs open eyes, closed eyes and some whole faces: add them")
    eyes = [eye for (_, label), pool in pools.items() if label != "awake" for eye in pool]
    pools["drawn", "hidden"] = [
        hide(eyes[index], no_eyes, rng) for index in rng.integers(len(eyes), size=hidden)
    ]
    return pools
