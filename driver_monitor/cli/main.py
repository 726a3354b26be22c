"""The `driver-monitor` command. A subcommand imports what it needs only when it runs."""

from importlib import import_module

import click

from driver_monitor.cli.common import HELP_OPTIONS, run_command

# Each is a function in the module of its name.
COMMANDS = (
    "run", "watch", "preview", "doctor", "analyze", "schema", "keys",
    "train", "evaluate", "evaluate-eyes",
)  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(import_module(f"driver_monitor.cli.{name}"), name)
        return command


@click.group(
    cls=_Commands,
    context_settings=HELP_OPTIONS,
    epilog="Example: driver-monitor run --source demo",
)
@click.version_option(package_name="driver-monitor")
def cli() -> None:
    """Read a driver's expression and alertness from a camera, and publish them over ZeroMQ."""


def main() -> None:
    """The `driver-monitor` program."""
    run_command(cli, "driver-monitor")
