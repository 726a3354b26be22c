import numpy as np
import pytest
import torch

from driver_monitor.config import FaceSettings
from driver_monitor.face.crop import cut
from driver_monitor.face.finder import Finder
from driver_monitor.face.follower import KIND, Follower
from driver_monitor.face.geometry import as_pairs
from driver_monitor.model_file import save_model
from driver_monitor.training.follower import _Network
from tests.support import scene


def test_the_saved_follower_agrees_with_the_trained_one(tmp_path):
    face = Finder(FaceSettings()).largest(frame := scene((320, 240, 180)))
    crop = cut(frame, face.placement)
    start = crop.from_picture(face.landmarks).astype(np.complex64).round()
    noise = np.random.default_rng(0).normal(0, 3, (200, 136)).astype(np.float32)
    torch.manual_seed(0)
    network = _Network(start + noise.view(np.complex64))
    with torch.no_grad():
        for weights in network.parameters():
            weights.add_(0.1 * torch.randn_like(weights))
    save_model(tmp_path / "own.npz", KIND, arrays := network.arrays(), {})

    centres = as_pairs(start[arrays["points"]])
    x, y = (centres[:, None] + arrays["offsets"]).astype(int).transpose(2, 0, 1)
    wanted = network(torch.tensor(crop.pixels[y, x][None]).float(), torch.tensor(centres[None]))
    got = Follower(tmp_path / "own.npz").step(crop.pixels, start)
    assert got.view(np.float32) == pytest.approx(wanted[0].detach().numpy(), abs=0.02)
