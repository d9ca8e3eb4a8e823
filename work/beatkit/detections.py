"""Beats that a solution found by itself, and how they are paired with the reference beats."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beatkit._returned import BrokenInterface, samples_and_labels
from beatkit.holter import CONDITIONS, conditions_at
from beatkit.records import SAMPLING_RATE, Labels, Record
from beatkit.scoring import (
    DETECTION_LABELS,
    LABELS,
    NO_BEAT,
    SCORED_CLASSES,
    Confusion,
    Formula,
    Score,
    confusion,
    score,
    score_holter,
)

TOLERANCE = round(0.15 * SAMPLING_RATE)
"""How far a detection may be from its beat, in samples: the 150 ms of ANSI/AAMI EC57."""
DENSE_SECONDS, MOST_BEATS = 10, 70
"""An answer may have at most this many beats in that many seconds, as no heart has more."""

Samples = NDArray[np.int64]


class Detections(NamedTuple):
    samples: Samples
    labels: Labels

    @classmethod
    def of(cls, samples: ArrayLike = (), labels: ArrayLike = ()) -> "Detections":
        return cls(np.asarray(samples, np.int64), np.asarray(labels, str))

    @classmethod
    def checked(cls, returned: object, length: int) -> "Detections":
        """Convert what `detect` returned, or raise ValueError if the judge would refuse it."""
        samples, labels = samples_and_labels(returned)
        if fault := (found := cls.of(samples, list(labels))).fault(length):
            raise BrokenInterface(fault)
        return found

    def fault(self, length: int) -> str | None:
        """Say why these beats are no valid answer for a signal of this length, if so."""
        samples = self.samples
        if len(outside := np.flatnonzero((samples < 0) | (samples >= length))):
            return (
                f"beat {outside[0]} is at sample {samples[outside[0]]}, outside the signal,"
                f" which runs from 0 to {length - 1}"
            )
        if len(late := np.flatnonzero(np.diff(samples) <= 0)):
            return (
                f"the samples are out of order: beat {late[0] + 1} is at {samples[late[0] + 1]},"
                f" which is not after {samples[late[0]]}"
            )
        spans = samples[MOST_BEATS:] - samples[:-MOST_BEATS]
        if len(dense := np.flatnonzero(spans < DENSE_SECONDS * SAMPLING_RATE)):
            return (
                f"the beats are denser than any heart's: the {DENSE_SECONDS} seconds from sample"
                f" {samples[dense[0]]} hold more than {MOST_BEATS}"
            )
        return None


Answer = Labels | Detections
"""A solution's answer on one record: labels from `predict`, or beats from `detect`."""


def match_beats(reference: Samples, detected: Samples) -> NDArray[np.intp]:
    """Return the position of each reference beat's detection, or -1. Labels play no part.

    The closest pairs are made first, and of two that are equally close the earlier.
    """
    first = np.searchsorted(detected, reference - TOLERANCE)
    counts = np.searchsorted(detected, reference + TOLERANCE, "right") - first
    beats = np.repeat(np.arange(len(reference)), counts)
    near = np.arange(len(beats)) + np.repeat(first - (np.cumsum(counts) - counts), counts)
    order = np.argsort(np.abs(reference[beats] - detected[near]), kind="stable")
    partners, taken = [-1] * len(reference), set()
    for beat, detection in zip(beats[order].tolist(), near[order].tolist(), strict=True):
        if partners[beat] < 0 and detection not in taken:
            partners[beat] = detection
            taken.add(detection)
    return np.array(partners, np.intp)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Every reference beat and every invented one, in order of time, with both labels.

    The answer to a missed beat, and the reference of an invented one, is NO_BEAT.
    """

    samples: Samples
    reference: Labels
    answers: Labels
    labels: tuple[str, ...]
    """The labels of the rows and columns of the confusion matrix."""

    @classmethod
    def of(cls, beats: Samples, reference: Labels, answer: Answer) -> "Comparison":
        if not isinstance(answer, Detections):
            return cls(beats, reference, np.asarray(answer), LABELS)
        partners = match_beats(beats, answer.samples)
        invented = np.setdiff1d(np.arange(len(answer.samples)), partners)
        every = cls(
            np.concatenate([beats, answer.samples[invented]]),
            np.concatenate([reference, np.full(len(invented), NO_BEAT)]),
            np.append(answer.labels, NO_BEAT)[np.concatenate([partners, invented])],
            DETECTION_LABELS,
        )
        return every.where(np.argsort(every.samples, kind="stable"))

    def where(self, kept: NDArray[np.bool_] | NDArray[np.intp]) -> "Comparison":
        return replace(
            self,
            samples=self.samples[kept],
            reference=self.reference[kept],
            answers=self.answers[kept],
        )

    def confusion(self) -> Confusion:
        return confusion(self.reference, self.answers, self.labels)

    def by_condition(self, conditions: Sequence[str]) -> NDArray[np.int64]:
        """Return a confusion matrix for each of CONDITIONS, given the record's `conditions`."""
        found = conditions_at(conditions, self.samples)
        return np.array([self.where(found == name).confusion() for name in CONDITIONS])


def is_mistake(reference: str, answer: str, formula: Formula = "pooled") -> bool:
    """Whether giving `answer` to a beat of the class `reference` costs points.

    Every beat must be found, but a formula need not score every class.
    """
    if reference == answer or NO_BEAT in (reference, answer):
        return reference != answer
    scored = SCORED_CLASSES[formula]
    return reference in scored or (reference == "N" and answer in scored)


def name_of_mistake(reference: str, answer: str) -> str:
    if reference == NO_BEAT:
        return f"{answer} invented"
    return f"{reference} missed" if answer == NO_BEAT else f"{reference} called {answer}"


def compare(record: Record, answer: Answer) -> Comparison:
    """Pair an answer with a record's reference.

    A plain `(samples, labels)` will do for Detections.
    """
    if len(answer) == 2 and not isinstance(answer[0], str):
        answer = Detections.checked(answer, len(record.signal))
    return Comparison.of(record.beats, record.reference, answer)


def score_detections(
    records: Sequence[Record], answers: Sequence[tuple[ArrayLike, ArrayLike]]
) -> Score:
    """Return a Holter task's score. `answers` has the `(samples, labels)` for each record."""
    pairs = zip(records, answers, strict=True)
    compared = [compare(r, Detections.checked(answer, len(r.signal))) for r, answer in pairs]
    references, labels = [c.reference for c in compared], [c.answers for c in compared]
    return score(references, labels, "holter", [record.patient for record in records])


class ConditionRow(TypedDict):
    condition: str
    score: float
    terms: dict[str, float]
    beats: int
    missed: int
    invented: int


def condition_rows(by_record: Sequence[NDArray[np.int64]]) -> list[ConditionRow]:
    """Score each condition that has beats, from each patient's `by_condition`."""
    rows = []
    for name, matrices in zip(CONDITIONS, np.swapaxes(by_record, 0, 1), strict=True):
        # The last row has the invented beats, and the last column the missed ones.
        found, (*of_beats, invented) = score_holter(list(matrices)), matrices.sum(axis=0).tolist()
        if beats := sum(map(sum, of_beats)):
            rows.append(
                ConditionRow(
                    condition=name,
                    score=found.score,
                    terms=found.terms,
                    beats=beats,
                    missed=sum(row[-1] for row in of_beats),
                    invented=sum(invented),
                )
            )
    return rows
