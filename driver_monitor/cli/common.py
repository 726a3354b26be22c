"""What several commands share."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import click

from driver_monitor.errors import InputError, MonitorError
from driver_monitor.expression.catalogue import SUFFIXES

PATH = click.Path(path_type=Path, readable=False)
HELP_OPTIONS = {"help_option_names": ["-h", "--help"]}

source_option = click.option(
    "--source",
    metavar="S",
    help="A camera's index or device, a video, a folder of images, demo, "
    "or command for the program in camera.command.  [default: 0]",
)
endpoint_option = click.option(
    "--endpoint", metavar="E", help="Where to publish: ipc:///path or tcp://127.0.0.1:PORT."
)
config_option = click.option("--config", type=PATH, metavar="F", help="A TOML file of settings.")
classifier_option = click.option(
    "--classifier", metavar="C", help=f"{', '.join(SUFFIXES)}.  [default: wrf]"
)


def use_one_thread() -> None:
    """Call before NumPy loads. Its thread pool would only cost memory and start-up time."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def leave_out_unused() -> None:
    """Call before NumPy loads, to spare the daemon what it would import and not use."""
    unused = {
        "_hashlib": None,  # hashlib works without OpenSSL's 3.5 MB.
        **dict.fromkeys(("_bz2", "_lzma", "_zstd")),  # zipfile needs only zlib for a model.
        # These only write NumPy's docstrings.
        **{f"numpy._core._add_newdocs{part}": SimpleNamespace() for part in ("", "_scalars")},
    }
    for name, stand_in in unused.items():
        sys.modules.setdefault(name, stand_in)  # type: ignore[arg-type]


def print_error(error: Exception) -> None:
    """One line on standard error."""
    click.echo(f"driver-monitor: {' '.join(str(error).splitlines())}", err=True)


def run_command(command: click.Command, name: str) -> None:
    """Run a program, and turn a failure that the user can put right into one line."""
    # OpenCV and FFmpeg would print their own account of a bad file beside ours.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        command(prog_name=name)
    except MonitorError as error:
        print_error(error)
        sys.exit(error.exit_code)
    except OSError as error:
        print_error(error)
        sys.exit(1)


class Problems:
    """Bad inputs that do not stop a batch. Each is printed once, and fails the command."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def report(self, error: InputError) -> None:
        """Print a problem, unless a looped source has met it before."""
        if str(error) not in self._seen:
            self._seen.add(str(error))
            print_error(error)

    def exit_if_any(self) -> None:
        """End with the exit code for bad input if anything was reported."""
        if self._seen:
            raise click.exceptions.Exit(InputError.exit_code)
