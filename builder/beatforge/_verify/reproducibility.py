"""Checks that another build of the task would give the ZIP's data."""

import json

from beatforge._building.entries import array_entries
from beatforge._files import sha256
from beatforge._package.ledger import ArrayEntry, provenance_digest
from beatforge._sources.checksums import Pins
from beatforge._task.checks import Blocked, Failed, require, require_same
from beatforge._task.inspection import Inspection
from beatforge._task.matching import NEEDS_THE_FOLDER
from beatforge._task.pins import pin_command
from beatforge._task.regenerating import can_regenerate, regenerate
from beatforge._task.shipped import SETTINGS, settings_digest


def array_pins(inspection: Inspection) -> str:
    """Recomputes the digest of every array and the provenance hash, and compares the pins."""
    arrays: dict[str, ArrayEntry] = {}
    for side, files in inspection.payloads.items():
        arrays |= array_entries(side, files)
    found = {name: entry["sha256"] for name, entry in arrays.items()}
    task, ledger = inspection.task, inspection.ledger
    pins = task.array_pins
    require(pins or not found, f"the arrays have no pins: run {pin_command(task.id)}")
    later = tuple(f":{name}" for name in task.family.later_arrays)
    # The ZIP or the pins may be from a release that had no such arrays.
    if not all(any(name.endswith(later) for name in each) for each in (found, pins)):
        found, pins = ({n: d for n, d in e.items() if not n.endswith(later)} for e in (found, pins))
    require_same(found, pins, "the task's pins")
    require_same(arrays, ledger["arrays"], "the ledger")
    digest = provenance_digest(ledger["databases"], ledger["arrays"], ledger["provenance"])
    require(digest == ledger["provenance_sha256"], "the provenance hash is not the ledger's")
    unpinned = len(arrays) - len(found)
    advice = f"; {unpinned} newer ones have none until {pin_command(task.id)}" if unpinned else ""
    matching = f"{len(found)} arrays match their pins" if arrays else "the ZIP has no arrays"
    return f"{matching}{advice}; provenance hash {digest[:12]}"


def generated_files(inspection: Inspection) -> str:
    """Compares every other file that the task generates with its pin, or with a second build."""
    task, ledger = inspection.task, inspection.ledger
    names, has_a_list = set(ledger.get("generated", ())), "generated" in ledger
    if pins := task.generated_pins:
        require_same(_shipped(inspection, names | set(pins)), pins, "the task's pins")
        return f"{len(pins)} generated files match their pins"
    if has_a_list and not names:
        return "the task generates no other file"
    if can_regenerate(task):
        return _like_a_second_build(inspection, names)
    if not has_a_list:
        return "the ZIP is from an earlier beatforge, which did not list them, so none was compared"
    return _without_pins(inspection, names)


def _like_a_second_build(inspection: Inspection, names: set[str]) -> str:
    again = regenerate(inspection.task)
    shipped = _shipped(inspection, names | set(again))
    if odd := sorted(name for name in shipped | again if shipped.get(name) != again.get(name)):
        raise Failed(
            f"a second build gives another {odd[0]}. Give every draw in prepare.py a fixed seed,"
            " and build the ZIP again"
        )
    return f"{len(again)} generated files are the same in a second build"


def _without_pins(inspection: Inspection, names: set[str]) -> str:
    """Decide on generated files that have no pins of their own, and cannot be made again here."""
    task, shipped = inspection.task, _shipped(inspection, names)
    sources = {pin for database in task.databases for pin in database.pins.values()}
    if not (unpinned := sorted(name for name in names if shipped.get(name) not in sources)):
        return f"{len(names)} files are pinned source files, unchanged"
    cure = pin_command(task.id)
    if task.family.folder:
        return f"{len(unpinned)} files that the family derives have no pins until {cure}"
    require(not task.databases, f"the generated {unpinned[0]} has no pin: run {cure}")
    raise Blocked(
        f"the generated {unpinned[0]} has no pin, and a second build needs the task's own code."
        f" {NEEDS_THE_FOLDER}, or ask for a ZIP that was built after {cure}"
    )


def _shipped(inspection: Inspection, names: set[str]) -> Pins:
    """Return the digests of those of the named files that the payloads hold."""
    digests = {
        f"{side}/{name}": sha256(data)
        for side, files in inspection.payloads.items()
        for name, data in files.items()
        if f"{side}/{name}" in names
    }
    if SETTINGS in names:
        digests[SETTINGS] = settings_digest(json.loads(inspection.payloads["judge"]["task.json"]))
    return digests
