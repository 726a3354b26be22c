"""The networks' filters against SciPy and scikit-image, on a real face."""

import numpy as np
import pytest
import torch
from scipy import ndimage, signal
from skimage import exposure, feature, filters, transform

from driver_monitor.training.cnn import filters as ours
from driver_monitor.training.cnn.networks import eye_crop
from tests.support import demo_frames


@pytest.fixture(scope="module")
def face():
    return demo_frames()[80][140:340:4, 220:420:5].astype(np.float64)


def apply(function, *images):
    return function(torch.tensor(np.array(images))[:, None]).numpy().squeeze()


def test_gaussian(face):
    expected = ndimage.gaussian_filter(face, 0.5, radius=1, mode="nearest")
    assert apply(ours.gaussian, face) == pytest.approx(expected)


def test_median(face):
    assert (apply(ours.median, face) == ndimage.median_filter(face, 3, mode="nearest")).all()


def test_equalisation_of_each_image_by_itself(face):
    images = face, face // 4
    expected = [255 * exposure.equalize_hist(image.astype(np.uint8)) for image in images]
    assert apply(ours.equalise, *images) == pytest.approx(np.array(expected))


def test_wiener(face):
    noise = ndimage.generic_filter(face, np.var, 3, mode="nearest").mean()
    with np.errstate(all="ignore"):  # SciPy divides by the variance of flat skin.
        expected = signal.wiener(np.pad(face, 1, "edge"), 3, noise)[1:-1, 1:-1]
    assert apply(ours.wiener, face) == pytest.approx(expected)
    assert apply(ours.wiener, np.full((8, 8), 9.0)) == pytest.approx(9)


def test_gabor(face):
    expected = filters.gabor(face, frequency=1 / 4, theta=np.pi / 2, mode="nearest")
    assert apply(ours.gabor, face) == pytest.approx(np.array(expected), abs=1e-6)


def test_local_binary_pattern():
    # Without ties, on which the paper and scikit-image differ.
    image = np.random.default_rng(0).permutation(144).reshape(12, 12).astype(np.float64)
    codes = np.tensordot(2 ** np.arange(7, -1, -1), apply(ours.local_binary_pattern, image), 1)
    sums = transform.integral_image(image)
    expected = [[feature.multiblock_lbp(sums, y, x, 1, 1) for x in range(10)] for y in range(10)]
    assert codes[1:-1, 1:-1].tolist() == expected


def test_the_eye_crop_has_the_papers_proportions_at_any_roll():
    y, x = np.indices((64, 64), np.float32)
    eyes = torch.tensor([[[22.0, 20.0], [38.0, 26.0]]]).repeat(2, 1, 1)
    read_x, read_y = eye_crop(torch.tensor(np.array([x, y]))[:, None], eyes, 2.5, 0.8, 2.0)[:, 0]
    in_alphas = (read_x.numpy() + 1j * read_y.numpy() - (30 + 23j)) / (8 + 3j)
    half_pixel = (2.5 + 2.8j) / 96
    assert in_alphas[0, 0] == pytest.approx(-1.25 - 0.8j + half_pixel, abs=1e-4)
    assert in_alphas[-1, -1] == pytest.approx(1.25 + 2j - half_pixel, abs=1e-4)
