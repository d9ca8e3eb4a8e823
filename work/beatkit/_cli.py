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
from beatkit._validation.held_out import answer_alone, cross_validate
from beatkit._validation.history import HeldOutRun, save, saved_runs
from beatkit._validation.plan import folds_of_the_weights, plan_folds
from beatkit._validation.summary import as_text, summarise, wrapped
from beatkit.folds import USUAL_FOLDS
from beatkit.protocol import SolutionFailed
from beatkit.records import Record, load_training, most_eventful

_PICTURES = (".png", ".svg", ".pdf")
_Command = Callable[[argparse.Namespace, Solution, Settings], None]


def _test_records(settings: Settings) -> list[Record]:
    return list(map(settings.as_tested, load_training()))


def _current_run(solution: Solution, records: Sequence[Record]) -> HeldOutRun | None:
    return next((run for run in saved_runs(records) if run.digest == solution.digest), None)


def _keep(run: HeldOutRun) -> None:
    try:
        save(run)
    except OSError as error:
        show(f"warning: the answers could not be saved: {error}", sys.stderr)


def score(options: Namespace, solution: Solution, settings: Settings) -> None:
    records = _test_records(settings)
    folds = plan_folds(solution, records, options.folds, options.fold)
    run = cross_validate(solution, folds, settings, options.jobs)
    records = [record for record in records if record.name in run.answers]
    summary = summarise(run, records, settings.formula, next(saved_runs(records), None))
    _keep(run)
    show(json.dumps(summary, indent=2) if options.json else as_text(summary, run, records))


def check(options: Namespace, solution: Solution, settings: Settings) -> None:
    show(check_solution(solution, _test_records(settings), settings))


def stress(options: Namespace, solution: Solution, settings: Settings) -> None:
    from beatkit._validation import stress as stressing

    folds = plan_folds(solution, _test_records(settings), options.folds, options.fold)
    found = stressing.stress(solution, folds, settings, options.jobs)
    show(json.dumps(found, indent=2) if options.json else stressing.as_text(found))


def report(options: Namespace, solution: Solution, settings: Settings) -> None:
    from beatkit._pages.report import report_page

    if options.out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{options.out} must end in .html")
    folds = plan_folds(solution, records := _test_records(settings))
    records = [record for record in records if any(record in fold.records for fold in folds)]
    if not (run := _current_run(solution, records)):
        show("No whole run of this solution is saved, so it is scored first.", sys.stderr)
        _keep(run := cross_validate(solution, folds, settings, options.jobs))
    page = report_page(run, records, settings.formula)
    write_atomically(options.out, page.encode(errors="replace"))
    show(f"Wrote {options.out}")


def plot(options: Namespace, solution: Solution, settings: Settings) -> None:
    from beatkit.plots import plot_strip

    by_name = {str(record.name): record for record in load_training()}
    folds = folds_of_the_weights(solution, list(by_name.values()))
    unseen = [name for fold in folds for name in fold.names]
    name = options.record or most_eventful({n: by_name[n].reference for n in unseen or by_name})
    if name not in by_name:
        raise UsageError(f"no record {name}: choose from {' '.join(by_name)}")
    record = settings.as_tested(by_name[name])
    duration = len(record.signal) / record.fs
    if not (0 <= options.start <= duration - 1 and 1 <= options.seconds < float("inf")):
        raise UsageError(f"start from 0 to {duration - 1:.0f} s, and plot at least 1 s")
    if (suffix := options.out.suffix.lower()) not in _PICTURES:
        raise UsageError(f"{options.out} must end in .png, .svg or .pdf")
    if solution.noted_weights and name not in unseen:
        show(f"warning: the solution's weights were trained on record {name}", sys.stderr)
    if run := _current_run(solution, [record]):
        predicted = run.answers[name]
    else:
        show("Running the solution, as `make score` has saved no such answer.", sys.stderr)
        predicted = answer_alone(solution, record, settings)
    picture = io.BytesIO()
    figure = plot_strip(record, predicted, options.start, options.seconds)
    figure.savefig(picture, dpi=130, format=suffix[1:])
    write_atomically(options.out, picture.getvalue())
    show(f"Wrote {options.out}")


def label(options: Namespace, solution: Solution, settings: Settings) -> None:
    from beatkit._labelling import beats, formats, leads, outputs

    if not settings.detects:
        raise UsageError("this task's solutions are told where the beats are. Use a Holter task's")
    if not options.file:
        raise UsageError("name the recording, as in: make label FILE=ecg.edf")
    show(f"Reading {escaped(str(options.file))}", sys.stderr)
    found = formats.leads_in(options.file, options.rate, options.unit)
    chosen = leads.choose_leads(found, options.leads, options.unit)
    # Both before the solution's work, which a failure would waste.
    formats.library("wfdb")
    options.out.mkdir(parents=True, exist_ok=True)
    show(f"Labelling {escaped(outputs.description(chosen))}", sys.stderr)
    answer, rate, name = beats.find_beats(solution, settings, chosen), chosen[0].rate, options.file
    files = {
        options.out / f"{name.stem}.beats.csv": outputs.as_csv(answer, rate),
        options.out / f"{name.stem}.beats": outputs.as_annotations(answer, rate),
        options.out / f"{name.stem}.beats.html": outputs.as_page(
            name.name, solution.name, chosen, answer
        ),
    }
    counts = ", ".join(f"{label} {count:,}" for label, count in outputs.counts(answer).items())
    show(f"{len(answer.samples):,} beats: {counts}")
    for path, content in files.items():
        write_atomically(path, content)
        show(f"Wrote {path}")
    show(wrapped(outputs.NOTICE))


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
    labelling = add(label, "find and label the beats of your own recording")
    labelling.add_argument("file", nargs="?", type=_path, help="WFDB, EDF or CSV")
    labelling.add_argument("--rate", type=float, help="of a CSV file, in samples a second")
    labelling.add_argument("--unit", help="mV, uV or V; default: what the file states")
    labelling.add_argument("--leads", help="one or two names or numbers, such as II,V1")
    labelling.add_argument("--out", type=_path, default=Path("labelled"), help="a folder")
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
