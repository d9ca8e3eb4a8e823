"""Measures a task's card: judges its own solutions, and compares each with its neighbour."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from beatcommon.intervals import interval
from beatcommon.machine import cores
from beatcommon.scratch import scratch_folder
from beatforge._errors import UserError
from beatforge._files import write_tree
from beatforge._judging.judge import Judge
from beatforge._package.card import (
    EMPTY,
    FORMAT_VERSION,
    UNTOUCHED,
    Card,
    PatientScores,
    Repeats,
    Resampled,
    Rung,
    subject_digest,
)
from beatforge._package.operator_files import about, reference_solution, starter
from beatforge._results import patient_scores
from beatforge._sources.source import Source
from beatforge._task.task import Task

_REPEATS = 5


@dataclass(frozen=True)
class Judged:
    valid: bool
    score: float
    seconds: float
    local: float | None = None


def measure_card(task: Task, judge: Judge, source: Source) -> Card:
    with scratch_folder() as scratch:
        solutions = _solutions(task, judge, scratch)
        done, total = 0, len(solutions) + (_REPEATS - 1) * (1 + bool(task.references))

        def judged(name: str) -> Judged:
            nonlocal done
            source.progress("judgements", done, total)
            began, result = time.monotonic(), judge.run(solutions[name]).result_or_raise()
            source.progress("judgements", done := done + 1, total)
            return Judged(result.valid, result.score, round(time.monotonic() - began, 1))

        # This comes first, so that a source without the sealed records fails now and not in an
        # hour.
        by_patient = patient_scores(task, judge, solutions, source)
        first = {name: judged(name) for name in solutions}
        if odd := [n for n in first if by_patient and first[n].valid != (n in by_patient)]:
            raise UserError(
                f"{odd[0]} is valid in one judging and not in another. It may be close to its time"
                " limit: measure on a quiet machine."
            )
        for name in [name for name in first if first[name].valid]:
            local = task.family.local_score(judge, solutions[name])
            first[name] = replace(first[name], local=local)
        references = sorted(list(first)[2:], key=lambda name: first[name].score)
        best = references[-1] if references else None
        repeated = {
            name: [first[name].score, *(judged(name).score for _ in range(_REPEATS - 1))]
            for name in filter(None, (UNTOUCHED, best))
        }
    facts, some = about(judge.package), next(iter(by_patient.values()), None)
    top = first[best].score if best else 0
    return Card(
        format_version=FORMAT_VERSION,
        task_id=task.id,
        version=facts["version"],
        subject_sha256=subject_digest(judge.package),
        cores=cores(),
        hidden_patients=some.hidden.patients if some else None,
        sealed_patients=some.sealed.patients if some else None,
        rungs=list(rungs_of(first, by_patient)),
        best_reference=best,
        untouched_share=round(first[UNTOUCHED].score / top, 4) if top else None,
        repeats=[Repeats(n, each, round(max(each) - min(each), 2)) for n, each in repeated.items()],
        known_issues=facts["known_issues"],
    )


def _solutions(task: Task, judge: Judge, scratch: Path) -> dict[str, Path]:
    """Return the folder of each solution on the card.

    The ZIP's own copy is used where it has one.
    """
    folders = {EMPTY: scratch / "empty", UNTOUCHED: scratch / "starter"}
    for folder in folders.values():
        folder.mkdir()
    write_tree(folders[UNTOUCHED], starter(judge.package))
    folders |= {path.name: path for path in task.references}
    if task.oracle and (shipped := reference_solution(judge.package)):
        write_tree(scratch / "oracle", shipped)
        folders[task.oracle.name] = scratch / "oracle"
    return folders


def rungs_of(judged: Mapping[str, Judged], scores: Mapping[str, PatientScores]) -> Iterator[Rung]:
    """Yield a row of the card for each solution, lowest score first.

    `scores` lacks invalid ones.
    """
    below: PatientScores | None = None
    for position, name in enumerate(sorted(judged, key=lambda name: judged[name].score)):
        own = scores.get(name)
        compared = own if position else None
        yield Rung(
            name=name,
            is_reference=name not in (EMPTY, UNTOUCHED),
            valid=judged[name].valid,
            score=judged[name].score,
            seconds=judged[name].seconds,
            sealed=own.sealed.score if own else 0 if scores else None,
            step=_step(compared.hidden, below.hidden if below else None) if compared else None,
            sealed_step=_step(compared.sealed, below.sealed if below else None)
            if compared
            else None,
            local=judged[name].local,
        )
        below = own


def _step(upper: Resampled, lower: Resampled | None) -> tuple[float, float] | None:
    """Return the 95% interval of one solution's lead over another. An invalid one counts as 0."""
    if upper.patients < 2:
        return None
    return interval(upper.resampled - (lower.resampled if lower else 0), upper.patients)
