"""The job of labelling beats whose times are given."""

from functools import partial
from typing import Any

import numpy as np

from beatkit._alterations import Alteration, in_synthetic_noise
from beatkit._jobs.job import RecordSize, TaskJob
from beatkit._returned import joined_labels, split_labels
from beatkit.records import Labels, Record
from beatkit.scoring import LABELS

_STRESS_DECIBELS = (12, 6, 0)


class Classifying(TaskJob):
    name = "classify"
    function = "predict"
    answer_noun = "labels"
    formulas = ("pooled", "by_patient")
    finds_beats = False
    example = "cnn"
    trivial_solution = "all_n"
    trivial_title = "all-N"
    unaltered_title = "as recorded"

    def checked(self, given: Any, size: RecordSize) -> Labels:
        labels = np.asarray(list(given), object)
        if labels.shape != (size.beats,):
            found = f"{len(labels):,} labels" if labels.ndim == 1 else f"the shape {labels.shape}"
            raise ValueError(
                f"it has {size.beats:,} beats, and the answer has {found}. Give one for each, or"
                " write annotation files, which may leave beats out."
            )
        for position, label in enumerate(labels):
            if not isinstance(label, str) or label not in LABELS:
                known = ", ".join(LABELS)
                raise ValueError(f"label {position} is {str(label)[:40]!r}. Give one of {known}.")
        return labels.astype(str)

    def to_reply(self, returned: object, size: RecordSize, earlier: RecordSize | None) -> str:
        return joined_labels(returned, size.beats, earlier.beats if earlier else None)

    def from_reply(self, sent: object, size: RecordSize) -> Labels:
        return split_labels(sent, size.beats)

    def no_answer(self, beats: int) -> Labels:
        return np.full(beats, "Q")

    def trivial_answer(self, record: Record) -> Labels:
        return np.full(len(record.beats), "N")

    def perfect_answer(self, record: Record) -> Labels:
        return record.reference

    def stress_cases(self) -> dict[str, Alteration]:
        return {f"noise at {db} dB": partial(in_synthetic_noise, db) for db in _STRESS_DECIBELS}
