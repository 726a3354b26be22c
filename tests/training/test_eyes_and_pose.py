import shutil

import cv2
import numpy as np
import pytest

from driver_monitor import InputError, Monitor, Settings
from driver_monitor.face.eye_network import KIND, EyeNetwork, standardise, windows
from driver_monitor.face.eyes import combine
from driver_monitor.model_file import SHIPPED, save_model
from driver_monitor.training.datasets.eyes import read_eye_data
from driver_monitor.training.eye_fitting import gradients, initial_parameters
from driver_monitor.training.pose import read_poses
from tests.support import assert_refused, command, demo_frames, write_image

OPEN, CLOSED, HIDDEN = [9, 0, 0], [0, 9, 0], [0, 0, 9]


def slow_logits(parameters, patch):
    """The network as its definition has it, one output pixel at a time."""
    values = standardise(patch)[..., None].astype(float)
    for (kernel, stride), weights, bias in zip(
        [(4, 2), (3, 2), (3, 1), (3, 1)], parameters[::2], parameters[1::2], strict=False
    ):
        starts = range(0, len(values) - kernel + 1, stride)
        read = [[values[y : y + kernel, x : x + kernel].ravel() for x in starts] for y in starts]
        values = np.maximum(np.array(read) @ weights + bias, 0)
    return values.ravel() @ parameters[-2] + parameters[-1]


@pytest.fixture
def network():
    rng = np.random.default_rng(0)
    parameters = [array + rng.normal(0, 0.05, array.shape) for array in initial_parameters(rng)]
    return parameters, rng.integers(0, 256, (2, 24, 24), np.uint8)


def test_the_fast_network_agrees_with_its_definition(network, tmp_path):
    parameters, patches = network
    names = [f"{kind}{layer}" for layer in range(5) for kind in ("weights", "bias")]
    save_model(tmp_path / "eyes.npz", KIND, dict(zip(names, parameters, strict=True)), {})
    expected = np.array([slow_logits(parameters, patch) for patch in patches])
    assert np.array(EyeNetwork(tmp_path / "eyes.npz")(patches)) == pytest.approx(expected, abs=1e-3)


def test_the_gradients_agree_with_finite_differences(network):
    parameters, patches = network
    likelihoods = np.array([[1, 0.02, 0.2], [0.005, 1, 0.02]])

    def loss(arrays):
        odds = np.exp([slow_logits(arrays, patch) for patch in patches])
        return -np.log((odds * likelihoods).sum(axis=1) / odds.sum(axis=1)).mean()

    found = gradients(
        parameters, windows(2), np.array(list(map(standardise, patches))), likelihoods
    )
    for index, gradient in enumerate(found):
        nudge = np.random.default_rng(index).normal(0, 1e-8, gradient.shape)
        moved = [array + nudge if at == index else array for at, array in enumerate(parameters)]
        assert loss(moved) - loss(parameters) == pytest.approx((gradient * nudge).sum(), rel=1e-3)


def test_two_eyes_make_one_verdict():
    assert combine([CLOSED, CLOSED]) == (9, False)
    assert combine([OPEN, CLOSED]).closed_log_odds < 0
    assert combine([HIDDEN, CLOSED]).one_hidden
    assert combine([HIDDEN, HIDDEN]) is None


def test_a_model_trained_on_a_users_data_reads_other_peoples_eyes(data, tmp_path):
    for label in ("open", "closed"):
        for index, path in enumerate(sorted((data / "cew" / label).iterdir())[:40]):
            (folder := tmp_path / ("own" if index % 4 else "other") / label).mkdir(
                parents=True, exist_ok=True
            )
            shutil.copy(path, folder)
    model = tmp_path / "mine.npz"
    result = command(
        "train", "eyes", tmp_path / "own", data / "mrl-eye", "--steps", 400, "--output", model
    )
    assert result.returncode == 0, result.stderr
    report = command("evaluate-eyes", tmp_path / "other", "--model", model).stdout
    assert float(report.split()[1].rstrip("%")) >= 80


