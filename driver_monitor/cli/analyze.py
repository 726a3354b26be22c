"""`driver-monitor analyze`."""

from itertools import chain
from pathlib import Path

import click

from driver_monitor.cli.common import (
    PATH,
    Problems,
    classifier_option,
    config_option,
    use_one_thread,
)
from driver_monitor.errors import InputError


@click.command(epilog="Example: driver-monitor analyze drive.mp4 photos/ --output states.jsonl")
@click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT...")
@click.option(
    "--output", required=True, type=PATH, metavar="F.jsonl", help="- for standard output."
)
@click.option(
    "--fps",
    type=click.FloatRange(0.01, 1000),
    help="Take each folder's images as a recording at this rate, and not as stills.",
)
@classifier_option
@config_option
def analyze(
    inputs: tuple[Path, ...], output: Path, fps: float | None, config: Path | None, **flags: object
) -> None:
    """Write a JSON line for each frame of videos, images and folders."""
    use_one_thread()
    from tqdm import tqdm

    from driver_monitor.camera.sources import DEMO_CLIP
    from driver_monitor.config import load_settings
    from driver_monitor.monitor import Monitor
    from driver_monitor.service.batch import MEDIA_SUFFIXES, analyze_files, list_files

    settings, problems = load_settings(config, **flags), Problems()
    monitor = Monitor(settings)
    files = list_files([DEMO_CLIP if str(p) == "demo" else p for p in inputs], problems.report)
    read = [*files, config, settings.face.predictor, settings.face.verifier, settings.emotion.model]
    if output.suffix.lower() in MEDIA_SUFFIXES or (
        output.exists() and any(path and path.exists() and path.samefile(output) for path in read)
    ):
        raise InputError(f"--output {output} is an input, an image or a video: name a .jsonl file")

    states = analyze_files(files, monitor, fps, problems.report)
    # An earlier output stays as it is unless there is something to write.
    if first := next(states, None):
        try:
            file = click.open_file(output, "wb")
        except OSError as error:
            raise InputError(
                f"cannot write {output} ({error.strerror}): choose another --output"
            ) from error
        with file:
            for state in tqdm(chain([first], states), unit=" frames", disable=None, leave=False):
                file.write(state.model_dump_json().encode() + b"\n")
    problems.exit_if_any()
