"""The classifiers' names, and the ending of each one's model file."""

from typing import Literal

ClassifierName = Literal["wrf", "fused", "ccnn-svm", "glfcnn-svm", "histogram"]
SUFFIXES: dict[ClassifierName, str] = {
    "wrf": ".npz",
    "fused": ".onnx",
    "ccnn-svm": ".onnx",
    "glfcnn-svm": ".onnx",
    "histogram": ".npz",
}
