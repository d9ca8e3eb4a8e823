"""The tables that papers give of a confusion matrix, for `evaluate` and the audit.

A matrix may have a last column of missed beats and a last row of invented ones.
"""

from beatforge.plugin import ClassRow, Rates, Tables
from beatkit.scoring import LABELS, Confusion

_N, _S, _V, _F, _Q = range(len(LABELS))
_BEATS, _NO_BEAT = slice(len(LABELS)), slice(len(LABELS), None)
UNLIKE_BXB = (
    "WFDB's bxb gives other figures: it counts the escape beats e and j as S, not as N, and skips"
    " each record's first five minutes."
)


def tables_of(matrix: Confusion) -> Tables:
    """Compute the standard tables as scikit-learn does. Missed and invented beats are mistakes."""
    classes = {}
    for position, label in enumerate(LABELS):
        hits = int(matrix[position, position])
        beats, given = int(matrix[position].sum()), int(matrix[:, position].sum())
        classes[label] = ClassRow(
            sensitivity=_share(hits, beats),
            positive_predictivity=_share(hits, given),
            f1=_share(2 * hits, beats + given),
            beats=beats,
            missed=int(matrix[position, _NO_BEAT].sum()),
            invented=int(matrix[_NO_BEAT, position].sum()),
        )
    return Tables(
        confusion=matrix[_BEATS, _BEATS].tolist(),
        classes=classes,
        missed=sum(row.missed for row in classes.values()),
        invented=sum(row.invented for row in classes.values()),
    )


def ec57(matrix: Confusion) -> dict[str, Rates]:
    """Return the SVEB and VEB rates of ANSI/AAMI EC57.

    There, an F or Q beat that is called V is no false V, and a Q that is called S is no false S.
    """

    def rates(own: int, counted: list[int]) -> Rates:
        hits = int(matrix[own, own])
        given = int(matrix[counted, own].sum() + matrix[_NO_BEAT, own].sum())
        return Rates(_share(hits, int(matrix[own].sum())), _share(hits, given))

    return {"SVEB": rates(_S, [_N, _S, _V, _F]), "VEB": rates(_V, [_N, _S, _V])}


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
