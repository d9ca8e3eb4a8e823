"""What each of the kit's commands does. Imports are late, so that each loads only what it uses."""

import io
import json
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from beatcommon.output import show
from beatcommon.scratch import write_atomically
from beatkit._kit import Settings, UsageError, require_whole_kit
from beatkit._running.check import check as check_solution
from beatkit._running.launcher import Solution
from beatkit._validation.held_out import answer_alone
from beatkit._validation.history import FORMAT_VERSION, Saved, as_table
from beatkit._validation.plan import folds_of_the_weights, plan_folds
from beatkit._validation.runs import FoldRun
from beatkit._validation.scorer import Scorer
from beatkit._validation.summary import Summary, as_text, summarise
from beatkit.detections import Answer
from beatkit.records import Record, load_training, most_eventful

USUAL_PAGE = Path("report.html")
_PICTURE_TITLE = "ECG strip by beatkit"
_PICTURES = (".png", ".svg", ".pdf")


def score(options: Namespace, solution: Solution, settings: Settings) -> None:
    scorer = Scorer(settings, options.jobs)
    folds = plan_folds(solution, scorer.records, options.folds, options.fold)
    records = scorer.records_in(folds)
    baseline = scorer.baseline(solution, [fold.names for fold in folds], options.against)
    saved = scorer.scored(solution, folds)
    summary = summarise(saved, records, settings.formula, baseline)
    if shown := _answers_on(USUAL_PAGE):
        if saved.run.is_whole:
            try:
                _write_page(USUAL_PAGE, saved, summary, scorer, records)
                show(f"Refreshed {USUAL_PAGE}", sys.stderr)
            except OSError as error:
                show(f"warning: {USUAL_PAGE} is out of date: {error}", sys.stderr)
        elif not ((old := scorer.history.with_id(shown)) and old.run.digest == solution.digest):
            show(f"{USUAL_PAGE} is out of date. `make report` writes it anew.", sys.stderr)
    show(json.dumps(summary, indent=2) if options.json else as_text(summary, saved.run, records))


def history(options: Namespace) -> None:
    require_whole_kit()
    solutions = Scorer(Settings.read()).history.solutions
    rows = [{"number": number} | asdict(each) for number, each in enumerate(solutions, 1)]
    document = {"format_version": FORMAT_VERSION, "solutions": rows}
    show(json.dumps(document, indent=2) if options.json else as_table(solutions))


def check(options: Namespace, solution: Solution, settings: Settings) -> None:
    show(check_solution(solution, list(map(settings.as_tested, load_training())), settings))


def stress(options: Namespace, solution: Solution, settings: Settings) -> None:
    from beatkit._validation import stress as stressing

    scorer = Scorer(settings)
    folds = plan_folds(solution, scorer.records, options.folds, options.fold)
    found, run = stressing.stress(solution, folds, settings, options.jobs)
    scorer.keep(run)
    show(
        json.dumps(found, indent=2) if options.json else stressing.as_text(found, settings.task_job)
    )


def report(options: Namespace, solution: Solution, settings: Settings) -> None:
    if options.out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{options.out} must end in .html")
    _require_replaceable(options.out, lambda: _answers_on(options.out), "the kit's report")
    scorer = Scorer(settings, options.jobs)
    folds = plan_folds(solution, scorer.records, options.folds, options.fold)
    is_exact = bool(options.folds or options.fold)
    saved, records = (
        scorer.saved_or_scored(solution, folds, exact=is_exact),
        scorer.records_in(folds),
    )
    if options.fold:
        saved = replace(saved, run=replace(saved.run, folds=_only(saved.run.folds, options.fold)))
    baseline = scorer.baseline(solution, [f.records for f in saved.run.folds], options.against)
    summary = summarise(saved, records, settings.formula, baseline)
    _write_page(options.out, saved, summary, scorer, records)
    show(f"Wrote {options.out}")


def _only(folds: Sequence[FoldRun], number: int) -> list[FoldRun]:
    return [fold for fold in folds if fold.number == number]


