"""What a family tells `rank` about a run or a lone submission."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Scores:
    """Of one valid submission."""

    visible: float
    """The judge's."""
    visible_as_sealed: float
    """The hidden records by the formula of the sealed score."""
    sealed: float
    resampled: NDArray[np.float64]
    """The sealed score in each resample of the patients. Every submission gets the same ones."""
    failed_records: int


@dataclass(frozen=True)
class Measurement:
    scores: list[Scores | None]
    """For each submission, in order. None for an invalid one."""
    reasons: list[str]
    """Why it is flagged, in words that name no record."""
    invalid: str | None
    """Why the last submission is invalid. It may quote what the solution made of hidden data."""
    patients: int
    """How many are sealed."""
