"""`driver-monitor schema`."""

import json

import click


@click.command(epilog="Example: driver-monitor schema > state.schema.json")
def schema() -> None:
    """Print the message's JSON Schema."""
    from driver_monitor.messages.schema import DriverState

    click.echo(json.dumps(DriverState.model_json_schema(), indent=2))
