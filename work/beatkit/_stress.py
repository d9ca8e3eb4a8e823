"""`make stress`: the points that a solution loses on altered copies of the held-out records."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np

from beatcommon.output import escaped
from beatkit._conditions import CONDITIONS
from beatkit._held_out import Fold, steps_of
from beatkit._kit import Settings
from beatkit._local import Solution
from beatkit._parallel import Pool, open_pool
from beatkit.protocol import SolutionClient, SolutionFailed, SolutionLost
from beatkit.records import Record
from beatkit.scoring import FORMULAS, Confusion, Formula, confusion

FORMAT_VERSION = 1
_Answer = tuple[Confusion, str | None]


class Row(TypedDict):
    condition: str
    score: float
    lost: float
    by_patient: float
    lost_by_patient: float
    failures: list[str]


def stress(
    solution: Solution, folds: Sequence[Fold], settings: Settings, jobs: int | None
) -> list[Row]:
    steps = steps_of(folds, len(CONDITIONS))
    with open_pool(solution, settings.limits, len(folds), jobs, steps) as pool:
        futures = [pool.threads.submit(_run_fold, pool, fold) for fold in folds]
        pool.finish(futures)
    by_condition = {
        name: [answer for future in futures for answer in future.result()[name]]
        for name in CONDITIONS
    }
    plain = next(iter(by_condition.values()))

    def score(answers: list[_Answer], formula: Formula) -> float:
        return FORMULAS[formula]([matrix for matrix, _ in answers]).score

    return [
        Row(
            condition=name,
            score=score(answers, settings.formula),
            lost=round(score(plain, settings.formula) - score(answers, settings.formula), 2),
            by_patient=score(answers, "by_patient"),
            lost_by_patient=round(score(plain, "by_patient") - score(answers, "by_patient"), 2),
            failures=[failure for _, failure in answers if failure],
        )
        for name, answers in by_condition.items()
    ]


def _run_fold(pool: Pool, fold: Fold) -> dict[str, list[_Answer]]:
    answers: dict[str, list[_Answer]] = {name: [] for name in CONDITIONS}
    with pool.running(f"fold {fold.number}", passes=len(CONDITIONS)) as client:
        client.fit(leave_out=fold.names)
        pool.progress.advance(len(fold.records))
        for position, name in enumerate(CONDITIONS):
            for record in fold.records:
                answers[name].append(_answer(client, record, name, forgiving=position > 0))
                pool.progress.advance()
    return answers


def _answer(client: SolutionClient, record: Record, condition: str, *, forgiving: bool) -> _Answer:
    pieces = CONDITIONS[condition](replace(record, name=f"{record.name}, {condition}"))
    try:
        return confusion(record.reference, np.concatenate([*map(client.predict, pieces)])), None
    except SolutionFailed as failure:
        if isinstance(failure, SolutionLost) or not forgiving:
            raise
        cause = str(failure).partition("\n")[0]
        missed = confusion(record.reference, np.full(len(record.beats), "Q"))
        return missed, f"record {record.name}: {cause}"


def as_text(rows: Sequence[Row], formula: Formula) -> str:
    width, both = max(len(row["condition"]) for row in rows), formula != "by_patient"
    lines = [f"{'condition':<{width}}   score    lost" + "  by patient    lost" * both]
    for row in rows:
        line = f"{row['condition']:<{width}}{row['score']:8.2f}{row['lost']:8.2f}"
        lines.append(line + f"{row['by_patient']:12.2f}{row['lost_by_patient']:8.2f}" * both)
    lines += ["", "The noise is synthetic. The audit adds recorded noise, at the same ratios."]
    lines += [
        f"{row['condition']}: predict failed on {len(row['failures'])} records, whose beats count"
        f" as missed. The first is {escaped(row['failures'][0])}"
        for row in rows
        if row["failures"]
    ]
    return "\n".join(lines)
