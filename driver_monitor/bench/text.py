"""A report as tables for a terminal."""

from collections.abc import Iterable, Sequence

from driver_monitor.bench.report import WHOLE, Board, Report, Spread

_PUBLISHED = ("wrf, as published", "250,000", "", "", "", "6,700", "")  # Jeong and Ko's Table 2.


def describe(report: Report) -> str:
    """Everything, with the verdict last."""
    width, height = report.frame_size
    versions = ", ".join(f"{name} {number}" for name, number in report.versions.items())
    work = f"{report.source}, {width}×{height}, with {report.classifier or 'no emotion'}"
    daemon, verdict = report.daemon, report.verdict
    overview = [*_board_rows(report.board), ("Software", versions), ("Frames", work)]
    daemon_rows = [
        ("First result, s", f"{daemon.first_result_s:.2f}"),
        *zip(
            (f"Capture to subscriber, {name}, ms" for name in ("p50", "p99", "worst")),
            _spread(daemon.latency),
            strict=True,
        ),
        ("Frames a second", f"{daemon.fps:.1f}"),
        ("CPU a frame, ms", f"{daemon.cpu_ms:.2f}"),
        ("Peak memory, MB", f"{daemon.peak_mb:.1f}"),
    ]
    outcome = "Fits" if verdict.fits else "Does not fit"
    share = f"it needs {verdict.cpu_percent:.1f}% of a core"
    reasons = (
        "; ".join(verdict.failures) or f"{share}, and may have {verdict.cpu_budget_percent:g}%"
    )
    parts = [
        "\n".join(f"{name:<12}{value}" for name, value in overview),
        _models(report),
        *_phases(report),
        _table([("The daemon", ""), *daemon_rows]),
        f"{outcome} at {verdict.fps:g} frames a second: {reasons}.",
    ]
    return "\n\n".join(parts)


def compare(before: Report, now: Report) -> str:
    """The figures that both reports have, and what differs in how they were made."""
    earlier = _figures(before)
    rows = [
        (name, f"{earlier[name]:.2f}", f"{value:.2f}", f"{value / earlier[name] - 1:+.0%}")
        for name, value in _figures(now).items()
        if earlier.get(name)
    ]
    differences = [
        f"The {name} was {then}, and is {_conditions(now)[name]}."
        for name, then in _conditions(before).items()
        if then != _conditions(now)[name]
    ]
    return "\n".join([_table([("Compared", "before", "now", "change"), *rows]), *differences])


def _conditions(report: Report) -> dict[str, object]:
    return {
        "CPU": report.board.cpu,
        "governor": report.board.governor,
        "source": report.source,
        "frame size": "{}×{}".format(*report.frame_size),
        "frame rate": report.verdict.fps,
        "classifier": report.classifier,
    }


def _figures(report: Report) -> dict[str, float]:
    figures = {}
    for phase in report.phases:
        if whole := phase.stages.get(WHOLE):
            figures[f"{phase.title}: CPU, ms"] = whole.cpu_ms
            figures[f"{phase.title}: p99, ms"] = whole.wall.p99_ms
    return figures | {
        "daemon: first result, s": report.daemon.first_result_s,
        "daemon: latency p99, ms": report.daemon.latency.p99_ms,
        "daemon: CPU, ms": report.daemon.cpu_ms,
        "daemon: peak memory, MB": report.daemon.peak_mb,
    }


def _board_rows(board: Board) -> list[tuple[str, str]]:
    clock = f", up to {board.max_mhz:.0f} MHz" if board.max_mhz else ""
    heat = None if board.temperature_c is None else f"{board.temperature_c:.0f} °C"
    throttling = None if board.throttling is None else ", ".join(board.throttling) or "none"
    rows = [
        ("Board", board.model),
        ("CPU", f"{board.cores} × {board.cpu or 'unnamed'} ({board.machine}){clock}"),
        ("Features", " ".join(board.features)),
        ("Governor", board.governor),
        ("Temperature", heat),
        ("Throttling", throttling),
    ]
    return [(name, value or "cannot be read") for name, value in rows]


def _models(report: Report) -> str:
    rows: list[Sequence[str]] = [
        ("Model", "parameters", "bytes", "comparisons", "multiply-adds", "operations", "CPU, ms")
    ]
    for name, count in report.models.items():
        work = count.comparisons, count.multiply_adds
        numbers = (f"{n:,.0f}" for n in (count.parameters, count.bytes, *work, sum(work)))
        rows.append((name, *numbers, "" if count.cpu_ms is None else f"{count.cpu_ms:.3f}"))
        if name == "wrf":
            rows.append(_PUBLISHED)
    skipped = (f"{name} is left out: {reason}" for name, reason in report.skipped.items())
    return "\n".join([_table(rows), *skipped])


def _phases(report: Report) -> Iterable[str]:
    for phase in report.phases:
        rows = [
            (f"  {name}", str(stage.frames), *_spread(stage.wall), f"{stage.cpu_ms:.3f}")
            for name, stage in phase.stages.items()
        ]
        title = f"{phase.title.capitalize()}, ms".ljust(24)
        yield _table([(title, "frames", "p50", "p99", "worst", "CPU a frame"), *rows])


def _spread(spread: Spread) -> list[str]:
    return [f"{ms:.3f}" for ms in (spread.p50_ms, spread.p99_ms, spread.worst_ms)]


def _table(rows: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = (
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
    )
    return "\n".join(map(str.rstrip, lines))
