"""The kit's commands: score, check and plot."""

import argparse
import sys
import time
from pathlib import Path

from beatkit._local import (
    check_files,
    held_out_predictions,
    kit_formula,
    kit_limits,
    running,
    split_into_folds,
)
from beatkit._tables import score_tables
from beatkit.protocol import SolutionFailed
from beatkit.records import TRAINING_FOLDER, Labels, Record, load_training, most_eventful

_KIT = TRAINING_FOLDER.parent
_USUAL_FOLDS = 5


class _UsageError(Exception):
    pass


def _score(options: argparse.Namespace, records: list[Record]) -> None:
    if len(records) < 2:
        raise _UsageError("cross-validation takes two training records, and this task has one")
    folds = min(_USUAL_FOLDS, len(records)) if options.folds is None else options.folds
    if not 2 <= folds <= len(records):
        raise _UsageError(f"the number of folds must be from 2 to {len(records)}")
    predicted: dict[Record, Labels] = {}
    for number, fold in enumerate(split_into_folds(records, folds), 1):
        names = " ".join(sorted(str(record.name) for record in fold))
        print(f"fold {number} of {folds}: {names}", file=sys.stderr)
        predictions, doubt = held_out_predictions(options.solution, fold)
        predicted.update(zip(fold, predictions, strict=True))
    tables, score = score_tables(records, [predicted[record] for record in records], kit_formula())
    print(f"\n{tables}\n")
    if doubt:
        print(f"Score on training records: {score:.2f}")
        print(f"The solution {doubt},")
        print("so this figure comes from training records and is no estimate of the judge's score.")
    else:
        print(f"Cross-validated score: {score:.2f} ({folds} folds of whole records)")
        print("It is too high if shipped weights were trained on these records.")


def _check(options: argparse.Namespace, records: list[Record]) -> None:
    limits = kit_limits()
    started = time.monotonic()
    with running(options.solution) as client:
        client.fit()
        for record in records:
            client.predict(record)
    seconds = time.monotonic() - started
    if seconds > limits["seconds"]:
        raise SolutionFailed(f"it took {seconds:.0f} s, and the judge allows {limits['seconds']}")
    print(f"OK: valid labels for {len(records)} records in {seconds:.0f} of {limits['seconds']} s.")
    print("Not checked here: memory; very long paths; use of the network, of files outside")
    print("solution/, or of packages that are installed here but not in requirements.txt.")


def _plot(options: argparse.Namespace, records: list[Record]) -> None:
    from beatkit.plots import plot_strip

    by_name = {str(record.name): record for record in records}
    name = options.record or most_eventful({name: r.reference for name, r in by_name.items()})
    if name not in by_name:
        raise _UsageError(f"no record {name}: choose from {' '.join(by_name)}")
    record = by_name[name]
    duration = len(record.signal) / record.fs
    if not (0 <= options.start <= duration - 1 and 1 <= options.seconds < float("inf")):
        raise _UsageError(f"start from 0 to {duration - 1:.0f} s, and plot at least 1 s")
    if options.out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise _UsageError(f"{options.out} must end in .png, .svg or .pdf")
    (predicted,), _ = held_out_predictions(options.solution, [record])
    plot_strip(record, predicted, options.start, options.seconds).savefig(options.out, dpi=130)
    print(f"Wrote {options.out}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m beatkit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    score = commands.add_parser("score", help="cross-validate the solution")
    score.add_argument("--folds", type=int, help=f"default: {_USUAL_FOLDS}")
    check = commands.add_parser("check", help="run the solution as the judge will call it")
    plot = commands.add_parser("plot", help="draw ECG with reference and predicted labels")
    plot.add_argument("record", nargs="?", help="default: the one with the most abnormal beats")
    plot.add_argument("--start", type=float, default=0, help="seconds from the record's start")
    plot.add_argument("--seconds", type=float, default=10)
    plot.add_argument("--out", type=Path, default=Path("plot.png"))
    for command, run in ((score, _score), (check, _check), (plot, _plot)):
        command.add_argument("--solution", type=Path, default=_KIT / "solution")
        command.set_defaults(run=run)
    return parser


def main() -> int:
    options = _parser().parse_args()
    try:
        check_files(options.solution)
        options.run(options, load_training())
    except SolutionFailed as failure:
        print(f"INVALID: {failure}", file=sys.stderr)
        return 1
    except (_UsageError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
