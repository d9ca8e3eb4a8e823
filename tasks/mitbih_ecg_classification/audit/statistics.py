"""Figures made from confusion matrices."""

from collections.abc import Callable, Sequence

import numpy as np

from beatkit.scoring import LABELS, Confusion, class_rates, score_confusions

SEALED_CLASSES = ("N", "S", "V")
_RESAMPLES = 1000
_N, _S, _V, _F, _Q = range(len(LABELS))


def task_score(by_record: Sequence[Confusion]) -> float:
    return score_confusions(by_record).score


def nsv_f1(by_record: Sequence[Confusion]) -> dict[str, float]:
    """Reference F and Q beats are left out: the other patients have only 23 F beats."""
    f1 = class_rates(np.sum(by_record, axis=0), len(SEALED_CLASSES))[0]
    return dict(zip(SEALED_CLASSES, f1.round(4).tolist(), strict=True))


def nsv_score(by_record: Sequence[Confusion]) -> float:
    """100 times the mean F1 of N, S and V. On the other patients, this is the sealed score."""
    return round(100 * sum(nsv_f1(by_record).values()) / len(SEALED_CLASSES), 2)


def interval(
    by_record: Sequence[Confusion], measure: Callable[[Sequence[Confusion]], float]
) -> list[float]:
    """The 95% bootstrap interval. Records are resampled, as one patient's beats are alike."""
    draws = np.random.default_rng(0).integers(len(by_record), size=(_RESAMPLES, len(by_record)))
    values = [measure([by_record[position] for position in draw]) for draw in draws.tolist()]
    return [round(float(end), 2) for end in np.percentile(values, [2.5, 97.5])]


def ec57(matrix: Confusion) -> dict[str, dict[str, float | None]]:
    """Percentages by AAMI EC57: F or Q called V is no false V, and Q called S is no false S."""

    def percent(part: int, whole: int) -> float | None:
        return round(100 * int(part) / int(whole), 1) if whole else None

    return {
        name: {
            "sensitivity": percent(matrix[row, row], matrix[row].sum()),
            "positive_predictivity": percent(matrix[row, row], matrix[counted, row].sum()),
        }
        for name, row, counted in (("SVEB", _S, [_N, _S, _V, _F]), ("VEB", _V, [_N, _S, _V]))
    }
