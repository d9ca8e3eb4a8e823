"""The held-out answers of `make score`, kept for the next run and for the pictures."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, get_args

import numpy as np

from beatcommon.scratch import write_atomically
from beatkit._kit import KIT
from beatkit._validation.leaks import Standing
from beatkit.detections import Answer, Detections
from beatkit.records import Record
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
    answers: dict[str, Answer]
    seconds: float
    standing: Standing
    caveat: str | None

    @property
    def is_whole(self) -> bool:
        return len(self.folds) == self.fold_count

    def covers(self, records: Sequence[Record]) -> bool:
        return all(_fits(self.answers.get(str(record.name)), record) for record in records)


def _fits(answer: Answer | None, record: Record) -> bool:
    if isinstance(answer, Detections):
        return len(answer.samples) == len(answer.labels) and not answer.fault(len(record.signal))
    return answer is not None and len(answer) == len(record.beats)


def save(run: HeldOutRun) -> None:
    """One fold alone does not take the place of a whole run."""
    name = "all-folds" if run.is_whole else f"fold-{run.folds[0].number}-of-{run.fold_count}"
    fields: dict[str, Any] = {"format_version": FORMAT_VERSION} | asdict(replace(run, answers={}))
    for record, answer in run.answers.items():
        if isinstance(answer, Detections):
            fields.setdefault("samples", {})[record] = answer.samples.tolist()
        fields["answers"][record] = "".join(
            answer.labels if isinstance(answer, Detections) else answer
        )
    write_atomically(FOLDER / f"{name}.json", json.dumps(fields).encode())


def saved_runs(records: Sequence[Record]) -> Iterator[HeldOutRun]:
    """Those that have answers for all these records, the newest first."""
    for path in sorted(FOLDER.glob("[!.]*.json"), key=os.path.getmtime, reverse=True):
        # A damaged file only costs a run.
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, OverflowError):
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
    for name, samples in fields.pop("samples", {}).items():
        fields["answers"][name] = Detections.of(samples, fields["answers"][name])
    return HeldOutRun(**fields)
