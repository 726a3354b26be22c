"""What `train` and `evaluate` share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from driver_monitor.cli.common import PATH, config_option
from driver_monitor.errors import InputError, require_extra
from driver_monitor.writing import check_output

CORES = len(os.sched_getaffinity(0))  # A container may be given few of the machine's.

_Command = Callable[..., Any]


def default_cache() -> Path:
    """Where this user's landmarks and patches are kept."""
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "driver-monitor").expanduser()


seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    show_default=True,
    help="The same seed gives the same result.",
)

_FITTING_OPTIONS = [
    click.option(
        "--recipe",
        metavar="NAME",
        default="default",
        show_default=True,
        help="How to fit: default, paper where there is one, or fused's heads or taught.",
    ),
    click.option(
        "--set",
        "changes",
        multiple=True,
        metavar="NAME=VALUE",
        help="Change a field of the recipe.",
    ),
    click.option(
        "--without", multiple=True, metavar="PERSON", help="Leave out these people. * and [] match."
    ),
    click.option(
        "--fer-plus/--no-fer-plus",
        default=True,
        show_default=True,
        help="Label FER2013 by the FER+ votes beside it.",
    ),
    click.option(
        "--jobs",
        type=click.IntRange(1),
        default=CORES,
        help="Processes.  [default: one a core]",
    ),
    click.option(
        "--cache",
        type=PATH,
        metavar="DIR",
        default=default_cache,
        help="Where to keep landmarks and patches.  [default: ~/.cache/driver-monitor]",
    ),
    seed_option,
    config_option,
]


def fitting_options(command: _Command) -> _Command:
    """Add the options for reading data sets and fitting a classifier."""
    for option in reversed(_FITTING_OPTIONS):
        command = option(command)
    return command


def require_train_extra() -> None:
    """Say how to get the training libraries if one is missing."""
    require_extra("train", "joblib", "matplotlib", "scipy", "sklearn")


def output_option(
    flag: str, name: str, suffix: str, **attributes: Any
) -> Callable[[_Command], _Command]:
    """An option for a file to write. It is checked at once, and not after minutes of fitting."""

    def check(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix != suffix:  # Keeps a slip of the hand from overwriting the data.
            raise InputError(f"{flag} {path} has the wrong ending: name a {suffix} file")
        if path:
            check_output(flag, path, [suffix])
        return path

    return click.option(flag, name, type=PATH, metavar=f"F{suffix}", callback=check, **attributes)


def note(text: str) -> None:
    """Tell the user something, apart from the result."""
    click.echo(text, err=True)
