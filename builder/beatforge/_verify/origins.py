"""Checks that a ZIP says truly where its data and its stated scores come from."""

from beatforge._building.entries import database_entries
from beatforge._package.card import CARD, Card, subject_digest
from beatforge._package.ledger import NOTICE, DatabaseEntry, Ledger
from beatforge._package.operator_files import optional_file
from beatforge._sources.database import Database
from beatforge._task.checks import require, require_same
from beatforge._task.inspection import Inspection


def provenance(inspection: Inspection) -> str:
    """Compares the ledger, the attribution and the card with the task's definition."""
    task, package, ledger = inspection.task, inspection.package, inspection.ledger
    wanted = _facts(database_entries(task)) | task.provenance
    found = _facts(ledger["databases"]) | ledger["provenance"]
    require_same(found, wanted, "the task's definition")
    sealed = task.family.sealed_facts(task)
    require_same(ledger.get("sealed", sealed), sealed, "the task's definition")
    attribution = package.read("ATTRIBUTION.md").decode()
    for database in task.databases:
        credited = (database.doi or "") in attribution and database.licence in attribution
        require(credited, f"ATTRIBUTION.md lacks the DOI or licence of {database.name}")
    require(package.read("LICENSE").strip(), "LICENSE is empty")
    require(NOTICE in package.read("README.md").decode(), "the README lacks the notice")
    recorded = "the ledger and the attribution record the task's sources and terms"
    if not (card := optional_file(package, CARD)):
        return f"{recorded}; the ZIP has no card"
    require(
        Card.parse(card, CARD).subject_sha256 == subject_digest(package),
        f"{CARD} was measured on another task, version, data, limits or solutions."
        " Build the ZIP again",
    )
    return f"{recorded}; the card names this data, these limits and these solutions"


def _facts(databases: dict[str, DatabaseEntry]) -> dict[str, object]:
    return {
        f"{name}'s {key}": str(value)
        for name, entry in databases.items()
        for key, value in entry.items()
        if key not in ("files", "url")
    }


def source_pins(inspection: Inspection) -> str:
    """Compares the ledger's source files with the task's pins, and with any list of checksums.
    The ZIP lacks those files, so this cannot show that its data was made from them.
    """
    databases, ledger = inspection.task.databases, inspection.ledger
    for database in databases:
        require_same(ledger["databases"][database.name]["files"], database.pins, "the task's pins")
        _require_no_other_origin(ledger, database)
    unknown = ledger["databases"].keys() - {database.name for database in databases}
    require(not unknown, f"the task has no database {', '.join(sorted(unknown))}")
    if not (count := sum(len(database.pins) for database in databases)):
        return "the task has no source files, and the ledger names none"
    standings = (f"{each.name} {each.version} is {_standing(ledger, each)}" for each in databases)
    return "; ".join([f"all {count} source files in the ledger are those pinned", *standings])


def _require_no_other_origin(ledger: Ledger, database: Database) -> None:
    address, name = ledger["databases"][database.name]["url"], database.name
    # A ZIP that records no confirmations gives every database an address at PhysioNet.
    allowed = [database.url, *([] if "confirmed_by" in ledger else [database.physionet_url])]
    require(address in allowed, f"{name} is said to come from elsewhere")
    stated = ledger.get("confirmed_by", {}).get(name)
    require(stated in (None, database.confirmed_by), f"{name} is said to be confirmed, and is not")


def _standing(ledger: Ledger, database: Database) -> str:
    if others := database.unpublished_files:
        return f"unconfirmed, as {len(others)} of its files are not those that PhysioNet lists"
    if database.is_known:
        return "confirmed by PhysioNet's list of checksums"
    return {
        "physionet": "on the list of checksums that its author fetched from the publisher",
        "source": "on the list of checksums in its author's copy, whose origin is unconfirmed",
        None: "unconfirmed, as no list of checksums was at hand",
    }[ledger.get("confirmed_by", {}).get(database.name)]
