"""`driver-monitor doctor`."""

from pathlib import Path

import click

from driver_monitor.cli.common import (
    classifier_option,
    config_option,
    endpoint_option,
    source_option,
    use_one_thread,
)


@click.command(epilog="Example: sudo driver-monitor doctor")
@source_option
@endpoint_option
@classifier_option
@config_option
def doctor(config: Path | None, **flags: object) -> None:
    """Check an installation, and say how to fix each failure.

    It takes the flags of run. Without --config, it checks the service's settings if there are any.
    """
    use_one_thread()
    from driver_monitor.service.diagnosis import diagnose

    failed = False
    for finding in diagnose(config, flags):
        click.echo(f"{finding.verdict:<4}  {finding.subject:<9}  {finding.text}")
        failed |= finding.verdict == "FAIL"
    if failed:
        raise click.exceptions.Exit(1)
