"""`driver-monitor train`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from driver_monitor.cli.common import PATH, config_option, use_one_thread
from driver_monitor.cli.learning import (
    fitting_options,
    note,
    output_option,
    require_train_extra,
    seed_option,
)
from driver_monitor.errors import InputError, require_extra
from driver_monitor.expression.catalogue import SUFFIXES, ClassifierName

_model_option = partial(
    output_option, "--output", "output", required=True, help="The model file to write."
)


def _count_option(
    name: str, default: int, help_text: str, most: int | None = None
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        name, type=click.IntRange(1, most), default=default, show_default=True, help=help_text
    )


@click.group(epilog="Example: driver-monitor train wrf faces/ --output wrf.npz")
def train() -> None:
    """Fit a model on your own data."""


@train.command(epilog="Example: driver-monitor train landmarks faces/ --output landmarks.dat")
@click.argument("faces", type=PATH)
@_model_option(".dat")
@_count_option("--levels", 15, "Steps of the cascade.")
@_count_option("--trees", 40, "Trees at each level.", 250)
@_count_option("--views", 320_000, "Random views to fit on. Each takes 40 kB of memory.")
@seed_option
def landmarks(faces: Path, output: Path, seed: int, **size: int) -> None:
    """Fit the 68-point predictor on a folder of images with .pts files."""
    from driver_monitor.training.datasets.points import read_landmarked
    from driver_monitor.training.dlib_format import write_predictor
    from driver_monitor.training.landmarks import CascadeSettings, fit_cascade

    write_predictor(output, *fit_cascade(read_landmarked(faces), CascadeSettings(**size), seed))


@train.command(epilog="Example: driver-monitor train follower faces/ --output follower.npz")
@click.argument("faces", type=PATH)
@_model_option(".npz")
@_count_option("--views", 320_000, "Random views to fit on. Each takes 40 kB of memory.")
@_count_option("--steps", 40_000, "Batches to fit on.")
@seed_option
def follower(faces: Path, output: Path, views: int, steps: int, seed: int) -> None:
    """Fit the network that carries landmarks from frame to frame, on images with .pts files."""
    require_extra("train-cnn", "torch")
    use_one_thread()
    from driver_monitor.face.follower import KIND
    from driver_monitor.model_file import save_model
    from driver_monitor.training.datasets.points import read_landmarked
    from driver_monitor.training.follower import fit_follower
    from driver_monitor.training.provenance import people_pictured, record_people

    arrays = fit_follower(read_landmarked(faces), views, steps, seed)
    people = record_people(people_pictured([faces]))
    save_model(output, KIND, arrays, {"views": views, "steps": steps, "seed": seed, **people})


@train.command(
    epilog="Example: driver-monitor train verifier faces/ empty-seats/ --output verifier.npz"
)
@click.argument("faces", type=PATH)
@click.argument("backgrounds", type=PATH)
@_model_option(".npz")
@_count_option("--views", 240_000, "Fits to learn from.")
@config_option
@seed_option
def verifier(
    faces: Path, backgrounds: Path, output: Path, views: int, config: Path | None, seed: int
) -> None:
    """Fit the face verifier on images with .pts files, and on images with no face."""
    require_train_extra()
    from driver_monitor.camera.images import find_images, read_image
    from driver_monitor.config import load_settings
    from driver_monitor.face.predictor import Predictor
    from driver_monitor.face.verifier import KIND
    from driver_monitor.model_file import save_model
    from driver_monitor.training.datasets.points import read_landmarked
    from driver_monitor.training.provenance import people_pictured, record_people
    from driver_monitor.training.verifier import fit_verifier

    predictor = Predictor(load_settings(config).face.predictor)
    empty = [read_image(path) for path in find_images(backgrounds)]
    arrays = fit_verifier(read_landmarked(faces), empty, predictor, views, seed)
    people = record_people(people_pictured([faces]))
    save_model(output, KIND, arrays, {"views": views, "seed": seed, **people})


@train.command(epilog="Example: driver-monitor train eyes cew/ mrl/ --output my-eyes.npz")
@click.argument("data", nargs=-1, required=True, type=PATH)
@_model_option(".npz")
@_count_option("--steps", 30_000, "Batches to fit on.")
@config_option
@seed_option
def eyes(data: tuple[Path, ...], output: Path, steps: int, config: Path | None, seed: int) -> None:
    """Fit the eye network on faces in folders named open, closed, hidden and awake, and on MRL."""
    use_one_thread()
    from driver_monitor.config import load_settings
    from driver_monitor.face.eye_network import KIND
    from driver_monitor.face.finder import Finder
    from driver_monitor.model_file import save_model
    from driver_monitor.training.datasets.eyes import ARCHIVE, read_eye_data
    from driver_monitor.training.eyes import fit_eyes

    if output.exists() and any(output.samefile(a) for one in data for a in one.glob(ARCHIVE)):
        raise InputError(f"--output {output} holds eyes to train on: choose another name")
    arrays = fit_eyes(
        read_eye_data(list(data)), Finder(load_settings(config).face), steps, seed, note
    )
    save_model(output, KIND, arrays, {"steps": steps, "seed": seed})
    click.echo(f"{output}: {sum(array.size for array in arrays.values())} parameters")


@train.command(epilog="Example: driver-monitor train pose heads.csv --output pose.npz")
@click.argument("heads", type=PATH)
@_model_option(".npz")
@config_option
@seed_option
def pose(heads: Path, output: Path, config: Path | None, seed: int) -> None:
    """Fit the head pose on a CSV file with the columns path, yaw_deg and pitch_deg."""
    use_one_thread()
    from driver_monitor.config import load_settings
    from driver_monitor.face.finder import Finder
    from driver_monitor.face.pose import KIND
    from driver_monitor.model_file import save_model
    from driver_monitor.training.pose import fit_pose, read_poses

    arrays = fit_pose(read_poses(heads), Finder(load_settings(config).face), seed, note)
    save_model(output, KIND, arrays, {"seed": seed})


def _add_classifier(name: ClassifierName, what: str) -> None:
    example = f"driver-monitor train {name} fer2013/ my-drivers.csv --output my{SUFFIXES[name]}"

    @train.command(
        name,
        help=f"Fit {what} on labelled faces. A set's own validation and test parts are left out.",
        epilog=f"Example: {example}",
    )
    @click.argument("data", nargs=-1, required=True, type=PATH)
    @_model_option(SUFFIXES[name])
    @fitting_options
    def fit(data: tuple[Path, ...], output: Path, **options: Any) -> None:
        require_train_extra()
        from driver_monitor.training.study import Study

        study = Study(note=note, classifier=name, **options)
        classifier = study.fit(study.training_examples(data))
        classifier.save(output)
        click.echo(f"{output}: {classifier.parameters} parameters")


_add_classifier("wrf", "the forest")
_add_classifier("fused", "the CNN with geometry")
_add_classifier("ccnn-svm", "CCNN and its SVM")
_add_classifier("glfcnn-svm", "GLFCNN and its SVM")
_add_classifier("histogram", "the smile descriptor's trees")
