"""What `dm-bench` measures, as its JSON file holds it. `docs/dm-bench.md` describes each field."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from msgspec import Struct

from driver_monitor.errors import InputError

WHOLE = "whole"
_MAX_REPORT_BYTES = 2**20


class Board(Struct):
    """None where the system does not say."""

    model: str | None
    machine: str
    cpu: str | None
    cores: int
    features: list[str]
    governor: str | None
    max_mhz: float | None
    temperature_c: float | None
    throttling: list[str] | None


class Count(Struct):
    """A model's size, and its work for one frame."""

    parameters: int
    bytes: int
    comparisons: float = 0
    multiply_adds: float = 0
    cpu_ms: float | None = None  # A classifier's alone, with warm caches.


class Spread(Struct):
    """Wall times."""

    p50_ms: float
    p99_ms: float
    worst_ms: float

    @classmethod
    def of(cls, times_ns: Sequence[int]) -> "Spread":
        """The spread of some times."""
        p50, p99, worst = (np.percentile(times_ns, [50, 99, 100]) / 1e6).tolist()
        return cls(p50_ms=p50, p99_ms=p99, worst_ms=worst)


class Stage(Struct):
    """The wall time in the frames in which it ran, and the CPU time spread over all frames."""

    frames: int
    wall: Spread
    cpu_ms: float


class Phase(Struct):
    """The stages and the `whole`, on one kind of frame at one pace."""

    scene: Literal["tracking", "searching"]
    paced: bool
    stages: dict[str, Stage]

    @property
    def title(self) -> str:
        """Its name in a table."""
        return f"{self.scene}, {'paced' if self.paced else 'flat out'}"


class Daemon(Struct):
    """`driver-monitor run`, as a subscriber in another process sees it."""

    first_result_s: float
    latency: Spread
    fps: float
    cpu_ms: float
    peak_mb: float


class Verdict(Struct):
    """It fits if there are no `failures`."""

    fps: float
    cpu_budget_percent: float
    cpu_percent: float
    fits: bool
    failures: list[str]


class Report(Struct, kw_only=True):
    """One run of `dm-bench`."""

    format_version: Literal[1] = 1
    versions: dict[str, str]
    board: Board
    source: str
    frame_size: tuple[int, int]
    classifier: str | None
    models: dict[str, Count]
    skipped: dict[str, str]
    phases: list[Phase]
    daemon: Daemon
    verdict: Verdict

    @classmethod
    def read(cls, path: Path) -> "Report":
        """An earlier run's file."""
        try:
            with path.open(encoding="utf-8-sig") as file:
                return msgspec.json.decode(file.read(_MAX_REPORT_BYTES), type=cls, strict=False)
        except OSError as error:
            raise InputError(f"cannot read {path} ({error.strerror}): check the path") from error
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{path} is not a whole dm-bench report in UTF-8: write one with --json"
            ) from error

    def to_json(self) -> str:
        """The text of its file."""
        return msgspec.json.format(msgspec.json.encode(self)).decode()


def judge(phases: Sequence[Phase], daemon: Daemon, fps: float, budget_percent: float) -> Verdict:
    """Whether a face and an empty seat both fit. A slow search only drops frames with no face."""
    paced = {phase.scene: phase.stages[WHOLE] for phase in phases if phase.paced}
    cpu_percent = max(daemon.cpu_ms, *(whole.cpu_ms for whole in paced.values())) * fps / 10
    slow_ms, period_ms = paced["tracking"].wall.p99_ms, 1000 / fps
    failures = []
    if cpu_percent > budget_percent:
        failures.append(f"it needs {cpu_percent:.1f}% of a core, and may have {budget_percent:g}%")
    if slow_ms > period_ms:
        failures.append(f"a tracked frame's p99 is {slow_ms:.1f} ms, and it has {period_ms:.1f} ms")
    return Verdict(
        fps=fps,
        cpu_budget_percent=budget_percent,
        cpu_percent=cpu_percent,
        fits=not failures,
        failures=failures,
    )
