"""The kit's command line."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

from beatcommon.errors import InstallationFailed, InvalidSubmission
from beatcommon.output import escaped, show
from beatcommon.scratch import remove_leftovers
from beatcommon.stopping import Stopped, stoppable
from beatkit._commands import (
    USUAL_PAGE,
    check,
    history,
    label,
    plot,
    plot_saved,
    report,
    score,
    stress,
)
from beatkit._kit import KIT, Settings, UsageError, require_whole_kit
from beatkit._running.launcher import Solution, taken_in
from beatkit._running.packages import install_packages, link_kit, with_packages
from beatkit.folds import USUAL_FOLDS
from beatkit.protocol import SolutionFailed

_Command = Callable[[argparse.Namespace, Solution, Settings], None]


def _path(text: str) -> Path:
    """Return a path with `~` expanded, which the shell leaves alone in `make SOLUTION=~/a`."""
    return Path(os.path.expanduser(text))


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _on_the_solution(command: _Command, options: argparse.Namespace) -> None:
    folder = options.solution or KIT / "solution"
    if not folder.exists():
        raise UsageError(f"there is no solution at {folder}")
    if folder.suffix.lower() == ".py":
        raise UsageError(f"name the solution's folder, {folder.parent}, not a file in it")
    require_whole_kit()
    settings = Settings.read()
    with taken_in(folder, settings.limits) as solution:
        with_packages(lambda: command(options, solution, settings))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m beatkit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(command: _Command, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(command.__name__, help=summary, description=summary)
        added.add_argument("--solution", type=_path, help="default: the kit's solution/")
        added.set_defaults(run=lambda options: _on_the_solution(command, options))
        return added

    scoring = add(score, "cross-validate the solution")
    add(check, "run the solution as the judge will call it")
    reporting = add(report, "write a page of the solution's mistakes")
    reporting.add_argument("--out", type=_path, default=USUAL_PAGE)
    plotting = add(plot, "draw ECG with reference and predicted labels")
    plotting.add_argument("record", nargs="?", help="default: the one with the most abnormal beats")
    plotting.add_argument("--start", type=float, default=0, help="seconds from the record's start")
    plotting.add_argument("--seconds", type=float, default=10)
    plotting.add_argument("--out", type=_path, default=Path("plot.png"))
    plotting.add_argument("--answers", metavar="ID", help="of a saved run, as a report names them")
    plotting.set_defaults(run=lambda o: plot_saved(o) if o.answers else _on_the_solution(plot, o))
    labelling = add(label, "find and label the beats of your own recording")
    labelling.add_argument("file", nargs="?", type=_path, help="WFDB, EDF or CSV")
    labelling.add_argument("--rate", type=float, help="of a CSV file, in samples a second")
    labelling.add_argument("--unit", help="mV, uV or V; default: what the file states")
    labelling.add_argument("--leads", help="one or two names or numbers, such as II,V1")
    labelling.add_argument("--out", type=_path, default=Path("labelled"), help="a folder")
    stressing = add(stress, "score it with other gains, lengths, leads and noise")
    listing = commands.add_parser("history", help="list the solutions that were scored")
    listing.set_defaults(run=history)
    for command in (scoring, stressing, reporting):
        command.add_argument("--folds", type=int, help=f"default: {USUAL_FOLDS}")
        command.add_argument("--fold", type=int, help="run this one alone, counted from 1")
        command.add_argument("--jobs", type=_positive, help="folds at once; default: one a core")
    for command in (scoring, reporting):
        command.add_argument(
            "--against", help="a folder, or a number from history; default: the last other solution"
        )
    for command in (scoring, stressing, listing):
        command.add_argument("--json", action="store_true", help="print one JSON object")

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
