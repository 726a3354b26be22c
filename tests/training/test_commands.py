"""`train` and `evaluate`, from images on disk to models that the monitor runs."""

import json
import shutil

import cv2
import numpy as np
import pytest

from driver_monitor import Monitor, Settings
from driver_monitor.camera.images import find_images, read_image
from driver_monitor.face.finder import Finder
from driver_monitor.training.datasets.points import write_points
from tests.support import assert_refused, command, demo_frames, scene, write_image

SMALL = (
    "--set",
    "trees=6",
    "--set",
    "draws=2000",
    "--set",
    "combinations=4",
    "--set",
    "views=1",
    "--jobs",
    "1",
)


def evaluate(tmp_path, *arguments):
    result = command("evaluate", *arguments, "--json", tmp_path / "figures.json")
    assert result.returncode == 0, result.stderr
    return json.loads((tmp_path / "figures.json").read_text()), result.stdout


def test_a_trained_forest_runs_and_admits_whom_it_has_seen(manifest, tmp_path):
    model = tmp_path / "own.npz"
    result = command("train", "wrf", manifest, "--output", model, "--without", "02", *SMALL)
    assert result.returncode == 0, result.stderr
    assert "no face to train on in" in result.stderr
    assert "empty.png" in result.stderr
    state = Monitor(Settings(emotion={"model": model})).process_still(demo_frames()[210])
    assert state.emotion.label == "surprise"
    figures, text = evaluate(tmp_path, manifest, "--model", model)
    assert figures["seen_in_training"] == ["0", "1"]
    assert "trained on: 0, 1" in text


@pytest.mark.parametrize(
    ("name", "model", "changes"),
    [
        ("histogram", "own.npz", ["ensemble=rusboost", "trees=8"]),
        ("glfcnn-svm", "own.onnx", ["size=24", "min_steps=60", "batch=32", "svm_faces=300"]),
    ],
)
def test_the_other_classifiers_train_and_run(manifest, tmp_path, name, model, changes):
    options = [word for change in [*changes, "draws=1000"] for word in ("--set", change)]
    result = command("train", name, manifest, "--output", tmp_path / model, "--jobs", 1, *options)
    assert result.returncode == 0, result.stderr
    monitor = Monitor(Settings(classifier=name, emotion={"model": tmp_path / model}))
    assert monitor.process_still(demo_frames()[210]).emotion.label == "surprise"
    figures, _ = evaluate(tmp_path, manifest, "--classifier", name, "--model", tmp_path / model)
    assert figures["seen_in_training"] == ["0", "1", "2"]
    assert figures["accuracy"] > 0.9


def test_a_recipe_or_field_of_another_classifier_is_refused(manifest, tmp_path):
    start = ("train", "histogram", manifest, "--output", tmp_path / "own.npz")
    assert_refused(command(*start, "--recipe", "paper"), "histogram has no recipe paper")
    assert_refused(command(*start, "--set", "epochs=3"), "unknown setting epochs")


def test_cross_validation_counts_the_missed_face_as_wrong(manifest, tmp_path):
    figures, _ = evaluate(tmp_path, manifest, "--folds", 3, "--plot", tmp_path / "p.png", *SMALL)
    assert (figures["images"], len(figures["folds"]), figures["seen_in_training"]) == (37, 3, [])
    assert (figures["missed"], figures["accuracy"]) == pytest.approx((1 / 37, 36 / 37))
    assert read_image(tmp_path / "p.png").std() > 10


def test_the_cache_notices_a_changed_image(manifest, tmp_path):
    assert evaluate(tmp_path, manifest)[0]["missed"] == 1 / 37
    write_image(tmp_path / "empty.png", demo_frames()[0])
    assert evaluate(tmp_path, manifest)[0]["missed"] == 0


def test_every_unreadable_image_is_named(manifest, tmp_path):
    (tmp_path / "1.png").unlink()
    (tmp_path / "70.png").write_bytes(b"")
    assert_refused(command("evaluate", manifest), "/1.png", "/70.png")
    (tmp_path / "70.png").rename(tmp_path / "renamed.png")
    manifest.write_text(manifest.read_text().replace("70.png", "renamed.png"))
    assert_refused(command("evaluate", manifest), "/renamed.png")


def test_leaving_out_somebody_who_is_not_there_is_refused(manifest):
    assert_refused(command("evaluate", manifest, "--without", "9"), "matches nobody")


def test_a_manifest_does_not_hide_a_known_driver(tmp_path):
    write_image(tmp_path / "02_HA_s01_001.jpg", demo_frames()[80])
    (tmp_path / "m.csv").write_text("path,label,subject\n02_HA_s01_001.jpg,happy,somebody")
    assert evaluate(tmp_path, tmp_path / "m.csv")[0]["seen_in_training"] == ["kmu-fed 02"]


def test_no_output_overwrites_the_data(manifest, tmp_path):
    before = manifest.read_bytes()
    assert_refused(command("train", "wrf", manifest, "--output", manifest), ".npz")
    assert_refused(command("evaluate", manifest, "--json", manifest), ".json")
    assert_refused(
        command("train", "wrf", manifest, "--output", tmp_path / "no/m.npz"), "cannot write"
    )
    assert manifest.read_bytes() == before


def test_trained_face_models_find_and_follow_a_face(tmp_path):
    finder = Finder(Settings().face)
    for index in range(0, 220, 10):
        path = write_image(tmp_path / f"faces/{index}.png", demo_frames()[index])
        write_points(path.with_suffix(".pts"), finder.largest(demo_frames()[index]).landmarks)
    write_image(tmp_path / "empty/1.png", scene())
    write_image(tmp_path / "empty/2.png", cv2.flip(demo_frames()[275], 0))
    config = tmp_path / "own.toml"
    config.write_text("[face]\npredictor = 'own.dat'\nfollower = 'next.npz'\nverifier = 'own.npz'")
    for words in (
        "landmarks faces --levels 3 --trees 8 --views 1000 --output own.dat",
        "follower faces --views 500 --steps 150 --output next.npz",
        "verifier faces empty --views 2000 --config own.toml --output own.npz",
    ):
        result = command("train", *words.split(), cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    figures, _ = evaluate(tmp_path, tmp_path / "faces", "--landmarks", "--config", config)
    assert figures["fitted"] == 1
    assert figures["median_error"] < 0.015
    assert figures["median_followed_error"] < 0.015
    own = Settings(face={"predictor": tmp_path / "own.dat", "verifier": tmp_path / "own.npz"})
    assert Monitor(own).process_still(np.flipud(scene())).status == "no_face"


def test_more_views_than_the_memory_holds_are_refused(tmp_path):
    path = write_image(tmp_path / "faces/1.png", demo_frames()[0])
    write_points(path.with_suffix(".pts"), np.exp(1j * np.arange(68)) * 50)
    arguments = "landmarks", path.parent, "--views", 10**12, "--output", tmp_path / "own.dat"
    assert_refused(command("train", *arguments), "lower --views")


def test_the_shipped_forest_admits_to_the_drivers_that_it_knows(data, tmp_path):
    (folder := tmp_path / "drivers").mkdir()
    for path in find_images(data / "kmu-fed")[::20]:
        shutil.copy(path, folder)
    assert len(evaluate(tmp_path, folder)[0]["seen_in_training"]) == 8
