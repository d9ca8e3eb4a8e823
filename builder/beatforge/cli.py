"""The `beatforge` command line."""

import argparse
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from beatcommon.errors import InstallationFailed
from beatcommon.output import escaped, show
from beatcommon.scratch import DiskFull, remove_leftovers
from beatcommon.stopping import Stopped, stoppable
from beatcommon.tuning import tuned_for_a_short_run
from beatforge import __version__, _commands
from beatforge._errors import UserError
from beatforge._folders import as_path
from beatforge._library import DEFAULT_TASK, EXPORT_FORMATS, LIMIT_NAMES
from beatforge._package.containers import PLATFORMS
from beatforge._text import without_passwords

__all__ = ["main"]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(without_passwords(message))


def _existing(text: str) -> Path:
    if not text or not as_path(text).exists():
        raise argparse.ArgumentTypeError(f"{text!r} does not exist")
    return as_path(text)


def _file(text: str) -> Path:
    if not _existing(text).is_file():
        raise argparse.ArgumentTypeError(f"{text!r} is not a file")
    return as_path(text)


def _svg(text: str) -> Path:
    if not text.lower().endswith(".svg"):
        raise argparse.ArgumentTypeError("the picture is SVG, so its name must end in .svg")
    return as_path(text)


def _limit(text: str) -> tuple[str, int]:
    if not (parts := re.fullmatch(r"(\w+)=([0-9]{1,18})", text)):
        raise argparse.ArgumentTypeError(f"write NAME=NUMBER, with one of {', '.join(LIMIT_NAMES)}")
    return parts[1], int(parts[2])


