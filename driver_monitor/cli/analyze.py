"""`driver-monitor analyze`."""

import sys
import threading
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, cast

import click

from driver_monitor.cli.common import (
    PATH,
    Problems,
    classifier_option,
    config_option,
    use_one_thread,
)
from driver_monitor.errors import InputError, MonitorError
from driver_monitor.service.signals import stop_on_signals

if TYPE_CHECKING:
    from tqdm import tqdm

    from driver_monitor.messages.schema import AnalyzedFrame
    from driver_monitor.service.batch import Recording, Result

_INTERRUPTED = "interrupted: the outputs hold the frames that were finished"


@click.command(
    epilog="Example: driver-monitor analyze drive.mp4 --output drive.csv --report drive.html"
)
@click.argument(
    "inputs", nargs=-1, required=True, type=click.Path(readable=False), metavar="INPUT..."
)
@click.option(
    "--output",
    type=PATH,
    metavar="F",
    help="A line for each frame: a table if F ends in .csv, and else JSON. - prints the lines.",
)
@click.option("--report", type=PATH, metavar="F.html", help="A timeline, and the episodes.")
@click.option("--video-out", type=PATH, metavar="F.mp4", help="The frames, annotated.")
@click.option(
    "--fps",
    type=float,
    help="The rate of raw streams, and of each folder's images, which are otherwise stills.",
)
@click.option(
    "--jobs",
    type=click.IntRange(1, 128),  # Each holds several of the 1,024 files that a process may open.
    default=1,
    metavar="N",
    help="Files to analyse at once. With --video-out it is one.  [default: 1]",
)
@classifier_option
@config_option
def analyze(
    inputs: tuple[str, ...],
    output: Path | None,
    report: Path | None,
    video_out: Path | None,
    fps: float | None,
    jobs: int,
    config: Path | None,
    **flags: object,
) -> None:
    """Read each frame of videos, images and folders, as fast as it goes."""
    use_one_thread()
    from driver_monitor.camera.sources import DEMO_CLIP
    from driver_monitor.config import load_settings
    from driver_monitor.messages.stamper import Stamper
    from driver_monitor.service.batch import as_recordings, list_files
    from driver_monitor.service.jobs import Batch
    from driver_monitor.views.annotation import with_landmarks
    from driver_monitor.views.outputs import Outputs

    if fps is not None and not 0.01 <= fps <= 1000:
        raise InputError(f"--fps {fps} is out of range: give 0.01 to 1000")
    outputs, settings = Outputs(output, report, video_out), load_settings(config, **flags)
    if fps and 1 / fps > settings.stream.max_gap_s:
        click.echo(
            f"driver-monitor: at --fps {fps:g} each frame restarts the timers, so no alarm can be "
            f"raised: set stream.max_gap_s above {1 / fps:g}",
            err=True,
        )
    problems, warnings = Problems(), list[str]()

    def warn(error: InputError) -> None:
        from tqdm import tqdm

        warnings.append(str(error))
        with tqdm.external_write_mode(sys.stderr):
            problems.report(error)

    files = list_files([DEMO_CLIP if name == "demo" else Path(name) for name in inputs], warn)
    outputs.check([*files, config] if config else files)
    recordings = as_recordings(files, fps, fps or settings.camera.fps)
    if not fps and (raw := next((one.name for one in recordings if one.fps), None)):
        click.echo(
            f"driver-monitor: {raw} states no times, and is taken at {settings.camera.fps:g} "
            "frames a second: give --fps if it has another rate",
            err=True,
        )

    def results(batch: Batch) -> "Generator[Result, None, None]":
        stamper = Stamper("recording")
        with closing(batch.results(1 if video_out else jobs)) as unstamped:
            for result in unstamped:
                yield result._replace(state=cast("AnalyzedFrame", stamper.stamp(result.state)))
        if stop.is_set():
            raise MonitorError(_INTERRUPTED)

    with _progress_bar(recordings, beside_lines=str(output) == "-") as bar:
        stop = stop_on_signals()
        drawable = with_landmarks(settings) if video_out else settings
        with closing(results(Batch(recordings, drawable, warn, bar.update, stop))) as stamped:
            outputs.write(stamped, settings, warnings)
    problems.exit_if_any()


def _progress_bar(recordings: "Sequence[Recording]", *, beside_lines: bool) -> "tqdm[NoReturn]":
    """It shows on a terminal, unless the lines are printed there."""
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # No thread, since the workers are forked.
    tqdm.set_lock(threading.RLock())  # Its own is a semaphore, which needs a helper process.
    if not sys.stderr.isatty() or (beside_lines and sys.stdout.isatty()):
        return tqdm(disable=True)
    total = sum(recording.length().frames for recording in recordings)
    return tqdm(total=total or None, unit=" frames", miniters=1, leave=False)
