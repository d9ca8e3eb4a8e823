"""After Mondejar-Guerra et al. 2019: one SVM each for RR, db1 wavelet and HOS; sum rule."""

import numpy as np
import pywt
from scipy.ndimage import uniform_filter1d
from scipy.special import softmax
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

models = []
WEIGHTS = (1.5, 1.0, 0.7)


def families(record):
    x = record.signal[:, record.leads.index("MLII") if "MLII" in record.leads else 0]
    w = x[np.clip(record.beats[:, None] + np.arange(-90, 90), 0, len(x) - 1)].astype(float)
    w -= np.median(w, axis=1, keepdims=True)
    rr = np.diff(record.beats) / record.fs
    pre, post = np.r_[rr[0], rr], np.r_[rr, rr[-1]]
    R = np.clip(
        np.column_stack([pre, post, uniform_filter1d(pre, 11), uniform_filter1d(pre, 301)]), 0.2, 2
    )
    R = np.hstack([R[:, :2] / R[:, 2:3], R[:, :3] / R[:, 3:], R[:, :1]])
    wavelet = pywt.wavedec(w, "db1", level=3, axis=1)[0]
    p = w.reshape(len(w), 5, 36)
    p = p - p.mean(2, keepdims=True)
    p /= p.std(2, keepdims=True) + 1e-6
    return R, wavelet, np.hstack([(p * p * p).mean(2), (p * p * p * p).mean(2)])


def fit(records):
    rng = np.random.default_rng(0)
    parts = [families(r) for r in records]
    take, start = [], 0
    for r in records:  # a cap for each record and class keeps the SVMs small
        for c, cap in {"N": 90, "S": 60, "V": 60, "F": 100}.items():
            take.append(start + rng.permutation(np.flatnonzero(r.labels == c))[:cap])
        start += len(r.beats)
    take = np.concatenate(take)
    y = np.concatenate([r.labels for r in records])[take]
    models[:] = [
        make_pipeline(StandardScaler(), SVC(C=1.0)).fit(np.vstack([p[k] for p in parts])[take], y)
        for k in range(3)
    ]


def predict(record):
    votes = sum(
        w * softmax(m.decision_function(X), axis=1)
        for w, m, X in zip(WEIGHTS, models, families(record), strict=True)
    )
    return models[0].classes_[votes.argmax(1)]
