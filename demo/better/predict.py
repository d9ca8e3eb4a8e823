"""The demo's better solution: a random forest on how each beat differs from the usual one.

The starter measures only how far a beat is from the usual one, and a wandering baseline misleads
it. This one takes the baseline out, and keeps the sign of each difference.
"""

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from beatkit import Record

model = RandomForestClassifier(60, min_samples_leaf=2, random_state=0)
# These are the P wave, the QRS and the T wave, in samples from a beat's mark.
PARTS = (np.arange(-90, -30), np.arange(-30, 30), np.arange(40, 130))


def rhythm(record: Record) -> NDArray[np.float64]:
    """Return the intervals before and after each beat, as shares of the usual one."""
    intervals = np.diff(record.beats) / np.median(np.diff(record.beats))
    return np.column_stack([np.r_[1, intervals], np.r_[intervals, 1]])


def likeness(record: Record, offsets: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return how much of the usual beat's shape each beat has in one part, and how much else."""
    raw = record.signal.take(record.beats[:, None] + offsets, axis=0, mode="clip")
    line = np.vander(offsets, 2)
    waves = (raw - line @ np.linalg.pinv(line) @ raw).reshape(len(raw), -1)
    usual = np.median(waves, axis=0)
    share = waves @ usual / (usual @ usual)
    rest = np.linalg.norm(waves - share[:, None] * usual, axis=1)
    return np.column_stack([share, rest / np.median(rest)])


def features(record: Record) -> NDArray[np.float64]:
    return np.hstack([rhythm(record), *(likeness(record, offsets) for offsets in PARTS)])


def fit(records: list[Record]) -> None:
    labels = np.concatenate([record.reference for record in records])
    model.fit(np.vstack([features(record) for record in records]), labels)


def predict(record: Record) -> list[str]:
    return list(model.predict(features(record)))
