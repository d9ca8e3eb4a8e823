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
    tail = f"{task_id}/submissions"
    places = [target, target / "submissions", target / tail]
    places += sorted([*target.glob(f"*/{tail}"), *target.glob(f"runs/*/{tail}")])
    found = [place for place in places if _holds_rounds(place, task_id)]
    if len(found) > 1:
        runs = ", ".join(place.parent.parent.name for place in found)
        raise UserError(f"{target} holds several runs ({runs}). Name the folder of one.")
    if not found and _holds_another_task(target):
        raise UserError(f"{target} is a run, but not of {task_id}. Give that task's ZIP.")
    return found[0] if found else None


def _holds_rounds(folder: Path, task_id: str | None = None) -> bool:
    """A solution may have a report.json of its own, but not in a folder named like a round."""
    if folder.is_dir() and folder.resolve().parts[-2:] == (task_id, "submissions"):
        return True
    return any(any(folder.glob(f"{kind}-*/report.json")) for kind in ("agent", "auto", "manual"))


def _holds_another_task(target: Path) -> bool:
    patterns = ("*/submissions", "*/*/submissions", "runs/*/*/submissions")
    return any(_holds_rounds(place) for pattern in patterns for place in target.glob(pattern))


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
