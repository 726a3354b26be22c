"""A shipped classifier's operations a frame: multiply-adds, and comparisons in trees.

Filters that are no convolution, the features and the face stage are not counted.
"""

import math

import numpy as np
import onnx

from driver_monitor.config import Settings
from driver_monitor.expression.forest import Forest
from driver_monitor.expression.histogram import HistogramTrees
from driver_monitor.expression.loading import load_classifier
from driver_monitor.model_file import SHIPPED


def count(name: str) -> tuple[int, int]:
    """Parameters and operations. Trees are stepped together, so each costs the longest path."""
    model = load_classifier(Settings(classifier=name))
    if not isinstance(model, Forest | HistogramTrees):
        return model.parameters, _multiply_adds(onnx.load(SHIPPED / f"{name}.onnx"))
    trees = model.trees
    sums = np.count_nonzero(model.combinations) if isinstance(model, Forest) else 0
    return model.parameters, int(len(trees.roots) * (trees.depth + trees.values.shape[1]) + sums)


def _multiply_adds(model: onnx.ModelProto) -> int:
    graph = onnx.shape_inference.infer_shapes(model).graph
    shapes = {stored.name: list(stored.dims) for stored in graph.initializer}
    for value in graph.value_info:
        shapes[value.name] = [side.dim_value for side in value.type.tensor_type.shape.dim]
    # A convolution uses each weight once at each place of its output, and a dense layer once.
    return sum(
        math.prod(shapes[node.input[1]]) * math.prod(shapes[node.output[0]][2:])
        for node in graph.node
        if node.op_type in ("Conv", "Gemm", "MatMul")
    )
