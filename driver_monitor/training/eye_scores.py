"""Scores the eye model: on faces through the whole pipeline, and on eyes that have no face."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from tqdm import tqdm

from driver_monitor.camera.images import read_image
from driver_monitor.config import Settings
from driver_monitor.face.eye_network import EyeNetwork
from driver_monitor.face.eyes import combine
from driver_monitor.monitor import Monitor
from driver_monitor.training.datasets.eyes import CutOut, EyeData
from driver_monitor.training.eye_views import from_cut_out

Answers = dict[str, Counter[str]]
"""For each label, how often the answer was `open`, `closed` and `unknown`."""

_RIGHT = {"open": "open", "awake": "open", "closed": "closed", "hidden": "unknown"}


def answer_faces(data: EyeData, settings: Settings) -> Answers:
    """What the monitor says of each still. A face that is missed or not read is `unknown`."""
    monitor, answers = Monitor(settings), {}
    for label, paths in data.faces.items():
        states = (
            monitor.process_still(read_image(path))
            for path in tqdm(paths, label, leave=False, disable=None)
        )
        if found := Counter[str](state.eyes.state if state.eyes else "unknown" for state in states):
            answers[label] = found
    return answers


def answer_cut_outs(eyes: Iterable[CutOut], settings: Settings) -> Answers:
    """What the network says of each eye. There are no landmarks to add to its verdict."""
    network, answers = EyeNetwork(settings.eyes.model), defaultdict[str, Counter[str]](Counter)
    for eye in eyes:
        look = combine(network([from_cut_out(eye.pixels)] * 2))
        closed = look and look.closed_log_odds > settings.eyes.closed_log_odds
        answers[eye.label]["unknown" if look is None else "closed" if closed else "open"] += 1
    return answers


def accuracy(answers: Answers) -> float:
    """The share of right answers. `unknown` is right only for hidden eyes."""
    right = sum(counts[_RIGHT[label]] for label, counts in answers.items())
    return right / sum(counts.total() for counts in answers.values())


def as_table(title: str, answers: Answers) -> str:
    """The answers as text."""
    states = "open", "closed", "unknown"
    lines = [
        f"{title}: {accuracy(answers):.1%} right",
        f"{'label':>8} {'count':>7}" + "".join(f"{s:>9}" for s in states),
    ]
    for label, counts in sorted(answers.items()):
        shares = "".join(f"{counts[state] / counts.total():9.1%}" for state in states)
        lines.append(f"{label:>8} {counts.total():7}{shares}")
    return "\n".join(lines)
