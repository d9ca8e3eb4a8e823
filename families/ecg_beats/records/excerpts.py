"""Finds parts of one recording in two roles, at any rate and offset, by the times of their beats.

A short run of beats proposes where two records overlap, and the whole overlap must bear it out.
"""

from collections.abc import Mapping
from itertools import combinations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Beats = NDArray[np.int64]
"""Samples at 360 Hz."""
_Record = TypeVar("_Record")
# A beat that was marked at 128 Hz moves by up to two samples, and an interval by twice that.
_TOLERANCE = 4
# A run of beats is described by the times from its first to these.
_LATER_BEATS = np.arange(3, 25, 3)
_BEATS_BETWEEN_PROBES = 8
_LONGEST_PATTERN = 8
_FEWEST_BEATS, _AMPLE_BEATS, _MATCHED_SHARE = 48, 200, 0.8


def shared_recording(*roles: Mapping[_Record, Beats]) -> tuple[_Record, _Record] | None:
    """Two records of different roles that overlap, if any do."""
    return next(filter(None, (_overlapping(*pair) for pair in combinations(roles, 2))), None)


def _overlapping(
    ones: Mapping[_Record, Beats], others: Mapping[_Record, Beats]
) -> tuple[_Record, _Record] | None:
    from scipy.spatial import KDTree

    owners, probes = [], []
    for record, beats in ones.items():
        starts, runs = (part[::_BEATS_BETWEEN_PROBES] for part in _telling_runs(beats))
        owners += [(record, start) for start in starts.tolist()]
        probes.append(runs)
    if not owners:
        return None
    tree = KDTree(np.concatenate(probes))
    for other, beats in others.items():
        starts, runs = _telling_runs(beats)
        _, nearest = tree.query(runs, p=np.inf, distance_upper_bound=_TOLERANCE + 0.5)
        is_near = nearest < len(owners)
        proposed = zip(nearest[is_near], starts[is_near].tolist(), strict=True)
        for one, shift in {(owners[n][0], owners[n][1] - start): 0 for n, start in proposed}:
            if _overlap(ones[one], beats + shift):
                return one, other
    return None


def _telling_runs(beats: Beats) -> tuple[Beats, Beats]:
    """Their starts and descriptions. One that soon recurs, as a pacemaker's does, tells nothing."""
    firsts = np.arange(len(beats) - _LATER_BEATS[-1])
    runs = beats[firsts[:, None] + _LATER_BEATS] - beats[firsts, None]
    recurs = np.zeros(len(runs), bool)
    for later in range(1, _LONGEST_PATTERN + 1):
        is_alike = np.abs(runs[later:] - runs[:-later]).max(axis=1, initial=0) <= _TOLERANCE
        recurs[later:] |= is_alike
        recurs[:-later] |= is_alike
    return beats[firsts[~recurs]], runs[~recurs]


def _overlap(one: Beats, other: Beats) -> bool:
    """Both are on one clock."""
    ends = max(one[0], other[0]) - _TOLERANCE, min(one[-1], other[-1]) + _TOLERANCE
    ours = one[slice(*one.searchsorted(ends))]
    if len(ours) < max(_FEWEST_BEATS, min(_AMPLE_BEATS, len(one) // 2, len(other) // 2)):
        return False
    matched = other.searchsorted(ours - _TOLERANCE) < other.searchsorted(ours + _TOLERANCE, "right")
    return bool(matched.mean() >= _MATCHED_SHARE)
