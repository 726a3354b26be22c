"""Times the real pipeline, by wrapping the calls that its stages are."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from driver_monitor.arrays import Grey
from driver_monitor.bench.report import WHOLE, Spread, Stage
from driver_monitor.expression.forest import Forest
from driver_monitor.expression.histogram import HistogramTrees
from driver_monitor.expression.network import Network
from driver_monitor.face import finder
from driver_monitor.face.detector import Detector
from driver_monitor.face.follower import Follower
from driver_monitor.face.observation import Observer
from driver_monitor.face.predictor import Predictor
from driver_monitor.face.verifier import Verifier
from driver_monitor.messages.publisher import Publisher
from driver_monitor.messages.stamper import Stamper
from driver_monitor.monitor import Monitor
from driver_monitor.state.driver import Driver

# No call here is made from within another.
_STAGES: dict[str, list[tuple[object, str]]] = {
    "detector": [(Detector, "__call__")],
    "crop": [(finder, "cut"), (finder, "cut_level")],
    "landmarks": [(Predictor, "__call__"), (Follower, "__call__")],
    "verifier": [(Verifier, "__call__")],
    "eyes and pose": [(Observer, "__call__")],
    "emotion": [(Forest, "read"), (HistogramTrees, "read"), (Network, "read")],
    "driver state": [(Driver, "update"), (Driver, "report")],
    "publishing": [(Stamper, "stamp"), (Publisher, "send")],
}

_Spent = dict[str, list[int]]  # Each stage's wall and CPU nanoseconds in one frame.


def time_stages(
    monitor: Monitor, publisher: Publisher, frames: Iterable[Grey], fps: float, *, with_face: bool
) -> dict[str, Stage]:
    """Each stage and the whole. `with_face` counts the frames in which a face is followed.

    The frames are stamped `fps` apart at any pace, so searches are as frequent as in the car.
    """
    monitor.reset()
    stamper, counted, followed = Stamper("recording"), [], False
    spent: _Spent = defaultdict(lambda: [0, 0])
    with _wrapped(spent):
        # The whole's CPU time is of all threads, and includes the wait for the frame.
        cpu_ns = time.process_time_ns()
        for index, frame in enumerate(frames):
            wall_ns = time.perf_counter_ns()
            state = monitor.process(frame, round(index * 1e9 / fps))
            publisher.send(stamper.stamp(state))
            spent[WHOLE] = [time.perf_counter_ns() - wall_ns, time.process_time_ns() - cpu_ns]
            if followed == bool(state.face) == with_face:
                counted.append(dict(spent))
            followed = bool(state.face)
            spent.clear()
            cpu_ns = time.process_time_ns()
    stages = {}
    for name in (*_STAGES, WHOLE):
        if runs := [times[name] for times in counted if name in times]:
            walls_ns, cpus_ns = zip(*runs, strict=True)
            cpu_ms = sum(cpus_ns) / len(counted) / 1e6
            stages[name] = Stage(frames=len(runs), wall=Spread.of(walls_ns), cpu_ms=cpu_ms)
    return stages


@contextmanager
def _wrapped(spent: _Spent) -> Iterator[None]:
    def timed(name: str, call: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any, **options: Any) -> Any:
            wall_ns, cpu_ns = time.perf_counter_ns(), time.thread_time_ns()
            result = call(*arguments, **options)
            times = spent[name]
            times[1] += time.thread_time_ns() - cpu_ns
            times[0] += time.perf_counter_ns() - wall_ns
            return result

        return wrapper

    with ExitStack() as patches:
        for name, calls in _STAGES.items():
            for owner, call in calls:
                patches.enter_context(patch.object(owner, call, timed(name, getattr(owner, call))))
        yield
