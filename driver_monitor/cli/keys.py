"""`driver-monitor keys`."""

from pathlib import Path

import click

from driver_monitor.cli.common import PATH


@click.command(epilog="Example: driver-monitor keys monitor adas")
@click.argument("names", nargs=-1, required=True, type=PATH, metavar="NAME...")
def keys(names: tuple[Path, ...]) -> None:
    """Make CURVE keys, which TCP beyond loopback needs.

    Each NAME gets NAME.key, to hand out, and NAME.key_secret, to keep. The daemon needs one pair,
    and so does each subscriber.
    """
    from driver_monitor.messages.curve import make_keys

    for name in names:
        click.echo("wrote {} and {}".format(*make_keys(name)))
