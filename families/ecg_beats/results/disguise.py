"""Alters a hidden record so that a solution cannot recognise it, but can still label it."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from beatkit import Record
from beatkit.detections import Samples

from .answers import StoredRecord

_CROPPED_SHARE = (0.01, 0.04)
_BLOCK_BEATS = (20, 60)
# This many beats on each side of a join are not scored, as their intervals are artificial.
_UNSCORED_BEATS = 2
_LENGTH_PERCENT = (97, 98, 102, 103)
_GAIN_CHANGE = (0.04, 0.10)
_STEP_MV = 0.005


@dataclass(frozen=True)
class Disguise:
    """Crops a record, shuffles it in blocks, stretches it, and changes its gain and noise."""

    seed: int
    blocks: list[range]
    """The ranges of the record's beats, in their new order."""

    @classmethod
    def draw(cls, beats: int, seed: int) -> "Disguise":
        random = np.random.default_rng([seed, 0])
        front, back = (1 + int(share * beats) for share in random.uniform(*_CROPPED_SHARE, 2))
        cuts, stop = [front], beats - back
        while (cut := cuts[-1] + int(random.integers(*_BLOCK_BEATS, endpoint=True))) < stop:
            cuts.append(cut)
        blocks = [range(*ends) for ends in pairwise([*cuts, stop])]
        # Neighbours change places. Moving blocks further would cost an honest model the slow
        # drift of rate and shape, and so several points of the by-patient score.
        pairs = (blocks[first : first + 2] for first in range(0, len(blocks), 2))
        return cls(seed, [block for pair in pairs for block in reversed(pair)])

    @property
    def origins(self) -> NDArray[np.intp]:
        """For each beat of the disguised record, its position in the original one."""
        return np.concatenate([np.arange(block.start, block.stop) for block in self.blocks])

    @property
    def scored(self) -> NDArray[np.bool_]:
        """Which beats of the disguised record lie clear of the joins."""
        lengths = [len(block) for block in self.blocks]
        clear = np.ones(sum(lengths), bool)
        for join in np.cumsum(lengths[:-1], dtype=int):
            clear[max(0, join - _UNSCORED_BEATS) : join + _UNSCORED_BEATS] = False
        return clear

    def apply(self, record: Record) -> Record:
        # This import takes a second, and an audit with cached answers does not need it.
        from scipy.signal import resample_poly

        percent, random = self._length_and_draws()
        pieces = [record.signal[start:stop] for start, stop in self._cuts(record.beats)]
        signal = resample_poly(np.concatenate(pieces), percent, 100, padtype="edge")
        for lead in signal.T:
            lead *= 1 + random.choice([-1, 1]) * random.uniform(*_GAIN_CHANGE)
        # Add noise as large as one step of the recorder, and round to its steps like any other
        # record.
        steps = np.rint(signal / _STEP_MV + random.standard_normal(signal.shape, np.float32))
        return replace(
            record,
            signal=np.multiply(steps, _STEP_MV, dtype=np.float32),
            beats=np.minimum(self.moved(record.beats), len(steps) - 1),
            labels=record.reference[self.origins],
            counts_per_mv=(1 / _STEP_MV,) * 2,
        )

    def moved(self, beats: Samples) -> Samples:
        """Return the samples of the disguised record's beats, given those of the original one."""
        moved, length = [], 0
        for block, (start, stop) in zip(self.blocks, self._cuts(beats), strict=True):
            moved.append(beats[block.start : block.stop] - start + length)
            length += stop - start
        percent, _ = self._length_and_draws()
        return np.asarray(np.rint(np.concatenate(moved) * percent / 100), np.int64)

    def _length_and_draws(self) -> tuple[int, np.random.Generator]:
        random = np.random.default_rng([self.seed, 1])
        return int(random.choice(_LENGTH_PERCENT)), random

    def _cuts(self, beats: Samples) -> list[tuple[int, int]]:
        """Return where each block starts and stops: half way between two beats, so none is cut."""
        halfway = (beats[:-1] + beats[1:] + 1) // 2
        return [(halfway[block.start - 1], halfway[block.stop - 1]) for block in self.blocks]


def disguise_of(sha256: str, position: int, record: StoredRecord) -> Disguise:
    """Draw a record's disguise from the submission's digest, so no solution can foresee it."""
    return Disguise.draw(len(record.labels), int(sha256[:16], 16) + position)
