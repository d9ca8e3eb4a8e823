"""Finds parts of one recording in two roles, at any rate and offset, by the times of their beats.

A short run of beats proposes where two records overlap, and the beats around it must bear it out.
"""

from collections.abc import Mapping
from itertools import combinations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Beats = NDArray[np.int64]
"""The times of beats, in samples at 360 Hz."""
_Record = TypeVar("_Record")
# A beat that was marked at 128 Hz moves by up to two samples, and an interval by twice that.
_TOLERANCE = 4
# A run is described by the times from each third beat to the next.
_RUN, _STRIDE = 24, 3
_LONGEST_PATTERN = 8
_FEWEST_BEATS, _AMPLE_BEATS = 48, 200
_MATCHED_SHARE, _STEADY_SHARE = 0.8, 0.5


def shared_recording(*roles: Mapping[_Record, Beats]) -> tuple[_Record, _Record] | None:
    """Return two records of different roles that come from one recording, if any do."""
    return next(filter(None, (_overlapping(*pair) for pair in combinations(roles, 2))), None)


def _overlapping(
    ones: Mapping[_Record, Beats], others: Mapping[_Record, Beats]
) -> tuple[_Record, _Record] | None:
    from scipy.spatial import KDTree

    owners, probes = [], []
    for record, beats in ones.items():
        firsts, runs = _telling_runs(beats)
        chosen = _most_irregular(firsts, runs)
        owners += [(record, first) for first in firsts[chosen].tolist()]
        probes.append(runs[chosen])
    if not owners:
        return None
    tree = KDTree(np.concatenate(probes))
    for other, beats in others.items():
        firsts, runs = _telling_runs(beats)
        _, nearest = tree.query(runs, p=np.inf, distance_upper_bound=_TOLERANCE + 0.5)
        is_near = nearest < len(owners)
        for probe, first in zip(nearest[is_near], firsts[is_near], strict=True):
            one, position = owners[probe]
            if _overlap(ones[one], position, beats, first):
                return one, other
    return None


def _telling_runs(beats: Beats) -> tuple[NDArray[np.intp], Beats]:
    """Return the first beat and the intervals of each run of beats that could identify a heart.

    A run that soon recurs is left out, as it could not tell this heart from another.
    """
    firsts = np.arange(len(beats) - _RUN)
    runs = np.diff(beats[firsts[:, None] + np.arange(0, _RUN + 1, _STRIDE)])
    recurs = np.zeros(len(runs), bool)
    for later in range(1, _LONGEST_PATTERN + 1):
        is_alike = np.abs(runs[later:] - runs[:-later]).max(axis=1, initial=0) <= _TOLERANCE
        recurs[later:] |= is_alike
        recurs[:-later] |= is_alike
    return firsts[~recurs], runs[~recurs]


def _most_irregular(firsts: NDArray[np.intp], runs: Beats) -> NDArray[np.intp]:
    """Pick the most irregular run of each stretch, as few other hearts would match it."""
    order = np.argsort(-np.abs(np.diff(runs)).sum(axis=1), kind="stable")
    return order[np.unique(firsts[order] // (_RUN // 2), return_index=True)[1]]


def _overlap(one: Beats, position: int, other: Beats, its_position: int) -> bool:
    """Whether two records' beats fall at the same times, once aligned at these two beats."""
    before = min(position, its_position)
    after = min(len(one) - position, len(other) - its_position)
    if before + after < max(_FEWEST_BEATS, min(_AMPLE_BEATS, len(one) // 2, len(other) // 2)):
        return False
    before = min(before, max(_AMPLE_BEATS // 2, _AMPLE_BEATS - after))
    ours = one[position - before : position + min(after, _AMPLE_BEATS - before)] - one[position]
    times = ours + other[its_position]
    matched = other.searchsorted(times - _TOLERANCE) < other.searchsorted(times + _TOLERANCE + 1)
    return bool(matched.mean() >= _MATCHED_SHARE) and not _is_steady(ours)


def _is_steady(beats: Beats) -> bool:
    """Whether a heart is as steady as under a pacemaker. Any two such hearts of one rate match."""
    spans = beats[_RUN:] - beats[:-_RUN]
    return bool(np.mean(np.abs(spans - np.median(spans)) <= _TOLERANCE) >= _STEADY_SHARE)
