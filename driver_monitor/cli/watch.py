"""`driver-monitor watch`."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from driver_monitor.cli.common import PATH, print_error

if TYPE_CHECKING:
    from driver_monitor.messages.schema import DriverState

_BAR_WIDTH = 30
_QUIET = ("alert", "attentive", "unknown")


@click.command(epilog="Example: driver-monitor watch --json --until-stopped > drive.jsonl")
@click.option("--endpoint", metavar="E", help="By default, the service's and this user's.")
@click.option("--json", "raw", is_flag=True, help="Print each message as it was sent.")
@click.option("--until-stopped", is_flag=True, help="End when the daemon does.")
@click.option("--server-key", type=PATH, metavar="F.key", help="The daemon's public CURVE key.")
@click.option("--secret-key", type=PATH, metavar="F.key_secret", help="This subscriber's own key.")
def watch(
    endpoint: str | None,
    server_key: Path | None,
    secret_key: Path | None,
    *,
    raw: bool,
    until_stopped: bool,
) -> None:
    """Show what a daemon publishes."""
    from driver_monitor.messages.client import PublisherSilentError, Subscriber
    from driver_monitor.messages.schema import Origin

    view, silent = _View(), False
    subscriber = Subscriber(
        endpoint,
        origins=get_args(Origin),
        newest_only=False,
        any_age=raw,
        server_key=server_key,
        secret_key=secret_key,
    )
    with subscriber, suppress(KeyboardInterrupt):
        while True:
            try:
                state, text = subscriber.receive_with_text()
            except PublisherSilentError as error:
                if not raw:
                    view.show([f"unknown: {error}"])
                elif not silent:
                    print_error(error)
                silent = True
                continue
            silent = False
            if raw:
                click.echo(text)
            else:
                view.show(_describe(state))
            if until_stopped and state.status == "stopped":
                return


def _describe(state: "DriverState") -> list[str]:
    """A headline that changes only with the state, and then the details."""
    origin = "camera" if state.origin == "camera" else f"{state.origin.upper()}, not a live camera"
    label = f": {state.emotion.label}" if state.emotion else ""
    drowsiness, attention, events = state.drowsiness, state.attention, state.events
    levels = [part.level + " (held)" * part.held for part in (drowsiness, attention)]
    alarms = "".join(f", {level.upper()}" for level in levels if level not in _QUIET)
    lines = [f"[{origin}] {state.status}{label}{alarms}"]
    lines.append(f"{state.health.fps:.0f} frames a second, {state.health.dropped_frames} dropped")
    if state.face:
        x, y, width, _ = state.face.box
        lines.append(f"face of {width} px at {x}, {y}, quality {state.face.quality:.2f}")
    if head := state.head:
        angles = head.yaw_deg, head.pitch_deg, head.roll_deg
        lines.append("head: yaw {:+.0f}°, pitch {:+.0f}°, roll {:+.0f}°".format(*angles))
    if eyes := state.eyes:
        lines.append(
            f"eyes: {eyes.state}, closed for {eyes.closed_s:.1f} s, PERCLOS {eyes.perclos:.0%}, "
            f"{eyes.blinks_per_min} blinks a minute"
        )
    lines += [
        f"drowsiness: {levels[0]}{', yawning' * drowsiness.yawning}",
        f"attention: {levels[1]}, away for {attention.away_s:.1f} s, "
        f"{attention.calibration:.0%} calibrated",
        f"so far: {events.microsleeps} microsleeps, {events.yawns} yawns, "
        f"{events.distractions} distractions",
    ]
    if state.emotion:
        for name, share in state.emotion.smoothed.items():
            lines.append(f"{name:>10} {share:4.0%} {'#' * round(share * _BAR_WIDTH)}")
    return lines


class _View:
    """Redraws in place on a terminal. In a pipe, prints a headline when it changes."""

    def __init__(self) -> None:
        self._shown: list[str] = []

    def show(self, lines: list[str]) -> None:
        if sys.stdout.isatty():
            width = shutil.get_terminal_size().columns - 1
            up = f"\x1b[{len(self._shown)}F" if self._shown else ""
            click.echo(
                up + "".join(f"{line[:width]}\x1b[K\n" for line in lines) + "\x1b[J", nl=False
            )
        elif lines[:1] != self._shown[:1]:
            click.echo(lines[0])
        self._shown = lines
