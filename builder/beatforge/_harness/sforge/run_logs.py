"""What `audit` is pointed at: one submission, or the log folder of an sforge run."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

from beatforge._errors import UserError

_ARCHIVE = "submission.tar.gz"


@dataclass(frozen=True)
class Submission:
    name: str
    path: Path
    seconds: float | None = None
    """Since the run's first submission."""
    logged_score: float | None = None


def lone_submission(target: Path) -> Submission:
    """`target` itself, or the archive in it if it is the folder of one round."""
    target = target.resolve()
    is_round = (target / _ARCHIVE).is_file() and (target / "report.json").is_file()
    return Submission(target.name, target / _ARCHIVE if is_round else target)


def new_bests(target: Path, task_id: str) -> list[Submission] | None:
    """The submissions that set a new best, in order. None if `target` is no run's folder."""
    folder = _submissions_folder(target, task_id)
    if folder is None:
        return None
    reports = sorted(_read_report(path) for path in folder.glob("*/report.json"))
    bests: list[Submission] = []
    best = -math.inf
    for submitted_at, score, round_folder in reports:
        if score > best:
            if not (round_folder / _ARCHIVE).is_file():
                raise UserError(f"{round_folder / _ARCHIVE} is missing. Copy the run's whole log.")
            best, seconds = score, submitted_at - reports[0][0]
            bests.append(Submission(round_folder.name, round_folder / _ARCHIVE, seconds, score))
    if not bests:
        raise UserError(f"{folder} holds no valid submission, so there is nothing to audit")
    return bests


def _submissions_folder(target: Path, task_id: str) -> Path | None:
    """sforge writes LOGS/runs/RUN/TASK/submissions/ROUND. Any level above ROUND will do."""
    target = target.resolve()
    levels = ("", "*/", "*/*/", "runs/*/*/")
    places = [target, *sorted(p for level in levels for p in target.glob(f"{level}submissions"))]
    own = [place for place in places if place.parts[-2:] == (task_id, "submissions")]
    if len(own) > 1:
        runs = ", ".join(place.parent.parent.name for place in own)
        raise UserError(f"{target} holds several runs ({runs}). Name the folder of one.")
    found = own or list(filter(_holds_rounds, places))
    # A copy of one task's folder may have any name. Above that level, the name is the task's.
    if found and not own and target not in (found[0], found[0].parent):
        raise UserError(f"{target} is a run, but not of {task_id}. Give that task's ZIP.")
    return found[0] if found else None


def _holds_rounds(folder: Path) -> bool:
    """A solution may have a report.json of its own, but not in a folder named like a round."""
    return any(any(folder.glob(f"{kind}-*/report.json")) for kind in ("agent", "auto", "manual"))


def _read_report(path: Path) -> tuple[float, float, Path]:
    try:
        report = json.loads(path.read_bytes())
        counts = report["valid"] and report["score"] is not None
        return (
            float(report["submitted_at"]),
            float(report["score"]) if counts else -math.inf,
            path.parent,
        )
    except (ValueError, KeyError, TypeError):
        raise UserError(
            f"{path} is not a whole sforge report. Restore it, or move its folder out of the run."
        ) from None
