"""`driver-monitor schema`."""

import json

import click


@click.command(epilog="Example: driver-monitor schema > state.schema.json")
def schema() -> None:
    """Print the message's JSON Schema."""
    from driver_monitor.messages.json_schema import json_schema

    click.echo(json.dumps(json_schema(), indent=2))
