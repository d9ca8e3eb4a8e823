"""Finds the runs of either harness below a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from beatforge._errors import UserError
from beatforge._runs import harbor_logs, sforge_logs
from beatforge._runs.run import Run
from beatforge._runs.sforge_logs import CONFIG, ROUNDS, RUNS

_MAX_DEPTH = 7
_LOG_FOLDERS = {RUNS, "logs", "jobs"}
_SOLUTION = "solution"
_OF_THE_AGENT = {"agent", "artifacts", "sessions", ROUNDS}


def runs_in(target: Path, task_id: str) -> list[Run]:
    """Return the task's runs below `target`, or [] if that is a submission and no log.

    A folder that cannot be read is given as a run, as it may be one.
    """
    target = target.resolve()
    if target.name == ROUNDS and sforge_logs.task_of(target.parent, task_id):
        target = target.parent
    if not os.path.isdir(target):
        return []
    is_a_solution = os.path.exists(target / "predict.py")
    has_code = is_a_solution or os.path.isdir(target / _SOLUTION)
    found = list(_walk(target, task_id, is_a_solution, set()))
    runs = [run for task, run in found if run and task in (None, task_id)]
    holds_logs = any(os.path.exists(target / name) for name in (*_LOG_FOLDERS, CONFIG))
    is_log = not has_code and (target.name == RUNS or holds_logs)
    # Broken links alone do not make a log, as a submission may have one too.
    if any(run.settings.harness or run.logged_id or run.folder == target for run in runs):
        return runs
    if any(task for task, _ in found):
        raise UserError(f"{target} is a run, but not of {task_id}. Give that task's ZIP.")
    if is_log and not runs:
        raise UserError(
            f"{target} holds no run of {task_id}. Name the log folder that sforge used."
        )
    return runs if is_log else []


def _walk(
    folder: Path, task_id: str, in_code: bool, seen: set[Path], depth: int = 0
) -> Iterator[tuple[str | None, Run | None]]:
    """Yield the task's ID and the run for each run below a folder.

    The ID is None if the log does not tell it, and the run is None if it is another task's.
    `in_code` is true inside a solution, where no trial is looked for and no link is followed.
    """
    try:
        names = sorted(os.listdir(folder))
        # A folder may allow listing but not entering, which only this call shows.
        os.stat(f"{folder}/.")
    except OSError as error:
        yield None, _unreadable(folder, error)
        return
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    own: tuple[str | None, Run | None] | None = None
    if not in_code and harbor_logs.is_trial(folder, names):
        own = harbor_logs.read_trial(folder)
    elif task := sforge_logs.task_of(folder, task_id):
        own = task, sforge_logs.read_run(folder, task_id) if task == task_id else None
    if own and (not own[1] or own[1].rounds or own[1].contestant.agent):
        yield own
        return
    below: list[tuple[str | None, Run | None]] = []
    for place in (folder / name for name in names if depth < _MAX_DEPTH and name[0] != "."):
        # The contestant writes these folders, so nothing in them may count as a run.
        if (depth == 0 and place.name == _SOLUTION) or (own and place.name in _OF_THE_AGENT):
            continue
        is_in_code = in_code and place.name not in _LOG_FOLDERS
        is_broken = not os.path.exists(place)
        if (is_broken or os.path.isdir(place)) and not (is_in_code and os.path.islink(place)):
            below += _walk(place, task_id, is_in_code, seen, depth + 1)
    # A stray file such as trial.log makes a folder of runs look like one itself.
    yield from [own] if own and not any(task for task, _ in below) else below
    if not (own or below) and (lost := sforge_logs.lost_run(folder, task_id)):
        yield task_id, lost


def _unreadable(folder: Path, error: OSError) -> Run:
    cause = f"{folder} cannot be read: {error.strerror}. Restore it, or move it out of the logs."
    run_id = next((each.name for each in (folder, folder.parent) if each.parent.name == RUNS), None)
    return Run(folder.name, folder, damage=cause, logged_id=run_id)
