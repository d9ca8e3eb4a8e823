"""Folds of whole records. Splitting by beat would put one patient on both sides."""

from collections.abc import Sequence

from beatkit.records import Record
from beatkit.scoring import CLASSES

USUAL_FOLDS = 5


def split_into_folds(records: Sequence[Record], count: int = USUAL_FOLDS) -> list[list[Record]]:
    """The folds of `make score`. Records that hold most of a rare class are dealt out first."""
    if not 2 <= count <= len(records):
        raise ValueError(f"the number of folds must be from 2 to {len(records)}")
    totals = {c: max(1, sum(int((r.reference == c).sum()) for r in records)) for c in CLASSES[1:]}

    def rarity(record: Record) -> float:
        return max(int((record.reference == c).sum()) / total for c, total in totals.items())

    ranked = sorted(records, key=rarity, reverse=True)
    return [ranked[start::count] for start in range(count)]
