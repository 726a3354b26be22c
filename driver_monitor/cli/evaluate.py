"""`driver-monitor evaluate`."""

import json
from pathlib import Path
from typing import Any

import click

from driver_monitor.cli.common import PATH, classifier_option
from driver_monitor.cli.learning import fitting_options, note, output_option, require_train_extra


@click.command(epilog="Example: driver-monitor evaluate kmu-fed/ --folds 4 --also-train fer2013/")
@click.argument("data", nargs=-1, required=True, type=PATH)
@classifier_option
@click.option(
    "--model", type=PATH, metavar="F", help="The model to score.  [default: the configured one]"
)
@click.option(
    "--part",
    type=click.Choice(["train", "validation", "test"]),
    default="test",
    show_default=True,
    help="What to score of a set that has parts.",
)
@click.option(
    "--folds", type=click.IntRange(2), help="Cross-validate the recipe, and score no stored model."
)
@click.option(
    "--split",
    type=click.Choice(["people", "frames"]),
    default="people",
    show_default=True,
    help="What the folds keep apart.",
)
@click.option(
    "--also-train",
    type=PATH,
    multiple=True,
    metavar="DATA",
    help="A set that every fold trains on.",
)
@click.option("--landmarks", is_flag=True, help="Score the face stage, on images with .pts files.")
@output_option("--json", "json_path", ".json", help="Save the figures.")
@output_option("--plot", "plot", ".png", help="Save plots of confusion and reliability.")
@fitting_options
def evaluate(
    data: tuple[Path, ...],
    *,
    model: Path | None,
    part: str,
    folds: int | None,
    split: str,
    also_train: tuple[Path, ...],
    landmarks: bool,
    json_path: Path | None,
    plot: Path | None,
    **options: Any,
) -> None:
    """Score a model on labelled faces. A missed or unreliable face is a wrong answer."""
    if folds and model:
        raise click.UsageError("--folds fits its own models: leave out --model")
    if not folds and (
        also_train or split != "people" or options["changes"] or options["recipe"] != "default"
    ):
        raise click.UsageError("--also-train, --split, --recipe and --set need --folds")
    if landmarks and (folds or model or plot):
        raise click.UsageError("--landmarks takes its models from --config, and draws no plot")
    require_train_extra()
    from driver_monitor.training.report import as_text, landmarks_as_text, save_plots
    from driver_monitor.training.study import Study

    study = Study(note=note, **options)
    if landmarks:
        figures = study.judge_face_stage(data)
        click.echo(landmarks_as_text(figures))
    else:
        if folds:
            figures = study.judge_recipe(data, part, also_train, folds, by_person=split == "people")
        else:
            figures = study.judge_model(data, part, model)
        click.echo(as_text(figures))
    if seen := figures["seen_in_training"]:
        click.echo(f"These figures are too good, because a model was trained on: {', '.join(seen)}")
    if json_path:
        json_path.write_text(json.dumps(figures, indent=2) + "\n")
    if plot:
        save_plots(figures, plot)
