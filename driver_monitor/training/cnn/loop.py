"""The one training loop: AdamW on soft labels, on a GPU where there is one."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

_WARM_UP = 0.1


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
) -> None:
    """Train a module. `attempt` gives a fresh batch's scores and targets."""
    optimiser = torch.optim.AdamW(module.parameters(), peak_rate, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
    )
    for _ in trange(steps, desc=type(module).__name__.lower(), leave=False, disable=None):
        scores, targets = attempt()
        optimiser.zero_grad()
        functional.cross_entropy(scores.float(), targets).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
