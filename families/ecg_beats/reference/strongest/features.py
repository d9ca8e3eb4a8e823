"""One row of numbers for each beat."""

import numpy as np
from atrial import atrial_features, p_waves
from dominant import QRS, find_dominant
from ecg import (
    Ecg,
    Features,
    Floats,
    Indices,
    centre,
    flatten,
    shifted,
    spread_over,
    squared_distances,
    windows,
)
from fusion import fusion_features
from rhythm import rhythm_features
from ventricular import ventricular_features

SHARED_BY_QRS = (
    "rr_vs_median_31",
    "rr_vs_1",
    "rr_pause",
    "p_common_like",
    "p_best_match",
    "qrs_surprise",
    "t_surprise",
    "discordance",
    "blend_share",
    "qrs_run",
)
SHARED_BY_P = ("rr_vs_slow_31", "rr_vs_median_301", "rr_vs_1", "rr_vs_-1", "p_slow_like")


def describe(ecg: Ecg) -> Features:
    dominant = find_dominant(ecg)
    features = rhythm_features(ecg.beats, dominant.members)
    features |= ventricular_features(ecg, dominant)
    features |= fusion_features(ecg, dominant, features["rr_vs_median_31"])
    atrial = p_waves(ecg, dominant)
    features |= atrial_features(atrial, dominant, features["rr_vs_median_31"])

    for name in ("qrs_unlike", "qrs_surprise", "p_slow_like"):
        features[f"previous_{name}"] = shifted(features[name], -1)
        features[f"next_{name}"] = shifted(features[name], 1)

    # Beats from one focus look alike, so the clear cases speak for the doubtful ones.
    qrs = flatten(centre(windows(ecg.signal, dominant.positions, QRS)))
    like_qrs = _look_alikes(qrs)
    like_p = _look_alikes(np.hstack([flatten(atrial), 0.2 * qrs]))
    for name in SHARED_BY_QRS:
        features[f"like_qrs_{name}"] = features[name][like_qrs].mean(axis=1)
    for name in SHARED_BY_P:
        features[f"like_p_{name}"] = features[name][like_p].mean(axis=1)
    features["like_qrs_rr_spread"] = features["rr"][like_qrs].std(axis=1)
    features["like_p_rr_spread"] = features["rr"][like_p].std(axis=1)
    return features


def as_matrix(features: Features) -> Floats:
    return np.column_stack(list(features.values())).astype(np.float32)


def _look_alikes(waves: Floats, count: int = 8) -> Indices:
    pool = spread_over(len(waves), 2000)
    count = min(count, len(pool))
    distances = squared_distances(waves.astype(np.float32), waves[pool].astype(np.float32))
    return pool[np.argpartition(distances, count - 1, axis=1)[:, :count]]
