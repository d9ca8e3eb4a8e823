"""Scores a solution or finds it in the history, and finds the one to compare it with."""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from beatcommon.errors import InvalidSubmission
from beatcommon.output import escaped, show
from beatkit._kit import Settings, UsageError
from beatkit._running.launcher import Solution, taken_in
from beatkit._validation.held_out import cross_validate
from beatkit._validation.history import History, Saved, ScoredInOtherFolds, save
from beatkit._validation.plan import Fold, plan_folds
from beatkit._validation.runs import HeldOutRun
from beatkit.protocol import SolutionFailed
from beatkit.records import Record, load_training


class Scorer:
    def __init__(self, settings: Settings, jobs: int | None = None) -> None:
        self.settings, self._jobs = settings, jobs
        self.records = list(map(settings.as_tested, load_training()))
        self.history = History(self.records, settings)
        if count := len(self.history.set_aside):
            show(
                f"note: answers/ has runs of another task or other data: {count}. They stay there,"
                " but are not shown or compared.",
                sys.stderr,
            )

    def records_in(self, folds: Sequence[Fold]) -> list[Record]:
        return [record for record in self.records if any(record in f.records for f in folds)]

    def keep(self, run: HeldOutRun) -> Saved:
        saved = self.history.add(run)
        try:
            save(saved)
        except OSError as error:
            show(f"warning: the answers could not be saved: {error}", sys.stderr)
        return saved

    def scored(self, solution: Solution, folds: Sequence[Fold]) -> Saved:
        return self.keep(cross_validate(solution, folds, self.settings, self._jobs))

    def saved_or_scored(self, solution: Solution, folds: Sequence[Fold], *, exact: bool) -> Saved:
        """Return a saved run, or score the solution.

        Unless `exact`, any number of folds will do.
        """
        count = folds[0].of if exact else None
        saved = self.history.of(solution.digest, self.records_in(folds), count)
        if not saved:
            name = escaped(solution.name)
            show(f"No such run of {name} is saved, so it is scored first.", sys.stderr)
            return self.scored(solution, folds)
        # The same code may have been scored in another folder.
        return replace(saved, run=replace(saved.run, solution=solution.name))

    def baseline(
        self, solution: Solution, folds: Sequence[list[str]], against: str | None
    ) -> Saved | ScoredInOtherFolds | None:
        """Return the run that `against` names, or else the last other solution's, in these folds.

        `folds` has the sorted names of each fold's records.
        """
        other = None
        for saved in self._candidates(solution, folds, against):
            if saved.run.has_folds(folds):
                return saved
            other = other or saved
        if other is None:
            return None
        return ScoredInOtherFolds(other.number, self._command_to_compare(solution, other))

    def _candidates(
        self, solution: Solution, folds: Sequence[list[str]], against: str | None
    ) -> Iterator[Saved]:
        history = self.history
        if against is None:
            for digest in dict.fromkeys(entry.digest for entry in history.newest_first):
                yield from history.runs_of(digest) if digest != solution.digest else ()
        elif against.isdecimal():
            if not 1 <= int(against) <= len(history.solutions):
                raise UsageError(f"there is no solution {against}: see `make history`")
            yield from history.runs_of(history.solutions[int(against) - 1].digest)
        elif (folder := Path(os.path.expanduser(against))).is_dir():
            try:
                with taken_in(folder, self.settings.limits) as other:
                    saved = self._in_the_same_folds(other, folds)
            except (InvalidSubmission, SolutionFailed) as failure:
                cause = escaped(str(failure))
                raise UsageError(f"the solution in AGAINST={against} is invalid: {cause}") from None
            yield saved
        else:
            raise UsageError(f"AGAINST={against} is no folder, and no number from `make history`")

    def _plans(self, solution: Solution) -> Iterator[tuple[str, list[Fold]]]:
        """Yield each way to score a solution, with its options for make. The usual comes first."""
        for count in (None, *range(2, len(self.records) + 1)):
            with suppress(UsageError):
                folds, option = (
                    plan_folds(solution, self.records, count),
                    f" FOLDS={count}" * bool(count),
                )
                yield option, folds
                yield from ((f"{option} FOLD={fold.number}", [fold]) for fold in folds)

    def _command_to_compare(self, solution: Solution, other: Saved) -> str | None:
        folder = f" SOLUTION={shlex.quote(solution.name)}" * (solution.name != "solution")
        for options, folds in self._plans(solution):
            if other.run.has_folds(fold.names for fold in folds):
                return f"make score{folder}{options} AGAINST={other.number}"
        return None

    def _in_the_same_folds(self, other: Solution, folds: Sequence[list[str]]) -> Saved:
        """Return another solution's run in these folds, if its notes allow, or else in its own."""
        for _, own in self._plans(other):
            if [fold.names for fold in own] == list(folds):
                return self.saved_or_scored(other, own, exact=True)
        return self.saved_or_scored(other, plan_folds(other, self.records), exact=True)
