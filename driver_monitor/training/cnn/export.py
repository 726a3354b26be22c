"""Writes a network as one self-contained ONNX file."""

import logging
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from driver_monitor.expression.network import METADATA_KEY
from driver_monitor.model_file import header, sealed
from driver_monitor.training.cnn.batches import Batch
from driver_monitor.training.cnn.networks import Net

_OPSET = 18
_IR_VERSION = 8  # The oldest for this opset, so that the older runtimes of JetPack read it.
_LARGE = 4096  # Arrays of this many weights are stored in half precision.
_SEAL_FIELD = b"\xc2\x3e\x18"  # Protobuf's field 1000, of 24 bytes, which readers skip.


class Calibrated(nn.Module):
    """A network as the daemon calls it: from patches of bytes to probabilities."""

    def __init__(self, network: Net, power: float) -> None:
        super().__init__()
        self.network, self._power = network, power

    def forward(self, patch: Tensor, marks: Tensor | None = None) -> Tensor:
        """Shape (faces, 7), for patches of shape (faces, 64, 64)."""
        scores: Tensor = self.network(patch[:, None].float(), marks)
        return (scores * self._power).softmax(1)


def export(model: Calibrated, like: Batch, kind: str, metadata: Mapping[str, Any]) -> bytes:
    """The file's bytes, for one face at a time."""
    inputs = {"patch": like.patches[:1, 0].byte().cpu()}
    if model.network.needs and like.marks is not None:
        inputs[model.network.needs] = like.marks[:1].cpu()
    model.cpu().to(memory_format=torch.contiguous_format).eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # They are about torch's own insides.
        program = torch.onnx.export(
            model,
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=["probabilities"],
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    graph = proto.graph
    # The exporter notes each node's stack trace, with the paths of the machine that trained it.
    parts: list[Any] = [proto, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    parameters = _halve_weights(graph)
    proto.ir_version = _IR_VERSION
    helper.set_model_props(
        proto, {METADATA_KEY: header(kind, {**metadata, "parameters": parameters})}
    )
    return sealed(proto.SerializeToString() + _SEAL_FIELD)


def _halve_weights(graph: onnx.GraphProto) -> int:
    """Store large arrays as float16, which the runtime widens once. Gives the count of weights."""
    count = 0
    for stored in graph.initializer:
        if stored.data_type != onnx.TensorProto.FLOAT:
            continue
        name, array = stored.name, numpy_helper.to_array(stored)
        count += array.size
        if array.size >= _LARGE:
            stored.CopyFrom(numpy_helper.from_array(array.astype(np.float16), f"{name}.half"))
            widen = helper.make_node("Cast", [stored.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, widen)
    return count
