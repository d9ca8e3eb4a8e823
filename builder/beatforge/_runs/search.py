"""Finds the runs of either harness below a folder, and leaves out the copies."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from beatforge._errors import UserError
from beatforge._runs import harbor_logs, sforge_logs
from beatforge._runs.run import Run, missing_archive
from beatforge._runs.sforge_logs import CONFIG, ROUNDS, RUNS

_MAX_DEPTH = 7
_LOG_FOLDERS = {RUNS, "logs"}


def runs_in(target: Path, task_id: str) -> list[Run]:
    """Empty if `target` is a submission and no log. A folder that cannot be read is a run."""
    target = target.resolve()
    if target.name == ROUNDS and sforge_logs.task_of(target.parent, task_id):
        target = target.parent
    is_run = sforge_logs.task_of(target, task_id)
    if not os.path.isdir(target) or (os.path.isdir(target / "solution") and not is_run):
        return []
    has_code = any(target.glob("*.py"))
    found = list(_walk(target, task_id, has_code, set()))
    runs = [run for task, run in found if run and task in (None, task_id)]
    holds_logs = any(os.path.exists(target / name) for name in (*_LOG_FOLDERS, CONFIG))
    is_log = not has_code and (target.name == RUNS or holds_logs)
    # Or a submission with a broken link in it would be a log.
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
    """The task of each run, where that can be told, and the run, unless it is another task's.

    `in_code` is for what may be a solution: it holds no trials, and its links are not followed.
    """
    try:
        names = sorted(os.listdir(folder))
        # It may be open to listing alone.
        os.stat(f"{folder}/.")
    except OSError as error:
        yield None, _unreadable(folder, error)
        return
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    if not in_code and harbor_logs.is_trial(names):
        yield harbor_logs.read_trial(folder)
    elif task := sforge_logs.task_of(folder, task_id):
        yield task, sforge_logs.read_run(folder, task_id) if task == task_id else None
    elif depth < _MAX_DEPTH:
        for place in (folder / name for name in names if not name.startswith(".")):
            is_in_code = in_code and place.name not in _LOG_FOLDERS
            is_broken = not os.path.exists(place)
            if (is_broken or os.path.isdir(place)) and not (is_in_code and os.path.islink(place)):
                yield from _walk(place, task_id, is_in_code, seen, depth + 1)


def _unreadable(folder: Path, error: OSError) -> Run:
    cause = f"{folder} cannot be read: {error.strerror}. Restore it, or move it out of the logs."
    run_id = next((each.name for each in (folder, folder.parent) if each.parent.name == RUNS), None)
    return Run(folder.name, folder, damaged_reports=[cause], logged_id=run_id)


def without_copies(runs: Sequence[Run]) -> list[Run]:
    """Of each run the most complete copy, or the latest regrade. They keep their order."""
    best_first = sorted(range(len(runs)), key=lambda index: _worth(runs[index]), reverse=True)
    kept: dict[int, Run] = {}
    original: dict[int, int] = {}
    for index in best_first:
        run = runs[index]
        original[index] = next((original[i] for i in original if _is_same(runs[i], run)), index)
        kept[original[index]] = _with_the_time_of(run, kept.get(original[index], run))
    return [kept[index] for index in sorted(kept)]


def _worth(run: Run) -> tuple[float, ...]:
    archives = sum(not missing_archive([each]) for each in run.rounds)
    is_whole = run.has_verdict, not run.why_unfinished, len(run.rounds), archives
    return *is_whole, bool(run.regrade_of), run.began or 0, bool(run.logged_id)


def _is_same(one: Run, other: Run) -> bool:
    if os.path.realpath(one.folder) == os.path.realpath(other.folder):
        return True
    return _agree(one.contestant, other.contestant) and (
        _regrades(one, other) or _regrades(other, one) or _are_copies(one, other)
    )


def _agree(ours: Sequence[object], theirs: Sequence[object]) -> bool:
    """In all that both know."""
    return all(a is None or b is None or a == b for a, b in zip(ours, theirs, strict=True))


def _regrades(run: Run, other: Run) -> bool:
    """`other`, or the run that `other` regrades too."""
    return bool(run.regrade_of & {other.unique_id, other.logged_id, *other.regrade_of})


def _are_copies(one: Run, other: Run) -> bool:
    ours, theirs = ((each.logged_id, each.began, each.unique_id) for each in (one, other))
    shares_a_mark = any(a is not None and a == b for a, b in zip(ours, theirs, strict=True))
    rounds = ({(r.name, r.logged_score) for r in each.rounds} for each in (one, other))
    fewer, more = sorted(rounds, key=len)
    return shares_a_mark and _agree(ours, theirs) and fewer <= more


def _with_the_time_of(source: Run, run: Run) -> Run:
    """A regrade does not tell how long the agent worked, or was allowed to."""
    if not (run.regrade_of and source.rounds) or source.regrade_of:
        return run
    return replace(
        run,
        rounds=[replace(each, seconds=source.rounds[0].seconds) for each in run.rounds],
        settings=replace(run.settings, time_limit=source.settings.time_limit),
    )