def _write_page(
    path: Path, saved: Saved, summary: Summary, scorer: Scorer, records: Sequence[Record]
) -> None:
    from beatkit._pages.report import report_page

    page = report_page(
        saved, summary, scorer.history.in_the_folds_of(saved.run), records, scorer.settings
    )
    write_atomically(path, page.encode(errors="replace"))


def _require_replaceable(path: Path, is_ours: Callable[[], object], kind: str) -> None:
    """Refuse an output's place if it holds anything but an earlier output of that kind."""
    if path.is_file() and path.stat().st_size and not is_ours():
        raise UsageError(
            f"{path} would be overwritten, and is not {kind}. Move it away, or name another --out"
        )


def _is_our_picture(path: Path) -> bool:
    return _PICTURE_TITLE.encode() in path.read_bytes()


def _answers_on(page: Path) -> str | None:
    """Return the ID of the run that a report shows, or None if the file is no report of the kit."""
    with suppress(OSError), page.open("rb") as file:
        if found := re.search(
            rb'beatkit-answers" content="(\w+)|<title>(Mistakes) of', file.read(999)
        ):
            return (found[1] or found[2]).decode()
    return None


def plot(options: Namespace, solution: Solution, settings: Settings) -> None:
    scorer = Scorer(settings)
    unseen = [r for fold in folds_of_the_weights(solution, scorer.records) for r in fold.records]
    record = _record_to_plot(options, scorer.records, unseen or scorer.records)
    if solution.noted_weights and record not in unseen:
        show(f"warning: the solution's weights were trained on record {record.name}", sys.stderr)
    if saved := scorer.history.of(solution.digest, [record], None):
        answer = saved.run.answers[str(record.name)]
    else:
        show("Running the solution, as `make score` has saved no such answer.", sys.stderr)
        answer = answer_alone(solution, record, settings)
    _draw(options, record, answer, settings)


def plot_saved(options: Namespace) -> None:
    """Plot the answers of a saved run, even if its solution has been changed or deleted."""
    require_whole_kit()
    scorer = Scorer(Settings.read())
    if not (saved := scorer.history.with_id(options.answers)):
        raise UsageError(f"answers/ has no run {options.answers!r}: write the page again")
    answered = [record for record in scorer.records if record.name in saved.run.answers]
    record = _record_to_plot(options, answered, answered)
    _draw(options, record, saved.run.answers[str(record.name)], scorer.settings)


def _record_to_plot(
    options: Namespace, allowed: Sequence[Record], usual: Sequence[Record]
) -> Record:
    by_name = {str(record.name): record for record in allowed}
    name = options.record or most_eventful({str(r.name): r.reference for r in usual})
    if name not in by_name:
        raise UsageError(f"no record {name}: choose from {' '.join(by_name)}")
    duration = len(by_name[name].signal) / by_name[name].fs
    if not (0 <= options.start <= duration - 1 and 1 <= options.seconds < float("inf")):
        raise UsageError(f"start from 0 to {duration - 1:.0f} s, and plot at least 1 s")
    if options.out.suffix.lower() not in _PICTURES:
        raise UsageError(f"{options.out} must end in .png, .svg or .pdf")
    _require_replaceable(options.out, lambda: _is_our_picture(options.out), "a plot of the kit")
    return by_name[name]


def _draw(options: Namespace, record: Record, answer: Answer, settings: Settings) -> None:
    from beatkit.plots import plot_strip

    picture = io.BytesIO()
    figure = plot_strip(record, answer, options.start, options.seconds, settings.formula)
    figure.savefig(
        picture, dpi=130, format=options.out.suffix.lower()[1:], metadata={"Title": _PICTURE_TITLE}
    )
    write_atomically(options.out, picture.getvalue())
    show(f"Wrote {options.out}")


def label(options: Namespace, solution: Solution, settings: Settings) -> None:
    from beatkit._labelling import command

    command.label(options, solution, settings)
