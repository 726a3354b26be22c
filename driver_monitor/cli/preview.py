"""`driver-monitor preview`."""

from contextlib import closing
from pathlib import Path

import click

from driver_monitor.cli.common import (
    Problems,
    classifier_option,
    config_option,
    source_option,
    use_one_thread,
)
from driver_monitor.errors import InputError
from driver_monitor.service.signals import stop_on_signals


@click.command(epilog="Example: driver-monitor preview --source /dev/video0")
@source_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8470,
    metavar="N",
    help="On 127.0.0.1. 0 takes any free one.  [default: 8470]",
)
@classifier_option
@config_option
def preview(port: int, config: Path | None, **flags: object) -> None:
    """Aim the camera, on a local web page. A recording loops."""
    use_one_thread()
    from driver_monitor.camera.sources import open_source
    from driver_monitor.config import load_settings
    from driver_monitor.service.daemon import serve
    from driver_monitor.views.preview.advice import ADVICE
    from driver_monitor.views.preview.server import serving
    from driver_monitor.views.preview.viewfinder import Viewfinder

    stop, problems = stop_on_signals(), Problems()
    settings = load_settings(config, loop=True, **flags)
    viewfinder = Viewfinder(settings)

    def on_fault(error: InputError) -> None:
        viewfinder.problem = str(error)
        problems.report(error)
        problems.report(InputError(ADVICE["lost"]))

    with (
        serving(viewfinder.snapshot, port) as (port, address),
        closing(open_source(settings, problems.report, on_fault)) as source,
    ):
        click.echo(f"open {address}")
        click.echo(f"from another computer, first run: ssh -L {port}:127.0.0.1:{port} USER@BOARD")
        serve(source, viewfinder, viewfinder, stop)
