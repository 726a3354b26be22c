"""Shows an evaluation's figures as text and as plots."""

from pathlib import Path
from typing import Any

import numpy as np


def as_text(figures: dict[str, Any]) -> str:
    """A table for the terminal."""
    error = figures["calibration_error"]
    rows = [
        ("images", str(figures["images"])),
        ("accuracy", f"{figures['accuracy']:.1%}"),
        ("balanced accuracy", f"{figures['balanced_accuracy']:.1%}"),
        ("missed (wrong)", f"{figures['missed']:.1%}"),
        ("unreliable (wrong)", f"{figures['unreliable']:.1%}"),
        ("accuracy, guessing those", f"{figures['accuracy_with_guesses']:.1%}"),
        ("calibration error", "no readings" if error is None else f"{error:.3f}"),
        *((f"recall of {label}", f"{share:.1%}") for label, share in figures["recall"].items()),
    ]
    if people := list(figures["people"].values()):
        spread = (
            f"{np.mean(people):.1%} ± {np.std(people):.1%}, {min(people):.1%} to {max(people):.1%}"
        )
        rows.append((f"over {len(people)} people", spread))
    if folds := figures.get("folds"):
        rows.append(
            (
                f"over {len(folds)} folds",
                f"{np.mean(folds):.1%}: " + ", ".join(f"{fold:.1%}" for fold in folds),
            )
        )
    return _table(rows)


def landmarks_as_text(figures: dict[str, Any]) -> str:
    """The same for the face stage."""
    still, followed = (
        "no faces" if error is None else f"{error:.2%} of the face's width"
        for error in (figures["median_error"], figures["median_followed_error"])
    )
    return _table(
        [
            ("images", str(figures["images"])),
            ("found", f"{figures['found']:.1%}"),
            ("found and fitted", f"{figures['fitted']:.1%}"),
            ("median error", still),
            ("when followed", followed),
        ]
    )


def _table(rows: list[tuple[str, str]]) -> str:
    return "\n".join(f"{name:<26}{value}" for name, value in rows)


def save_plots(figures: dict[str, Any], path: Path) -> None:
    """The confusion matrix beside the reliability diagram."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 5), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    confusion = figures["confusion"]
    counts = np.array([list(row.values()) for row in confusion.values()])
    shares = counts / counts.sum(axis=1, keepdims=True)
    left.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        left.text(column, row, str(count), ha="center", va="center", color=colour)
    left.set_xticks(range(counts.shape[1]), list(next(iter(confusion.values()))), rotation=30)
    left.set_yticks(range(len(counts)), list(confusion))
    left.set(title="Confusion", xlabel="answer", ylabel="label")

    bins = figures["reliability"]
    right.plot((0, 1), (0, 1), ":", color="grey")
    right.plot([row["confidence"] for row in bins], [row["accuracy"] for row in bins], "o-")
    right.set(title="Reliability", xlabel="confidence", ylabel="accuracy", aspect="equal")
    figure.savefig(path, format="png")
