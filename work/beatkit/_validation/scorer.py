"""Scores a solution or finds it in the history, and finds the one to compare it with."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from beatcommon.errors import InvalidSubmission
from beatcommon.output import escaped, show
from beatkit._kit import Settings, UsageError
from beatkit._running.launcher import Solution, taken_in
from beatkit._validation.held_out import cross_validate
from beatkit._validation.history import History, Saved, save
from beatkit._validation.plan import Fold, plan_folds
from beatkit._validation.runs import HeldOutRun
from beatkit.protocol import SolutionFailed
from beatkit.records import Record, load_training


class Scorer:
    def __init__(self, settings: Settings, jobs: int | None = None) -> None:
        self.settings, self._jobs = settings, jobs
        self.records = list(map(settings.as_tested, load_training()))
        self.history = History(self.records, settings.formula)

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
        """Unless `exact`, its latest run will do, in any number of folds."""
        count = folds[0].of if exact else None
        saved = self.history.of(solution.digest, self.records_in(folds), count)
        if not saved or count not in (None, saved.run.fold_count):
            name = escaped(solution.name)
            show(f"No such run of {name} is saved, so it is scored first.", sys.stderr)
            return self.scored(solution, folds)
        # The same code may have been scored in another folder.
        return replace(saved, run=replace(saved.run, solution=solution.name))

    def baseline(
        self, solution: Solution, folds: Sequence[Fold], against: str | None
    ) -> Saved | None:
        """What `against` names, or else the last different solution."""
        records, count = self.records_in(folds), folds[0].of
        if against is None:
            return self.history.last_other(solution.digest, records, count)
        solutions, folder = self.history.solutions, Path(os.path.expanduser(against))
        if against.isdecimal():
            if not 1 <= int(against) <= len(solutions):
                raise UsageError(f"there is no solution {against}: see `make history`")
            saved = self.history.of(solutions[int(against) - 1].digest, records, count)
        elif folder.is_dir():
            try:
                with taken_in(folder, self.settings.limits) as other:
                    saved = self._in_the_same_folds(other, folds)
            except (InvalidSubmission, SolutionFailed) as failure:
                cause = escaped(str(failure))
                raise UsageError(f"the solution in AGAINST={against} is invalid: {cause}") from None
        else:
            raise UsageError(f"AGAINST={against} is no folder, and no number from `make history`")
        if not (saved and saved.run.covers(records)):
            raise UsageError(
                f"AGAINST={against} has no held-out answers for some of these records. Compare two"
                " solutions that hold out the same ones, or use the FOLD= in which it was scored"
            )
        return saved

    def _in_the_same_folds(self, other: Solution, folds: Sequence[Fold]) -> Saved:
        """As far as the notes on either's weights allow."""
        count = None if other.noted_weights or folds[0].follows_notes else folds[0].of
        wanted, own = set(self.records_in(folds)), plan_folds(other, self.records, count)
        needed = [fold for fold in own if wanted & set(fold.records)]
        return self.saved_or_scored(other, needed if len(needed) == 1 else own, exact=True)
