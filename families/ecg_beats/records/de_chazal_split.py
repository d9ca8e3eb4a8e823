"""What a task that claims R06 promises: de Chazal's DS1 and DS2, and nothing else."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from beatforge.plugin import Rates, sha256

from .roles import Role, TaskRecord

DATABASE = "mitdb"
TITLES = {Role.TRAIN: "DS1", Role.HIDDEN: "DS2"}
PACED = (102, 104, 107, 217)
PUBLISHED = {"SVEB": Rates(0.759, 0.385), "VEB": Rates(0.777, 0.819)}
"""The EC57 figures of the paper's final classifier, on DS2."""
# The lists stand once, in task.yaml. This digest of them is what makes them frozen.
_FROZEN = "b8496a70994c5e75dea197168023f0a0def836658b93059f98ed39e9bb84f907"

_Lists = Mapping[str, Sequence[str]]


def problem_in(train: _Lists, hidden: _Lists) -> str | None:
    for database, names in (*train.items(), *hidden.items()):
        for name in names:
            if database != DATABASE or not name.isdigit():
                return f"record {name} of {database} is in neither of de Chazal's lists"
            if int(name) in PACED:
                return f"record {name} has a pacemaker and belongs on neither side"
    ds1, ds2 = (sorted(map(int, lists.get(DATABASE, ()))) for lists in (train, hidden))
    if sha256(repr((ds1, ds2)).encode()) != _FROZEN:
        return "DS1 and DS2 are not de Chazal's lists"
    return None


def ledger_facts(records: Mapping[Role, _Lists], beats: Mapping[Any, object]) -> dict[str, Any]:
    """Return the ledger's lists of records and counts of beats, under the names DS1 and DS2."""
    lists = {title: sorted(map(int, records[role][DATABASE])) for role, title in TITLES.items()}
    counts = {title: beats[role] for role, title in TITLES.items() if role in beats}
    return {"records": lists | {"paced": list(PACED)}, "beats": counts}


def one_tape_in_two_roles(records: Iterable[TaskRecord]) -> tuple[TaskRecord, TaskRecord] | None:
    """Return records 201 and 202 of mitdb if they have different roles, as they are one patient."""
    mitdb = {r.source_name: r for r in records if r.database.name.lower() == DATABASE}
    first, second = mitdb.get("201"), mitdb.get("202")
    return (first, second) if first and second and first.role != second.role else None


def in_words(pair: tuple[TaskRecord, TaskRecord]) -> str:
    first, second = (f"{record.source_name} ({record.role})" for record in pair)
    return f"records {first} and {second} of {DATABASE} come from one tape"
