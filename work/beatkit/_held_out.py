"""Gets a solution's answers on records that its `fit` was not given."""

import time
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from beatcommon.limits import Limits
from beatkit._local import Solution
from beatkit._parallel import Pool, open_pool
from beatkit._saved import FoldRun, Run, Standing
from beatkit.protocol import SolutionFailed
from beatkit.records import Labels, Record

# Of each record. The small share is quick; a `fit` that fails on it gets whole records.
_SCRAMBLED_SHARES = (1 / 8, 1)
# Of the beats that either run calls abnormal. Models that learn from their labels stay far below.
_UNCHANGED_SHARE = 0.8
_HOLDS_NO_WEIGHTS = (".py", ".md", ".rst")


@dataclass(frozen=True)
class Fold:
    number: int
    of: int
    records: list[Record]

    @property
    def names(self) -> list[str]:
        return sorted(str(record.name) for record in self.records)

    @property
    def most_eventful(self) -> Record:
        return max(self.records, key=lambda record: np.count_nonzero(record.reference != "N"))


@dataclass(frozen=True)
class _Outcome:
    run: FoldRun
    answers: dict[str, Labels]
    doubt: str | None
    outside_file: str | None


def steps_of(folds: Sequence[Fold], passes: int = 1) -> int:
    """For the progress bar. A `fit` counts for as much as a pass over its fold."""
    return sum((1 + passes) * len(fold.records) for fold in folds)


def cross_validate(
    solution: Solution, folds: Sequence[Fold], limits: Limits, jobs: int | None
) -> Run:
    started = time.monotonic()
    with open_pool(solution, limits, len(folds), jobs, steps_of(folds) + 1) as pool:
        futures = [pool.threads.submit(_run_fold, pool, fold) for fold in folds]
        probe = pool.threads.submit(_answers_after_scrambling, pool, folds, futures)
        pool.finish([*futures, probe])
    outcomes = [future.result() for future in futures]
    answers = {name: labels for outcome in outcomes for name, labels in outcome.answers.items()}
    standing, caveat = _standing(solution, outcomes, answers, probe.result())
    return Run(
        solution=solution.name,
        digest=solution.digest,
        fold_count=folds[0].of,
        folds=[outcome.run for outcome in outcomes],
        answers=answers,
        seconds=round(time.monotonic() - started, 1),
        standing=standing,
        caveat=caveat,
    )


def predict_alone(solution: Solution, record: Record, limits: Limits) -> Labels:
    """After training on all the other records."""
    fold = Fold(1, 1, [record])
    with open_pool(solution, limits, 1, 1, steps_of([fold])) as pool:
        future = pool.threads.submit(_run_fold, pool, fold)
        pool.finish([future])
    return future.result().answers[str(record.name)]


def _run_fold(pool: Pool, fold: Fold) -> _Outcome:
    with pool.running(f"fold {fold.number}") as client:
        started = time.monotonic()
        client.fit(leave_out=fold.names)
        fitted, answers = time.monotonic(), {}
        pool.progress.advance(len(fold.records))
        for record in fold.records:
            answers[str(record.name)] = client.predict(record)
            pool.progress.advance()
        seconds = round(fitted - started, 2), round(time.monotonic() - fitted, 2)
        run = FoldRun(fold.number, fold.names, *seconds)
        return _Outcome(run, answers, client.reason_to_doubt(), client.outside_file())


def _answers_after_scrambling(
    pool: Pool, folds: Sequence[Fold], others: Sequence[Future[_Outcome]]
) -> dict[str, Labels] | None:
    """On one record of each fold. None if the solution fails on such labels."""
    first = next(iter(wait(others, return_when=FIRST_COMPLETED).done)).result()
    # There is no more to find out, and a cache outside its folders must not get nonsense.
    if first.doubt or first.outside_file:
        return None
    for share in _SCRAMBLED_SHARES:
        try:
            with pool.running("scrambled", quietly=True) as client:
                client.fit(scrambled_share=share)
                records = [fold.most_eventful for fold in folds]
                return {str(record.name): client.predict(record) for record in records}
        except SolutionFailed:
            continue
    return None


def _standing(
    solution: Solution,
    outcomes: Sequence[_Outcome],
    answers: dict[str, Labels],
    after_scrambling: dict[str, Labels] | None,
) -> tuple[Standing, str | None]:
    if doubt := next((outcome.doubt for outcome in outcomes if outcome.doubt), None):
        return "training", f"The solution {doubt}. {_worth_without_learning()}"
    if path := next((outcome.outside_file for outcome in outcomes if outcome.outside_file), None):
        return "unproven", (
            f"The solution opens {path!r}, through which one fold may learn from another."
            " Keep its files in solution/ or in tempfile.gettempdir(), which each fold gets afresh."
        )
    if after_scrambling is None:
        return "unproven", (
            "The solution fails when fit is given shuffled labels, so it could not be tested"
            " whether its answers come from what fit is given."
        )
    if _unchanged_share(answers, after_scrambling) >= _UNCHANGED_SHARE:
        return "training", (
            "The answers do not depend on what fit is given: with shuffled labels they stay the"
            f" same. {_worth_without_learning()}"
        )
    shipped = [name for name in solution.files if _may_hold_weights(solution, name)]
    if shipped:
        return "unproven", (
            f"This is cross-validation only if nothing learnt from these records is in"
            f" {', '.join(map(repr, shipped[:3]))}{' or the like' * (len(shipped) > 3)}."
        )
    return "cross-validated", None


def _worth_without_learning() -> str:
    return (
        "So no record was held out, and the figure is no estimate of the judge's score. For weights"
        " that were trained on these records it means nothing. For rules that were tuned on them"
        " it is too high, the more so the more you tuned. It is fair if nothing came from them."
    )


def _unchanged_share(answers: dict[str, Labels], others: dict[str, Labels]) -> float:
    first, second = (np.concatenate([each[name] for name in others]) for each in (answers, others))
    abnormal = (first != "N") | (second != "N")
    return float((first == second)[abnormal].mean()) if abnormal.any() else 0.0


def _may_hold_weights(solution: Solution, name: str) -> bool:
    path = PurePosixPath(name)
    is_text = path.suffix.lower() in _HOLDS_NO_WEIGHTS or path.name.startswith(".")
    return not is_text and (solution.staged / name).stat().st_size > 0
