"""Gives each beat the class whose mean interval and height are nearest to its own."""

import numpy as np

means = {}


def features(record):
    before = np.diff(record.beats, prepend=0) / np.median(np.diff(record.beats))
    around = record.signal[:, 0].take(record.beats[:, None] + np.arange(-40, 41), mode="clip")
    height = around[:, 37:44].mean(axis=1) - around[:, [0, -1]].mean(axis=1)
    return np.column_stack([3 * np.minimum(before, 2), height / np.median(np.abs(height))])


def fit(records):
    rows = np.vstack([features(record) for record in records])
    labels = np.concatenate([record.labels for record in records])
    means.update(
        {label: rows[labels == label].mean(axis=0) for label in sorted(set(labels) - {"Q"})}
    )


def predict(record):
    distances = [((features(record) - mean) ** 2).sum(axis=1) for mean in means.values()]
    return np.array(list(means))[np.argmin(distances, axis=0)]
