"""`make stress`: the points that a solution loses on altered copies of the held-out records."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import TypedDict

import numpy as np

from beatcommon.output import escaped
from beatkit._conditions import CONDITIONS
from beatkit._held_out import Fold, MorePasses, cross_validate
from beatkit._kit import Settings
from beatkit._local import Solution
from beatkit._parallel import Pool
from beatkit._saved import Standing
from beatkit._summary import confusions_of, wrapped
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


class Findings(TypedDict):
    format_version: int
    formula: Formula
    standing: Standing
    caveat: str | None
    conditions: list[Row]


def stress(
    solution: Solution, folds: Sequence[Fold], settings: Settings, jobs: int | None
) -> Findings:
    altered: dict[tuple[str, Record], _Answer] = {}

    def under_each_condition(pool: Pool, fold: Fold, client: SolutionClient) -> None:
        for name, record in product(CONDITIONS, fold.records):
            altered[name, record] = _answer(client, record, name)
            pool.progress.advance()

    more = MorePasses(len(CONDITIONS), under_each_condition)
    run = cross_validate(solution, folds, settings.limits, jobs, more)
    records = [record for fold in folds for record in fold.records]
    by_condition: dict[str, list[_Answer]] = {
        "as recorded": [(matrix, None) for matrix in confusions_of(run, records)],
        **{name: [altered[name, record] for record in records] for name in CONDITIONS},
    }
    return Findings(
        format_version=FORMAT_VERSION,
        formula=settings.formula,
        standing=run.standing,
        caveat=run.caveat,
        conditions=_rows(by_condition, settings.formula),
    )


def _rows(by_condition: dict[str, list[_Answer]], own: Formula) -> list[Row]:
    plain = next(iter(by_condition.values()))

    def score(answers: list[_Answer], formula: Formula) -> float:
        return FORMULAS[formula]([matrix for matrix, _ in answers]).score

    return [
        Row(
            condition=name,
            score=score(answers, own),
            lost=round(score(plain, own) - score(answers, own), 2),
            by_patient=score(answers, "by_patient"),
            lost_by_patient=round(score(plain, "by_patient") - score(answers, "by_patient"), 2),
            failures=[failure for _, failure in answers if failure],
        )
        for name, answers in by_condition.items()
    ]


def _answer(client: SolutionClient, record: Record, condition: str) -> _Answer:
    pieces = CONDITIONS[condition](replace(record, name=f"{record.name}, {condition}"))
    try:
        return confusion(record.reference, np.concatenate([*map(client.predict, pieces)])), None
    except SolutionLost:
        raise
    except SolutionFailed as failure:
        cause = str(failure).partition("\n")[0]
        missed = confusion(record.reference, np.full(len(record.beats), "Q"))
        return missed, f"record {record.name}: {cause}"


def as_text(findings: Findings) -> str:
    rows, formula = findings["conditions"], findings["formula"]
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
    if findings["caveat"]:
        lines += ["", wrapped(findings["caveat"])]
    return "\n".join(lines)
