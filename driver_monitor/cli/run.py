"""`driver-monitor run`."""

import gc
from contextlib import closing
from pathlib import Path

import click

from driver_monitor.cli.common import (
    PATH,
    Problems,
    classifier_option,
    config_option,
    endpoint_option,
    leave_out_unused,
    source_option,
    use_one_thread,
)
from driver_monitor.errors import InputError
from driver_monitor.service.signals import stop_on_signals


@click.command(epilog="Example: driver-monitor run --source /dev/video0")
@source_option
@click.option(
    "--replay",
    type=PATH,
    metavar="F.jsonl",
    help="Publish the lines of watch --json or analyze again, in place of a source.",
)
@endpoint_option
@classifier_option
@config_option
@click.option("--loop/--no-loop", default=None, help="Start a recording again at its end.")
def run(config: Path | None, replay: Path | None, **flags: object) -> None:
    """Publish the driver's state for each frame."""
    if replay and flags["source"]:
        raise InputError("--replay takes the place of --source: give one of them")
    stop, problems = stop_on_signals(), Problems()
    gc.disable()  # Until all is loaded: collecting would take a twentieth of the start.
    use_one_thread()
    leave_out_unused()
    from driver_monitor.config import load_settings
    from driver_monitor.messages.publisher import Publisher
    from driver_monitor.service.daemon import publish_feed, serve
    from driver_monitor.service.journal import Journal
    from driver_monitor.service.supervisor import Supervisor

    journal = Journal()
    supervisor, settings = Supervisor(journal), load_settings(config, **flags)
    # Binding first gives subscribers time to connect while the models load.
    with closing(Publisher(settings.endpoint, settings.curve)) as publisher:
        if replay:
            from driver_monitor.service.replay import Replay

            with closing(Replay(replay, settings)) as feed:
                _begin(f"replaying {replay} on {publisher.endpoint}")
                publish_feed(feed, publisher, stop, supervisor.on_publish)
        else:
            from driver_monitor.camera.sources import open_source
            from driver_monitor.monitor import Monitor

            monitor = Monitor(settings)
            monitor.self_test()
            with closing(open_source(settings, problems.report, journal.warning)) as source:
                _begin(f"publishing {settings.source} on {publisher.endpoint}")
                serve(source, monitor, publisher, stop, supervisor.on_publish)
    if not stop.is_set():
        problems.exit_if_any()


def _begin(announcement: str) -> None:
    gc.freeze()  # Later collections skip all that is loaded, and so hold no frame up.
    gc.enable()
    click.echo(announcement)
