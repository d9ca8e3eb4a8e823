"""Finds the peaks of a smoothed signal, and labels each as the nearest mean beat. NumPy alone."""

import numpy as np

means = {}
APART = 120


def smoothed(signal):
    def mean(width):
        sums = np.cumsum(np.pad(signal, ((width // 2 + 1, width // 2), (0, 0)), "edge"), 0, float)
        return (sums[width:] - sums[:-width]) / width

    return (mean(9) - mean(91)).sum(axis=1)


def features(wave, beats):
    gaps = np.diff(beats, prepend=-300).clip(0, 400) / 100
    return np.column_stack([gaps, wave[beats] / np.median(np.abs(wave[beats]))])


def fit(records):
    rows = np.vstack([features(smoothed(record.signal), record.beats) for record in records])
    labels = np.concatenate([record.labels for record in records])
    means.update({name: np.median(rows[labels == name], axis=0) for name in "NSV"})


def detect(record):
    wave = smoothed(record.signal)
    size, taken, beats = np.abs(wave), np.zeros(len(wave), bool), []
    high = np.flatnonzero(size > 0.5 * np.percentile(size, 98))
    for sample in high[np.argsort(-size[high], kind="stable")].tolist():
        if not taken[sample]:
            beats.append(sample)
            taken[max(0, sample - APART) : sample + APART] = True
    if not beats:
        return [], []
    beats = np.sort(beats)
    distances = [np.abs(features(wave, beats) - mean).sum(axis=1) for mean in means.values()]
    return beats, np.array(list(means))[np.argmin(distances, axis=0)]