def test_a_data_set_is_not_turned_like_the_camera(tmp_path, monkeypatch):
    write_image(tmp_path / "open/1.png", demo_frames()[0])
    monkeypatch.setenv("DM_CAMERA__ROTATION_DEG", "180")
    assert "100.0% right" in command("evaluate-eyes", tmp_path).stdout


def test_mrls_own_file_names_are_read(tmp_path):
    eye = np.zeros((86, 86), np.uint8)
    write_image(tmp_path / "s0007/s0007_00001_0_1_0_0_0_01.png", eye)
    write_image(tmp_path / "s0012/s0012_00002_0_0_1_0_0_02.png", eye)
    assert [eye.label for eye in read_eye_data([tmp_path]).cut_outs] == ["closed", "open"]


def test_a_model_never_overwrites_the_eyes_that_it_learns_from(tmp_path):
    np.savez(tmp_path / "eyes.npz", image=np.zeros((2, 8, 8), np.uint8), is_open=[0, 1])
    result = command("train", "eyes", tmp_path, "--output", "eyes.npz", cwd=tmp_path)
    assert_refused(result, "holds eyes to train on")
    assert len(read_eye_data([tmp_path]).cut_outs) == 2


def test_bad_eye_data_is_named(tmp_path):
    train = "train", "eyes", tmp_path, "--output", tmp_path / "out.npz"
    with pytest.raises(InputError, match="no folder"):
        read_eye_data([tmp_path / "typo"])
    write_image(tmp_path / "shut/1.png", demo_frames()[0])
    assert_refused(command(*train), "1.png has no label")
    (tmp_path / "shut").rename(tmp_path / "open")
    assert_refused(command(*train), "closed eyes")
    np.savez(tmp_path / "eyes.npz", image=np.zeros((2, 8, 8), np.uint8), is_open=[1])
    with pytest.raises(InputError, match="not an archive of eyes"):
        read_eye_data([tmp_path])


@pytest.mark.parametrize("section", ["eyes", "head"])
def test_another_kind_of_model_is_refused(section):
    with pytest.raises(InputError, match="model of the kind verifier"):
        Monitor(Settings(**{section: {"model": SHIPPED / "verifier.npz"}}))


def test_a_pose_model_learns_a_users_labels(tmp_path):
    def stretched(pitch_deg):
        return cv2.resize(demo_frames()[10], None, fx=1, fy=1 + pitch_deg / 200)

    rows = ["path,yaw_deg,pitch_deg"]
    for pitch_deg in range(-30, 31, 6):
        rows.append(
            f"{write_image(tmp_path / f'{pitch_deg}.png', stretched(pitch_deg)).name},0,{pitch_deg}"
        )
    (tmp_path / "heads.csv").write_text("\n".join(rows))
    result = command("train", "pose", tmp_path / "heads.csv", "--output", tmp_path / "pose.npz")
    assert result.returncode == 0, result.stderr
    monitor = Monitor(Settings(head={"model": tmp_path / "pose.npz"}))
    for pitch_deg in (-21, 21):
        assert monitor.process_still(stretched(pitch_deg)).head.pitch_deg == pytest.approx(
            pitch_deg, abs=6
        )


@pytest.mark.parametrize(
    "text",
    ["path,yaw\na.png,1", "path,yaw_deg,pitch_deg\na.png,1", "path,yaw_deg,pitch_deg\na.png,nan,0"],
)
def test_a_bad_list_of_heads_is_named(tmp_path, text):
    (tmp_path / "heads.csv").write_text(text)
    with pytest.raises(InputError, match=r"heads\.csv(, line 2| has no header)"):
        read_poses(tmp_path / "heads.csv")


def test_a_list_of_heads_from_a_german_spreadsheet_reads_like_a_clean_one(tmp_path):
    (clean := tmp_path / "a.csv").write_text("path,yaw_deg,pitch_deg\nx/a.png,-7.5,2\n")
    (saved := tmp_path / "b.csv").write_text(
        "Path;Yaw_deg;Pitch_deg;Weight\r\nx\\a.png;-7,5;2;\r\n;;;\r\n", "utf-8-sig"
    )
    assert read_poses(saved) == read_poses(clean) == [(tmp_path / "x/a.png", -7.5, 2, 1)]
