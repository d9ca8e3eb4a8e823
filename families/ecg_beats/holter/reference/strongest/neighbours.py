"""What the record's most similar candidates are like.

Distances discount the noise of the candidate that asks, so a noisy one finds its clean relatives.
"""

import numpy as np
import torch
from candidates import Candidates
from signals import Array, S, V
from templates import BeatFit, QrsFit, mean_wave
from timing import Timing
from torch import Tensor

_GROUP_SIZES = (1, 3, 10)
_BAND_PART = slice(14, 38)  # the QRS and T wave, in as many samples as a wave of QrsFit has
_ROWS_AT_ONCE = 1024  # bounds the memory for distances


def neighbour_features(
    candidates: Candidates, qrs: QrsFit, beats: BeatFit, timing: Timing
) -> list[Array]:
    residuals, trust = _residuals(qrs, beats), _trust(qrs, beats)
    to_normal = (trust * residuals**2).sum(1)
    distances, nearest = _nearest(residuals, trust, to_normal)
    to_normal = to_normal.numpy() + 0.05
    traits = _traits(candidates, timing)
    features = [np.log(to_normal)]
    for size in _GROUP_SIZES:
        features.extend(traits[nearest[:, :size]].mean(1).T)
        features.append(np.log((distances[:, :size].mean(1).clip(0) + 0.05) / to_normal))
    return features


def _traits(candidates: Candidates, timing: Timing) -> Array:
    """What a candidate tells those that resemble it."""
    traits = [
        3 * candidates.p_beat - 2,
        3 * candidates.p_beat * candidates.p_class[:, S],
        3 * candidates.p_beat * candidates.p_class[:, V],
        5 * timing.excess_before.clip(-0.7, 0.3),
        5 * timing.excess_after.clip(-0.5, 0.6),
    ]
    return np.stack(traits, 1)


def _residuals(qrs: QrsFit, beats: BeatFit) -> Tensor:
    """A row for each candidate: its waves in both leads, less the normal beat's."""
    waves = np.concatenate([qrs.waves, beats.band[:, :, _BAND_PART]], 2)
    normal = np.concatenate([qrs.template, mean_wave(beats.band, beats.weight)[:, _BAND_PART]], 1)
    return torch.from_numpy((waves.reshape(len(waves), -1) - normal.ravel()).astype(np.float32))


def _trust(qrs: QrsFit, beats: BeatFit) -> Tensor:
    """A weight for each value of `_residuals`: low where its lead is noisy or lost."""
    count, _, length = qrs.waves.shape
    by_wave = np.stack([qrs.presence / qrs.noise, qrs.presence / beats.band_noise], 2)
    trust = np.repeat(by_wave, length, 2).reshape(count, -1) + 1e-3
    values_present = length * (2 * qrs.presence.sum(1, keepdims=True) + 0.1)
    return torch.from_numpy((trust / values_present).astype(np.float32))


def _nearest(residuals: Tensor, trust: Tensor, to_normal: Tensor) -> tuple[Array, Array]:
    """The distances and indices of each candidate's nearest others, the nearest first."""
    # Expanded, the sum of trust * (own - other) ** 2 is one product of matrices plus `to_normal`.
    others = torch.cat([residuals**2, -2 * residuals], 1).T
    wanted = min(max(_GROUP_SIZES), len(residuals) - 1)
    distances, indices = [], []
    for start in range(0, len(residuals), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        own = torch.cat([trust[rows], trust[rows] * residuals[rows]], 1)
        to_all = own @ others + to_normal[rows, None]
        to_all.diagonal(start).fill_(1e9)  # no candidate is its own neighbour
        nearest = to_all.topk(wanted, largest=False)
        distances.append(nearest.values)
        indices.append(nearest.indices)
    return torch.cat(distances).numpy(), torch.cat(indices).numpy()
