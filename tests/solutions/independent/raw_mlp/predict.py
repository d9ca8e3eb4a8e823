"""A small neural net on raw waveform windows in absolute millivolts, plus RR in seconds."""

import warnings

import numpy as np
from sklearn.neural_network import MLPClassifier

OFFSETS = np.arange(-96, 150, 4)
net = MLPClassifier((64, 32), alpha=3e-2, batch_size=128, max_iter=20, random_state=0)


def rows(record):
    order = [1, 0] if record.leads[1] == "MLII" else [0, 1]
    w = record.signal[np.clip(record.beats[:, None] + OFFSETS, 0, len(record.signal) - 1)][
        :, :, order
    ]
    w = w - np.median(w, axis=1, keepdims=True)  # offset only: amplitudes stay in mV
    rr = np.diff(record.beats) / record.fs
    pre, post, mean = np.r_[rr[0], rr], np.r_[rr, rr[-1]], np.median(rr)
    timing = (
        np.clip(
            np.column_stack([pre - mean, post - mean, pre - np.r_[pre[0], pre[:-1]]]), -0.6, 0.6
        )
        * 8
    )
    return np.hstack([w[:, :, 0], 0.5 * w[:, :, 1], timing]).astype(np.float32)


def fit(records):
    rng = np.random.default_rng(0)
    X = np.vstack([rows(r) for r in records])
    y = np.concatenate([r.labels for r in records])
    take = np.concatenate(
        [
            rng.choice(np.flatnonzero(y == c), n)
            for c, n in {"N": 12000, "S": 1000, "V": 2500, "F": 300}.items()
            if (y == c).any()
        ]
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        net.fit(X[take], y[take])


def predict(record):
    return net.predict(rows(record))
