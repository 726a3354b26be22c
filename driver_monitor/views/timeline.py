"""A summary's tracks as SVG."""

from itertools import count, groupby

from driver_monitor.views.clock import clock
from driver_monitor.views.palette import colour
from driver_monitor.views.summary import ALARMS, Seconds, Summary

_HEIGHT = 32
_MIN_SHARED_S = 0.1  # In a narrower column, shares would only be a notch at each change.
_MAX_TICKS = 8
_TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600)


def draw_track(summary: Summary, track: str, names: list[str]) -> str:
    """Each column stacks its shares of these values, and what is left of it stays blank."""
    columns = [_heights(column, track, names, summary.column_s) for column in summary.columns]
    paths = []
    for index, name in enumerate(names):
        boxes, x = [], 0
        spans = ((heights[index], heights[index + 1]) for heights in columns)
        for (low, high), run in groupby(spans):
            width = sum(1 for _ in run)
            if high > low:
                boxes.append(f"M{x} {_HEIGHT - high}h{width}v{high - low}H{x}z")
            x += width
        # A line around a thin alarm keeps it in sight on a narrow screen.
        outline = f' stroke="{colour(name)}" vector-effect="non-scaling-stroke"' * (name in ALARMS)
        shape = f'd="{"".join(boxes)}" fill="{colour(name)}"{outline}'
        paths.append(f"<path {shape}><title>{name}</title></path>")
    return (
        f'<svg viewBox="0 0 {summary.length_s / summary.column_s:.2f} {_HEIGHT}" role="img" '
        f'aria-label="{track} over time" preserveAspectRatio="none" shape-rendering="crispEdges">'
        f"{''.join(paths)}</svg>"
    )


def _heights(column: Seconds, track: str, names: list[str], column_s: float) -> list[int]:
    """Where each value starts and ends. An alarm fills its column, however short it was."""
    parts_s = {name: part_s for (of, name), part_s in column.items() if of == track}
    if alarm := next((name for name in ALARMS if name in parts_s), None):
        parts_s = {alarm: 1.0}
    elif parts_s and column_s < _MIN_SHARED_S:
        parts_s = {max(parts_s, key=parts_s.__getitem__): 1.0}
    whole_s, below_s, heights = sum(parts_s.values()) or 1.0, 0.0, [0]
    for name in names:
        below_s += parts_s.get(name, 0.0)
        heights.append(round(_HEIGHT * below_s / whole_s))
    return heights


def draw_axis(length_s: float) -> str:
    """Round times along the tracks."""
    days_s = (86400 * 2**power for power in count())
    step_s = next(s for steps in (_TICKS_S, days_s) for s in steps if length_s <= s * _MAX_TICKS)
    ticks = "".join(
        f'<span style="left:{time_s / length_s:.2%}">{clock(time_s, 0)}</span>'
        for time_s in range(0, int(0.93 * length_s) + 1, step_s)  # The last label needs room.
    )
    return f'<div class="axis">{ticks}</div>'
