"""Loads the classifier that the settings name."""

from driver_monitor.config import Settings
from driver_monitor.expression.catalogue import SUFFIXES
from driver_monitor.expression.forest import Forest
from driver_monitor.expression.interface import Classifier
from driver_monitor.model_file import SHIPPED


def load_classifier(settings: Settings) -> Classifier:
    """The classifier, which must know the seven emotions."""
    return Forest.load(settings.emotion.model or SHIPPED / f"wrf{SUFFIXES['wrf']}")
