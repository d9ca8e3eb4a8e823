"""Gets a solution's answers on records that its `fit` was not given."""

import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

import numpy as np

from beatcommon.limits import Limits
from beatkit._local import Solution
from beatkit._parallel import Pool, open_pool
from beatkit._saved import FoldRun, Run, Standing
from beatkit.protocol import SolutionClient, SolutionFailed
from beatkit.records import Labels, Record

# Of each record. The small share is quick; a `fit` that fails on it gets whole records.
_SCRAMBLED_SHARES = (1 / 8, 1)
# Of the beats that either run calls abnormal. Models that learn from their labels stay far below.
_UNCHANGED_SHARE = 0.8
_HOLDS_NO_WEIGHTS = re.compile(
    r"(?i)(.*/)?(.*\.(py|md|rst)|\.[^/]*|(licen[cs]e|notice|readme|requirements[\w-]*)(\.txt)?)"
)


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


@dataclass(frozen=True)
class MorePasses:
    """Further work for each fold's trained solution."""

    count: int = 0
    run: Callable[[Pool, Fold, SolutionClient], None] = lambda *_: None


def _steps_of(folds: Sequence[Fold], passes: int = 1) -> int:
    """For the progress bar. A `fit` counts for as much as a pass over its fold."""
    return sum((1 + passes) * len(fold.records) for fold in folds)


def cross_validate(
    solution: Solution,
    folds: Sequence[Fold],
    limits: Limits,
    jobs: int | None,
    more: MorePasses | None = None,
) -> Run:
    started, more = time.monotonic(), more or MorePasses()
    steps = _steps_of(folds, 1 + more.count) + 1
    with open_pool(solution, limits, len(folds), jobs, steps) as pool:
        futures = [pool.threads.submit(_run_fold, pool, fold, more) for fold in folds]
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
    with open_pool(solution, limits, 1, 1, _steps_of([fold])) as pool:
        future = pool.threads.submit(_run_fold, pool, fold, MorePasses())
        pool.finish([future])
    return future.result().answers[str(record.name)]


def _run_fold(pool: Pool, fold: Fold, more: MorePasses) -> _Outcome:
    with pool.running(f"fold {fold.number}", passes=1 + more.count) as client:
        started = time.monotonic()
        client.fit(leave_out=fold.names)
        fitted, answers = time.monotonic(), {}
        pool.progress.advance(len(fold.records))
        for record in fold.records:
            answers[str(record.name)] = client.predict(record)
            pool.progress.advance()
        seconds = round(fitted - started, 2), round(time.monotonic() - fitted, 2)
        run = FoldRun(fold.number, fold.names, *seconds)
        more.run(pool, fold, client)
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
            "The answers do not depend on what fit is given as labels: shuffled ones change little."
            f" {_worth_without_learning()}"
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
        "So the folds may have hidden nothing. For weights that were trained on these records the"
        " figure means nothing. For rules that were tuned on them it is too high, the more so the"
        " more you tuned. It is fair if nothing came from them but through fit."
    )


def _unchanged_share(answers: dict[str, Labels], others: dict[str, Labels]) -> float:
    """Pooled, or of the median record: folds that ran at once may not have shared a cache."""
    same = []
    for name, second in others.items():
        first = answers[name]
        if (abnormal := (first != "N") | (second != "N")).any():
            same.append((first == second)[abnormal])
    if not same:
        return 0.0
    return float(max(np.concatenate(same).mean(), np.median([each.mean() for each in same])))


def _may_hold_weights(solution: Solution, name: str) -> bool:
    return not _HOLDS_NO_WEIGHTS.fullmatch(name) and (solution.staged / name).stat().st_size > 0
