"""Each classifier's recipes, and the way to fit it."""

from collections.abc import Sequence

from driver_monitor.checked import FieldError
from driver_monitor.config import check_known
from driver_monitor.errors import InputError, require_extra
from driver_monitor.expression.catalogue import ClassifierName
from driver_monitor.expression.interface import Classifier
from driver_monitor.training.cnn.recipe import (
    TAUGHT_FUSED,
    CcnnRecipe,
    FusedRecipe,
    GlfcnnRecipe,
    NetworkRecipe,
)
from driver_monitor.training.examples import Example
from driver_monitor.training.forest.fitting import fit_forest
from driver_monitor.training.forest.recipe import PAPER_FOREST, ForestRecipe
from driver_monitor.training.histogram import HistogramRecipe, fit_histogram
from driver_monitor.training.recipe import Recipe

RECIPES: dict[ClassifierName, dict[str, Recipe]] = {
    "wrf": {"default": ForestRecipe(), "paper": PAPER_FOREST},
    "fused": {
        "default": FusedRecipe(),
        "taught": TAUGHT_FUSED,
        "heads": FusedRecipe(shipped_cnn=True),
    },
    "ccnn-svm": {"default": CcnnRecipe(), "paper": CcnnRecipe(crop="paper")},
    "glfcnn-svm": {"default": GlfcnnRecipe(), "paper": GlfcnnRecipe(size=256)},
    "histogram": {"default": HistogramRecipe()},
}


def load_recipe(kind: ClassifierName, name: str, changes: Sequence[str] = ()) -> Recipe:
    """A classifier's named recipe, with changes written as `field=value`."""
    if name not in RECIPES[kind]:
        raise InputError(f"{kind} has no recipe {name}: use {' or '.join(RECIPES[kind])}")
    recipe = RECIPES[kind][name]
    fields = recipe.as_dict()
    for change in changes:
        field, _, value = change.partition("=")
        check_known(field, list(fields), "in --set")
        fields[field] = value
    try:
        return type(recipe)(**fields)
    except FieldError as error:
        raise InputError(f"bad --set {error.name}={fields[error.name]}: {error.reason}") from None


def require_libraries(recipe: Recipe) -> None:
    """Say how to get what a recipe needs, before minutes go into finding landmarks."""
    if isinstance(recipe, HistogramRecipe):
        require_extra("train", "imblearn")
    if isinstance(recipe, NetworkRecipe):
        require_extra("train-cnn", "torch", "onnx", "onnxscript", "onnxruntime")
    if isinstance(recipe, FusedRecipe) and recipe.teacher_epochs:
        require_extra("teacher", "timm")


def fit_classifier(
    kind: ClassifierName, examples: Sequence[Example], recipe: Recipe, seed: int, jobs: int
) -> Classifier:
    """A model by one of this classifier's recipes."""
    if isinstance(recipe, ForestRecipe):
        return fit_forest(examples, recipe, seed, jobs)
    if isinstance(recipe, HistogramRecipe):
        return fit_histogram(examples, recipe, seed, jobs)
    assert isinstance(recipe, NetworkRecipe)
    from driver_monitor.training.cnn.fitting import fit_network

    return fit_network(kind, examples, recipe, seed, jobs)
