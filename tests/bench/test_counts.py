import dlib
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from driver_monitor import Settings
from driver_monitor.bench import counts
from driver_monitor.config import OnnxSettings
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.forest import Forest
from driver_monitor.expression.network import METADATA_KEY, Network
from driver_monitor.expression.trees import Trees
from driver_monitor.face.detector import FILTERS
from driver_monitor.face.finder import Finder
from driver_monitor.face.follower import Follower
from driver_monitor.model_file import header, save_model
from driver_monitor.training.dlib_format import Level, write_predictor
from driver_monitor.training.examples import View
from tests.support import demo_frames


def two_trees():
    """A stump on input 0, and a tree whose right child splits again, on input 1."""
    return Trees(
        roots=np.array([0, 3]),
        features=np.array([0, 0, 0, 0, 0, 1, 0, 0]),
        thresholds=np.array([0, np.inf, np.inf, 0, np.inf, 0, np.inf, np.inf], np.float32),
        left=np.array([1, 1, 2, 4, 4, 6, 6, 7]),
        values=np.full((8, 7), 0.125, np.float32),
    )


def test_only_the_paths_that_are_taken_count():
    left, right = [-1, 1], [1, 1]
    assert counts.path_length(two_trees(), np.array([left], np.float32)) == 2
    assert counts.path_length(two_trees(), np.array([right], np.float32)) == 3
    assert counts.path_length(two_trees(), np.array([left, right], np.float32)) == 2.5


def test_a_small_forest_is_counted_from_its_file(tmp_path):
    combinations = np.zeros((172, 2), np.float32)
    combinations[[0, 1, 2], [0, 0, 1]] = 1
    # On a line of evenly spaced points, these legs are 2 and 1 long, so every input is above 0.
    triplets = np.tile([[2], [0], [1]], 172)
    weights, sharpness, routes = np.ones((1, 2)), np.ones(1), np.eye(7)
    metadata = {"emotions": list(EMOTIONS)}
    path = tmp_path / "small.npz"
    Forest(triplets, combinations, two_trees(), weights, sharpness, routes, metadata).save(path)
    face = View(np.arange(68, dtype=np.complex64), np.zeros((64, 64), np.uint8))
    count = counts.count_classifier(Settings(emotion={"model": path}), [face])
    assert count.parameters == 3 * 2 + 5 * 7 + 3 + 2 + 1 + 7
    assert (count.comparisons, count.multiply_adds) == (3, 3 + 2 * 7)
    assert count.bytes == path.stat().st_size


def test_a_small_graph_is_counted_by_its_shapes():
    shapes = {"kernels": (2, 1, 3, 3), "grouped": (2, 1, 1, 1), "dense": (5, 8), "last": (5, 7)}
    stored = [numpy_helper.from_array(np.zeros(s, np.float32), name) for name, s in shapes.items()]
    nodes = [
        helper.make_node("Cast", ["patch"], ["a"], to=TensorProto.FLOAT),
        helper.make_node("Unsqueeze", ["a", "axis"], ["b"]),
        helper.make_node("Conv", ["b", "kernels"], ["c"], strides=[32, 32]),  # To 2×2×2.
        helper.make_node("Conv", ["c", "grouped"], ["d"], group=2),
        helper.make_node("Flatten", ["d"], ["e"]),
        helper.make_node("Gemm", ["e", "dense"], ["f"], transB=1),
        helper.make_node("MatMul", ["f", "last"], ["g"]),
        helper.make_node("Softmax", ["g"], ["probabilities"]),
    ]
    graph = helper.make_graph(
        nodes,
        "small",
        [helper.make_tensor_value_info("patch", TensorProto.UINT8, (1, 64, 64))],
        [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, (1, 7))],
        [*stored, numpy_helper.from_array(np.array([1]), "axis")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
    helper.set_model_props(model, {METADATA_KEY: header("fused", {"parameters": 0})})
    network = Network(model.SerializeToString(), "fused", OnnxSettings())
    assert counts.graph_multiply_adds(network) == 8 * 9 + 8 * 1 + 8 * 5 + 5 * 7


@pytest.mark.parametrize("name", ["fused", "ccnn-svm", "glfcnn-svm"])
def test_a_networks_parameters_are_those_in_its_graph(name):
    settings = Settings(classifier=name)
    face = Finder(settings.face).largest(demo_frames()[0])
    stored = onnx.load(counts.model_path(settings)).graph.initializer
    arrays = map(numpy_helper.to_array, stored)
    total = sum(array.size for array in arrays if array.dtype.kind == "f")
    assert counts.count_classifier(settings, [face]).parameters == total


def test_a_small_predictor_is_counted_from_its_file(tmp_path):
    level = Level(
        anchors=np.array([0, 1]),
        offsets=np.zeros(2, np.complex64),
        pairs=np.tile([0, 1], (5, 3, 1)),  # Five trees of depth 2.
        thresholds=np.zeros((5, 3)),
        leaves=np.ones((5, 4, 6)),
    )
    write_predictor(path := tmp_path / "small.dat", np.array([0, 1, 1j]), [level, level])
    assert dlib.shape_predictor(str(path))
    count = counts.count_predictor(path)
    assert count.parameters == 6 + 10 * (3 * 3 + 4 * 6)
    assert (count.comparisons, count.multiply_adds) == (10 * 2, 10 * 6)


def test_the_detector_has_five_filters_of_10_by_10_cells_with_31_features():
    count = counts.count_detector(FILTERS, windows=2)
    assert count.parameters == 5 * (10 * 10 * 31 + 1)
    assert (count.comparisons, count.multiply_adds) == (2 * 5, 2 * 5 * 3100)


def test_a_weight_counts_each_time_that_it_is_used(tmp_path):
    save_model(path := tmp_path / "small.npz", "eyes", {"w": np.ones((2, 3)), "b": np.ones(3)}, {})
    count = counts.count_layers(path, "eyes", {"w": 4})
    assert (count.parameters, count.multiply_adds) == (9, 24)


def test_a_followers_shared_layers_count_once_for_each_point(tmp_path):
    shapes = {
        "offsets": (4, 2), "weights0": (4, 3), "floor0": (5, 3), "weights1": (3, 2),
        "floor1": (5, 2), "weights2": (2, 1), "hidden": (2, 15), "hidden_floor": 2,
        "output": (136, 2), "output_bias": 136,
    }  # fmt: skip
    arrays = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    save_model(path := tmp_path / "small.npz", "follower", arrays | {"points": np.arange(5)}, {})
    assert Follower(path)
    assert counts.count_follower(path).multiply_adds == 5 * (12 + 6 + 2) + 30 + 272
