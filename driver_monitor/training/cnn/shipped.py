"""Takes the CNN back out of the shipped `fused` model, so that new heads can be fitted on it."""

from collections.abc import Sequence
from itertools import pairwise

import onnx
import torch
from onnx import numpy_helper
from torch import nn

from driver_monitor.errors import InputError
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.model_file import SHIPPED, check_seal
from driver_monitor.training.cnn.networks import Appearance
from driver_monitor.training.examples import Example

LEARNED_FROM = "fer2013 train"  # As `Sample.identity` names those faces.


def require_every_emotion(examples: Sequence[Example]) -> None:
    """New heads learn to overrule the CNN on any emotion that they are not shown."""
    shown = {example.sample.label for example in examples if example.views}
    if missing := [emotion for emotion in EMOTIONS if emotion not in shown]:
        raise InputError(
            f"no face shows {', '.join(missing)}, which new heads would unlearn: "
            "add a set with all seven emotions, such as FER+"
        )


@torch.no_grad()
def shipped_cnn() -> Appearance:
    """For answering only, since the export has folded each batch norm into the layer before it."""
    check_seal(path := SHIPPED / "fused.onnx")
    graph = onnx.load_from_string(path.read_bytes()).graph
    arrays = {
        stored.name.removesuffix(".half"): torch.tensor(numpy_helper.to_array(stored))
        for stored in graph.initializer
    }
    nodes = (node for node in graph.node if node.op_type in ("Conv", "Gemm"))
    network = Appearance().eval()
    layers = [layer for layer in network.modules() if list(layer.parameters(recurse=False))]
    for layer, after in pairwise([*layers, layers[-1]]):
        if isinstance(layer, nn.Conv2d | nn.Linear):
            _, weights, biases = next(nodes).input
            layer.weight.copy_(arrays[weights])
            after.get_parameter("bias").copy_(arrays[biases])
    return network
