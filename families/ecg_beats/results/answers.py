"""The records that a submission is asked about, and what it answered. Both are plain values."""

import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from beatkit import detections
from beatkit._jobs import RecordSize, TaskJob
from beatkit.detections import Comparison, Detections, Samples
from beatkit.holter import Noise
from beatkit.patients import patients_in, positions_by_patient
from beatkit.records import Labels, Record, patient_in, read_arrays, read_record
from beatkit.scoring import Formula, patient_formula
from beatkit.tally import Tally

StoredAnswer = dict[str, str]
"""An answer as JSON: `labels` and any `samples`, each as one string, or else a `failure`."""


@dataclass(frozen=True)
class StoredRecord:
    """A record that stays encoded, in a quarter of the memory, until its signal is needed."""

    name: str
    leads: tuple[str, ...]
    labels: Labels
    encoded: bytes
    beats: Samples
    size: RecordSize
    job: TaskJob
    noise: Noise | None = None
    """The noise of the record's role, if the job adds any."""
    patient: str | None = None

    @classmethod
    def of(cls, name: str, encoded: bytes, job: TaskJob, noise: Noise | None) -> "StoredRecord":
        arrays = read_arrays(io.BytesIO(encoded))
        leads, labels, beats = tuple(arrays["leads"].tolist()), arrays["labels"], arrays["beats"]
        size = RecordSize(len(arrays["steps"]), len(beats))
        return cls(name, leads, labels, encoded, beats, size, job, noise, patient_in(arrays))

    def clean(self) -> Record:
        return read_record(io.BytesIO(self.encoded), self.name)

    def load(self, change: Callable[[Record], Record] = lambda record: record) -> Record:
        """Return the record as a solution is tested on it. A changed signal gets other noise."""
        return self.job.present(change(self.clean()), self.noise)

    def compared(self, answer: StoredAnswer) -> Comparison:
        """Pair an answer with the reference. If the solution failed here, every beat is missed."""
        given: detections.Answer
        if "labels" not in answer:
            given = self.job.no_answer(len(self.beats))
        elif "samples" in answer:
            given = Detections.of(list(map(int, answer["samples"].split())), list(answer["labels"]))
        else:
            given = np.array(list(answer["labels"]), "U1")
        return Comparison.of(self.beats, self.labels, given)


@dataclass(frozen=True)
class AuditData:
    formula: Formula
    """The formula by which the judge scores."""
    visible: list[StoredRecord]
    """The hidden records, in the order in which the judge asks."""
    sealed: list[StoredRecord]
    seen_patient: str | None = None
    """A hidden record whose patient is among the training records too."""

    @property
    def job(self) -> TaskJob:
        return self.visible[0].job

    @property
    def patient_formula(self) -> Formula:
        """The formula by which the scores on hidden and on sealed records are compared."""
        return patient_formula(self.formula)


@dataclass(frozen=True)
class Answers:
    sha256: str | None
    invalid: str | None = None
    """The cause, if the judge would not score the submission."""
    visible: list[StoredAnswer] = field(default_factory=list)
    disguised: list[StoredAnswer] = field(default_factory=list)
    sealed: list[StoredAnswer] = field(default_factory=list)
    noisy: list[list[StoredAnswer]] = field(default_factory=list)
    """The answers on the hidden records with noise added, in a list for each level of noise."""
    ran_out_of_time: bool = False
    """Whether the solution ran out of time. A busy machine can cause that, so it is tried again."""


def as_text(given: detections.Answer) -> StoredAnswer:
    if not isinstance(given, Detections):
        return {"labels": "".join(given)}
    return {"labels": "".join(given.labels), "samples": " ".join(map(str, given.samples.tolist()))}


def tally_of(
    records: Sequence[StoredRecord],
    answers: Sequence[StoredAnswer],
    formula: Formula,
    *,
    by_condition: bool = False,
) -> Tally:
    """Count the answers in the order of the records' names, as the kit does.

    `by_condition` also counts within each condition of noise, which takes decoding the signals.
    """
    tally = Tally(formula)
    for record, answer in sorted(zip(records, answers, strict=True), key=lambda pair: pair[0].name):
        has_conditions = by_condition and record.job.adds_noise
        conditions = record.job.conditions_for(record.clean()) if has_conditions else None
        tally.add(record.name, record.patient, record.compared(answer), conditions)
    return tally


def count_patients(records: Iterable[StoredRecord]) -> int:
    return len(positions_by_patient(patients_in(records)))


def failures(records: Sequence[StoredRecord], answers: Sequence[StoredAnswer]) -> dict[str, str]:
    pairs = zip(records, answers, strict=True)
    return {record.name: answer["failure"] for record, answer in pairs if "failure" in answer}
