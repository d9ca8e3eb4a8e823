"""The paper's 26 features of one lead: its feature set 1 for lead A, and 5 for lead B."""

import numpy as np
from delineation import Indices, delineate
from filters import FS, Floats, clean
from scipy.ndimage import uniform_filter1d

# Flutter leaves gaps of up to 100 s between beats. One of them would swamp the shared covariance.
LONGEST_INTERVAL = 2.0


def lead_features(raw: Floats, beats: Indices) -> Floats:
    lead = clean(raw)
    waves = delineate(lead, beats)
    # Ten points span the QRS and ten the T wave; they share the QRS offset.
    qrs = np.linspace(waves.qrs_onset, waves.qrs_offset, 10, axis=1)
    t_wave = np.linspace(waves.qrs_offset, waves.t_offset, 10, axis=1)[:, 1:]
    return np.column_stack(
        [
            _rr_intervals(beats),
            (waves.qrs_offset - waves.qrs_onset) / FS,
            (waves.t_offset - waves.qrs_offset) / FS,
            waves.has_p_wave,
            np.interp(np.hstack([qrs, t_wave]), np.arange(len(lead)), lead),
        ]
    )


def _rr_intervals(beats: Indices) -> Floats:
    """Seconds: before the beat, after it, the record's mean and the mean of the ten around it."""
    gaps = np.minimum(np.diff(beats) / FS, LONGEST_INTERVAL) if len(beats) > 1 else np.ones(1)
    padded = np.pad(gaps, 1, mode="edge")[: len(beats) + 1]
    local = uniform_filter1d(padded, 10, mode="nearest")[1:]
    return np.column_stack([padded[:-1], padded[1:], np.full(len(beats), gaps.mean()), local])