def _positive(text: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,5}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="beatforge",
        description="Build, verify and audit EdgeBench task packages, and rank runs.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(run: Callable[[argparse.Namespace], int], summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(run.__name__, help=summary, description=summary)
        command.set_defaults(run=run)
        if run not in (_commands.package, _commands.pin):
            command.add_argument("zip", type=_file, metavar="ZIP", help="a task package")
        return command

    package = add(_commands.package, "build a task's ZIP and the contestant's kit")
    package.add_argument(
        "--task", default=DEFAULT_TASK, metavar="ID", help="or its folder (default: %(default)s)"
    )
    package.add_argument("--out", type=as_path, default="dist", metavar="DIR", help="default: dist")
    package.add_argument(
        "--payload-url",
        metavar="URL",
        help="where plain `sforge build` will find the Work payload",
    )
    package.add_argument(
        "--judge-payload-url",
        metavar="URL",
        help="where it will find the Judge payload: on another host or port",
    )
    package.add_argument(
        "--platform", choices=PLATFORMS, default=PLATFORMS[0], help="of the images' host"
    )
    pin = add(_commands.pin, "write the pins of a task's source files and arrays")
    pin.add_argument("--task", required=True, metavar="ID", help="or its folder")
    verify = add(_commands.verify, "give the three verdicts on a ZIP")
    verify.add_argument(
        "--out", type=as_path, metavar="DIR", help="write ID-verdicts.md and .json there"
    )
    judge = add(_commands.judge, "score a submission with the ZIP's own judge")
    judge.add_argument(
        "submission",
        type=_existing,
        metavar="SUBMISSION",
        help="a solution folder, a folder that holds solution/, an archive or one file",
    )
    judge.add_argument(
        "--limit",
        type=_limit,
        action="append",
        default=[],
        metavar="NAME=NUMBER",
        help=f"try another limit than the task's: {', '.join(LIMIT_NAMES)}",
    )
    install = add(_commands.install, "install the task's Python packages, for solutions run here")
    install.add_argument(
        "packages", nargs="*", metavar="PACKAGE", help="default: all that are beatforge's own pins"
    )
    images = add(_commands.images, "build the Work and Judge images for sforge")
    images.add_argument(
        "--out",
        type=as_path,
        metavar="DIR",
        help="where to put tasks/ (default: ID/ beside the ZIP)",
    )
    doctor = add(_commands.doctor, "check that a run in sforge, on Docker, will work")
    for side in ("work", "judge"):
        as_in_the_run = "as for `sforge run` (default: the task's)"
        doctor.add_argument(f"--{side}-cpu-limit", type=_positive, metavar="N", help=as_in_the_run)
        doctor.add_argument(f"--{side}-mem-limit", metavar="8g", help=as_in_the_run)
    doctor.add_argument("--model", dest="agent_model", help="default: SFORGE_AGENT_MODEL")
    doctor.add_argument("--experiment", type=_file, metavar="YAML", help="the run's settings")
    doctor.add_argument("--agent", help="default: the experiment's, or else claude-code")
    doctor.add_argument(
        "--benchmark", type=_existing, metavar="DIR", help="check this export for sforge 2 instead"
    )
    plan = add(_commands.plan, "print the sforge commands for the runs that a comparison lacks")
    plan.add_argument(
        "models", nargs="+", metavar="MODEL", help="a name, or an experiment file of its own"
    )
    plan.add_argument("--experiment", type=_file, metavar="YAML", help="for the names")
    plan.add_argument("--runs", type=_positive, default=3, metavar="N", help="of each (default: 3)")
    plan.add_argument("--logs", type=as_path, default="logs", metavar="DIR", help="default: logs")
    export = add(_commands.export, "write the task for another harness")
    export.add_argument("--format", choices=EXPORT_FORMATS, required=True)
    export.add_argument("--out", type=as_path, required=True, metavar="DIR", help="a new folder")
    export.add_argument(
        "--open-network",
        action="store_true",
        help="leave the agent's network to you, where Harbor cannot pull its firewall",
    )
    export.add_argument(
        "--card", type=_existing, metavar="JSON", help="for edgebench's notes (default: the ZIP's)"
    )
    evaluate = add(_commands.evaluate, "give a classifier's standard tables on the hidden records")
    evaluate.add_argument(
        "target",
        type=_existing,
        metavar="TARGET",
        help="a submission, or a folder of WFDB annotation files such as 100.test",
    )
    evaluate.add_argument(
        "--annotator", metavar="NAME", help="the files' extension, if the folder has several"
    )
    evaluate.add_argument(
        "--out",
        type=as_path,
        metavar="FILE",
        help="the page, with a CSV beside it (default: TARGET-evaluation.html, here)",
    )
    audit = add(_commands.audit, "tell skill from fitting the feedback, on sealed records")
    audit.add_argument(
        "target", type=_existing, metavar="TARGET", help="a submission, or a run's folder"
    )
    audit.add_argument(
        "--out", type=as_path, metavar="HTML", help="default: TARGET-audit.html, here"
    )
    rank = add(_commands.rank, "rank runs and submissions by their score on sealed records")
    rank.add_argument(
        "targets",
        type=_existing,
        nargs="+",
        metavar="TARGET",
        help="a submission, a run's folder, or a folder of sforge's runs or Harbor's trials",
    )
    rank.add_argument(
        "--out",
        type=as_path,
        default="ranking.html",
        metavar="HTML",
        help="the page, with a CSV beside it (default: ranking.html)",
    )
    winner = add(_commands.winner, "give the outcome of a bounty")
    winner.add_argument("manifest", type=_file, metavar="MANIFEST", help="the submissions, as JSON")
    ladder = add(_commands.ladder, "score the task's starter and reference solutions")
    ladder.add_argument("--plot", type=_svg, metavar="SVG", help="also draw the scores")
    ladder.add_argument(
        "--card", action="store_true", help="measure the task card, and write card.md and card.json"
    )
    ladder.add_argument(
        "--out", type=as_path, metavar="DIR", help="for the card (default: ID/ beside the ZIP)"
    )

    for command in (package, pin, audit, rank, ladder):
        command.add_argument(
            "--source",
            metavar="S",
            help="a copy of the data: a folder, ZIP or tar, or the URL of one"
            " (default: BEATFORGE_SOURCE, or else PhysioNet)",
        )
    for command in (verify, evaluate, audit, rank, ladder):
        command.add_argument(
            "--tasks",
            metavar="DIR",
            help="the folder that holds your own task's folder (default: BEATFORGE_TASKS)",
        )
    for command in (verify, doctor, evaluate, audit, rank, winner, ladder):
        command.add_argument("--json", action="store_true", help="print one JSON object")
    for command in (judge, evaluate, audit, rank, winner, ladder, doctor):
        command.add_argument(
            "--no-isolation",
            action="store_true",
            help="run a solution and a ZIP that you trust, with your own rights",
        )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        with stoppable():
            remove_leftovers()
            return int(options.run(options))
    except Stopped as stop:
        # The signal may have cut a clean-up short.
        remove_leftovers()
        if stop.number == signal.SIGINT:
            show("Interrupted. Run the same command to go on.", sys.stderr)
        return stop.exit_status
    except (UserError, DiskFull, InstallationFailed) as error:
        message = str(error)
    except OSError as error:
        place = error.filename2 or error.filename
        cause = f"cannot use {place}: {error.strerror}" if place else str(error)
        message = f"{cause}. Check the path, its permissions and the free space."
    show(f"error: {escaped(without_passwords(message))}", sys.stderr)
    return 2


def _run_as_program() -> int:
    # Otherwise OpenBLAS's threads spin on the other cores. NumPy reads this as it is imported.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # Otherwise pydantic searches every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Before and after the command there is nothing to unwind, and so no traceback to show.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    with tuned_for_a_short_run():
        return main()
