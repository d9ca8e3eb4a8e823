"""How a beat's QRS complex and T wave differ from the patient's conducted beat."""

import numpy as np
from dominant import QRS, Dominant, local_template
from ecg import (
    TINY,
    Ecg,
    Features,
    Floats,
    Mask,
    centre,
    cosine,
    flatten,
    rms,
    running_quantile,
    shifted,
    windows,
)

BEAT = np.arange(-42, 130, 3)
PARTS = {
    "qrs": (QRS[0] <= BEAT) & (QRS[-1] >= BEAT),
    "onset": (BEAT >= -33) & (BEAT <= -6),
    "tail": (BEAT >= 9) & (BEAT <= 45),
    "t": BEAT > 45,
}


def ventricular_features(ecg: Ecg, dominant: Dominant) -> Features:
    members = dominant.members
    waves = windows(ecg.signal, dominant.positions, BEAT)
    template = local_template(waves, members)
    qrs, usual = centre(waves[..., PARTS["qrs"]]), centre(template[..., PARTS["qrs"]])

    features: Features = {}
    for name, part in PARTS.items():
        error = rms(flatten(waves[..., part] - template[..., part]))
        features[f"{name}_error"] = np.log(error / rms(flatten(usual)) + 0.02)
        features[f"{name}_surprise"] = _surprise(error, members)
        features[f"{name}_size"] = _log_ratio(
            rms(flatten(waves[..., part])), rms(flatten(template[..., part]))
        )
    features["qrs_unlike"] = _unlikeness(flatten(qrs), flatten(usual))
    features["qrs_unlike_surprise"] = features["qrs_unlike"] - running_quantile(
        features["qrs_unlike"], members, 41
    )
    features["qrs_unlike_record"] = _unlikeness(
        flatten(qrs), np.median(flatten(qrs[members]), axis=0)
    )
    features["slope_unlike"] = _unlikeness(flatten(np.diff(qrs)), flatten(np.diff(usual)))
    t_wave, usual_t = waves[..., PARTS["t"]], template[..., PARTS["t"]]
    features["t_unlike"] = _unlikeness(flatten(centre(t_wave)), flatten(centre(usual_t)))

    # Abnormal depolarisation pushes the T wave the opposite way; noise does not.
    change = waves - template
    area, t_area = change[..., PARTS["qrs"]].mean(axis=2), change[..., PARTS["t"]].mean(axis=2)
    features["discordance"] = np.arcsinh(500 * (area * t_area).sum(axis=1))
    features["change_sharpness"] = _sharpness(flatten(change[..., PARTS["qrs"]]))

    # A change in conduction lasts for many beats, whereas ectopic beats come and go.
    departure = rms(flatten(qrs - usual))
    steps = np.stack([rms(flatten(qrs - shifted(qrs, lag))) for lag in (-3, -2, -1, 1, 2, 3)])
    features["qrs_run"] = _log_ratio(np.median(steps, axis=0), departure)
    features["qrs_run_nearest"] = _log_ratio(steps[2:4].min(axis=0), departure)

    for lead in (0, 1):
        own, normal = qrs[:, lead], usual[:, lead]
        features[f"lead{lead}_unlike"] = _unlikeness(own, normal)
        features[f"lead{lead}_surprise"] = _surprise(rms(own - normal), members)
        features[f"lead{lead}_size"] = _log_ratio(rms(own), rms(normal))
        features[f"lead{lead}_slope"] = _log_ratio(rms(np.diff(own)), rms(np.diff(normal)))
        features[f"lead{lead}_sharpness"] = _sharpness(own)
        features[f"lead{lead}_sharpening"] = _sharpness(own) - _sharpness(normal)
        features[f"lead{lead}_widening"] = _log_ratio(_width(own), _width(normal))
        features[f"lead{lead}_t_surprise"] = _surprise(
            rms(t_wave[:, lead] - usual_t[:, lead]), members
        )
    features["width"] = np.log(_width(qrs).mean(axis=1) + 0.01)
    return features


def _log_ratio(first: Floats, second: Floats) -> Floats:
    ratio: Floats = np.log((first + 0.005) / (second + 0.005))
    return ratio


def _unlikeness(first: Floats, second: Floats) -> Floats:
    unlikeness: Floats = np.log(1.002 - cosine(first, second))
    return unlikeness


def _surprise(error: Floats, members: Mask) -> Floats:
    """An error against that of the conducted beats nearby, which measures the noise."""
    return _log_ratio(error, running_quantile(error, members, 21))


def _sharpness(waves: Floats) -> Floats:
    return _log_ratio(rms(np.diff(waves)), rms(waves))


def _width(waves: Floats) -> Floats:
    """The spread in time of the slope, as a share of the window: needs no boundaries."""
    energy = np.diff(waves) ** 2 + TINY
    energy /= energy.sum(axis=-1, keepdims=True)
    time = np.linspace(0, 1, energy.shape[-1])
    width: Floats = np.sqrt(np.maximum(energy @ time**2 - (energy @ time) ** 2, 0))
    return width
