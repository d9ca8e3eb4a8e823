"""The patient's normal beat, and how far each candidate is from it.

Waves have the shape (candidates, leads, time), and what is measured on them (candidates, leads).
"""

from typing import NamedTuple

import numpy as np
from candidates import Candidates
from scipy.ndimage import percentile_filter
from scipy.signal import butter, lfilter, resample_poly, sosfiltfilt
from signals import DECIMATION, RATE, Array, N, to_record_samples

BEAT_WINDOW = np.arange(-40, 48)  # samples around a beat, from its P wave to its T wave

_QRS_WINDOW = np.arange(-11, 13)
_SHIFTS = np.arange(-3, 4)  # that alignment tries, in samples at 360 Hz
_BAND_PASS = butter(2, (2.5, 18), "band", fs=RATE, output="sos")
_PADDING = 200


class QrsFit(NamedTuple):
    """The slope of each QRS against a template. Slopes suffer least from electrode motion."""

    waves: Array
    template: Array
    energy: Array
    """The template's mean square in each lead."""
    error: Array
    """The mean square of a wave less the template."""
    noise: Array
    """The usual error of the candidates around."""
    gain: Array
    presence: Array
    """From 0 where the lead is lost to 1 where it shows beats."""
    weight: Array
    """High for a wave that is normal and clean."""


class BeatFit(NamedTuple):
    """Each whole beat against a template: as it is, and band-passed at half the rate."""

    raw: Array
    raw_templates: Array
    """One for each candidate, since a patient's beats change slowly."""
    raw_noise: Array
    band: Array
    band_error: Array
    """The square of a wave less the template, sample by sample."""
    band_noise: Array
    weight: Array


class _Cutter:
    """Cuts waves at 120 Hz out of a signal, around positions that are given at 360 Hz."""

    def __init__(self, signal: Array) -> None:
        padded = np.pad(signal, ((0, 0), (_PADDING, _PADDING)))
        self.fine: Array = resample_poly(padded, DECIMATION, 1, axis=1).astype(np.float32)

    def cut(self, positions: Array, window: Array) -> Array:
        samples = positions[:, None] + DECIMATION * (window + _PADDING)
        return self.fine[:, samples].transpose(1, 0, 2)


def fit_templates(signal: Array, candidates: Candidates) -> tuple[Array, QrsFit, BeatFit]:
    """The candidates' times after aligning them with the normal beat, and both comparisons."""
    slopes = _Cutter(4 * np.gradient(signal, axis=1))
    positions = to_record_samples(candidates.times)
    normality = (candidates.p_beat_of(N) ** 3 + 1e-4)[:, None]
    waves = slopes.cut(positions, _QRS_WINDOW)
    first_template = np.median(waves[normality[:, 0] >= np.quantile(normality, 0.6)], axis=0)
    qrs = _refit_qrs(waves, first_template, normality)
    qrs = _refit_qrs(waves, qrs.template, normality)
    positions = _align(slopes, positions, qrs)
    qrs = _refit_qrs(slopes.cut(positions, _QRS_WINDOW), qrs.template, normality)
    return positions / DECIMATION, qrs, _fit_beats(signal, positions, qrs, normality)


def mean_wave(waves: Array, weight: Array) -> Array:
    return np.asarray(np.einsum("nlk,nl->lk", waves, weight) / (weight.sum(0)[:, None] + 1e-9))


def usual(values: Array, percentile: int = 35) -> Array:
    """A percentile of the 11 candidates around each, lead by lead."""
    return np.stack([percentile_filter(lead, percentile, 11) for lead in values.T], 1)


def _refit_qrs(waves: Array, template: Array, normality: Array) -> QrsFit:
    """Measure the waves against a template, and make a better one from those that fit."""
    energy = (template**2).mean(1) + 1e-6
    error = ((waves - template) ** 2).mean(2)
    gain = (waves * template).mean(2) / energy
    presence = np.clip(4 * np.sqrt(usual((waves**2).mean(2), 50) / energy) - 1.2, 0, 1)
    noise = usual(error) + 0.015 * energy
    weight = (normality * (presence + 0.01) / np.maximum(error, noise)).astype(np.float32)
    return QrsFit(waves, mean_wave(waves, weight), energy, error, noise, gain, presence, weight)


def _align(slopes: _Cutter, positions: Array, qrs: QrsFit) -> Array:
    costs = []
    for shift in _SHIFTS:
        misfit = ((slopes.cut(positions + shift, _QRS_WINDOW) - qrs.template) ** 2).sum(2)
        costs.append((misfit * qrs.presence / qrs.noise).sum(1) + 0.3 * shift * shift)
    return np.asarray(positions + _SHIFTS[np.argmin(costs, 0)])


def _fit_beats(signal: Array, positions: Array, qrs: QrsFit, normality: Array) -> BeatFit:
    band = _Cutter(sosfiltfilt(_BAND_PASS, signal, axis=1)).cut(positions, BEAT_WINDOW[::2])
    band_error = (band - mean_wave(band, qrs.weight)) ** 2
    band_noise = usual(band_error.mean(2)) + 2e-4
    misfit = np.maximum(band_error.mean(2), band_noise)
    weight = np.sqrt(qrs.weight * normality * (qrs.presence + 0.01) / misfit).astype(np.float32)

    raw = _Cutter(signal).cut(positions, BEAT_WINDOW)
    raw = raw - raw.mean(2, keepdims=True)
    weighted = _sum_of_others(raw * weight[:, :, None])
    templates = (weighted / (_sum_of_others(weight)[:, :, None] + 1e-9)).astype(np.float32)
    raw_noise = usual(((raw - templates) ** 2).mean(2)) + 4e-4
    return BeatFit(raw, templates, raw_noise, band, band_error, band_noise, weight)


def _sum_of_others(values: Array) -> Array:
    """Over the candidates around each, fading with distance, plus a little of the whole record."""
    earlier = lfilter([1], [1, -0.97], values, axis=0)
    later = lfilter([1], [1, -0.97], values[::-1], axis=0)[::-1]
    return np.asarray(earlier + later - 2 * values + 8 * values.mean(0))
