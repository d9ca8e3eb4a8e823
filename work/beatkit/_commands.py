"""What each of the kit's commands does. Imports are late, so that each loads only what it uses."""

import io
import json
import sys
from argparse import Namespace
from collections.abc import Sequence

from beatcommon.scratch import write_atomically
from beatkit._checking import check as check_solution
from beatkit._held_out import Fold, cross_validate, predict_alone
from beatkit._kit import Settings, UsageError
from beatkit._local import Solution
from beatkit._saved import Run, save, saved_runs
from beatkit._summary import as_text, summarise
from beatkit.folds import USUAL_FOLDS, split_into_folds
from beatkit.records import Record, load_training, most_eventful

_PICTURES = (".png", ".svg", ".pdf")


def _folds(records: Sequence[Record], count: int | None, only: int | None) -> list[Fold]:
    if len(records) < 2:
        raise UsageError("cross-validation takes two training records, and this task has one")
    count = min(USUAL_FOLDS, len(records)) if count is None else count
    try:
        parts = split_into_folds(records, count)
    except ValueError as error:
        raise UsageError(str(error)) from None
    if only is not None and not 1 <= only <= count:
        raise UsageError(f"there is no fold {only}: choose from 1 to {count}")
    return [Fold(n, count, part) for n, part in enumerate(parts, 1) if only in (None, n)]


def _current_run(solution: Solution, records: Sequence[Record]) -> Run | None:
    return next((run for run in saved_runs(records) if run.digest == solution.digest), None)


def _keep(run: Run) -> None:
    try:
        save(run)
    except OSError as error:
        print(f"warning: the answers could not be saved: {error}", file=sys.stderr)


def score(options: Namespace, solution: Solution, settings: Settings) -> None:
    records = load_training()
    folds = _folds(records, options.folds, options.fold)
    run = cross_validate(solution, folds, settings.limits, options.jobs)
    records = [record for record in records if record.name in run.answers]
    summary = summarise(run, records, settings.formula, next(saved_runs(records), None))
    _keep(run)
    print(json.dumps(summary, indent=2) if options.json else as_text(summary, run, records))


def check(options: Namespace, solution: Solution, settings: Settings) -> None:
    print(check_solution(solution, load_training(), settings))


def stress(options: Namespace, solution: Solution, settings: Settings) -> None:
    from beatkit import _stress

    folds = _folds(load_training(), options.folds, options.fold)
    findings = _stress.stress(solution, folds, settings, options.jobs)
    print(json.dumps(findings, indent=2) if options.json else _stress.as_text(findings))


def report(options: Namespace, solution: Solution, settings: Settings) -> None:
    from beatkit._report import report_page

    if options.out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{options.out} must end in .html")
    records = load_training()
    if not (run := _current_run(solution, records)):
        print("No whole run of this solution is saved, so it is scored first.", file=sys.stderr)
        folds = _folds(records, None, None)
        _keep(run := cross_validate(solution, folds, settings.limits, options.jobs))
    page = report_page(run, records, settings.formula)
    write_atomically(options.out, page.encode(errors="replace"))
    print(f"Wrote {options.out}")


def plot(options: Namespace, solution: Solution, settings: Settings) -> None:
    from beatkit.plots import plot_strip

    by_name = {str(record.name): record for record in load_training()}
    name = options.record or most_eventful({name: r.reference for name, r in by_name.items()})
    if name not in by_name:
        raise UsageError(f"no record {name}: choose from {' '.join(by_name)}")
    record = by_name[name]
    duration = len(record.signal) / record.fs
    if not (0 <= options.start <= duration - 1 and 1 <= options.seconds < float("inf")):
        raise UsageError(f"start from 0 to {duration - 1:.0f} s, and plot at least 1 s")
    if (suffix := options.out.suffix.lower()) not in _PICTURES:
        raise UsageError(f"{options.out} must end in .png, .svg or .pdf")
    if run := _current_run(solution, [record]):
        predicted = run.answers[name]
    else:
        print("Training, as `make score` has saved no answers of this solution.", file=sys.stderr)
        predicted = predict_alone(solution, record, settings.limits)
    picture = io.BytesIO()
    figure = plot_strip(record, predicted, options.start, options.seconds)
    figure.savefig(picture, dpi=130, format=suffix[1:])
    write_atomically(options.out, picture.getvalue())
    print(f"Wrote {options.out}")
