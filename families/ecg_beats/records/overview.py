"""What `beatforge pin` says of the records in each role."""

from collections import Counter
from collections.abc import Iterator, Mapping
from statistics import median

from beatkit.scoring import LABELS, SCORED_CLASSES, patient_formula

from .definition import HeartbeatDefinition
from .encoding import EncodedRecord
from .pinning import SMALLEST_QRS_MV
from .roles import Role, TaskRecord

_Sizes = Mapping[TaskRecord, list[float]]
"""The size of each record's usual QRS complex in each lead."""
_NAMES_SHOWN = 8
_ALONE = {
    Role.TRAIN: "so `make score` cannot cross-validate",
    Role.HIDDEN: "so the visible score has no interval",
    Role.SEALED: "so `rank` can tell no models apart",
}


def notes_on(encoded: Mapping[TaskRecord, EncodedRecord], qrs_mv: _Sizes) -> Iterator[str]:
    for role, records in _by_role(encoded).items():
        beats, hours = _beats(records), sum(each.seconds for each in records.values()) / 3600
        sizes = f"{_counted(_patients(records), 'patient')}, {_counted(len(records), 'record')}"
        yield (
            f"{role}: {sizes}, {hours:,.2f} hours;"
            f" {', '.join(f'{label} {beats[label]:,}' for label in LABELS)};"
            f" usual QRS {median(max(qrs_mv[record]) for record in records):.2f} mV"
        )
    if early := [record.name for record, each in encoded.items() if each.beats_before_the_start]:
        dropped = sum(each.beats_before_the_start for each in encoded.values())
        yield f"Dropped {_counted(dropped, 'beat')} before the signal's start, in {_some(early)}."
    if alone := [record.name for record, each in encoded.items() if each.has_one_lead]:
        yield f"A solution gets the one lead twice in {_some(alone)}."


def warnings_on(
    definition: HeartbeatDefinition, encoded: Mapping[TaskRecord, EncodedRecord], qrs_mv: _Sizes
) -> Iterator[str]:
    for role, records in _by_role(encoded).items():
        formula = patient_formula(definition.formula) if role == Role.SEALED else definition.formula
        scored, beats = SCORED_CLASSES[formula], _beats(records)
        if lacking := [label for label in scored if not beats[label]]:
            cap = f"above {100 - 100 * len(lacking) // len(scored)}"
            effect = f"no score on them can be {'100' if formula == 'pooled' else cap}"
            effect = "a solution has none to learn from" if role == Role.TRAIN else effect
            yield f"records.{role} has no {' or '.join(lacking)} beats, so {effect}"
        if _patients(records) == 1:
            yield f"records.{role} has one patient, {_ALONE[role]}"
    if unknown := sorted(set().union(*(each.unknown_symbols for each in encoded.values()))):
        yield f"marks whose symbols WFDB does not know were dropped: {_some(unknown)}"
    if faint := [record.name for record, sizes in qrs_mv.items() if min(sizes) < SMALLEST_QRS_MV]:
        yield f"one lead is flat, or has a wrong gain, in {_some(faint)}"
    for database in definition.databases:
        own = [each for each in encoded if each.database.name == database.name]
        if isinstance(database.patients, str):
            if unmatched := [each.source_name for each in own if not each.patient]:
                yield f"the pattern of {database.name}'s patients does not fit {_some(unmatched)}"
            continue
        used = {each.source_name.lower() for each in own}
        listed = (name for records in (database.patients or {}).values() for name in records)
        if unused := [name for name in listed if name.lower() not in used]:
            yield f"the patients of {database.name} name records in no role: {_some(unused)}"


def _by_role(
    encoded: Mapping[TaskRecord, EncodedRecord],
) -> dict[Role, dict[TaskRecord, EncodedRecord]]:
    by_role = {role: {r: each for r, each in encoded.items() if r.role == role} for role in Role}
    return {role: records for role, records in by_role.items() if records}


def _patients(records: Mapping[TaskRecord, EncodedRecord]) -> int:
    return len({record.patient or record.name for record in records})


def _beats(records: Mapping[TaskRecord, EncodedRecord]) -> Counter[str]:
    return sum((Counter(each.labels.tolist()) for each in records.values()), Counter[str]())


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
