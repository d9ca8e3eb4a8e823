"""Gives each beat the class whose mean interval and height are nearest to its own."""

import numpy as np

means = {}


def features(record):
    before = np.diff(record.beats, prepend=0) / record.fs
    return np.column_stack([3 * np.minimum(before, 2), record.signal[record.beats, 0]])


def fit(records):
    rows = np.vstack([features(record) for record in records])
    labels = np.concatenate([record.labels for record in records])
    means.update(
        {label: rows[labels == label].mean(axis=0) for label in sorted(set(labels) - {"Q"})}
    )


def predict(record):
    distances = [((features(record) - mean) ** 2).sum(axis=1) for mean in means.values()]
    return np.array(list(means))[np.argmin(distances, axis=0)]
