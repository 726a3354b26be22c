"""The `driver-monitor` command. A subcommand imports what it needs only when it runs."""

import os
import sys
from importlib import import_module

import click

from driver_monitor.cli.common import print_error
from driver_monitor.errors import MonitorError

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
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Example: driver-monitor run --source demo",
)
@click.version_option(package_name="driver-monitor")
def cli() -> None:
    """Read a driver's expression and alertness from a camera, and publish them over ZeroMQ."""


def main() -> None:
    """Run a command, and turn a failure that the user can put right into one line."""
    # OpenCV and FFmpeg would print their own account of a bad file beside ours.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        cli(prog_name="driver-monitor")
    except MonitorError as error:
        print_error(error)
        sys.exit(error.exit_code)
    except OSError as error:
        print_error(error)
        sys.exit(1)
