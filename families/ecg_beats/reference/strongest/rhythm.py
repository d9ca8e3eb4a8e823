"""How early a beat is, and whether that means anything in the rhythm around it."""

import numpy as np
from ecg import Features, Indices, Mask, log_intervals, running_quantile, shifted


def rhythm_features(beats: Indices, conducted: Mask) -> Features:
    before = log_intervals(beats)
    after = shifted(before, 1)
    # Only an interval between two conducted beats tells the atrial rate.
    atrial = conducted & np.roll(conducted, 1)
    if atrial.mean() < 0.05:
        atrial = np.ones_like(conducted)
    usual = running_quantile(before, atrial, 31)

    features = {"rr": before, "rr_usual": usual}
    for lag in (-2, -1, 1, 2):
        features[f"rr_vs_{lag}"] = before - shifted(before, lag)
    for lag in (-1, 1):
        features[f"rr_{lag}_vs_usual"] = shifted(before, lag) - usual
    features["rr_pause"] = np.logaddexp(before, after) - np.log(2) - usual
    for size in (9, 31, 301):
        features[f"rr_vs_median_{size}"] = before - running_quantile(before, atrial, size)
        # Where ectopic beats are the majority, the sinus rate shows in the longest intervals.
        features[f"rr_vs_slow_{size}"] = before - running_quantile(before, atrial, size, 0.88)

    features["rr_vs_record"] = before - np.median(before[atrial])

    # A run starts and stops abruptly; a sinus rate drifts.
    for name, direction in (("past", -1), ("future", 1)):
        nearby = np.stack([shifted(before, direction * lag) for lag in range(1, 25)])
        features[f"rr_vs_{name}"] = before - np.median(nearby[:5], axis=0)
        for size in (4, 24):
            features[f"rr_vs_longest_{name}_{size}"] = before - nearby[:size].max(axis=0)

    # In atrial fibrillation no interval predicts another, and an early beat is class N.
    steps = []
    for lag in (1, 2, 3):
        step = np.abs(before - shifted(before, -lag))
        steps.append(running_quantile(step, atrial & np.roll(atrial, lag), 41, 0.4))
    irregularity = np.min(steps, axis=0)
    features["rr_step"] = np.log(steps[0] + 0.005)
    features["rr_irregularity"] = np.log(irregularity + 0.005)
    for name in ("rr_vs_median_31", "rr_vs_slow_31", "rr_vs_past", "rr_vs_1"):
        features[f"{name}_surprise"] = np.arcsinh(features[name] / (irregularity + 0.01))
    return features
