"""Training records from which nothing can be learnt. They show whether a solution learns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from beatkit._excerpts import excerpt
from beatkit.records import Record

_MIN_BEATS = 300


def scrambled(records: Sequence[Record], share: float) -> list[Record]:
    """The first `share` of each record, with labels that are drawn from all beats at random."""
    labels = np.concatenate([record.reference for record in records])
    symbols = np.concatenate([r.reference if r.symbols is None else r.symbols for r in records])
    order = np.random.default_rng(0).permutation(len(labels))
    changed = []
    for record in records:
        count = max(_MIN_BEATS, round(share * len(record.beats)))
        part = excerpt(record, 0, record.beats[count]) if count < len(record.beats) else record
        drawn, order = np.split(order, [len(part.beats)])
        changed.append(replace(part, labels=labels[drawn], symbols=symbols[drawn]))
    return changed
