"""Parameters and operations, counted from the models themselves."""

import json
import math
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from driver_monitor.arrays import Floats, Grey
from driver_monitor.bench.report import Count
from driver_monitor.config import Settings
from driver_monitor.expression.forest import Forest
from driver_monitor.expression.histogram import HistogramTrees
from driver_monitor.expression.interface import FaceView
from driver_monitor.expression.loading import load_classifier, model_path
from driver_monitor.expression.network import Network
from driver_monitor.expression.regions import describe
from driver_monitor.expression.symmetric import SymmetricTrees
from driver_monitor.expression.trees import Trees
from driver_monitor.face import detector, eye_network, follower, pose, verifier
from driver_monitor.face.finder import Finder
from driver_monitor.model_file import load_model


def count_face_models(settings: Settings, finder: Finder, frame: Grey) -> dict[str, Count]:
    """Each one's work for one run. The detector's is a search of the frame at every size."""
    levels = detector.level_shapes(frame.shape, finder.still_sizes(frame))
    step = detector.CELL_PX
    windows = sum((h // step) * ((w + detector.padding_px(w)) // step) for h, w in levels)
    uses = {f"weights{index}": len(rows) for index, rows in enumerate(eye_network.windows(2))}
    uses[f"weights{len(uses)}"] = 2
    followers = {"follower": count_follower(path)} if (path := settings.face.follower_path) else {}
    return {
        "detector": count_detector(detector.FILTERS, windows),
        "landmarks": count_predictor(settings.face.predictor),
        **followers,
        "verifier": count_layers(
            settings.face.verifier, verifier.KIND, {"mesh": 2, "hidden": 1, "output": 1}
        ),
        "eyes": count_layers(settings.eyes.model, eye_network.KIND, uses),
        "pose": count_layers(settings.head.model, pose.KIND, {"weights": 1}),
    }


def count_classifier(settings: Settings, faces: Sequence[FaceView]) -> Count:
    """The mean work for one of these faces."""
    model = load_classifier(settings)
    model.read(faces[0])
    started_s = time.process_time()
    for face in faces:
        model.read(face)
    cpu_ms = 1000 * (time.process_time() - started_s) / len(faces)
    if isinstance(model, Forest):
        inputs = np.array([model.inputs(face.landmarks) for face in faces])
        comparisons, multiply_adds = _tree_work(model, inputs)
        multiply_adds += int(np.count_nonzero(model.combinations))
    elif isinstance(model, HistogramTrees):
        inputs = np.array([describe(face.patch, face.landmarks) for face in faces])
        comparisons, multiply_adds = _tree_work(model, inputs)
    else:
        assert isinstance(model, Network)
        comparisons, multiply_adds = 0, graph_multiply_adds(model)
    return Count(
        parameters=model.parameters,
        bytes=model_path(settings).stat().st_size,
        comparisons=comparisons,
        multiply_adds=multiply_adds,
        cpu_ms=cpu_ms,
    )


def _tree_work(model: Forest | HistogramTrees, inputs: Floats) -> tuple[float, int]:
    votes = int(np.count_nonzero(model.tree_weights)) * model.trees.values.shape[1]
    return path_length(model.trees, inputs), votes


def path_length(trees: Trees | SymmetricTrees, inputs: Floats) -> float:
    """The comparisons on the way to every tree's leaf, as a mean over inputs, shape (faces, n)."""
    if isinstance(trees, SymmetricTrees):
        return trees.features.size
    depths, splits = np.zeros(len(trees.left), int), np.flatnonzero(~trees.is_leaf)
    for _ in range(trees.depth):
        depths[trees.left[splits]] = depths[trees.left[splits] + 1] = depths[splits] + 1
    return float(depths[trees.leaves(inputs)].sum() / len(inputs))


def graph_multiply_adds(network: Network) -> int:
    """Those of the convolutions and the matrix products, by the shapes that flow through them."""
    with tempfile.TemporaryDirectory() as folder:
        events = json.loads(network.profile(Path(folder)).read_text())
    total = 0
    for node in (event["args"] for event in events if event["cat"] == "Node"):
        if node["op_name"] in ("Conv", "Gemm", "MatMul"):
            data, weights = (next(iter(one.values())) for one in node["input_type_shape"][:2])
            (output,) = node["output_type_shape"][0].values()
            each = math.prod(weights[1:]) if node["op_name"] == "Conv" else data[-1]
            total += each * math.prod(output)
    return total


def count_layers(path: Path, kind: str, uses: dict[str, int]) -> Count:
    """A model of matrices, given how often a run uses each weight of each one."""
    arrays = load_model(path, kind).arrays
    return Count(
        parameters=sum(array.size for array in arrays.values()),
        bytes=path.stat().st_size,
        multiply_adds=sum(arrays[name].size * times for name, times in uses.items()),
    )


def count_follower(path: Path) -> Count:
    """One step, in which the shared layers run once for each point."""
    points = load_model(path, follower.KIND).arrays["points"].size
    uses = {f"weights{index}": points for index in range(follower.SHARED_LAYERS)}
    return count_layers(path, follower.KIND, uses | {"hidden": 1, "output": 1})


def count_predictor(path: Path) -> Count:
    """dlib trains complete trees of one depth, as many at each level, so the first tells all."""
    with path.open("rb") as file:
        numbers = _integers(file)
        _version, rows, _columns = islice(numbers, 3)
        outputs = abs(rows)
        *_mean_shape, levels, each, splits = islice(numbers, 2 * outputs + 3)
    trees = levels * each
    return Count(
        parameters=outputs + trees * (3 * splits + (splits + 1) * outputs),
        bytes=path.stat().st_size,
        comparisons=trees * splits.bit_length(),
        multiply_adds=trees * outputs,
    )


def count_detector(path: Path, windows: int) -> Count:
    """As if each filter were dense. dlib applies them as rows and columns, which takes fewer."""
    with path.open("rb") as file:
        *_scanner, filters, rows = islice(_integers(file), 20)
    weights = abs(rows) - 1  # The last is the threshold.
    return Count(
        parameters=filters * (weights + 1),
        bytes=path.stat().st_size,
        comparisons=filters * windows,
        multiply_adds=filters * weights * windows,
    )


def _integers(file: BinaryIO) -> Iterator[int]:
    """dlib writes everything as whole numbers, and a real one as two."""
    while head := file.read(1):
        magnitude = int.from_bytes(file.read(head[0] & 0x0F), "little")
        yield -magnitude if head[0] & 0x80 else magnitude
