"""Every shipped classifier, through the monitor."""

import os
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driver_monitor import InputError, Monitor, Settings
from driver_monitor.expression.catalogue import SUFFIXES
from driver_monitor.expression.loading import load_classifier
from driver_monitor.model_file import SHIPPED
from driver_monitor.training.examples import View
from tests.support import (
    DEMO_SPANS,
    FRAME_NS,
    assert_refused,
    command,
    demo_frames,
    json_lines,
    write_image,
)


@pytest.fixture(scope="module", params=SUFFIXES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def classifier(name):
    return load_classifier(Settings(classifier=name))


def test_it_follows_the_demos_expressions(name):
    monitor = Monitor(Settings(classifier=name))
    states = [monitor.process(f, index * FRAME_NS) for index, f in enumerate(demo_frames()[:215])]
    calm, smile, gasp = (states[span[-5]].emotion for span in DEMO_SPANS.values())
    assert (smile.label, gasp.label) == ("happiness", "surprise")
    # The calm face is a smiling portrait with its mouth straightened, so its eyes still smile.
    assert calm.smoothed["neutral"] > 0.2 + max(smile.smoothed["neutral"], gasp.smoothed["neutral"])
    assert states[0].emotion.classifier == name


def test_analyze_selects_it(name, tmp_path):
    image = write_image(tmp_path / "smile.png", demo_frames()[90])
    [line] = json_lines(command("analyze", image, "--output", "-", "--classifier", name).stdout)
    assert (line["emotion"]["classifier"], line["emotion"]["label"]) == (name, "happiness")


@given(seed=st.integers(0, 999), low=st.integers(0, 255), spread=st.sampled_from([1, 3, 256]))
def test_any_face_gives_probabilities(classifier, seed, low, spread):
    rng = np.random.default_rng(seed)
    patch = (low + rng.integers(spread, size=(64, 64))).astype(np.uint8)
    shares = classifier.read(View(rng.normal(0, 50, 136).view(complex), patch))
    assert shares.min() >= 0
    assert shares.sum() == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-5000],
        lambda data: b"text\n" * 99,
        lambda data: data[:90_000] + bytes([data[90_000] ^ 1]) + data[90_001:],
    ],
    ids=["empty", "cut short", "text", "one bit"],
)
def test_a_damaged_network_is_named(tmp_path, damage):
    (tmp_path / "own.onnx").write_bytes(damage((SHIPPED / "fused.onnx").read_bytes()))
    with pytest.raises(InputError, match=r"own\.onnx is damaged"):
        Monitor(Settings(classifier="fused", emotion={"model": tmp_path / "own.onnx"}))


@pytest.mark.parametrize(
    ("chosen", "model", "message"),
    [
        ("fused", "ccnn-svm.onnx", "model of the kind ccnn-svm"),
        ("wrf", "fused.onnx", "--classifier"),
        ("histogram", "wrf.npz", "model of the kind wrf"),
    ],
)
def test_a_model_of_another_kind_is_refused(chosen, model, message):
    with pytest.raises(InputError, match=message):
        Monitor(Settings(classifier=chosen, emotion={"model": SHIPPED / model}))


@pytest.mark.skipif(
    "CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="it is installed"
)
@pytest.mark.parametrize("provider", ["cuda", "tensorrt"])
def test_a_missing_provider_says_how_to_get_it(provider, endpoint):
    environment = os.environ | {"DM_ONNX__PROVIDER": provider, "DM_CLASSIFIER": "fused"}
    result = command("run", "--source", "demo", "--endpoint", endpoint, env=environment)
    assert_refused(result, provider, "onnxruntime-gpu")


def in_new_process(code, **options):
    start = "from driver_monitor import Monitor, Settings; import os, sys; "
    run = [sys.executable, "-c", start + code]
    return subprocess.run(run, capture_output=True, text=True, timeout=60, **options)


def test_without_onnxruntime_only_the_networks_are_refused():
    result = in_new_process(
        "sys.modules['onnxruntime'] = None; Monitor(Settings(classifier='histogram')); "
        "print('ran'); Monitor(Settings(classifier='fused'))"
    )
    assert result.stdout == "ran\n"
    assert "pip install '.[onnx]'" in result.stderr


def test_onnxruntime_starts_no_thread_and_keeps_no_identifier(tmp_path):
    environment = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    result = in_new_process(
        "Monitor(); before = len(os.listdir('/proc/self/task')); "
        "monitor = Monitor(Settings(classifier='fused')); "
        "print(len(os.listdir('/proc/self/task')) - before)",
        env=environment,
    )
    assert (result.stdout, list(tmp_path.iterdir())) == ("0\n", [])


def test_the_shipped_models_are_small():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 25 * 10**6
    assert load_classifier(Settings(classifier="fused")).parameters <= 500_000
