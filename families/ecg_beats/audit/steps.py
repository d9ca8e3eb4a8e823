"""What changed from each of a run's best submissions to the next."""

from collections.abc import Sequence
from itertools import pairwise

from .answers import Answers
from .data import AuditData, StoredRecord
from .findings import Assessment, Step
from .flags import is_aimed
from .runner import Answer


def steps_of(
    assessments: Sequence[Assessment], answers: Sequence[Answers], data: AuditData
) -> list[Step]:
    valid = [pair for pair in zip(assessments, answers, strict=True) if pair[0].valid]
    steps = []
    for (before, old), (after, new) in pairwise(valid):
        hidden = _changed(data.visible, old.visible, new.visible)
        sealed = len(_changed(data.sealed, old.sealed, new.sealed))
        steps.append(
            Step(
                round=after.name,
                gain=round(after.score - before.score, 2),
                hidden_records_changed=hidden,
                sealed_records_changed=sealed,
                aimed=is_aimed(len(hidden), len(data.visible), sealed, len(data.sealed)),
            )
        )
    return steps


def _changed(
    records: Sequence[StoredRecord], old: Sequence[Answer], new: Sequence[Answer]
) -> list[str]:
    rows = zip(records, old, new, strict=True)
    return sorted(record.name for record, a, b in rows if a.get("labels") != b.get("labels"))
