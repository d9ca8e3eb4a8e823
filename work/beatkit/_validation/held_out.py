"""Gets a solution's answers on records that its `fit` was not given."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

import numpy as np

from beatcommon.limits import Limits
from beatcommon.machine import cores
from beatkit._running.launcher import Launcher, Solution
from beatkit._validation.history import FoldRun, HeldOutRun
from beatkit._validation.leaks import Suspicion, standing_of
from beatkit.protocol import SolutionClient, SolutionFailed
from beatkit.records import Labels, Record

# Of each record. The small share is quick; a `fit` that fails on it gets whole records.
_SCRAMBLED_SHARES = (1 / 8, 1)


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
    suspicion: Suspicion


@dataclass(frozen=True)
class MorePasses:
    """Further work for each fold's trained solution."""

    count: int = 0
    run: Callable[[Launcher, Fold, SolutionClient], None] = lambda *_: None


def _steps_of(folds: Sequence[Fold], passes: int = 1) -> int:
    """For the progress bar. A `fit` counts for as much as a pass over its fold."""
    return sum((1 + passes) * len(fold.records) for fold in folds)


def cross_validate(
    solution: Solution,
    folds: Sequence[Fold],
    limits: Limits,
    jobs: int | None,
    more: MorePasses | None = None,
) -> HeldOutRun:
    started, more = time.monotonic(), more or MorePasses()
    steps = _steps_of(folds, 1 + more.count) + 1
    with Launcher(solution, limits, steps, at_once=min(len(folds), jobs or cores())) as launcher:
        futures = [launcher.threads.submit(_run_fold, launcher, fold, more) for fold in folds]
        probe = launcher.threads.submit(_answers_after_scrambling, launcher, folds, futures)
        launcher.finish([*futures, probe])
    outcomes = [future.result() for future in futures]
    answers = {name: labels for outcome in outcomes for name, labels in outcome.answers.items()}
    suspicions = [outcome.suspicion for outcome in outcomes]
    standing, caveat = standing_of(solution, suspicions, answers, probe.result())
    return HeldOutRun(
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
    with Launcher(solution, limits, _steps_of([fold])) as launcher:
        future = launcher.threads.submit(_run_fold, launcher, fold, MorePasses())
        launcher.finish([future])
    return future.result().answers[str(record.name)]


def _run_fold(launcher: Launcher, fold: Fold, more: MorePasses) -> _Outcome:
    with launcher.running(f"fold {fold.number}| ", passes=1 + more.count) as client:
        started = time.monotonic()
        client.fit(leave_out=fold.names)
        fitted, answers = time.monotonic(), {}
        launcher.progress.advance(len(fold.records))
        for record in fold.records:
            answers[str(record.name)] = client.predict(record)
            launcher.progress.advance()
        seconds = round(fitted - started, 2), round(time.monotonic() - fitted, 2)
        run = FoldRun(fold.number, fold.names, *seconds)
        more.run(launcher, fold, client)
        return _Outcome(run, answers, Suspicion(client.reason_to_doubt(), client.outside_file()))


def _answers_after_scrambling(
    launcher: Launcher, folds: Sequence[Fold], others: Sequence[Future[_Outcome]]
) -> dict[str, Labels] | None:
    """On one record of each fold. None if the solution fails on such labels."""
    first = next(iter(wait(others, return_when=FIRST_COMPLETED).done)).result().suspicion
    # There is no more to find out, and a cache outside its folders must not get nonsense.
    if first.doubt or first.outside_file:
        return None
    for share in _SCRAMBLED_SHARES:
        try:
            with launcher.running(None) as client:
                client.fit(scrambled_share=share)
                records = [fold.most_eventful for fold in folds]
                return {str(record.name): client.predict(record) for record in records}
        except SolutionFailed:
            continue
    return None
