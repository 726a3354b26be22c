"""The papers' image filters, on grey levels of shape (faces, 1, height, width).

They are torch code so that training runs them after its random changes, on any device, and so that
the exported graph holds the very same steps.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

_NEIGHBOURS = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]  # Clockwise.
_SAME_GREY = 0.01  # Rounding, which differs between runtimes, must not set a bit on flat skin.


def gaussian(images: Tensor, sigma: float = 0.5) -> Tensor:
    """A 3×3 Gaussian blur."""
    side = math.exp(-0.5 / sigma**2)
    row = [weight / (1 + 2 * side) for weight in (side, 1, side)]
    kernel = images.new_tensor([[[[across * down for across in row] for down in row]]])
    return functional.conv2d(_padded(images, 1), kernel)


def median(images: Tensor) -> Tensor:
    """A 3×3 median, from minima and maxima alone, which cost a fraction of a sort."""
    top, middle, bottom = _thirds(_padded(images, 1), dim=2)
    lows = _thirds(top.minimum(middle).minimum(bottom), dim=3)
    middles = _thirds(_middle(top, middle, bottom), dim=3)
    highs = _thirds(top.maximum(middle).maximum(bottom), dim=3)
    return _middle(
        lows[0].maximum(lows[1]).maximum(lows[2]),
        _middle(*middles),
        highs[0].minimum(highs[1]).minimum(highs[2]),
    )


def equalise(images: Tensor) -> Tensor:
    """Each pixel as the share of its image that is no brighter, times 255."""
    levels = images.flatten(1).round().clamp(0, 255).long()
    counts = images.new_zeros(len(images), 256).scatter_add(
        1, levels, images.new_ones(levels.shape)
    )
    return (counts.cumsum(1) * (255 / levels.shape[1])).gather(1, levels).view_as(images)


def wiener(images: Tensor) -> Tensor:
    """A 3×3 adaptive Wiener filter, with the mean local variance as the noise."""
    padded, box = _padded(images, 1), images.new_full((1, 1, 3, 3), 1 / 9)
    mean = functional.conv2d(padded, box)
    variance = functional.conv2d(padded * padded, box) - mean * mean
    noise = variance.mean(dim=(2, 3), keepdim=True).clamp(min=1)
    return mean + (1 - noise / variance.maximum(noise)) * (images - mean)


def gabor(images: Tensor, wavelength: float = 4) -> Tensor:
    """The real and imaginary responses to a Gabor filter at 90°, with one octave of bandwidth."""
    sigma = 3 * wavelength / math.pi * math.sqrt(math.log(2) / 2)
    reach = math.ceil(3 * sigma)
    steps = range(-reach, reach + 1)
    bell = [math.exp(-0.5 * (step / sigma) ** 2) / math.sqrt(2 * math.pi) / sigma for step in steps]
    waves = [
        [
            weight * wave(-math.tau * step / wavelength)
            for weight, step in zip(bell, steps, strict=True)
        ]
        for wave in (math.cos, math.sin)
    ]
    # At this angle the kernel is a bell along the rows times a wave down the columns.
    blurred = functional.conv2d(_padded(images, reach), images.new_tensor(bell).view(1, 1, 1, -1))
    return functional.conv2d(blurred, images.new_tensor(waves).view(2, 1, -1, 1))


def local_binary_pattern(images: Tensor) -> Tensor:
    """Each pixel's code as eight channels: whether each neighbour is brighter."""
    height, width = images.shape[2:]
    padded = _padded(images, 1)
    neighbours = [padded[:, :, y : y + height, x : x + width] for y, x in _NEIGHBOURS]
    return (torch.cat(neighbours, 1) > images + _SAME_GREY).to(images.dtype)


def _padded(images: Tensor, reach: int) -> Tensor:
    return functional.pad(images, [reach] * 4, mode="replicate")


def _thirds(images: Tensor, dim: int) -> list[Tensor]:
    return [images.narrow(dim, start, images.shape[dim] - 2) for start in range(3)]


def _middle(first: Tensor, second: Tensor, third: Tensor) -> Tensor:
    return first.minimum(second).maximum(first.maximum(second).minimum(third))
