"""Pieces of the kit's noise at 120 Hz, drawn in advance because drawing them is slow."""

import numpy as np
from scipy.signal import resample_poly
from signals import RATE, Array

from beatkit import holter

PIECE_LENGTH = 40 * RATE
WANDER, MUSCLE = "bw", "ma"  # the kit's names for two of its recordings
CONDITIONS = list(holter.CONDITIONS.values())
QRS_OVER_NOISE = np.sqrt(8)  # the QRS from peak to peak over the RMS of noise at 0 dB
LOST_LEAD_DAMPING = 4  # a lost lead holds wander at 12 dB

NoiseBank = dict[str, Array]
"""For each of the kit's recordings, (pieces, 2, PIECE_LENGTH)."""


def make_noise_bank(seed: int, pieces: int) -> NoiseBank:
    random = np.random.RandomState(seed)
    bank = {}
    for name, recording in holter.load_noise().items():
        count = pieces // 4 if name == WANDER else pieces
        bank[name] = np.array([_draw_piece(recording, random) for _ in range(count)], np.float32)
    return bank


def amplitude(condition: holter.Condition) -> float:
    """Of the condition's noise, as a multiple of noise at 0 dB."""
    return float(10 ** (-condition.decibels / 20))


def _draw_piece(recording: Array, random: np.random.RandomState) -> Array:
    """Some are faster, slower or reversed, since the judge's noise is not the kit's."""
    step = random.choice([8, 9, 9, 10])  # 3 samples for every 9 is the true speed
    drawn = holter.draw_noise(recording, PIECE_LENGTH * step // 3 + 9, random)
    piece: Array = resample_poly(drawn, 3, step, axis=1)[:, :PIECE_LENGTH]
    return piece[:, ::-1] if random.rand() < 0.2 else piece
