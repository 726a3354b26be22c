"""Loads the classifier that the settings name, and imports no other."""

from pathlib import Path

from driver_monitor.config import Settings
from driver_monitor.errors import InputError
from driver_monitor.expression.catalogue import SUFFIXES
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.forest import Forest
from driver_monitor.expression.interface import Classifier
from driver_monitor.model_file import SHIPPED


def model_path(settings: Settings) -> Path:
    """The classifier's file."""
    name = settings.classifier
    return settings.emotion.model or SHIPPED / f"{name}{SUFFIXES[name]}"


def load_classifier(settings: Settings) -> Classifier:
    """The classifier for the daemon, which publishes seven emotions."""
    classifier = load_any_classifier(settings)
    if classifier.metadata.get("emotions") != list(EMOTIONS):
        raise InputError(
            f"{settings.emotion.model} does not tell the seven emotions apart: "
            "give a model that was trained on emotions"
        )
    return classifier


def load_any_classifier(settings: Settings, path: Path | None = None) -> Classifier:
    """The settings' kind of classifier, from `path` if that is given. It may know only smiles."""
    name = settings.classifier
    path = path or model_path(settings)
    if path.suffix in set(SUFFIXES.values()) - {SUFFIXES[name]}:
        raise InputError(
            f"{path} is not a {name} model, which ends in {SUFFIXES[name]}: "
            "name the model's own kind with --classifier"
        )
    if name == "wrf":
        return Forest.load(path)
    if name == "histogram":
        from driver_monitor.expression.histogram import HistogramTrees

        return HistogramTrees.load(path)
    from driver_monitor.expression.network import Network

    return Network(path, name, settings.onnx)
