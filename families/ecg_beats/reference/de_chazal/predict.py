"""The final classifier of de Chazal, O'Dwyer and Reilly (2004), doi:10.1109/TBME.2004.827359.

Each lead has its own linear discriminant, and the product of their posteriors decides.

Departures from the paper:
- `delineation` replaces ecgpuwave, so the wave boundaries and the P-wave flag differ.
- The low-pass has the paper's length and 3 dB point, but band edges of our own.
- The median filters are one sample wider, so that they are centred.
- Every beat gets every feature: the first and last beats repeat the nearest interval, and an
  interval of more than two seconds counts as two.
- Lead A is MLII wherever the record has it, even as its second channel.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from discriminant import Discriminant, fit_discriminant
from features import lead_features
from filters import Floats

if TYPE_CHECKING:
    from beatkit import Record

_discriminants: list[Discriminant] = []


def fit(records: Sequence[Record]) -> None:
    labels = np.concatenate([record.reference for record in records])
    by_lead = zip(*(_features_by_lead(record) for record in records), strict=True)
    _discriminants[:] = [fit_discriminant(np.vstack(lead), labels) for lead in by_lead]


def predict(record: Record) -> list[str]:
    if not len(record.beats):
        return []
    pairs = zip(_discriminants, _features_by_lead(record), strict=True)
    log_product = np.sum([model.log_posteriors(features) for model, features in pairs], axis=0)
    return [str(label) for label in _discriminants[0].classes[log_product.argmax(axis=1)]]


def _features_by_lead(record: Record) -> list[Floats]:
    order = (1, 0) if record.leads[1] == "MLII" else (0, 1)
    return [lead_features(record.signal[:, i].astype(np.float64), record.beats) for i in order]
