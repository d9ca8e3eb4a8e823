"""Scores a task's starter and reference solutions with the package's own judge."""

import io
from collections.abc import Mapping
from pathlib import Path

from beatcommon.scratch import write_atomically
from beatforge._judging.judge import Judge
from beatjudge import Result

Ladder = dict[str, Result]


def score_ladder(judge: Judge, references: list[Path]) -> Ladder:
    """Score the ZIP's starter, if it has one, and each reference. The lowest score comes first."""
    starter = judge.work / "solution"
    rungs = {"starter": starter} if any(starter.glob("*")) else {}
    rungs |= {path.name: path for path in references}
    results = {name: judge.run(path).result_or_raise() for name, path in rungs.items()}
    return dict(sorted(results.items(), key=lambda item: item[1].score))


def describe(ladder: Ladder) -> str:
    return "\n".join(f"{name:<12} {r.score:6.2f}  {r.summary}" for name, r in ladder.items())


def plot(scores: Mapping[str, float], path: Path) -> None:
    import matplotlib as mpl
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 0.9 + 0.45 * len(scores)), layout="constrained")
    axis = figure.subplots()
    axis.barh(list(scores), 100, color="#eceff1")
    bars = axis.barh(list(scores), list(scores.values()), color="#1565c0")
    axis.bar_label(bars, fmt="%.2f", padding=4)
    axis.set(xlim=(0, 100), xlabel="score (grey: the room that is left)")
    axis.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    with mpl.rc_context({"svg.hashsalt": "ladder", "svg.fonttype": "none"}):
        figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    write_atomically(path, picture.getvalue())
