"""One run over the folds, with its answers, and the form in which it is stored."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, get_args

import numpy as np

from beatkit._validation.leaks import ScoreValidity
from beatkit.detections import Answer, Detections
from beatkit.records import Record
from beatkit.scoring import LABELS

FORMAT_VERSION = 1


@dataclass(frozen=True)
class FoldRun:
    number: int
    records: list[str]
    fit_seconds: float
    """The seconds that it took to import the solution and to run its `fit`."""
    predict_seconds: float


@dataclass(frozen=True)
class HeldOutRun:
    solution: str
    digest: str
    fold_count: int
    folds: list[FoldRun]
    """All the folds, or the one that was asked for."""
    answers: dict[str, Answer]
    seconds: float
    standing: ScoreValidity
    caveat: str | None
    task: str | None = None
    """The task's ID and a digest of its data, from `task_and_data`.

    An earlier kit recorded none.
    """

    @property
    def is_whole(self) -> bool:
        return len(self.folds) == self.fold_count

    @property
    def id(self) -> str:
        """A digest that is the same for the same solution, folds and answers."""
        folds = [replace(fold, fit_seconds=0, predict_seconds=0) for fold in self.folds]
        essence = replace(self, solution="", folds=folds, seconds=0, caveat=None)
        return hashlib.sha256(as_bytes(essence)).hexdigest()[:8]

    @property
    def split(self) -> str:
        """A digest of which records were held out together. Only equal splits compare."""
        return hashlib.sha256(repr(sorted(f.records for f in self.folds)).encode()).hexdigest()[:8]

    def has_folds(self, folds: Iterable[list[str]]) -> bool:
        """Whether the run held out each of these sorted lists of records as one fold."""
        return all(names in (fold.records for fold in self.folds) for names in folds)

    def covers(self, records: Sequence[Record]) -> bool:
        return all(_fits(self.answers.get(str(record.name)), record) for record in records)


def _fits(answer: Answer | None, record: Record) -> bool:
    if isinstance(answer, Detections):
        return len(answer.samples) == len(answer.labels) and not answer.fault(len(record.signal))
    return answer is not None and len(answer) == len(record.beats)


def as_bytes(run: HeldOutRun) -> bytes:
    fields: dict[str, Any] = {"format_version": FORMAT_VERSION} | asdict(replace(run, answers={}))
    if run.task is None:
        # An earlier kit's run has no such field, and adding it would change the run's ID.
        del fields["task"]
    for record, answer in run.answers.items():
        if isinstance(answer, Detections):
            fields.setdefault("samples", {})[record] = answer.samples.tolist()
        fields["answers"][record] = "".join(
            answer.labels if isinstance(answer, Detections) else answer
        )
    return json.dumps(fields).encode()


def parse_run(data: bytes) -> HeldOutRun:
    fields = json.loads(data)
    answers = fields["answers"]
    if (
        fields.pop("format_version") != FORMAT_VERSION
        or fields["standing"] not in get_args(ScoreValidity)
        or set("".join(answers.values())) - {*LABELS}
    ):
        raise ValueError("these are not answers in this format")
    fields["folds"] = [FoldRun(**fold) for fold in fields["folds"]]
    fields["answers"] = {name: np.array(list(labels), "U1") for name, labels in answers.items()}
    for name, samples in fields.pop("samples", {}).items():
        fields["answers"][name] = Detections.of(samples, fields["answers"][name])
    return HeldOutRun(**fields)
