"""`driver-monitor schema`."""

import json

import click


@click.command(epilog="Example: driver-monitor schema > state.schema.json")
def schema() -> None:
    """Print the message's JSON Schema."""
    import msgspec

    from driver_monitor.messages.schema import DriverState

    _, parts = msgspec.json.schema_components([DriverState])
    click.echo(json.dumps({**parts.pop("DriverState"), "$defs": parts}, indent=2))
