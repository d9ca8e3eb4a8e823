"""How well a beat is explained as a blend of the conducted beat and a ventricular one."""

import numpy as np
from dominant import Dominant, local_template
from ecg import (
    TINY,
    Ecg,
    Features,
    Floats,
    Indices,
    centre,
    flatten,
    spread_over,
    squared_distances,
    windows,
)

SPAN = np.arange(-36, 100, 4)
SHIFTS = (-12, -8, -4, 0, 4, 8, 12)


def fusion_features(ecg: Ecg, dominant: Dominant, lateness: Floats) -> Features:
    waves = _waves(ecg, dominant.positions)
    normal = local_template(waves, dominant.members)
    change = waves - normal
    distance = np.linalg.norm(change, axis=1) + TINY
    ectopic = _ectopic_shapes(ecg, dominant, waves, lateness)
    if not len(ectopic):
        zeros = np.zeros(len(waves))
        return {"blend_share": zeros, "blend_misfit": zeros + 1, "blend_reach": zeros}

    # Project each beat on the line from the conducted beat to each ventricular shape.
    lengths = squared_distances(normal, ectopic) + TINY
    along = change @ ectopic.T - (change * normal).sum(axis=1, keepdims=True)
    share = np.clip(along / lengths, 0, 1.5)
    explained = (2 * share * along - share**2 * lengths) / distance[:, None] ** 2
    misfit = np.sqrt(np.maximum(1 - explained, 0))
    # A family of fusion beats explains itself best, so prefer a more distant shape that fits.
    best = (misfit + 0.3 * share).argmin(axis=1)
    rows = np.arange(len(waves))
    return {
        "blend_share": share[rows, best],
        "blend_misfit": misfit[rows, best],
        "blend_reach": np.sqrt(lengths[rows, best]) / (np.linalg.norm(normal, axis=1) + TINY),
    }


def _waves(ecg: Ecg, positions: Indices) -> Floats:
    return flatten(centre(windows(ecg.signal, positions, SPAN)))


def _ectopic_shapes(ecg: Ecg, dominant: Dominant, waves: Floats, lateness: Floats) -> Floats:
    """The mean of each recurring early shape unlike the dominant one, at several alignments."""
    others = np.flatnonzero(~dominant.members & (lateness < -0.1))
    others = others[spread_over(len(others), 400)]
    pool = waves[others]
    departure = ((pool - np.median(waves[dominant.members], axis=0)) ** 2).sum(axis=1)
    alike = squared_distances(pool, pool) < 0.4**2 * departure[:, None]
    shapes: list[Floats] = []
    while alike.any() and len(shapes) < 6 * len(SHIFTS):
        family = alike[alike.sum(axis=1).argmax()].copy()
        if family.sum() < max(3, 0.03 * len(others)):
            break
        positions = dominant.positions[others[family]]
        shapes += [_waves(ecg, positions + shift).mean(axis=0) for shift in SHIFTS]
        alike[family] = alike[:, family] = False
    return np.array(shapes)
