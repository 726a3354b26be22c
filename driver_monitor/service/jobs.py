"""Analyses recordings in this process or in several, with the same results in the same order."""

import pickle
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait

from driver_monitor.config import Settings
from driver_monitor.errors import InputError, MonitorError, Report
from driver_monitor.messages.schema import AnalyzedFrame
from driver_monitor.monitor import Monitor
from driver_monitor.service.batch import Recording, Result, analyze_recording

_STOP_CHECK_S = 0.2
_SEND_S = 0.1  # Waking the parent for each frame would cost a third as much as the frame.

_Item = str | InputError | None
"""What a worker sends lists of: a frame's JSON, a problem, or None at the end of a recording."""


class Batch:
    """Recordings to analyse until `stop` is set. `tick` is called as each frame is finished."""

    def __init__(
        self,
        recordings: Sequence[Recording],
        settings: Settings,
        report: Report,
        tick: Callable[[], object],
        stop: threading.Event,
    ) -> None:
        self._recordings, self._settings = recordings, settings
        self._report, self._tick, self._stop = report, tick, stop

    def results(self, jobs: int) -> Generator[Result, None, None]:
        """Each finished frame, in the order of the recordings."""
        jobs = min(jobs, len(self._recordings))
        return self._in_workers(jobs) if jobs > 1 else self._here()

    def _here(self) -> Generator[Result, None, None]:
        monitor = Monitor(self._settings)
        for recording in self._recordings:
            for result in analyze_recording(recording, monitor, self._report):
                self._tick()
                yield result
                if self._stop.is_set():
                    return

    def _in_workers(self, jobs: int) -> Generator[Result, None, None]:
        with ExitStack() as resources:
            workers: list[_Worker] = []
            for _ in range(jobs):
                worker = _Worker(self._recordings, self._settings, workers)
                workers.append(resources.enter_context(closing(worker)))
            waiting = iter(range(len(self._recordings)))
            begun: deque[tuple[int, _Worker]] = deque()

            def employ(worker: _Worker) -> None:
                if (index := next(waiting, None)) is not None:
                    worker.begin(index)
                    begun.append((index, worker))

            for worker in workers:
                worker.wait_until_ready()
                employ(worker)
            try:
                while begun and not self._stop.is_set():
                    ready = wait([worker.pipe for worker in workers], _STOP_CHECK_S)
                    for worker in (worker for worker in workers if worker.pipe in ready):
                        for item in worker.receive():
                            if item is None:
                                employ(worker)
                            elif isinstance(item, str):
                                self._tick()
                    yield from self._due(begun, skip_unfinished=False)
            except MonitorError:
                yield from self._due(begun, skip_unfinished=True)
                raise
            yield from self._due(begun, skip_unfinished=True)

    def _due(
        self, begun: deque[tuple[int, "_Worker"]], *, skip_unfinished: bool
    ) -> Iterator[Result]:
        """What has been received of the first recordings, up to one that is not finished."""
        while begun:
            index, worker = begun[0]
            for item in worker.backlog:
                if item is None:
                    break
                if isinstance(item, InputError):
                    self._report(item)
                else:
                    yield Result(self._recordings[index], AnalyzedFrame.from_json(item))
            else:
                if not skip_unfinished:
                    return
            begun.popleft()


class _Backlog:
    """A queue in a file without a name, since a worker may get hours ahead of the first."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._start = self._end = 0

    def extend(self, items: Sequence[_Item]) -> None:
        self._file.seek(self._end)
        for item in items:
            pickle.dump(item, self._file)
        self._end = self._file.tell()

    def __iter__(self) -> Iterator[_Item]:
        while self._start < self._end:
            self._file.seek(self._start)
            item = pickle.load(self._file)
            self._start = self._file.tell()
            yield item
        self._start = self._end = 0

    def close(self) -> None:
        self._file.close()


class _Worker:
    """A process with a monitor of its own, as its parent sees it."""

    def __init__(
        self, recordings: Sequence[Recording], settings: Settings, others: Sequence["_Worker"]
    ) -> None:
        self.pipe, far_end = get_context("fork").Pipe()
        self.backlog = _Backlog()
        self._recordings, self._index = recordings, 0
        inherited = [self.pipe, *(other.pipe for other in others)]
        # A fork starts with the libraries loaded, and with the parent's handlers for Ctrl-C.
        self._process = get_context("fork").Process(
            target=_work, args=(far_end, inherited, recordings, settings)
        )
        self._process.start()
        far_end.close()

    def wait_until_ready(self) -> None:
        if isinstance(error := self._next()[0], InputError):
            raise error

    def begin(self, index: int) -> None:
        self._index = index
        with suppress(ConnectionError):  # That it died shows at the next `receive`.
            self.pipe.send(index)

    def receive(self) -> list[_Item]:
        self.backlog.extend(items := self._next())
        return items

    def _next(self) -> list[_Item]:
        try:
            items: list[_Item] = self.pipe.recv()
        except (EOFError, OSError):
            raise MonitorError(
                f"the process for {self._recordings[self._index].name} died, "
                "perhaps for lack of memory: try fewer --jobs"
            ) from None
        return items

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()
        self.backlog.close()


def _work(
    pipe: Connection,
    inherited: Sequence[Connection],
    recordings: Sequence[Recording],
    settings: Settings,
) -> None:
    for parents_end in inherited:  # So that this process ends if the parent is killed.
        parents_end.close()
    with suppress(EOFError, ConnectionError):
        try:
            monitor = Monitor(settings)
        except InputError as error:
            pipe.send([error])
            return
        items: list[_Item] = []
        while True:
            pipe.send([*items, None])
            items, due_s = [], time.monotonic() + _SEND_S
            for result in analyze_recording(recordings[pipe.recv()], monitor, items.append):
                items.append(result.state.to_json().decode())
                if time.monotonic() >= due_s:
                    pipe.send(items)
                    items.clear()
                    due_s = time.monotonic() + _SEND_S
