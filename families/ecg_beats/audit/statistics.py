"""Figures made from confusion matrices."""

from collections.abc import Callable, Sequence

import numpy as np

from beatforge.plugin import resample_counts
from beatkit.scoring import LABELS, Confusion, Rates, by_patient_terms, class_rates

from .findings import Ec57Rates

SEALED_CLASSES = ("N", "S", "V")
_RESAMPLES = 1000
_N, _S, _V, _F, _Q = range(len(LABELS))


def nsv_f1(by_record: Sequence[Confusion]) -> dict[str, float]:
    """Reference F and Q beats are left out: most databases have too few F beats to score."""
    f1 = class_rates(np.sum(by_record, axis=0), len(SEALED_CLASSES))[0]
    return dict(zip(SEALED_CLASSES, f1.round(4).tolist(), strict=True))


def nsv_score(by_record: Sequence[Confusion]) -> float:
    """100 times the mean F1 of N, S and V."""
    return round(100 * sum(nsv_f1(by_record).values()) / len(SEALED_CLASSES), 2)


def by_patient_resampled(by_record: Sequence[Confusion]) -> Rates:
    """The by-patient score in each of the resamples that all submissions share."""
    return np.asarray(
        100 * by_patient_terms(by_record, resample_counts(len(by_record))).mean(axis=1)
    )


def nsv_score_interval(by_record: Sequence[Confusion]) -> list[float]:
    matrices = np.array(by_record)
    return percentile_interval(len(by_record), lambda draw: nsv_score([matrices[draw].sum(axis=0)]))


def percentile_interval(records: int, measure: Callable[[list[int]], float]) -> list[float]:
    """The 95% bootstrap interval. Records are resampled, as one patient's beats are alike."""
    draws = np.random.default_rng(0).integers(records, size=(_RESAMPLES, records))
    values = [measure(draw) for draw in draws.tolist()]
    return [round(float(end), 2) for end in np.percentile(values, [2.5, 97.5])]


def ec57(matrix: Confusion) -> dict[str, Ec57Rates]:
    """Percentages by AAMI EC57: F or Q called V is no false V, and Q called S is no false S."""

    def percent(part: int, whole: int) -> float | None:
        return round(100 * int(part) / int(whole), 1) if whole else None

    return {
        name: Ec57Rates(
            sensitivity=percent(matrix[row, row], matrix[row].sum()),
            positive_predictivity=percent(matrix[row, row], matrix[counted, row].sum()),
        )
        for name, row, counted in (("SVEB", _S, [_N, _S, _V, _F]), ("VEB", _V, [_N, _S, _V]))
    }
