"""The one training loop for torch's networks, and where it runs."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from driver_monitor.training.cnn.muon import Muon

_WARM_UP = 0.1
_NARROW = 9  # The weights of a 3×3 filter. The last layer has fewer outputs still.


def best_device() -> torch.device:
    """The first GPU, or else the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_precision(device: torch.device) -> torch.autocast:
    """Use bfloat16 where the hardware has it. Elsewhere it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def minimise(
    module: nn.Module,
    attempt: Callable[[], tuple[Tensor, Tensor]],
    steps: int,
    peak_rate: float,
    decay: float,
    muon_rate: float = 0.0,
    loss: Callable[[Tensor, Tensor], Tensor] = functional.cross_entropy,
) -> None:
    """Train a module with AdamW. `attempt` gives a fresh batch's answers and targets.

    With a `muon_rate`, Muon takes the weights of the layers that mix many channels.
    """
    hidden = [
        weights
        for weights in module.parameters()
        if muon_rate and weights.ndim > 1 and min(weights.flatten(1).shape) > _NARROW
    ]
    others = [weights for weights in module.parameters() if weights not in set(hidden)]
    adam = torch.optim.AdamW(others, peak_rate, weight_decay=decay, fused=True)
    muon = Muon(hidden, decay)
    for step in trange(steps, desc=type(module).__name__.lower(), leave=False, disable=None):
        answers, targets = attempt()
        module.zero_grad()
        loss(answers.float(), targets).backward()  # type: ignore[no-untyped-call]
        share = min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
        adam.param_groups[0]["lr"] = share * peak_rate
        adam.step()
        muon.step(share * muon_rate)
