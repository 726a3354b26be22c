"""`dm-bench`."""

import signal
from pathlib import Path

import click

from driver_monitor.cli.common import (
    HELP_OPTIONS,
    PATH,
    classifier_option,
    config_option,
    run_command,
    use_one_thread,
)
from driver_monitor.errors import InputError
from driver_monitor.writing import check_output, naming


@click.command(
    context_settings=HELP_OPTIONS,
    epilog="Example: dm-bench --fps 30 --cpu-budget 25 --json pi.json",
)
@click.option(
    "--source",
    default="demo",
    show_default=True,
    metavar="S",
    help="A video, a folder of images or a camera, with a face from the start.",
)
@click.option("--fps", type=float, help="The camera's rate.  [default: the configured one]")
@click.option(
    "--cpu-budget",
    type=float,
    default=50,
    show_default=True,
    metavar="PERCENT",
    help="The share of one core that the daemon may have.",
)
@click.option(
    "--seconds", type=float, default=3.5, show_default=True, help="The length of each paced part."
)
@click.option(
    "--json", "output", type=PATH, metavar="F.json", help="Write the report too. - prints only it."
)
@click.option("--compare", type=PATH, metavar="F.json", help="An earlier report.")
@classifier_option
@config_option
def bench(
    fps: float | None,
    cpu_budget: float,
    seconds: float,
    output: Path | None,
    compare: Path | None,
    config: Path | None,
    **flags: object,
) -> None:
    """Measure the driver monitor on this computer. Exit with 1 if it does not fit."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that its daemon ends too.
    use_one_thread()
    from msgspec.structs import replace

    from driver_monitor.bench import text
    from driver_monitor.bench.measure import measure
    from driver_monitor.bench.report import Report
    from driver_monitor.config import FaceSettings, load_settings

    if not 0.2 <= seconds <= 600:
        raise InputError(f"--seconds {seconds} is out of range: give 0.2 to 600")
    if not 0 < cpu_budget <= 100:
        raise InputError(f"--cpu-budget {cpu_budget} is out of range: give over 0 and up to 100")
    only_json = str(output) == "-"
    if output and not only_json:
        check_output("--json", output, [".json"])
    earlier = compare and Report.read(compare)
    settings = load_settings(config, **flags, **{"camera.fps": fps, "loop": False})
    if settings.source == "demo":  # Its face is in the middle, wherever the car's driver sits.
        settings = replace(settings, face=replace(settings.face, region=FaceSettings().region))
    report = measure(settings, seconds, cpu_budget)
    if earlier:
        click.echo(text.compare(earlier, report) + "\n", err=only_json)
    if not only_json:
        click.echo(text.describe(report))
    if output:
        with naming("--json", output), click.open_file(output, "w", encoding="utf-8") as file:
            click.echo(report.to_json(), file)
    raise click.exceptions.Exit(0 if report.verdict.fits else 1)


def main() -> None:
    """The `dm-bench` program."""
    run_command(bench, "dm-bench")
