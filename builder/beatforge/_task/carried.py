"""The definition and the pins that a ZIP carries, so that a reviewer needs no task folder."""

import json
from pathlib import Path

import yaml

from beatforge._errors import PackageError, TaskError
from beatforge._files import Files, write_tree
from beatforge._package.reader import Package
from beatforge._sources.checksums import format_pins
from beatforge._task.definition import MAX_DEFINITION_BYTES, read_fields
from beatforge._task.discovery import load_folder, whole_definition
from beatforge._task.pins import format_confirmation, read_confirmation, read_pins
from beatforge._task.task import DEFINITION_FILE, Task

FOLDER = "definition/"


def carried_files(task: Task) -> Files:
    """Return the ZIP's `definition/`. Its bytes do not depend on how an editor saved the task."""
    path = task.definition_path
    # The way through JSON leaves no YAML aliases.
    fields = json.loads(json.dumps(whole_definition(path, task.family, read_fields(path))))
    for name in task.family.definition_model.ONLY_FOR_BUILDING:
        fields.pop(name, None)
    files = {
        DEFINITION_FILE: yaml.safe_dump(
            fields, sort_keys=False, default_flow_style=None, width=100, encoding="utf-8"
        )
    }
    for each in sorted(task.folder.glob("pins/[!.]*.sha256")):
        files[f"pins/{each.name}"] = format_pins(pins := read_pins(each))
        if listed_by := read_confirmation(task.folder, each.stem, pins):
            files[f"pins/{each.stem}.confirmed"] = format_confirmation(listed_by, pins)
    return {FOLDER + name: data for name, data in files.items()}


def carries_its_task(package: Package) -> bool:
    return FOLDER + DEFINITION_FILE in package.names


def load_carried(package: Package, folder: Path) -> Task:
    """Load the task that the ZIP carries. It lives in `folder`, which gets no code."""
    pins = [
        name
        for name in package.names
        if name.rpartition("/")[0] == f"{FOLDER}pins" and name.endswith((".sha256", ".confirmed"))
    ]
    files = {n.removeprefix(FOLDER): package.read(n) for n in (FOLDER + DEFINITION_FILE, *pins)}
    try:
        _require_plain(files[DEFINITION_FILE])
        write_tree(folder, files)
        task = load_folder(package.task_id, folder, is_from_a_zip=True)
        # Reading these now makes a damaged one a fault of the ZIP.
        _ = task.array_pins, task.generated_pins
    except (TaskError, yaml.YAMLError) as error:
        cause = " ".join(str(error).replace(str(folder), FOLDER.rstrip("/")).split())
        raise PackageError(f"the task that the ZIP carries cannot be loaded: {cause}") from None
    return task


def _require_plain(definition: bytes) -> None:
    """Refuse a large definition, and aliases, of which a few can stand for gigabytes."""
    if len(definition) > MAX_DEFINITION_BYTES:
        raise TaskError(f"{FOLDER}{DEFINITION_FILE} is larger than {MAX_DEFINITION_BYTES:,} bytes")
    if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(definition)):
        raise TaskError(f"{FOLDER}{DEFINITION_FILE} has an alias, and beatforge writes none")
