"""The records that a submission is asked about, and what it answered. Both are plain values."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from beatkit.records import Labels, Record, read_arrays, read_record
from beatkit.scoring import FORMULAS, Confusion, Formula, Score, confusion

Answer = dict[str, str]
"""`labels`, joined into one string, or the `failure` that took their place."""


@dataclass(frozen=True)
class StoredRecord:
    """Its signal takes a quarter of the memory until it is needed."""

    name: str
    leads: tuple[str, ...]
    labels: Labels
    encoded: bytes

    @classmethod
    def of(cls, name: str, encoded: bytes) -> "StoredRecord":
        arrays = read_arrays(io.BytesIO(encoded), "leads", "labels")
        return cls(name, tuple(arrays["leads"].tolist()), arrays["labels"], encoded)

    def load(self) -> Record:
        return read_record(io.BytesIO(self.encoded), self.name)


@dataclass(frozen=True)
class AuditData:
    title: str
    """What the hidden records are called."""
    formula: Formula
    """The judge's."""
    visible: list[StoredRecord]
    """The hidden records, in the order in which the judge asks."""
    sealed: list[StoredRecord]
    seen_patient: str | None = None
    """A hidden record whose patient is among the training records too."""

    def judges_score(self, by_record: Sequence[Confusion]) -> Score:
        return FORMULAS[self.formula](by_record)


@dataclass(frozen=True)
class Answers:
    sha256: str | None
    invalid: str | None = None
    """The cause, if the judge would not score the submission."""
    visible: list[Answer] = field(default_factory=list)
    disguised: list[Answer] = field(default_factory=list)
    sealed: list[Answer] = field(default_factory=list)
    noisy: list[list[Answer]] = field(default_factory=list)
    """One list for each signal-to-noise ratio."""
    ran_out_of_time: bool = False
    """That depends on what else the machine was doing, so it is worth another try."""


def predicted_labels(answer: Answer, beats: int) -> Labels:
    """A record that the solution failed on has every beat missed."""
    return np.array(list(answer.get("labels", "Q" * beats)), "U1")


def confusions(records: Sequence[StoredRecord], answers: Sequence[Answer]) -> list[Confusion]:
    """In the order of the records' names, as the kit has them, so that the same are resampled."""
    pairs = sorted(zip(records, answers, strict=True), key=lambda pair: pair[0].name)
    return [confusion(r.labels, predicted_labels(answer, len(r.labels))) for r, answer in pairs]


def failures(records: Sequence[StoredRecord], answers: Sequence[Answer]) -> dict[str, str]:
    pairs = zip(records, answers, strict=True)
    return {record.name: answer["failure"] for record, answer in pairs if "failure" in answer}
