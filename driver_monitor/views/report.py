"""The report: one HTML file without scripts, which loads nothing."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

from driver_monitor.config import Settings
from driver_monitor.service.batch import Recording, Result
from driver_monitor.views.clock import clock
from driver_monitor.views.palette import COLOURS, NO_READING, colour, style_sheet
from driver_monitor.views.summary import ALARMS, Reading, Summary, gravity
from driver_monitor.views.timeline import draw_axis, draw_track

_MAX_ROWS = 500  # Of stills, and of problems.
_OPEN_ROWS = 25  # A longer table starts folded.
_TRACKS = {
    "emotion": "Emotion", "eyes": "Eyes", "drowsiness": "Drowsiness", "attention": "Attention",
}  # fmt: skip
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Driver report</title>
<style>{style}</style>
<h1>Driver report</h1>
{sections}
<footer>Made by driver-monitor. An alarm is timed from when it was raised. Blank parts of a track
are unknown. Facial expression is not proof of a feeling, and this is not a certified safety
component.</footer>
</html>
"""


class Report:
    """A section for each recording, and one for all stills. It is written when it is closed.

    `warnings` may grow until then, and is shown first.
    """

    def __init__(self, path: Path, settings: Settings, warnings: Sequence[str]) -> None:
        self._path, self._warnings = path, warnings
        self._max_gap_s = settings.stream.max_gap_s
        self._tracks = [name for name in _TRACKS if name != "emotion" or settings.emotion.enabled]
        self._sections: list[str] = []
        self._current: tuple[Recording, Summary] | None = None
        self._stills: Counter[Reading] = Counter()
        self._still_rows: list[list[str]] = []

    def add(self, result: Result) -> None:
        """Take the next frame."""
        recording, state, _ = result
        if recording.is_still:
            self._add_still(state.source, Reading.of(state))
            return
        if not self._current or self._current[0] is not recording:
            self._end_recording()
            self._current = recording, Summary(recording.length().fps, self._max_gap_s)
        self._current[1].add(state)

    def close(self) -> None:
        """Write the file."""
        self._end_recording()
        sections = [self._warnings_section(), *self._sections, self._stills_section()]
        page = _PAGE.format(style=style_sheet(), sections="\n".join(sections))
        self._path.write_text(page, "utf-8", "backslashreplace")

    def _add_still(self, name: str, reading: Reading) -> None:
        self._stills[reading] += 1
        if len(self._still_rows) < _MAX_ROWS:
            cells = [_marked(getattr(reading, track)) for track in self._tracks[:-2]]
            self._still_rows.append([escape(name), reading.picture, *cells])

    def _end_recording(self) -> None:
        if not self._current:
            return
        recording, summary = self._current
        summary.finish()
        pictures = _values(summary.totals, "picture")
        figures = {
            "Length": clock(summary.length_s),
            "Frames": f"{summary.frames:,}",
            "Alarms": f"{sum(summary.episode_counts[name] for name in ALARMS):,}",
        }
        tracks = [_track("", draw_axis(summary.length_s))]
        for track in self._tracks:
            shares = _values(summary.totals, track)
            names = [name for name in COLOURS if name in shares and name != "unknown"]
            drawing = draw_track(summary, track, names) + _legend(shares)
            tracks.append(_track(_TRACKS[track], drawing, tall=track == "emotion"))
        parts = [_figures(figures, pictures, "time"), *tracks, _episodes(summary)]
        self._sections.append(_section(recording.name, parts))

    def _stills_section(self) -> str:
        if not self._stills:
            return ""
        totals: Counter[tuple[str, str]] = Counter()
        for reading, number in self._stills.items():
            totals.update({(t, getattr(reading, t)): number for t in ("picture", *self._tracks)})
        tracks, number = self._tracks[:-2], self._stills.total()  # A still has no levels.
        listed = f"The first {_MAX_ROWS}" if number > _MAX_ROWS else "Each still"
        parts = [
            _figures({"Stills": f"{number:,}"}, _values(totals, "picture"), "stills"),
            *(_track(_TRACKS[track], _legend(_values(totals, track))) for track in tracks),
            _table(
                listed, ["File", "Picture", *map(_TRACKS.__getitem__, tracks)], self._still_rows
            ),
        ]
        return _section("Stills", parts)

    def _warnings_section(self) -> str:
        lines = [f"<p>{escape(warning)}</p>" for warning in self._warnings[:_MAX_ROWS]]
        if len(self._warnings) > _MAX_ROWS:
            lines.append(f"<p>And {len(self._warnings) - _MAX_ROWS:,} more.</p>")
        return _section("This report is not complete", lines, "warning") if lines else ""


def _values(totals: Mapping[tuple[str, str], float], track: str) -> dict[str, float]:
    """Each value's share of a track, the largest first."""
    parts = {name: part for (of, name), part in totals.items() if of == track}
    whole = sum(parts.values())
    return {name: parts[name] / whole for name in sorted(parts, key=lambda name: -parts[name])}


def _percent(share: float) -> str:
    return "&lt;0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def _section(title: str, parts: Iterable[str], kind: str = "") -> str:
    body = "\n".join(parts)
    return f'<section class="{kind}"><h2>{escape(title)}</h2>\n{body}</section>'


def _figures(figures: Mapping[str, str], pictures: Mapping[str, float], unit: str) -> str:
    unread = {name: share for name, share in pictures.items() if name != "read"}
    causes = ", ".join(f"{name} {_percent(share)}" for name, share in unread.items())
    title = f"Share of {unit} with {NO_READING}" + f" ({causes})" * bool(unread)
    figures = {**figures, title: _percent(sum(unread.values()))}
    items = "".join(f"<div><dt>{name}</dt><dd>{text}</dd></div>" for name, text in figures.items())
    return f'<dl class="figures">{items}</dl>'


def _track(title: str, content: str, *, tall: bool = False) -> str:
    return f'<div class="track{" tall" * tall}"><div>{title}</div><div>{content}</div></div>'


def _legend(shares: Mapping[str, float]) -> str:
    items = "".join(f"<span>{_marked(name)} {_percent(s)}</span>" for name, s in shares.items())
    return f'<p class="legend">{items}</p>'


def _marked(name: str) -> str:
    fill = "var(--line)" if name in ("unknown", NO_READING) else colour(name)
    return f'<span class="dot" style="background:{fill}"></span>{name}'


def _episodes(summary: Summary) -> str:
    if not summary.episodes:
        return '<h3>Episodes</h3><p class="faint">None.</p>'
    counts = summary.episode_counts
    names = sorted(counts, key=lambda name: (-gravity(name), -counts[name], name))
    items = "".join(f"<span>{_marked(name)} × {counts[name]:,}</span>" for name in names)
    rows = [
        [clock(episode.start_s), f"{episode.length_s:,.1f} s", _marked(episode.name)]
        for episode in sorted(summary.episodes, key=lambda episode: (episode.start_s, episode.name))
    ]
    whole = len(rows) == counts.total()
    listed = "Each episode" if whole else f"The {len(rows)} gravest of {counts.total():,}"
    table = _table(listed, ["Start", "Length", "What"], rows)
    return f'<h3>Episodes</h3><p class="legend">{items}</p>{table}'


def _table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "\n".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
    return (
        f'<details{" open" * (len(rows) <= _OPEN_ROWS)}><summary class="faint">{title}</summary>'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></details>"
    )
