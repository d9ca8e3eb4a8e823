"""Whether a P wave precedes the beat, and whether it is the patient's sinus P wave."""

import numpy as np
from dominant import Dominant, local_template
from ecg import FS, Ecg, Features, Floats, cosine, flatten, rms, running_quantile, shifted, windows
from scipy.ndimage import gaussian_filter1d
from scipy.signal import detrend

P_WAVE = np.arange(-99, -20, 3)


def p_waves(ecg: Ecg, dominant: Dominant) -> Floats:
    """The stretch before each QRS, less the T wave that an early P wave rides on."""
    positions = dominant.positions
    gaps = np.diff(positions, prepend=positions[0] - 2 * FS)
    # The average T wave must stop short of the next P wave.
    end = int(np.clip(np.quantile(gaps, 0.7) + P_WAVE[0], 60, 200))
    offsets = np.arange(end)
    t_wave = np.median(windows(ecg.signal, positions[dominant.members][:400], offsets), axis=0)
    t_wave *= np.minimum(1, offsets[::-1] / 20)
    overlap = windows(t_wave, gaps, P_WAVE) * np.roll(dominant.members, 1)[:, None, None]
    remainder = windows(ecg.signal, positions, P_WAVE) - overlap
    waves: Floats = detrend(gaussian_filter1d(remainder, 1))
    return waves


def atrial_features(waves: Floats, dominant: Dominant, lateness: Floats) -> Features:
    members = dominant.members
    follows_conducted = members & np.roll(members, 1)
    pool = follows_conducted if follows_conducted.any() else members
    # The commonest P wave may be ectopic; the one that ends the longest intervals seldom is.
    slowest = pool & (lateness >= np.quantile(lateness[pool], 0.85))
    templates = {
        "common": local_template(waves, members, 61),
        "slow": np.median(waves[slowest], axis=0, keepdims=True),
    }
    flat = flatten(waves)
    features: Features = {}
    for name, template in templates.items():
        likeness = cosine(flat, flatten(template))
        error = np.log(rms(flat - flatten(template)) + 0.001)
        features[f"p_{name}_like"] = likeness
        features[f"p_{name}_like_nearby"] = running_quantile(likeness, members, 31, 0.7)
        features[f"p_{name}_error"] = error - np.log(rms(flatten(template)) + 0.001)
        features[f"p_{name}_surprise"] = error - running_quantile(error, members, 151, 0.3)
        for lead in (0, 1):
            features[f"p_{name}_like_lead{lead}"] = cosine(waves[:, lead], template[:, lead])
    features["p_common_like_slow"] = cosine(*(flatten(each) for each in templates.values()))
    features["p_size"] = np.log((rms(flat) + 0.001) / (rms(flatten(templates["slow"])) + 0.001))
    features["p_like_previous"] = cosine(flat, shifted(flat, -1))
    features["p_like_next"] = cosine(flat, shifted(flat, 1))
    # Fibrillatory waves are not locked to the QRS, so they do not repeat from beat to beat.
    features["p_repeats"] = running_quantile(features["p_like_previous"], pool, 31)

    # A ventricular beat that fuses with a sinus beat shortens the PR interval.
    longest = 6
    late = flatten(waves[..., longest:])
    delayed = (np.roll(templates["common"], lag, axis=-1) for lag in range(longest + 1))
    matches = np.stack([cosine(late, flatten(each[..., longest:])) for each in delayed])
    features["p_best_match"] = matches.max(axis=0)
    features["p_delay"] = matches.argmax(axis=0) * np.maximum(matches.max(axis=0), 0)
    return features
