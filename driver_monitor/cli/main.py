"""The `driver-monitor` command. Each subcommand imports what it needs only when it runs."""

import os
import sys

import click

from driver_monitor.cli.analyze import analyze
from driver_monitor.cli.common import print_error
from driver_monitor.cli.evaluate import evaluate
from driver_monitor.cli.eyes import evaluate_eyes, train_eyes
from driver_monitor.cli.run import run
from driver_monitor.cli.schema import schema
from driver_monitor.cli.train import train
from driver_monitor.cli.train_pose import train_pose
from driver_monitor.cli.watch import watch
from driver_monitor.errors import MonitorError

train.add_command(train_eyes)
train.add_command(train_pose)


@click.group(
    commands=[run, watch, analyze, schema, train, evaluate, evaluate_eyes],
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
