"""Gets a solution's answers on records that it has not learnt from."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

from beatcommon.machine import cores
from beatkit._kit import Settings
from beatkit._running.launcher import Launcher, Solution
from beatkit._validation.leaks import Suspicion, labels_at_beats, standing_of
from beatkit._validation.plan import Fold, folds_of_the_weights
from beatkit._validation.runs import FoldRun, HeldOutRun
from beatkit.detections import Answer
from beatkit.protocol import SolutionClient, SolutionFailed
from beatkit.records import Labels, Record

# `fit` first gets an eighth of each record, which is quick, and whole records if it fails on that.
_SCRAMBLED_SHARES = (1 / 8, 1)


@dataclass(frozen=True)
class _Outcome:
    run: FoldRun
    answers: dict[Record, Answer]
    suspicion: Suspicion


@dataclass(frozen=True)
class MorePasses:
    """Further work for each fold's trained solution."""

    count: int = 0
    run: Callable[[Launcher, Fold, SolutionClient], None] = lambda *_: None


def _steps_of(folds: Sequence[Fold], passes: int = 1) -> int:
    """Count the progress bar's steps. A `fit` counts for as much as one pass over its fold."""
    return sum((1 + passes) * len(fold.records) for fold in folds)


def cross_validate(
    solution: Solution,
    folds: Sequence[Fold],
    settings: Settings,
    jobs: int | None,
    more: MorePasses | None = None,
) -> HeldOutRun:
    started, more = time.monotonic(), more or MorePasses()
    steps = _steps_of(folds, 1 + more.count) + 1
    at_once = min(len(folds), jobs or cores())
    with Launcher(solution, settings, steps, at_once=at_once, is_scoring=True) as launcher:
        futures = [launcher.threads.submit(_run_fold, launcher, fold, more) for fold in folds]
        probe = launcher.threads.submit(
            _labels_after_scrambling, launcher, solution, folds, futures
        )
        launcher.finish([*futures, probe])
    outcomes = [future.result() for future in futures]
    answers = {record: answer for each in outcomes for record, answer in each.answers.items()}
    standing, caveat = standing_of(
        solution,
        [outcome.suspicion for outcome in outcomes],
        {str(record.name): labels_at_beats(record, answer) for record, answer in answers.items()},
        probe.result(),
        folds[0].follows_notes,
    )
    return HeldOutRun(
        solution=solution.name,
        digest=solution.digest,
        fold_count=folds[0].of,
        folds=[outcome.run for outcome in outcomes],
        answers={str(record.name): answer for record, answer in answers.items()},
        seconds=round(time.monotonic() - started, 1),
        standing=standing,
        caveat=caveat,
    )


def answer_alone(solution: Solution, record: Record, settings: Settings) -> Answer:
    """Return the solution's answer on one record, after training it on all the others."""
    (fold,) = folds_of_the_weights(solution, [record]) or [Fold(1, 1, [record])]
    with Launcher(solution, settings, _steps_of([fold])) as launcher:
        future = launcher.threads.submit(_run_fold, launcher, fold, MorePasses())
        launcher.finish([future])
    return future.result().answers[record]


def _run_fold(launcher: Launcher, fold: Fold, more: MorePasses) -> _Outcome:
    try:
        with launcher.running(f"fold {fold.number}| ", 1 + more.count, fold.without) as client:
            return _ask(client, launcher, fold, more)
    except SolutionFailed as failure:
        if not fold.without:
            raise
        raise SolutionFailed(
            f"{failure}\nFold {fold.number} ran without {', '.join(map(repr, fold.without))},"
            " trained on its records. Let the solution load whichever weights it finds."
        ) from None


def _ask(client: SolutionClient, launcher: Launcher, fold: Fold, more: MorePasses) -> _Outcome:
    started = time.monotonic()
    client.fit(leave_out=fold.names)
    fitted, answers = time.monotonic(), {}
    launcher.progress.advance(len(fold.records))
    for record in fold.records:
        answers[record] = client.answer(record)
        launcher.progress.advance()
    seconds = round(fitted - started, 2), round(time.monotonic() - fitted, 2)
    more.run(launcher, fold, client)
    suspicion = Suspicion(client.reason_to_doubt(not fold.follows_notes), client.outside_file())
    return _Outcome(FoldRun(fold.number, fold.names, *seconds), answers, suspicion)


def _labels_after_scrambling(
    launcher: Launcher,
    solution: Solution,
    folds: Sequence[Fold],
    others: Sequence[Future[_Outcome]],
) -> dict[str, Labels] | None:
    """Train on shuffled labels, and answer one record of each fold. None if the solution fails."""
    first = next(iter(wait(others, return_when=FIRST_COMPLETED).done)).result().suspicion
    # Shuffled labels would show no more here, and could spoil a cache outside the solution's
    # folders.
    if first.doubt or first.outside_file or solution.noted_weights:
        return None
    for share in _SCRAMBLED_SHARES:
        try:
            with launcher.running(None) as client:
                client.fit(scrambled_share=share)
                records = [fold.most_eventful for fold in folds]
                return {str(r.name): labels_at_beats(r, client.answer(r)) for r in records}
        except SolutionFailed:
            continue
    return None
