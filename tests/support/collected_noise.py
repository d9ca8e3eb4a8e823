"""Whether it pays to collect the noise of earlier records, and subtract it from later ones.

The collector is given more than a solution has: the exact noise, and which minutes have motion.
"""

import runpy
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import butter, sosfiltfilt

from beatkit import holter, score_detections
from beatkit._noise_levels import at_unit_amplitude
from support.standins import HOLTER_STARTER

EARLIER, LATER = 10, 10
_WINDOW, _THINNING = 720, 8
_WHERE_MOTION_IS = butter(2, (1, 15), "bandpass", output="sos", fs=360)


def gains_from_collecting(training, hidden, kits_noise, judges_noise):
    """For each case: the percent of the motion's power that goes, and the starter's points."""
    starter = runpy.run_path(HOLTER_STARTER / "predict.py")
    with patch.object(holter, "load_noise", lambda: kits_noise):
        starter["fit"](training)
    earlier, later = hidden[:EARLIER], hidden[EARLIER : EARLIER + LATER]

    def score(records):
        return score_detections(records, [starter["detect"](r.hidden()) for r in records]).score

    def gain(collected_from):
        pieces = (_noise(r, holter.corrupt(r, noise=collected_from)) for r in earlier)
        library = np.concatenate([*pieces])
        noisy = [holter.corrupt(record, noise=judges_noise) for record in later]
        cleaned = _cleaned(noisy, library)
        before, after = (
            np.mean([_in_band(_noise(*pair)).var() for pair in zip(later, each, strict=True)])
            for each in (noisy, cleaned)
        )
        return 100 * (1 - after / before), score(cleaned) - score(noisy)

    found = {"The judge's noise": gain(judges_noise), "The kit's noise": gain(kits_noise)}
    with patch.object(holter, "draw_noise", _as_recorded):
        return found | {"Unchanged noise": gain(judges_noise)}


def _as_recorded(recording, samples, random):
    start = random.randint(recording.shape[1] - samples)
    return np.array([at_unit_amplitude(each) for each in recording[:, start : start + samples]])


def _in_band(signal):
    return sosfiltfilt(_WHERE_MOTION_IS, signal, axis=0).astype(np.float32)


def _has_motion(noisy):
    conditions = holter.conditions_at(noisy.conditions, np.arange(len(noisy.signal)))
    return np.isin(conditions, ["motion", "heavy_motion"])


def _noise(clean, noisy):
    """Of the minutes with motion, one lead after the other."""
    return (noisy.signal - clean.signal)[_has_motion(noisy)].T.ravel()


def _cleaned(records, library):
    """From every two seconds of each lead, the library's best fit is taken away."""
    library = _in_band(library)
    candidates = sliding_window_view(library[::_THINNING], _WINDOW // _THINNING)[:-1]
    candidates = candidates / np.linalg.norm(candidates, axis=1, keepdims=True)
    cleaned = []
    for record in records:
        signal, seen = record.signal.copy(), _in_band(record.signal)
        starts = np.flatnonzero(_has_motion(record)[:-_WINDOW:_WINDOW]) * _WINDOW
        for lead, batch in ((n, each) for n in (0, 1) for each in np.array_split(starts, 4)):
            places = batch[:, None] + np.arange(_WINDOW)
            windows = seen[places, lead]
            best = np.abs(windows[:, ::_THINNING] @ candidates.T).argmax(axis=1)
            fits = library[best[:, None] * _THINNING + np.arange(_WINDOW)]
            signal[places, lead] -= fits * ((fits * windows).sum(1) / (fits**2).sum(1))[:, None]
        cleaned.append(replace(record, signal=signal))
    return cleaned
