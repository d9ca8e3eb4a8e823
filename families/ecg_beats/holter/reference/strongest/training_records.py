"""An endless supply of noisy, labelled records to train on."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from draws import log_uniform
from noise_bank import (
    CONDITIONS,
    LOST_LEAD_DAMPING,
    MUSCLE,
    PIECE_LENGTH,
    QRS_OVER_NOISE,
    WANDER,
    amplitude,
    make_noise_bank,
)
from signals import DECIMATION, RATE, Array, class_numbers, decimate, normalise

from beatkit import Record, holter

_QRS_WINDOW = np.arange(-6, 8)
_LOUDEST_BACKGROUND = {MUSCLE: 0.13, WANDER: 0.25}  # even a clean minute holds some noise
_TO_AN_END = np.minimum(np.arange(PIECE_LENGTH), np.arange(PIECE_LENGTH)[::-1])
_FADE = np.minimum(_TO_AN_END / (RATE // 2), 1)  # in and out over half a second, as in the judge


class LabelledSignal(NamedTuple):
    signal: Array
    """(2, samples) at 120 Hz."""
    times: Array
    """Of the beats, in samples."""
    labels: Array
    """N, S, V or OTHER for each beat."""


class RecordSource(ABC):
    """Adds the judge's conditions to the clean signals that a subclass supplies."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.noise = make_noise_bank(seed, pieces=500)

    @abstractmethod
    def clean(self, samples: int) -> LabelledSignal:
        """A new signal of that length, which the caller may change."""

    def noisy(self, blocks: int) -> LabelledSignal:
        """A normalised record of that many blocks of 40 seconds, each in one condition."""
        signal, times, labels = self.clean(blocks * PIECE_LENGTH)
        near = np.clip(times.astype(int)[:, None] + _QRS_WINDOW, 0, signal.shape[1] - 1)
        zero_decibels = np.median(np.ptp(signal[:, near], axis=2), axis=1)[:, None] / QRS_OVER_NOISE
        background = {
            recording: zero_decibels * log_uniform(self.random, 0.01, loudest, (2, 1))
            for recording, loudest in _LOUDEST_BACKGROUND.items()
        }
        conditions = self.random.permutation(blocks) % len(CONDITIONS)
        for block, condition in zip(np.split(signal, blocks, axis=1), conditions, strict=True):
            for recording, level in background.items():
                block += self._draw_noise(recording) * level
            block += self._disturbance(block, CONDITIONS[condition], zero_decibels) * _FADE
        gains = log_uniform(self.random, 0.85, 1.18, (2, 1)).astype(np.float32)
        return LabelledSignal(normalise(signal) * gains, times, labels)

    def flip_and_swap(self, signal: Array) -> Array:
        """A copy in which a lead may be upside down, and the leads in either order."""
        flipped = signal * self.random.choice([1, 1, -1], (2, 1))
        return np.asarray(flipped[:: self.random.choice([1, -1])].astype(np.float32))

    def _disturbance(
        self, block: Array, condition: holter.Condition, zero_decibels: Array
    ) -> Array:
        change = np.zeros_like(block)
        if condition.recording:
            noise = self._draw_noise(condition.recording)
            level = zero_decibels * amplitude(condition) * log_uniform(self.random, 0.8, 1.3)
            change += noise * level
        if condition.loses_a_lead:
            lost = self.random.integers(2)
            wander = self._draw_noise(WANDER)[0] * zero_decibels[lost] / LOST_LEAD_DAMPING
            change[lost] = wander - block[lost]
        return change

    def _draw_noise(self, recording: str) -> Array:
        pieces = self.noise[recording]
        piece = pieces[self.random.integers(len(pieces)), :: self.random.choice([1, -1])]
        return np.asarray(piece * np.float32(self.random.choice([1, -1])))


class RealRecords(RecordSource):
    """Stretches of the records as they are: the baseline against which simulation is measured."""

    def __init__(self, records: list[Record], seed: int) -> None:
        super().__init__(seed)
        self.records = [
            LabelledSignal(
                decimate(record.signal), record.beats / DECIMATION, class_numbers(record.reference)
            )
            for record in records
        ]

    def clean(self, samples: int) -> LabelledSignal:
        signal, times, labels = self.records[self.random.integers(len(self.records))]
        start = self.random.integers(signal.shape[1] - samples + 1)
        inside = (times >= start) & (times < start + samples - 1)
        stretch = self.flip_and_swap(signal[:, start : start + samples])
        return LabelledSignal(stretch, times[inside] - start, labels[inside])
