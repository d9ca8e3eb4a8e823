"""The labeller's input: each candidate, compared with the patient's own beats and rhythm.

The factors and offsets only bring each feature to a mean of about 0 and a spread of about 1.
"""

from typing import NamedTuple

import numpy as np
from candidates import Candidates
from neighbours import neighbour_features
from scipy.ndimage import uniform_filter1d
from signals import Array, S, V
from templates import BeatFit, QrsFit, fit_templates, mean_wave, usual
from timing import Timing, measure_timing

LEAD_FEATURES, BEAT_FEATURES = 20, 56
SLOPE_NOISE, RAW_NOISE, PRESENCE = range(3)  # the first of the lead features
OWN_WAVE, TEMPLATE = range(2)  # the two windows of each lead

_BAND_P_WAVE, _BAND_QRS_AND_T = slice(6, 17), slice(17, None)


class Description(NamedTuple):
    windows: Array
    """(candidates, leads, OWN_WAVE or TEMPLATE, time)"""
    lead_features: Array
    """(candidates, leads, LEAD_FEATURES)"""
    beat_features: Array
    """(candidates, BEAT_FEATURES), of which those about timing come first."""


def describe(signal: Array, candidates: Candidates) -> tuple[Candidates, Description]:
    """The candidates at refined times, and their description. Needs FEWEST_BEATS likely beats."""
    times, qrs, beats = fit_templates(signal, candidates)
    candidates = candidates._replace(times=times)
    timing = measure_timing(candidates)
    quietness = (qrs.presence / (beats.band_noise + 0.004)).sum(1) + 1e-3
    quietness /= quietness.mean()

    lead_features = _fit_features(qrs, beats)
    beat_features = [*timing.features, *_finder_features(candidates)]
    for beat_class in (S, V):
        shares = candidates.p_beat_of(beat_class)
        beat_features += _class_habits(shares, quietness, timing)
        for waves, noise in ((qrs.waves, qrs.noise), (beats.band, beats.band_noise)):
            residuals = waves - mean_wave(waves, beats.weight)
            lead_features += _class_likeness(shares, residuals, noise, qrs.presence)
    beat_features += neighbour_features(candidates, qrs, beats, timing)

    return candidates, Description(
        # Half precision lets the labeller's training set fit in memory.
        np.stack([beats.raw, beats.raw_templates], 2).clip(-12, 12).astype(np.float16),
        np.stack(lead_features, 2).clip(-8, 8).astype(np.float32),
        np.stack(beat_features, 1).clip(-8, 8).astype(np.float32),
    )


def _fit_features(qrs: QrsFit, beats: BeatFit) -> list[Array]:
    """How noisy each lead is, and how well the candidate fits the normal beat there."""
    norms = np.sqrt(qrs.energy * (qrs.waves**2).mean(2) + 1e-9)
    correlation = (qrs.waves * qrs.template).mean(2) / norms
    return [
        np.sqrt(qrs.noise),
        np.sqrt(beats.raw_noise),
        qrs.presence,
        0.6 * np.log(qrs.noise / qrs.energy) + 1,
        0.5 * np.log(beats.band_noise) + 2.5,
        0.5 * np.log(beats.raw_noise) + 2,
        np.log(qrs.error / qrs.noise + 0.1),
        qrs.gain.clip(-3, 3),
        usual(qrs.gain, 60).clip(-3, 3),
        2 * correlation - 1,
        np.log(beats.band_error[:, :, _BAND_P_WAVE].mean(2) / beats.band_noise + 0.1),
        np.log(beats.band_error[:, :, _BAND_QRS_AND_T].mean(2) / beats.band_noise + 0.1),
    ]


def _finder_features(candidates: Candidates) -> list[Array]:
    p_ectopic = candidates.p_class[:, S:].T
    return [
        _logit(candidates.p_beat) / 3,
        2 * candidates.p_beat - 1,
        *(_logit(p_ectopic) / 3 + 1),
        *(2 * p_ectopic),
    ]


def _class_habits(shares: Array, quietness: Array, timing: Timing) -> list[Array]:
    """How common a class is in this patient, how sure the finder is of it, and when it comes.

    `shares` is each candidate's probability of the class. Sure and quiet ones count most.
    """
    votes = shares**3 * quietness
    local_rates = [
        np.maximum(uniform_filter1d(votes, width), 0) / uniform_filter1d(quietness, width)
        for width in (41, 301)
    ]
    sureness = 3 * votes.sum() / ((shares * quietness).sum() + 1) - 1
    coupling = timing.interval_before
    others_votes = votes.sum() - votes
    others_coupling = votes @ coupling - votes * coupling
    return [
        *(0.5 * np.log(rate + 1e-3) + 2 for rate in local_rates),
        np.full(len(shares), 0.5 * np.log(votes.mean() + 3e-4) + 2),
        np.full(len(shares), sureness),
        4 * (others_coupling - others_votes * coupling) / (others_votes + 0.5),
    ]


def _class_likeness(shares: Array, residuals: Array, noise: Array, presence: Array) -> list[Array]:
    """The evidence for the class's mean beat against the normal one, and how far the two differ.

    That mean is made without the candidate itself, which would otherwise confirm its own label.
    """
    votes = shares[:, None] ** 3 * presence / noise / (presence / noise).mean(0).clip(1e-6)
    votes = votes[:, :, None].astype(np.float32)
    class_mean = ((residuals * votes).sum(0) - residuals * votes) / (votes.sum(0) - votes + 0.5)
    evidence = (2 * residuals * class_mean - class_mean**2).mean(2)
    return [
        0.7 * np.arcsinh(4 * presence * evidence / noise),
        0.7 * np.arcsinh(2 * presence * (class_mean**2).mean(2) / noise),
    ]


def _logit(probability: Array) -> Array:
    clipped = np.clip(probability, 1e-3, 1 - 1e-3)
    return np.asarray(np.log(clipped / (1 - clipped)))
