"""`driver-monitor run`."""

from contextlib import closing
from pathlib import Path

import click

from driver_monitor.cli.common import (
    Problems,
    classifier_option,
    config_option,
    leave_out_openssl,
    use_one_thread,
)


@click.command(epilog="Example: driver-monitor run --source /dev/video0")
@click.option(
    "--source",
    metavar="S",
    help="A camera's index or device, a video, a folder of images, or demo.  [default: 0]",
)
@click.option(
    "--endpoint", metavar="E", help="Where to publish: ipc:///path or tcp://127.0.0.1:PORT."
)
@classifier_option
@config_option
@click.option("--loop/--no-loop", default=None, help="Start a recording again at its end.")
def run(config: Path | None, **flags: object) -> None:
    """Publish the driver's state for each frame."""
    use_one_thread()
    leave_out_openssl()
    from driver_monitor.camera.sources import open_source
    from driver_monitor.config import load_settings
    from driver_monitor.messages.publisher import Publisher
    from driver_monitor.monitor import Monitor
    from driver_monitor.service.daemon import serve, stop_on_signals

    stop, problems = stop_on_signals(), Problems()
    settings = load_settings(config, **flags)
    # Binding first gives subscribers time to connect while the models load.
    with closing(Publisher(settings.endpoint)) as publisher:
        monitor = Monitor(settings)
        with closing(open_source(settings, problems.report)) as source:
            click.echo(f"publishing {settings.source} on {publisher.endpoint}")
            serve(source, monitor, publisher, stop)
    problems.exit_if_any()
