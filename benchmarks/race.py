"""Runs contenders in turn on the same frames."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import zmq

from driver_monitor.arrays import Grey

ROUNDS = 3


class Entry(NamedTuple):
    """A contender of `benchmarks.contenders`."""

    name: str
    python: Path | str = sys.executable
    classifier: str = "wrf"
    model: Path | None = None


class Result(NamedTuple):
    """The medians of the rounds."""

    cpu_ms: float
    peak_mb: float
    start_s: float
    labels: list[str | None]

    @property
    def found(self) -> float:
        """The share of frames with a face."""
        return statistics.mean(label is not None for label in self.labels)


def race(entries: Sequence[Entry], frames: Grey, pace_fps: int = 0) -> list[Result]:
    """Each entry's result, on frames of shape (frames, height, width)."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "frames.npy"), frames)
        rounds = [[_run(entry, path, pace_fps) for entry in entries] for _ in range(ROUNDS)]
    return [
        Result(*np.median([run[:3] for run in runs], axis=0), runs[0].labels)
        for runs in zip(*rounds, strict=True)
    ]


def _run(entry: Entry, path: Path, pace_fps: int) -> Result:
    endpoint = f"ipc://{path.parent}/race.sock"
    command = [entry.python, "-m", "benchmarks.contenders", entry.name, path, str(pace_fps)]
    command += [entry.model] if entry.model else []
    # The daemon keeps NumPy to one thread, so every contender does.
    own = {"DM_CLASSIFIER": entry.classifier, "DM_ENDPOINT": endpoint, "OPENBLAS_NUM_THREADS": "1"}
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.rcvhwm, subscriber.reconnect_ivl = 0, 20
        subscriber.subscribe(b"")
        subscriber.connect(endpoint)
        started_s = time.monotonic()
        run = subprocess.run(command, capture_output=True, check=False, env=os.environ | own)
        if run.returncode:
            sys.exit(run.stderr.decode())
        if entry.name == "ours" and not subscriber.poll(0):
            sys.exit("the subscriber got no messages")
    figures = json.loads(run.stdout)
    start_s = figures.pop("first_s") - started_s
    return Result(start_s=start_s, **figures)
