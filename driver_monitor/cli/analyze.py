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

_REPLACEABLE = (".jsonl", ".json")  # So that a slip of the hand never overwrites a recording.


@click.command(epilog="Example: driver-monitor analyze drive.mp4 photos/ --output states.jsonl")
@click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT...")
@click.option(
    "--output", required=True, type=PATH, metavar="F.jsonl", help="- for standard output."
)
@click.option(
    "--fps",
    type=float,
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
    from driver_monitor.service.batch import analyze_files, list_files

    if fps is not None and not 0.01 <= fps <= 1000:
        raise InputError(f"--fps {fps} is out of range: give 0.01 to 1000")
    if output.is_file() and output.stat().st_size and output.resolve().suffix not in _REPLACEABLE:
        raise InputError(
            f"--output {output} would overwrite another kind of file: name a .jsonl file"
        )
    monitor, problems = Monitor(load_settings(config, **flags)), Problems()
    files = list_files([DEMO_CLIP if str(p) == "demo" else p for p in inputs], problems.report)
    states = analyze_files(files, monitor, fps, problems.report)
    # An earlier output stays as it is unless there is something to write.
    if first := next(states, None):
        progress = tqdm(chain([first], states), unit=" frames", disable=None, leave=False)
        try:
            with click.open_file(output, "wb") as file:
                for state in progress:
                    file.write(state.model_dump_json().encode() + b"\n")
        except BrokenPipeError:
            raise
        except OSError as error:
            raise InputError(
                f"cannot write {output} ({error.strerror}): choose another --output"
            ) from error
    problems.exit_if_any()
