"""Writes a task's pins: of its source files, and of the arrays that a build makes of them."""

import contextlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from beatcommon.scratch import scratch_folder, write_atomically
from beatforge._building.entries import array_entries
from beatforge._building.outputs import PinFile
from beatforge._building.payloads import judge_files, render_prompt, work_files
from beatforge._errors import SourceError
from beatforge._files import sha256
from beatforge._sources.database import Database, Pins, WrongContent, pinned_bytes
from beatforge._sources.source import Source
from beatforge._task.family import Prepared
from beatforge._task.pins import ARRAYS, format_pins, parse_checksums, pins_path, read_pins
from beatforge._task.task import Task

CHECKSUMS = "SHA256SUMS.txt"


def write_pins(task: Task, source: Source) -> list[PinFile]:
    """Nothing is written unless every file was had and a build of them works."""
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
        arrays = _array_pins(task, prepared)
    if arrays or task.array_pins:
        pins[ARRAYS] = arrays
    files = {n: _write(pins_path(task.folder, n), pins[n], confirmed.get(n)) for n in pins}
    if ARRAYS in files:
        notes, warnings = tuple(prepared.notes), tuple(prepared.warnings)
        files[ARRAYS] = replace(files[ARRAYS], notes=notes, warnings=warnings)
    return list(files.values())


def _official_pins(database: Database, source: Source) -> Pins | None:
    listing = source.read_if_present(database, CHECKSUMS)
    try:
        if listing is None:
            return None
        listed = {name.removeprefix("./"): pin for name, pin in parse_checksums(listing).items()}
        return listed | {CHECKSUMS: sha256(listing)}
    except ValueError as error:
        raise SourceError(
            f"the {CHECKSUMS} of {database.path} is damaged: {error}. Get it from {database.url}."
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
    work = work_files(task, prepared, render_prompt(task, prepared))
    entries = array_entries("work", work) | array_entries("judge", judge_files(task, prepared))
    return {name: entry["sha256"] for name, entry in entries.items()}


def _write(path: Path, pins: Pins, confirmed: bool | None) -> PinFile:
    before = read_pins(path)
    write_atomically(path, format_pins(pins))
    changed = sorted(name for name, pin in pins.items() if before.get(name, pin) != pin)
    return PinFile(path, len(pins), changed, confirmed)
