"""The mistakes of a run, and the points that each kind of them costs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beatkit.detections import Comparison, is_mistake, name_of_mistake
from beatkit.holter import conditions_at
from beatkit.records import Record
from beatkit.scoring import DETECTION_LABELS, LABELS, Formula, labels_of
from beatkit.tally import Tally


class Kind(NamedTuple):
    reference: str
    answer: str

    @property
    def name(self) -> str:
        return name_of_mistake(*self)

    @property
    def cell(self) -> tuple[int, int]:
        """The row and the column of this kind of mistake in a confusion matrix."""
        return DETECTION_LABELS.index(self.reference), DETECTION_LABELS.index(self.answer)

    def among(self, beats: Comparison) -> NDArray[np.bool_]:
        return np.asarray((beats.reference == self.reference) & (beats.answers == self.answer))


class Cost(NamedTuple):
    kind: Kind
    beats: int
    points: float


class Mistakes:
    def __init__(self, compared: dict[Record, Comparison], formula: Formula) -> None:
        self._compared, self._records, self._tally = compared, list(compared), Tally(formula)
        for record, beats in compared.items():
            self._tally.add(str(record.name), record.patient, beats)
        self._matrices = np.array(list(self._tally.by_record.values()))
        self.pooled, self._now = self._tally.pooled, self._tally.score().score
        labels = labels_of(formula)
        self._kinds = [Kind(a, b) for a in labels for b in labels if is_mistake(a, b, formula)]

    def costs(self, records: Sequence[Record]) -> list[Cost]:
        """Return what each kind of mistake in these records costs, the costliest first."""
        counts = self._matrices[self._chosen(records)].sum(axis=0)
        present = [kind for kind in self._kinds if counts[kind.cell]]
        found = [Cost(k, int(counts[k.cell]), self.points(records, [k])) for k in present]
        return sorted(found, key=lambda cost: (-cost.points, -cost.beats))

    def points(self, records: Sequence[Record], kinds: Sequence[Kind] | None = None) -> float:
        """Return what the score would gain without these records' mistakes, or some `kinds`."""
        chosen = np.zeros_like(self._matrices)
        chosen[self._chosen(records)] = self._matrices[self._chosen(records)]
        return self._gain(chosen, kinds or self._kinds)

    def points_in(self, condition: str) -> float:
        """Return what the score would gain without the mistakes in the minutes of one condition."""
        within = [
            beats.where(conditions_at(record.conditions or (), beats.samples) == condition)
            for record, beats in self._compared.items()
        ]
        return self._gain(np.array([each.confusion() for each in within]), self._kinds)

    def _gain(self, counts: NDArray[np.int64], kinds: Sequence[Kind]) -> float:
        """Return what the score would gain if these kinds of mistake in `counts` were put right."""
        corrected = self._matrices.copy()
        for row, column in (kind.cell for kind in kinds):
            corrected[:, row, row] += counts[:, row, column]
            corrected[:, row, column] -= counts[:, row, column]
        # An invented beat is put right by leaving it out.
        corrected[:, len(LABELS) :, len(LABELS) :] = 0
        return self._tally.with_counts(corrected).score().score - self._now

    def _chosen(self, records: Sequence[Record]) -> list[int]:
        return [position for position, each in enumerate(self._records) if each in records]
