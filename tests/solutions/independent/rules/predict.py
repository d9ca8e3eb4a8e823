"""Hand-written rules; nothing is learnt. Textbook: different QRS = V, early and same QRS = S,
on time and moderately different in a record that has V = F."""

import numpy as np
from scipy.ndimage import median_filter


def predict(record):
    rr = np.diff(record.beats).astype(float)
    pre, post = np.r_[rr[0], rr], np.r_[rr, rr[-1]]
    local = median_filter((pre + post) / 2, 31, mode="reflect")
    early = pre / local
    w = record.signal[
        np.clip(record.beats[:, None] + np.arange(-30, 50, 2), 0, len(record.signal) - 1)
    ]
    w = w - w.mean(1, keepdims=True)
    on_time = early > min(0.95, np.median(early))
    template = np.median(w[on_time | (early == early.max())], axis=0)
    flat, t = w.reshape(len(w), -1), template.ravel()
    corr = flat @ t / (np.linalg.norm(flat, axis=1) * np.linalg.norm(t) + 1e-9)
    dist = np.linalg.norm(flat - t, axis=1) / (np.linalg.norm(t) + 1e-9)
    unusual = dist / (np.median(dist[on_time]) + 0.02)
    ventricular = ((corr < 0.6) & (unusual > 2.5)) | (
        (corr < 0.88) & (unusual > 2.5) & (early < 0.9)
    )
    # an irregularly irregular rhythm has no premature beats
    step = np.abs(np.log(pre / np.r_[pre[0], pre[:-1]]))
    clean = ~(ventricular | np.roll(ventricular, 1) | np.roll(ventricular, 2))
    irregular = np.zeros(len(pre))
    if clean.any():
        irregular[clean] = median_filter(step[clean], 41, mode="reflect")
    labels = np.full(len(pre), "N")
    labels[
        ((early < 0.85) & (post > 1.15 * pre) | (pre < 0.68 * np.median(pre))) & (irregular < 0.09)
    ] = "S"
    if ventricular.sum() >= 10:
        d = np.median(flat[ventricular], axis=0) - t
        share = (flat - t) @ d / (d @ d + 1e-9)
        labels[
            (share > 0.25) & (share < 0.75) & (unusual > 2.5) & (early > 0.88) & (early < 1.08)
        ] = "F"
    labels[ventricular & ~((labels == "F") & (corr > 0.4))] = "V"
    return labels
