"""One whole run of `dm-bench`."""

import platform
import tempfile
from collections.abc import Sequence
from contextlib import closing
from importlib.metadata import version
from itertools import product
from pathlib import Path

import cv2
import dlib
import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.bench.board import read_board
from driver_monitor.bench.counts import count_classifier, count_face_models
from driver_monitor.bench.daemon import time_daemon, write_plain
from driver_monitor.bench.footage import capture, empty_seat, played, there_and_back
from driver_monitor.bench.report import Count, Phase, Report, judge
from driver_monitor.bench.stages import time_stages
from driver_monitor.camera.orientation import Orientation
from driver_monitor.config import Settings
from driver_monitor.errors import InputError
from driver_monitor.expression.catalogue import SUFFIXES
from driver_monitor.face.finder import Finder
from driver_monitor.face.tracker import Tracker
from driver_monitor.messages.publisher import Publisher
from driver_monitor.monitor import Monitor

_COUNTED_FACES = 30


def measure(settings: Settings, seconds: float, budget: float) -> Report:
    """Everything. `seconds` is the length of each paced part."""
    fps, monitor = settings.camera.fps, Monitor(settings)
    frames = capture(settings, seconds)
    models, skipped = _count(settings, frames)
    with tempfile.TemporaryDirectory() as folder:
        endpoint = f"ipc://{folder}/bench.sock"
        with closing(Publisher(endpoint)) as publisher:
            phases = _time_phases(monitor, publisher, frames, fps, seconds)
        plain = write_plain(there_and_back(frames), Path(folder, "frames"))
        daemon = time_daemon(settings, plain, endpoint, seconds)
    return Report(
        versions={
            "driver-monitor": version("driver-monitor"),
            "Python": platform.python_version(),
            **{module.__name__: module.__version__ for module in (np, cv2, dlib)},
        },
        board=read_board(),
        source=settings.source,
        frame_size=(frames[0].shape[1], frames[0].shape[0]),
        classifier=settings.classifier if settings.emotion.enabled else None,
        models=models,
        skipped=skipped,
        phases=phases,
        daemon=daemon,
        verdict=judge(phases, daemon, fps, budget),
    )


def _count(settings: Settings, frames: Sequence[Grey]) -> tuple[dict[str, Count], dict[str, str]]:
    """Each model's count, and for each classifier that cannot run here, the reason."""
    finder, upright = Finder(settings.face), Orientation(settings.camera).upright
    tracker = Tracker(finder, settings.face.hold_s)
    found = (
        tracker.update(upright(frame), index / settings.camera.fps)
        for index, frame in enumerate(frames)
    )
    faces = [face for face in found if face]
    if not faces:
        raise InputError(
            f"the start of {settings.source} shows no face: give a --source that starts with one, "
            "and check face.region and camera.rotation_deg"
        )
    models = count_face_models(settings, finder, upright(frames[0]))
    skipped: dict[str, str] = {}
    for name in SUFFIXES:
        own = Settings(classifier=name, onnx=settings.onnx)
        try:
            models[name] = count_classifier(
                settings if name == settings.classifier else own,
                faces[:: 1 + len(faces) // _COUNTED_FACES],
            )
        except InputError as error:
            skipped[name] = str(error)
    return models, skipped


def _time_phases(
    monitor: Monitor, publisher: Publisher, frames: Sequence[Grey], fps: float, seconds: float
) -> list[Phase]:
    phases, empty = [], empty_seat(frames[0].shape)
    for with_face, paced in product((True, False), (False, True)):
        shown = played(
            frames if with_face else empty, seconds / (2 - paced), fps if paced else None
        )
        stages = time_stages(monitor, publisher, shown, fps, with_face=with_face)
        if not stages:
            raise InputError(
                f"no face was followed within {seconds:g} s: give a larger --seconds, "
                "or footage that starts with a face"
            )
        phases.append(
            Phase(scene="tracking" if with_face else "searching", paced=paced, stages=stages)
        )
    return phases
