"""The kit's commands. Imports are late, so that each loads only what it uses."""

import argparse
import io
import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from beatcommon.errors import InstallationFailed, InvalidSubmission
from beatcommon.output import escaped, show
from beatcommon.scratch import remove_leftovers, write_atomically
from beatcommon.stopping import Stopped, stoppable
from beatkit._kit import KIT, Settings, UsageError, require_whole_kit
from beatkit._running.check import check as check_solution
from beatkit._running.launcher import Solution, taken_in
from beatkit._running.packages import install_packages, link_kit, with_packages
from beatkit._validation.held_out import Fold, cross_validate, predict_alone
from beatkit._validation.history import HeldOutRun, save, saved_runs
from beatkit._validation.summary import as_text, summarise
from beatkit.folds import USUAL_FOLDS, split_into_folds
from beatkit.protocol import SolutionFailed
from beatkit.records import Record, load_training, most_eventful

_PICTURES = (".png", ".svg", ".pdf")
_Command = Callable[[argparse.Namespace, Solution, Settings], None]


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


def _current_run(solution: Solution, records: Sequence[Record]) -> HeldOutRun | None:
    return next((run for run in saved_runs(records) if run.digest == solution.digest), None)


def _keep(run: HeldOutRun) -> None:
    try:
        save(run)
    except OSError as error:
        show(f"warning: the answers could not be saved: {error}", sys.stderr)


def score(options: Namespace, solution: Solution, settings: Settings) -> None:
    records = load_training()
    folds = _folds(records, options.folds, options.fold)
    run = cross_validate(solution, folds, settings.limits, options.jobs)
    records = [record for record in records if record.name in run.answers]
    summary = summarise(run, records, settings.formula, next(saved_runs(records), None))
    _keep(run)
    show(json.dumps(summary, indent=2) if options.json else as_text(summary, run, records))


def check(options: Namespace, solution: Solution, settings: Settings) -> None:
    show(check_solution(solution, load_training(), settings))


def stress(options: Namespace, solution: Solution, settings: Settings) -> None:
    from beatkit._validation import stress as stressing

    folds = _folds(load_training(), options.folds, options.fold)
    found = stressing.stress(solution, folds, settings, options.jobs)
    show(json.dumps(found, indent=2) if options.json else stressing.as_text(found))


def report(options: Namespace, solution: Solution, settings: Settings) -> None:
    from beatkit._pages.report import report_page

    if options.out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{options.out} must end in .html")
    records = load_training()
    if not (run := _current_run(solution, records)):
        show("No whole run of this solution is saved, so it is scored first.", sys.stderr)
        folds = _folds(records, None, None)
        _keep(run := cross_validate(solution, folds, settings.limits, options.jobs))
    page = report_page(run, records, settings.formula)
    write_atomically(options.out, page.encode(errors="replace"))
    show(f"Wrote {options.out}")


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
        show("Training, as `make score` has saved no answers of this solution.", sys.stderr)
        predicted = predict_alone(solution, record, settings.limits)
    picture = io.BytesIO()
    figure = plot_strip(record, predicted, options.start, options.seconds)
    figure.savefig(picture, dpi=130, format=suffix[1:])
    write_atomically(options.out, picture.getvalue())
    show(f"Wrote {options.out}")


def _path(text: str) -> Path:
    """The shell leaves the `~` of `make SOLUTION=~/a` as it is."""
    return Path(os.path.expanduser(text))


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _on_the_solution(command: _Command, options: argparse.Namespace) -> None:
    if not options.solution.exists():
        raise UsageError(f"there is no solution at {options.solution}")
    if options.solution.suffix.lower() == ".py":
        raise UsageError(f"name the solution's folder, {options.solution.parent}, not a file in it")
    require_whole_kit()
    settings = Settings.read()
    with taken_in(options.solution, settings.limits) as solution:
        with_packages(lambda: command(options, solution, settings))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m beatkit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(command: _Command, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(command.__name__, help=summary, description=summary)
        added.add_argument(
            "--solution", type=_path, default=KIT / "solution", help="default: the kit's solution/"
        )
        added.set_defaults(run=lambda options: _on_the_solution(command, options))
        return added

    scoring = add(score, "cross-validate the solution")
    add(check, "run the solution as the judge will call it")
    reporting = add(report, "write a page of the solution's mistakes")
    reporting.add_argument("--out", type=_path, default=Path("report.html"))
    plotting = add(plot, "draw ECG with reference and predicted labels")
    plotting.add_argument("record", nargs="?", help="default: the one with the most abnormal beats")
    plotting.add_argument("--start", type=float, default=0, help="seconds from the record's start")
    plotting.add_argument("--seconds", type=float, default=10)
    plotting.add_argument("--out", type=_path, default=Path("plot.png"))
    stressing = add(stress, "score it with other gains, lengths, leads and noise")
    for command in (scoring, stressing):
        command.add_argument("--folds", type=int, help=f"default: {USUAL_FOLDS}")
        command.add_argument("--fold", type=int, help="run this one alone, counted from 1")
        command.add_argument("--json", action="store_true", help="print one JSON object")
    for command in (scoring, stressing, reporting):
        command.add_argument("--jobs", type=_positive, help="folds at once; default: one a core")

    install = commands.add_parser("install", help="install the task's packages into this Python")
    install.add_argument("packages", nargs="*", metavar="PACKAGE", help="default: all")
    install.set_defaults(run=lambda options: install_packages(options.packages))
    link = commands.add_parser("link", help="let this Python import beatkit from any folder")
    link.set_defaults(run=lambda options: link_kit())
    return parser


def main() -> int:
    options = _parser().parse_args()
    try:
        with stoppable():
            remove_leftovers()
            options.run(options)
    except Stopped as stop:
        remove_leftovers()
        return stop.exit_status
    except (InvalidSubmission, SolutionFailed) as failure:
        show(f"INVALID: {escaped(str(failure))}", sys.stderr)
        return 1
    except (UsageError, InstallationFailed, OSError) as error:
        show(f"error: {error}", sys.stderr)
        return 2
    return 0
