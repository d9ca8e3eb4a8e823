"""The held-out answers of `make score`, kept for the next run and for the pictures."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import get_args

import numpy as np

from beatcommon.scratch import write_atomically
from beatkit._kit import KIT
from beatkit._validation.leaks import Standing
from beatkit.records import Labels, Record
from beatkit.scoring import LABELS

FOLDER = KIT / "answers"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class FoldRun:
    number: int
    records: list[str]
    fit_seconds: float
    """The solution's import included."""
    predict_seconds: float


@dataclass(frozen=True)
class HeldOutRun:
    solution: str
    digest: str
    fold_count: int
    folds: list[FoldRun]
    """All, or the one that was asked for."""
    answers: dict[str, Labels]
    seconds: float
    standing: Standing
    caveat: str | None

    @property
    def is_whole(self) -> bool:
        return len(self.folds) == self.fold_count

    def covers(self, records: Sequence[Record]) -> bool:
        return all(len(self.answers.get(str(r.name), ())) == len(r.beats) for r in records)


def save(run: HeldOutRun) -> None:
    """One fold alone does not take the place of a whole run."""
    name = "all-folds" if run.is_whole else f"fold-{run.folds[0].number}-of-{run.fold_count}"
    answers = {record: "".join(labels) for record, labels in run.answers.items()}
    fields = {"format_version": FORMAT_VERSION} | asdict(run) | {"answers": answers}
    write_atomically(FOLDER / f"{name}.json", json.dumps(fields).encode())


def saved_runs(records: Sequence[Record]) -> Iterator[HeldOutRun]:
    """Those that have answers for all these records, the newest first."""
    for path in sorted(FOLDER.glob("[!.]*.json"), key=os.path.getmtime, reverse=True):
        # A damaged file only costs a run.
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            if (run := _parse(path.read_bytes())).covers(records):
                yield run


def _parse(data: bytes) -> HeldOutRun:
    fields = json.loads(data)
    answers = fields["answers"]
    if (
        fields.pop("format_version") != FORMAT_VERSION
        or fields["standing"] not in get_args(Standing)
        or set("".join(answers.values())) - {*LABELS}
    ):
        raise ValueError("these are not answers in this format")
    fields["folds"] = [FoldRun(**fold) for fold in fields["folds"]]
    fields["answers"] = {name: np.array(list(labels), "U1") for name, labels in answers.items()}
    return HeldOutRun(**fields)
