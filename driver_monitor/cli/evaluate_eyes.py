"""`driver-monitor evaluate-eyes`."""

from pathlib import Path

import click

from driver_monitor.cli.common import PATH, config_option, use_one_thread


@click.command(epilog="Example: driver-monitor evaluate-eyes other-drivers/ --model my-eyes.npz")
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option(
    "--model", type=PATH, metavar="F", help="The model to score.  [default: the configured one]"
)
@config_option
def evaluate_eyes(data: tuple[Path, ...], model: Path | None, config: Path | None) -> None:
    """Score the eye model on data as `train eyes` takes it. `unknown` is wrong for a seen eye."""
    use_one_thread()
    from driver_monitor.config import load_settings
    from driver_monitor.training.datasets.eyes import read_eye_data
    from driver_monitor.training.eye_scores import answer_cut_outs, answer_faces, as_table

    # A data set's pictures are upright, as in training, however the camera is mounted.
    upright = {"camera.rotation_deg": 0, "camera.mirrored": False}
    settings = load_settings(config, **upright, **{"eyes.model": model, "emotion.enabled": False})
    eyes = read_eye_data(list(data))
    if answers := answer_faces(eyes, settings):
        click.echo(as_table("Faces", answers))
    if answers := answer_cut_outs(eyes.cut_outs, settings):
        click.echo(as_table("Cut-out eyes", answers))
