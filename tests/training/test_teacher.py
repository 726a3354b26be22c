import pytest
import torch

from driver_monitor import InputError
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.training.classifiers import load_recipe
from driver_monitor.training.cnn import teacher
from driver_monitor.training.cnn.batches import Batch
from driver_monitor.training.cnn.fitting import pretrain
from driver_monitor.training.cnn.networks import Appearance
from tests.support import command


@pytest.fixture(scope="module")
def untaught():
    try:
        return [teacher.Teacher(name) for name in teacher.MODELS]
    except InputError as error:
        pytest.skip(str(error))


def test_a_lesson_has_the_teachers_answers_for_blends_that_are_mostly_one_face():
    torch.manual_seed(0)
    faces = torch.rand(200, 1, 64, 64) * 255
    one, other = networks = Appearance(), Appearance()
    patches, _, targets, _ = teacher.lesson(networks, Batch(faces, None, None, None))
    with torch.no_grad():
        mean = (one(patches) + other(patches)) / 2
    assert targets.numpy() == pytest.approx(mean.softmax(1).numpy(), abs=0.01)
    moved, apart = ((to - faces).flatten(1).norm(dim=1) for to in (patches, faces.roll(1, 0)))
    assert 0.4 < (moved / apart).max() <= 0.5
    assert 0.25 < (moved == 0).float().mean() < 0.55


def test_a_teacher_starts_from_learned_filters(untaught):
    again = teacher.Teacher(teacher.MODELS[0])
    assert torch.equal(untaught[0].layers.conv1.weight, again.layers.conv1.weight)


def test_the_pupil_learns_from_the_fitted_teachers_and_not_from_the_labels(
    untaught, examples, monkeypatch
):
    def fearful(networks, batch):
        taught[:] = networks
        fear = torch.eye(len(EMOTIONS))[EMOTIONS.index("fear")]
        return batch._replace(targets=fear.expand_as(batch.targets))

    taught = []
    monkeypatch.setattr(teacher, "lesson", fearful)
    changes = ["teacher_epochs=1", "epochs=12", "min_steps=2", "batch=8", "draws=500", "rate=0.03"]
    faces = tuple(example for example in examples if example.views)
    pupil, _ = pretrain(faces, load_recipe("fused", "taught", changes), seed=0)
    patches = torch.stack([torch.tensor(face.view().patch) for face in faces])[:, None].float()
    assert {EMOTIONS[best] for best in pupil.cpu()(patches).argmax(1)} == {"fear"}
    for after, before in zip(taught, untaught, strict=True):
        assert not after.training
        assert not torch.equal(after.layers.conv1.weight.cpu(), before.layers.conv1.weight)


def test_weights_that_cannot_be_downloaded_are_named(manifest, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    options = "--recipe", "taught", "--set", "draws=500", "--set", "views=0", "--jobs", 1
    result = command("train", "fused", manifest, "--output", tmp_path / "own.onnx", *options)
    assert result.returncode == 2
    assert "cannot download timm/resnet18" in result.stderr
    assert "Traceback" not in result.stderr
