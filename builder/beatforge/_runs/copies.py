"""Tells which of the runs that were found are copies or regrades of one run."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from beatforge._runs.run import Run, Submission, missing_archive


def without_copies(runs: Sequence[Run]) -> list[Run]:
    """Keep each run's most complete copy, or its latest regrade.

    The runs come back in the order of their IDs and starts, however they lay on the disk.
    """
    groups: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: (_completeness(run), _sort_key(run)), reverse=True):
        if own := next((group for group in groups if _belongs_to(run, group)), None):
            own.append(run)
        else:
            groups.append([run])
    return sorted(map(_merged, groups), key=_sort_key)


def _sort_key(run: Run) -> tuple[str, float, str]:
    """Return a key that sorts runs by what their logs say, and never by their paths."""
    rounds = [(each.name, each.logged_score, each.submitted_at) for each in run.rounds]
    unreported = [each.name for each in run.without_report], len(run.damaged_reports)
    facts = run.contestant, run.settings, rounds, unreported, run.usage, run.why_unfinished
    return run.logged_id or "", run.began or 0, repr((*facts, bool(run.last_state)))


def _completeness(run: Run) -> tuple[float, ...]:
    """Return a key that is larger for a more complete copy of a run."""
    sizes = {each.name: _bytes_of(each) for each in (*run.rounds, *run.without_report)}
    best = run.final_best or (run.new_bests[-1].name if run.new_bests else None)
    has_ended = run.final_best is not None or not run.why_unfinished
    is_whole = has_ended, not run.damage, not best or sizes.get(best, 0) > 0, run.has_verdict
    latest_regrade = run.began or 0 if run.regrade_of else -1
    of_the_end = (
        run.settings.are_logged,
        sizes.get(run.final_best or "", 0),
        bool(run.final_best is not None and run.why_void),
    )
    of_the_course = run.has_start, len(run.rounds), sum(sizes.values()), bool(run.why_void)
    return *is_whole, latest_regrade, *of_the_end, *of_the_course, bool(run.logged_id)


def _bytes_of(submission: Submission) -> int:
    if missing_archive(submission):
        return 0
    with suppress(OSError):
        files = submission.path.rglob("*") if submission.path.is_dir() else [submission.path]
        return sum(each.lstat().st_size for each in files if not each.is_dir())
    return 0


def _belongs_to(run: Run, group: Sequence[Run]) -> bool:
    if any(os.path.realpath(run.folder) == os.path.realpath(each.folder) for each in group):
        return True
    if not all(_agree(run.contestant, each.contestant) for each in group):
        return False
    if any(_regrades(run, each) or _regrades(each, run) for each in group):
        return True
    alike = [each for each in group if bool(each.regrade_of) == bool(run.regrade_of)]
    return any(_share_a_mark(run, each) for each in alike) and (
        all(_agree(_marks(run), _marks(each)) for each in alike if not each.regrade_of)
    )


def _agree(ours: Sequence[object], theirs: Sequence[object]) -> bool:
    """Whether two lists are equal wherever both know the value."""
    return all(a is None or b is None or a == b for a, b in zip(ours, theirs, strict=True))


def _regrades(run: Run, other: Run) -> bool:
    """Whether `run` regrades `other`, or the run that `other` regrades too."""
    return bool(run.regrade_of & {other.unique_id, other.logged_id, *other.regrade_of})


def _marks(run: Run) -> tuple[object, ...]:
    return run.logged_id, run.began if run.has_start else None, run.unique_id


def _share_a_mark(one: Run, other: Run) -> bool:
    """Whether two runs have an ID, a start or a round in common, and differ in none of those."""
    ours, theirs = (
        {each.name: (each.submitted_at, each.logged_score) for each in run.rounds}
        for run in (one, other)
    )
    shared = ours.keys() & theirs.keys()
    if not _agree(_marks(one), _marks(other)) or any(ours[name] != theirs[name] for name in shared):
        return False
    marks = zip(_marks(one), _marks(other), strict=True)
    return any(ours[name][0] for name in shared) or any(a is not None and a == b for a, b in marks)


def _merged(group: Sequence[Run]) -> Run:
    """Return the best copy of a run.

    If that is a regrade, add the original's times and settings.
    """
    run = group[0]
    source = next((each for each in group if each.rounds and not each.regrade_of), None)
    if not (run.regrade_of and source):
        return run
    # A regrade does not tell how long the agent worked, or under which conditions.
    return replace(
        run,
        rounds=[replace(each, seconds=source.rounds[0].seconds) for each in run.rounds],
        settings=replace(source.settings, harness_version=run.settings.harness_version),
    )
