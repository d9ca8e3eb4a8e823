"""A starter: logistic regression on how early a beat comes and how unusual it looks.

Patients differ more than beats do, so every feature compares a beat with its own record.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from beatkit import Record

# Rare classes count for more, as they do in the score.
model = make_pipeline(
    StandardScaler(),
    LogisticRegression(class_weight={"N": 1, "S": 6, "V": 2, "F": 3}, max_iter=500),
)


def rhythm(record: Record) -> NDArray[np.float64]:
    """The intervals before and after each beat, against the local and the overall rhythm."""
    intervals = np.diff(record.beats).astype(float)
    before, after = np.r_[intervals[0], intervals], np.r_[intervals, intervals[-1]]
    local, overall = median_filter(before, size=21), np.median(intervals)
    ratios = [before / local, after / local, before / overall, after / overall]
    return np.asarray(np.log(np.clip(np.column_stack(ratios), 0.3, 3)))


def shape(record: Record) -> NDArray[np.float64]:
    """How far each beat is from the record's median beat, in its P, QRS and T parts."""
    offsets = np.arange(-90, 144, 2)  # from 250 ms before the beat to 400 ms after it
    waves = record.signal.take(record.beats[:, None] + offsets, axis=0, mode="clip")
    waves -= np.median(waves, axis=1, keepdims=True)
    difference = np.abs(waves - np.median(waves, axis=0))
    parts = np.split(difference, np.searchsorted(offsets, [-25, 35]), axis=1)
    distances = np.hstack([part.mean(axis=1) for part in parts]) + 1e-3
    return np.asarray(np.log(distances / np.median(distances, axis=0)))


def features(record: Record) -> NDArray[np.float64]:
    return np.hstack([rhythm(record), shape(record)])


def fit(records: list[Record]) -> None:
    rows = np.vstack([features(record) for record in records])
    labels = np.concatenate([record.reference for record in records])
    model.fit(rows[labels != "Q"], labels[labels != "Q"])


def predict(record: Record) -> list[str]:
    return list(model.predict(features(record)))
