"""Intervals that cover both the choice of patients and the luck of runs, and the places they give.

docs/reference/ranking.md has the method, and how often it errs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, variance

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from beatcommon.intervals import interval
from beatforge._runs.outcomes import Interval


@dataclass(frozen=True)
class Sample:
    """The sealed scores of one model's runs."""

    scores: Sequence[float]
    resampled: NDArray[np.float64]
    """The runs' mean score in each resample of the patients. All models share those resamples."""
    patients: int
    is_of_runs: bool = True
    """False for a lone submission, whose score does not depend on the luck of a run."""

    @cached_property
    def mean(self) -> float:
        return fmean(self.scores)

    @cached_property
    def variance_of_the_mean(self) -> float:
        """The variance of the runs' mean score. It is 0 for one run, which shows no spread."""
        return variance(self.scores) / len(self.scores) if len(self.scores) > 1 else 0


def interval_of(sample: Sample) -> Interval | None:
    return _widened(sample.mean, sample.resampled, [sample], lowest=0)


def lead_of(upper: Sample, lower: Sample) -> Interval | None:
    resampled = upper.resampled - lower.resampled
    return _widened(upper.mean - lower.mean, resampled, [upper, lower], lowest=-100)


def is_tie(lead: Interval | None) -> bool:
    return lead is None or lead[0] <= 0


def lacks_only_runs(upper: Sample, lower: Sample) -> bool:
    """Whether the patients alone would tell two samples apart, and the luck of runs does not."""
    if upper.patients < 2 or not is_tie(lead_of(upper, lower)):
        return False
    return not is_tie(interval(upper.resampled - lower.resampled, upper.patients))


def places(best_first: Sequence[Sample]) -> list[int]:
    """Number the samples as in sport: 1, 2, 2, 4.

    A sample gets a new place once it is clearly behind any sample of the place above.
    """
    found, first = [], 0
    for position, sample in enumerate(best_first):
        if not all(is_tie(lead_of(each, sample)) for each in best_first[first:position]):
            first = position
        found.append(first + 1)
    return found


def _widened(
    centre: float, resampled: NDArray[np.float64], samples: Sequence[Sample], lowest: float
) -> Interval | None:
    if (patients := samples[0].patients) < 2:
        return None
    low, high = interval(resampled, patients)
    if luck := _margin_for_luck(samples):
        low = max(centre - math.hypot(max(centre - low, 0), luck), lowest)
        high = min(centre + math.hypot(max(high - centre, 0), luck), 100)
    return round(low, 2), round(high, 2)


def _margin_for_luck(samples: Sequence[Sample]) -> float:
    """Return how far the luck of runs may move a mean: half of Welch's 95% interval."""
    varying = [(s.variance_of_the_mean, len(s.scores)) for s in samples if s.variance_of_the_mean]
    if not varying:
        return 0
    total = sum(part for part, _ in varying)
    freedom = total**2 / sum(part**2 / (runs - 1) for part, runs in varying)
    # A single run is taken to vary as the other model's do, or it would win by having no spread.
    if any(each.is_of_runs and len(each.scores) == 1 for each in samples):
        total += sum(part * runs for part, runs in varying)
    return float(stdtrit(freedom, 0.975)) * math.sqrt(total)
