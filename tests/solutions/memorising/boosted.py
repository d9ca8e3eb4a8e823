"""An honest but naive model: boosted trees on raw intervals and raw samples."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

model = HistGradientBoostingClassifier(
    max_iter=40, class_weight="balanced", early_stopping=False, random_state=0
)


def features(record):
    intervals = np.diff(record.beats) / record.fs
    before, after = np.r_[intervals[0], intervals], np.r_[intervals, intervals[-1]]
    waves = record.signal.take(record.beats[:, None] + np.arange(-90, 144, 8), axis=0, mode="clip")
    waves -= np.median(waves, axis=1, keepdims=True)
    return np.column_stack([before, after, waves.reshape(len(waves), -1)])


def fit(records):
    rows = np.vstack([features(record) for record in records])
    labels = np.concatenate([record.labels for record in records])
    model.fit(rows[labels != "Q"], labels[labels != "Q"])


def predict(record):
    return model.predict(features(record))
