"""Finds the patient's own conducted beat, against which every other beat is measured."""

from dataclasses import dataclass

import numpy as np
from ecg import (
    TINY,
    Ecg,
    Floats,
    Indices,
    Mask,
    centre,
    flatten,
    log_intervals,
    rms,
    shifted,
    spread_over,
    squared_distances,
    windows,
)

QRS = np.arange(-30, 40, 3)
# Distances between shapes, as shares of the size of the one compared against.
SAME_SHAPE = 0.4
FARTHEST_DRIFT = 0.7


@dataclass(frozen=True)
class Dominant:
    """The beats' positions once aligned to the dominant QRS, and which beats have its shape."""

    positions: Indices
    members: Mask


def find_dominant(ecg: Ecg) -> Dominant:
    shapes = centre(windows(ecg.signal, ecg.beats, QRS))
    template = np.median(shapes[_conducted_family(shapes, ecg.beats)], axis=0).reshape(1, -1)

    # An annotation may sit on either peak of a notched or biphasic complex.
    shifts = np.arange(-10, 11)
    wide = windows(ecg.signal, ecg.beats, np.arange(QRS[0] + shifts[0], QRS[-1] + shifts[-1] + 1))
    errors = np.stack(
        [rms(flatten(centre(wide[:, :, QRS - QRS[0] + i])) - template) for i in range(len(shifts))]
    )
    distance = errors.min(axis=0) / rms(template)
    limit = np.clip(2.5 * np.quantile(distance, 0.25), 0.25, 0.6)
    members = distance <= max(limit, np.quantile(distance, 0.1))
    positions = ecg.beats + shifts[errors.argmin(axis=0)]

    # Follow the conducted shape as it drifts away from the record's average.
    aligned = flatten(centre(windows(ecg.signal, positions, QRS)))
    for _ in range(2):
        nearby = local_template(aligned, members, 15)
        members |= (rms(aligned - nearby) <= limit * rms(nearby)) & (distance < FARTHEST_DRIFT)
    return Dominant(positions, members)


def _conducted_family(shapes: Floats, beats: Indices) -> Mask:
    """Ventricular beats can outnumber the rest, so a family must also be narrow and on time."""
    flat = flatten(shapes)
    seeds = flat[spread_over(len(flat), 200)]
    radius = SAME_SHAPE**2 * (seeds**2).sum(axis=1, keepdims=True) + TINY
    families: Mask = squared_distances(seeds, flat) <= radius
    sizes = families.sum(axis=1) + TINY
    before = log_intervals(beats)
    lateness = np.clip(before - shifted(before, 1), -0.5, 0.5)
    sharpness = np.log(rms(flatten(np.diff(shapes))) / rms(flat))
    merit = np.log(sizes) + families @ (1.5 * lateness + 2 * sharpness) / sizes
    family: Mask = families[merit.argmax()]
    return family


def local_template(waves: Floats, among: Mask, size: int = 41) -> Floats:
    """For every beat, the median wave of the nearby beats in `among`: posture changes shapes."""
    block = 20
    chosen = np.flatnonzero(among)
    size = min(size, len(chosen))
    middles = np.searchsorted(chosen, np.arange(0, len(waves), block) + block // 2)
    starts = np.clip(middles - size // 2, 0, len(chosen) - size)
    medians = np.sort(waves[chosen[starts[:, None] + np.arange(size)]], axis=1)[:, size // 2]
    return np.repeat(medians, block, axis=0)[: len(waves)]
