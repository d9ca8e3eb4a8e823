"""The job of labelling beats whose times are given."""

from functools import partial
from typing import Any

import numpy as np

from beatkit._alterations import Alteration, in_synthetic_noise
from beatkit._jobs.job import TaskJob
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

    def checked(self, returned: Any, record: Record) -> Labels:
        labels, beats = np.asarray(list(returned), object), len(record.beats)
        if labels.shape != (beats,):
            size = f"{len(labels):,} labels" if labels.ndim == 1 else f"the shape {labels.shape}"
            raise ValueError(
                f"it has {beats:,} beats, and the answer has {size}. Give one for each, or write"
                " annotation files, which may leave beats out."
            )
        for position, label in enumerate(labels):
            if not isinstance(label, str) or label not in LABELS:
                known = ", ".join(LABELS)
                raise ValueError(f"label {position} is {str(label)[:40]!r}. Give one of {known}.")
        return labels.astype(str)

    def no_answer(self, beats: int) -> Labels:
        return np.full(beats, "Q")

    def trivial_answer(self, record: Record) -> Labels:
        return np.full(len(record.beats), "N")

    def perfect_answer(self, record: Record) -> Labels:
        return record.reference

    def stress_cases(self) -> dict[str, Alteration]:
        return {f"noise at {db} dB": partial(in_synthetic_noise, db) for db in _STRESS_DECIBELS}
