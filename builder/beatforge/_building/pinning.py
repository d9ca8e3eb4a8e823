"""Writes a task's pins: of its source files, and of the data that a build makes of them."""

import contextlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from beatcommon.scratch import scratch_folder, write_atomically
from beatforge._building.outputs import PinFile
from beatforge._building.payloads import judge_content, render_prompts, work_content
from beatforge._errors import SourceError
from beatforge._files import sha256
from beatforge._package.ledger import Confirmation
from beatforge._sources.checksums import Pins, format_pins, parse_checksums
from beatforge._sources.database import Database, WrongContent, pinned_bytes
from beatforge._sources.source import Source
from beatforge._task.pins import (
    ARRAYS,
    GENERATED,
    confirmation_path,
    format_confirmation,
    pins_path,
    read_confirmation,
    read_pins,
)
from beatforge._task.shipped import generated_digests
from beatforge._task.steps import Prepared
from beatforge._task.task import Task

CHECKSUMS = "SHA256SUMS.txt"


def write_pins(task: Task, source: Source) -> list[PinFile]:
    """Write a task's pin files, but only once every source is fetched and a build succeeds."""
    pins: dict[str, Pins] = {}
    confirmed: dict[str, bool] = {}
    with scratch_folder() as scratch:
        for database in (*task.databases, *task.audit_databases):
            official = _official_pins(database, source)
            folder = scratch / database.name
            pins[database.name] = _source_pins(task, database, official, source, folder)
            confirmed[database.name] = official is not None
        pinned = replace(
            task,
            databases=[replace(each, pins=pins[each.name]) for each in task.databases],
            audit_databases=[replace(each, pins=pins[each.name]) for each in task.audit_databases],
        )
        folders = {name: scratch / name for name in pins}
        prepared = task.family.examine(pinned, folders, [n for n in pins if not confirmed[n]])
        task = task.family.complete(pinned)
        sources = {database.name: folders[database.name] for database in task.databases}
        prepared = prepared or task.family.preparer(task)(task, sources)
        made = {ARRAYS: _array_pins(task, prepared), GENERATED: generated_digests(task, prepared)}
    pins |= {n: found for n, found in made.items() if found or pins_path(task.folder, n).exists()}
    files = {n: _write(pins_path(task.folder, n), pins[n], confirmed.get(n)) for n in pins}
    for database in (*pinned.databases, *pinned.audit_databases):
        if database.unpublished_files:
            files[database.name] = replace(files[database.name], warnings=(_differs(database),))
        elif confirmed[database.name] and not database.is_known:
            _note_the_list(task, database, "physionet" if source.is_physionet else "source")
    if data := next((name for name in made if name in files), None):
        notes, warnings = tuple(prepared.notes), tuple(prepared.warnings)
        files[data] = replace(files[data], notes=notes, warnings=warnings)
    return list(files.values())


def _differs(database: Database) -> str:
    return (
        f"{database.unpublished_files[0]} is not as PhysioNet lists it for {database.path},"
        " so a report will call this database unconfirmed"
    )


def _note_the_list(task: Task, database: Database, listed_by: Confirmation) -> None:
    # Pinning the same files again from a copy must not undo PhysioNet's confirmation.
    if read_confirmation(task.folder, database.name, database.pins) != "physionet":
        note = format_confirmation(listed_by, database.pins)
        write_atomically(confirmation_path(task.folder, database.name), note)


def _official_pins(database: Database, source: Source) -> Pins | None:
    listing = source.read_if_present(database, CHECKSUMS)
    try:
        if listing is None:
            return None
        listed = {name.removeprefix("./"): pin for name, pin in parse_checksums(listing).items()}
        return listed | {CHECKSUMS: sha256(listing)}
    except ValueError as error:
        raise SourceError(
            f"the {CHECKSUMS} of {database.path} is damaged: {error}. Get it again."
        ) from None


def _source_pins(
    task: Task, database: Database, official: Pins | None, source: Source, folder: Path
) -> Pins:
    pins: Pins = {}

    def obtain(names: Collection[str]) -> Path:
        wanted = {
            name: (official or {}).get(name.removeprefix("./"))
            for name in names
            if name not in pins
        }
        unlisted = [name for name, pin in wanted.items() if official is not None and pin is None]
        if unlisted:
            raise SourceError(
                f"the {CHECKSUMS} of {database.path} does not list {unlisted[0]}. Check the name"
                f" in {task.definition_path}, and that the source is this database."
            )
        try:
            source.fetch(database, folder, wanted)
        except SourceError as error:
            basis = f"names come from {task.definition_path}"
            basis += "" if official is None else f", and the digests from its {CHECKSUMS}"
            raise SourceError(f"{error} The {basis}.") from None
        for name in wanted:
            data = (folder / name).read_bytes()
            # Line ends that git changed are no reason for a new pin.
            with contextlib.suppress(WrongContent):
                data = pinned_bytes(data, wanted[name] or database.pins.get(name))
                (folder / name).write_bytes(data)
            pins[name] = sha256(data)
        return folder

    task.family.source_files(task, database, obtain)
    return pins


def _array_pins(task: Task, prepared: Prepared) -> Pins:
    # A statement that cannot be filled in would stop every build, so refuse it before any pin.
    render_prompts(task, prepared, card=None)
    entries = work_content(task, prepared).arrays | judge_content(task, prepared).arrays
    return {name: entry["sha256"] for name, entry in entries.items()}


def _write(path: Path, pins: Pins, confirmed: bool | None) -> PinFile:
    before = read_pins(path)
    write_atomically(path, format_pins(pins))
    changed = sorted(name for name, pin in pins.items() if before.get(name, pin) != pin)
    return PinFile(path, len(pins), changed, confirmed)
