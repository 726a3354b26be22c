"""Runs an exported network. Its filters, its SVM and its calibration are all in the graph."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driver_monitor.arrays import Floats, Grey, Integers, Points
from driver_monitor.config import OnnxSettings
from driver_monitor.errors import InputError, require_extra
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.features import RATIOS, facing_right, triplet_features
from driver_monitor.expression.interface import FaceView
from driver_monitor.face.geometry import EYES, LANDMARKS, as_pairs
from driver_monitor.face.patch import PATCH_PX, in_patch
from driver_monitor.model_file import check_model_path, check_seal, damaged, read_header

METADATA_KEY = "driver-monitor"

_PROVIDERS = {
    "cpu": ["CPUExecutionProvider"],
    "cuda": ["CUDAExecutionProvider"],
    "tensorrt": ["TensorrtExecutionProvider", "CUDAExecutionProvider"],
}

# What a graph may ask for beside `patch`, from landmarks of shape (..., 68) and its triplets.
LANDMARK_INPUTS: dict[str, Callable[[Points, Integers], Floats]] = {
    "eyes": lambda points, _: as_pairs(
        in_patch(points)[..., EYES.reshape(2, 6)].mean(axis=-1)
    ).astype(np.float32),
    "geometry": lambda points, triplets: triplet_features(
        facing_right(points), triplets, RATIOS
    ).astype(np.float32, copy=False),
}


class Network:
    """One of the ONNX classifiers."""

    def __init__(self, model: Path | bytes, kind: str, settings: OnnxSettings) -> None:
        self._model = model
        path = model if isinstance(model, Path) else Path(f"{kind}.onnx")
        if isinstance(model, Path):
            check_model_path(path)
            check_seal(path)
        try:
            self._session = _open_session(model, settings)
            header = self._session.get_modelmeta().custom_metadata_map[METADATA_KEY]
            self.metadata = read_header(path, header, kind)
            self.parameters = int(self.metadata["parameters"])
            self._triplets = np.array(self.metadata.get("triplets", []), np.intp)
            names = [wanted.name for wanted in self._session.get_inputs()]
            self._inputs = {name: LANDMARK_INPUTS[name] for name in names if name != "patch"}
            shares = self.read(_AnyFace())
        except InputError:
            raise
        except Exception as error:  # onnxruntime's errors have no common class.
            raise damaged(path, f"it is not a whole {kind} network") from error
        if shares.shape != (len(EMOTIONS),) or not abs(shares.sum() - 1) < 1e-6:
            raise damaged(path, "it gives no probabilities")

    def read(self, face: FaceView) -> Floats:
        """Each emotion's probability."""
        shares: Floats = self._session.run(None, self._feed(face))[0][0].astype(np.float64)
        return shares / shares.sum()

    def profile(self, folder: Path) -> Path:
        """The file with onnxruntime's account of each node, in one run of the graph as stored."""
        session = _open_session(self._model, OnnxSettings(), folder / "profile")
        session.run(None, self._feed(_AnyFace()))
        return Path(session.end_profiling())

    def _feed(self, face: FaceView) -> dict[str, NDArray[Any]]:
        feed: dict[str, NDArray[Any]] = {"patch": face.patch[None]}
        for name, describe in self._inputs.items():
            feed[name] = describe(face.landmarks, self._triplets)[None]
        return feed

    def save(self, path: Path) -> None:
        """Write the model file."""
        model = self._model
        path.write_bytes(model.read_bytes() if isinstance(model, Path) else model)


class _AnyFace:
    """Enough of a face to try a graph on before a driver depends on it."""

    landmarks: Points = np.exp(1j * np.arange(LANDMARKS)).astype(np.complex64)
    patch: Grey = (np.arange(PATCH_PX**2) % 251).astype(np.uint8).reshape(PATCH_PX, PATCH_PX)


def _open_session(model: Path | bytes, settings: OnnxSettings, profile: Path | None = None) -> Any:
    require_extra("onnx", "onnxruntime")
    # Its official builds keep a device's identifier and report to Microsoft unless told not to.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = settings.threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.inter_op.allow_spinning", "0")
    if profile:
        options.enable_profiling, options.profile_file_prefix = True, str(profile)
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
    providers = _PROVIDERS[settings.provider]
    if providers[0] not in onnxruntime.get_available_providers():
        raise InputError(
            f"this onnxruntime has no {settings.provider} provider: replace it with "
            "onnxruntime-gpu (on a Jetson, NVIDIA's build for your JetPack), "
            "or set onnx.provider = 'cpu'"
        )
    # From bytes, a graph cannot name other files to read.
    data = model.read_bytes() if isinstance(model, Path) else model
    session = onnxruntime.InferenceSession(data, options, providers)
    if session.get_providers()[0] != providers[0]:  # It would fall back to the CPU in silence.
        raise InputError(
            f"onnxruntime cannot start its {settings.provider} provider: install the CUDA, cuDNN "
            "and TensorRT versions that it was built for, and let this user open the GPU"
        )
    session.disable_fallback()
    return session
