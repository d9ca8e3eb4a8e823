"""Candidates: the places where the finder's output peaks, which may or may not be beats."""

from typing import NamedTuple

import numpy as np
import torch
from finder import BUMP_FRAMES, BUMP_SIGMA, FRAME
from scipy.ndimage import convolve1d, maximum_filter1d
from signals import Array
from torch import Tensor

_LEAST_P_BEAT = 0.1  # low, so that the labeller can still rescue a doubtful beat
_PEAK_REACH = 4  # frames on each side that a peak must top


class Candidates(NamedTuple):
    times: Array
    """In samples at 120 Hz, with fractions."""
    p_beat: Array
    """The probability that each is a beat."""
    p_class: Array
    """(candidates, 3): the probabilities of N, S and V, given that it is a beat."""

    @property
    def likely(self) -> Array:
        """Whether each is more likely a beat than not."""
        return self.p_beat > 0.5

    def p_beat_of(self, beat_class: int) -> Array:
        """The probability that each is a beat, and of that class."""
        return np.asarray(self.p_beat * self.p_class[:, beat_class])


def pick_candidates(logits: Tensor) -> Candidates:
    """From the finder's logits. The area of a bump is its probability, and its centre its time."""
    margin = len(BUMP_FRAMES) // 2
    heat = np.pad(torch.sigmoid(logits[0]).numpy(), margin)
    classes = np.pad(torch.softmax(logits[1:], 0).numpy(), ((0, 0), (margin, margin)), "edge")
    near = _peaks(heat, margin)[:, None] + BUMP_FRAMES
    bumps = heat[near]
    areas = bumps.sum(1)
    times = ((bumps * near).sum(1) / areas - margin) * FRAME
    p_beat = np.minimum(areas / (BUMP_SIGMA * np.sqrt(2 * np.pi)), 1)
    p_class = ((classes[:, near] * bumps).sum(2) / areas).T
    kept = p_beat > _LEAST_P_BEAT
    return Candidates(times[kept], p_beat[kept], p_class[kept])


def _peaks(heat: Array, margin: int) -> Array:
    smooth = convolve1d(heat, [0.25, 0.5, 0.25])
    width = 2 * _PEAK_REACH + 1
    is_peak = (smooth == maximum_filter1d(smooth, width)) & (smooth > 0.5 * _LEAST_P_BEAT)
    peaks = np.flatnonzero(is_peak[margin:-margin]) + margin
    # A plateau counts once.
    return np.asarray(peaks[np.diff(peaks, prepend=-width) > _PEAK_REACH])
