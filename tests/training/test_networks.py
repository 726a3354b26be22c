from dataclasses import replace
from itertools import cycle

import numpy as np
import onnx
import pytest
import torch
from onnx.reference import ReferenceEvaluator

from driver_monitor import InputError
from driver_monitor.config import OnnxSettings
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.features import ANGLES, RATIOS
from driver_monitor.expression.network import LANDMARK_INPUTS, Network
from driver_monitor.model_file import SHIPPED
from driver_monitor.training.classifiers import load_recipe
from driver_monitor.training.cnn.export import export
from driver_monitor.training.cnn.fitting import fit_network, pretrain, train
from driver_monitor.training.cnn.muon import Muon
from driver_monitor.training.cnn.shipped import shipped_cnn
from driver_monitor.training.cnn.svm import Svm
from driver_monitor.training.provenance import seen_people

QUICK = ["min_steps=60", "batch=32", "draws=1000", "rate=0.002", "epochs=1"]


def recipe(kind, *changes):
    return load_recipe(kind, "default", [*QUICK, *["svm_faces=300"] * (kind != "fused"), *changes])


def in_torch(model, triplets, example):
    view, needs = example.view(), model.network.needs
    marks = needs and torch.tensor(LANDMARK_INPUTS[needs](view.landmarks, triplets))[None]
    with torch.no_grad():
        return model.cpu()(torch.tensor(view.patch)[None], marks)[0].numpy()


@pytest.fixture(scope="module")
def faces(examples):
    return [example for example in examples if example.views]


def changed(face, **fields):
    return replace(face, sample=replace(face.sample, **fields))


def with_few_named(faces):
    return [
        face if face.sample.label == "surprise" else changed(face, person=None) for face in faces
    ]


@pytest.mark.parametrize(
    ("kind", "chosen"),
    [("fused", list), ("fused", with_few_named), ("ccnn-svm", list), ("glfcnn-svm", list)],
)
def test_the_exported_network_agrees_with_the_trained_one(kind, chosen, examples, faces):
    model, batch, triplets = train(chosen(examples), recipe(kind), seed=0)
    trained = np.array([in_torch(model, triplets, face) for face in faces])
    data = export(model, batch, kind, {"triplets": triplets.tolist()})
    network = Network(data, kind, OnnxSettings())
    exported = np.array([network.read(face.view()) for face in faces])
    # Logarithms, since sure answers would agree whatever the scores were.
    assert np.log(exported) == pytest.approx(np.log(trained), abs=0.1)
    assert [EMOTIONS[best] for best in exported.argmax(axis=1)] == [f.sample.label for f in faces]
    onnx.checker.check_model(onnx.load_from_string(data), full_check=True)
    assert b".py" not in data[:20_000]


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_svms_layers_give_scikit_learns_decisions(kernel):
    rng = np.random.default_rng(0)
    labels = rng.choice([0, 2, 3, 6], 300)
    features = (rng.normal(size=(7, 5))[labels] + rng.normal(size=(300, 5))).astype(np.float32)
    svm = Svm(features[:200], labels[:200], kernel, 1.0)
    expected = svm.fitted.decision_function(features[200:])
    assert svm(torch.tensor(features[200:])).numpy() == pytest.approx(expected, abs=1e-3)


def test_muon_moves_a_convolution_as_torchs_own_moves_its_matrix():
    torch.manual_seed(0)
    ours = torch.zeros(8, 4, 3, 3).to(memory_format=torch.channels_last) + torch.randn(8, 4, 3, 3)
    start, theirs = ours.flatten(1).clone(), ours.flatten(1).clone()
    muon = Muon([ours], decay=0.5)
    reference = torch.optim.Muon([theirs], 0.1, 0.5, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        ours.grad = torch.randn_like(ours)
        theirs.grad = ours.grad.flatten(1)
        muon.step(0.1)
        reference.step()
    assert (ours.flatten(1) - start).abs().max() > 0.3
    assert ours.flatten(1).numpy() == pytest.approx(theirs.numpy(), abs=0.005)


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU adds in no fixed order")
def test_the_seed_decides_the_network(examples, faces):
    def answers(seed):
        pretrain.cache_clear()
        model, _, triplets = train(examples, recipe("ccnn-svm", "min_steps=3"), seed)
        return in_torch(model, triplets, faces[0]).tolist()

    assert answers(1) == answers(1) != answers(2)


def test_a_few_drivers_teach_what_the_strangers_never_show(faces):
    changes = "linear_share=0", "min_steps=150"
    model, _, triplets = train(with_few_named(faces), recipe("fused", *changes), seed=0)
    shares = [in_torch(model, triplets, face) @ face.sample.target for face in faces]
    assert min(shares) > 0.8


def test_one_emotion_is_not_enough(faces):
    with pytest.raises(InputError, match="one emotion"):
        train([face for face in faces if face.sample.label == "neutral"], recipe("fused"), seed=0)


def test_the_shipped_cnn_comes_out_of_its_file_as_it_runs_there(faces):
    model = onnx.load(SHIPPED / "fused.onnx")
    scores = [node.output[0] for node in model.graph.node if node.op_type == "Gemm"][1]
    running, network = ReferenceEvaluator(model), shipped_cnn()
    for face in faces[:: len(faces) // 3]:
        patch = face.view().patch[None]
        feed = {"patch": patch, "geometry": np.zeros((1, RATIOS + ANGLES), np.float32)}
        with torch.no_grad():
            ours = network(torch.tensor(patch)[None].float()).numpy()
        assert ours == pytest.approx(running.run([scores], feed)[0], abs=0.01)


def test_new_heads_learn_other_meanings_and_leave_the_shipped_cnn_alone(faces):
    others = [changed(f, label=EMOTIONS[EMOTIONS.index(f.sample.label) - 1]) for f in faces]
    own = load_recipe("fused", "heads", ["draws=1000", "batch=32"])
    model, _, triplets = train(others, own, seed=0)
    said = [EMOTIONS[in_torch(model, triplets, face).argmax()] for face in others]
    assert said == [face.sample.label for face in others]
    kept = model.network.appearance.state_dict()
    assert all(torch.equal(kept[name], one) for name, one in shipped_cnn().state_dict().items())


def test_new_heads_own_up_to_the_faces_that_their_cnn_has_seen(faces):
    own = load_recipe("fused", "heads", ["draws=500", "batch=8", "min_steps=2"])
    labelled = [changed(face, label=label) for face, label in zip(faces, cycle(EMOTIONS))]
    network = fit_network("fused", labelled, own, seed=0, jobs=1)
    assert seen_people(network.metadata, {"fer2013 train", "fer2013 test"}) == {"fer2013 train"}


def test_new_heads_are_refused_data_that_would_make_them_forget_an_emotion(faces):
    with pytest.raises(InputError, match=r"no face shows .*disgust"):
        fit_network("fused", faces, load_recipe("fused", "heads"), seed=0, jobs=1)


def test_the_shipped_cnn_takes_no_teachers():
    with pytest.raises(InputError, match="teacher_epochs"):
        load_recipe("fused", "heads", ["teacher_epochs=1"])
