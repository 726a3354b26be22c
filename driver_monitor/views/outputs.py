"""The files that an analysis writes, and the checks that keep them off anything of worth."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol

from driver_monitor.camera.orientation import Orientation
from driver_monitor.config import Settings
from driver_monitor.errors import InputError, MonitorError
from driver_monitor.service.batch import Result
from driver_monitor.views import video
from driver_monitor.views.lines import JsonLines, Table
from driver_monitor.views.report import Report
from driver_monitor.writing import check_output, naming

# A slip of the hand must never overwrite a recording, and one video looks like another.
_REPLACEABLE = {
    "--output": (".jsonl", ".csv", ".json"),
    "--report": (".html", ".htm"),
    "--video-out": (),
}


class _Writer(Protocol):
    def add(self, result: Result) -> None: ...
    def close(self) -> None: ...


class Outputs:
    """Where the results go. Nothing is opened until there is something to write."""

    def __init__(self, output: Path | None, report: Path | None, video_out: Path | None) -> None:
        paths = zip(_REPLACEABLE, (output, report, video_out), strict=True)
        self._paths = {flag: path for flag, path in paths if path}
        if not self._paths:
            raise InputError("there is nothing to write: give --output, --report or --video-out")
        if video_out and video_out.suffix.lower() not in video.SUFFIXES:
            raise InputError(f"--video-out {video_out} must end in {', '.join(video.SUFFIXES)}")
        if str(report) == "-":
            raise InputError("--report cannot go to standard output: name a .html file")

    def check(self, inputs: Iterable[Path]) -> None:
        """Refuse, before any work, a path that cannot be written or that should not be."""
        taken = {_identity(path): f"the input {path}" for path in inputs}
        for flag, path in self._paths.items():
            if str(path) == "-":
                continue
            if (identity := _identity(path)) in taken:
                raise InputError(f"{flag} {path} would overwrite {taken[identity]}: name another")
            taken[identity] = flag
            check_output(flag, path, _REPLACEABLE[flag])

    def write(self, results: Iterable[Result], settings: Settings, warnings: list[str]) -> None:
        """Write the results. Whatever ends them, the files are finished with what came."""
        with ExitStack() as files, _noting_failure(warnings):
            writers: dict[str, _Writer] = {}
            for result in results:
                for flag, path in self._paths.items():
                    with naming(flag, path):
                        if flag not in writers:
                            writers[flag] = _open(flag, path, result, settings, warnings)
                            files.callback(_close, flag, path, writers[flag].close)
                        writers[flag].add(result)


@contextmanager
def _noting_failure(warnings: list[str]) -> Iterator[None]:
    """So that the report says why it ends early."""
    try:
        yield
    except Exception as error:
        warnings.insert(0, str(error) if isinstance(error, MonitorError) else f"cut short: {error}")
        raise


def _open(
    flag: str, path: Path, first: Result, settings: Settings, warnings: Sequence[str]
) -> _Writer:
    if flag == "--report":
        return Report(path, settings, warnings)
    if flag == "--video-out":
        return video.AnnotatedVideo(path, first, Orientation(settings.camera))
    kind = Table if path.suffix.lower() == ".csv" else JsonLines
    return kind(path, landmarks=settings.face.publish_landmarks)


def _close(flag: str, path: Path, close: Callable[[], None]) -> None:
    with naming(flag, path):
        close()


def _identity(path: Path) -> object:
    """The same for every name and link of one file."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
