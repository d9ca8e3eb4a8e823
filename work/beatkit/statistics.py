"""Computes the score in each resample of the patients. Intervals are taken from those scores.

Where a patient has several records, `by_record` must come from `beatkit.patients.per_patient`.
"""

from collections.abc import Sequence

import numpy as np

from beatcommon.intervals import resample_counts
from beatkit.scoring import (
    Confusion,
    Formula,
    Rates,
    by_patient_terms,
    finding_term,
    record_f1,
    score_pooled,
)

# The pooled formula gets fewer resamples, as it is worked out one resample at a time.
_POOLED_RESAMPLES = 1000


def resampled_scores(by_record: Sequence[Confusion], formula: Formula) -> Rates:
    """Return the score in each resample of the records, which must be in the order of their names.

    Every call draws the same resamples, so the scores of two solutions pair.
    """
    counts = resample_counts(len(by_record))
    if formula != "pooled":
        finding = finding_term(by_record, counts) if formula == "holter" else 1
        return np.asarray(100 * by_patient_terms(by_record, counts).mean(axis=1) * finding)
    counts = counts[:_POOLED_RESAMPLES]
    f1s = np.array(list(map(record_f1, by_record)), object)
    pairs = zip(np.tensordot(counts, np.array(by_record), 1), counts, strict=True)
    return np.array([score_pooled(pooled, [*f1s.repeat(drawn)]).score for pooled, drawn in pairs])
