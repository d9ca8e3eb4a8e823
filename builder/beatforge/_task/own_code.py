"""Tells whether a ZIP's code is the user's own, which may then run with the user's rights."""

from pathlib import Path

from beatforge._errors import TaskError
from beatforge._files import digest_of, read_tree
from beatforge._package.ledger import SIDES
from beatforge._package.operator_files import reference_solution
from beatforge._package.reader import Package
from beatforge._task.definition import read_fields
from beatforge._task.regenerating import can_regenerate, regenerate
from beatforge._task.shipped import merged, written_files
from beatforge._task.task import Task

# Python imports no such file, and loading one runs nothing.
_PLAIN_DATA = (".npz", ".json", ".csv", ".txt", ".md", ".fingerprints", "/LICENSE")


def is_the_tasks_code(task: Task, package: Package, root: Path) -> bool:
    """Whether all that could run is, byte for byte, what the installed files of `task` would ship.

    `root` holds the unpacked payloads. The ledger is not asked, as a stranger writes that too.
    """
    if task.is_from_a_zip and task.libraries != _usual_libraries(task):
        return False
    try:
        written = {
            f"{side}/{name}": data
            for side in SIDES
            for name, data in merged(written_files(task, side)).items()
        }
        paths = {p.relative_to(root).as_posix(): p for p in root.rglob("*") if p.is_file()}
        if any(name not in paths or paths[name].read_bytes() != written[name] for name in written):
            return False
        if reference_solution(package) != (read_tree(task.oracle) if task.oracle else {}):
            return False
        others = (name for name in paths if name not in written and not name.endswith(_PLAIN_DATA))
        return _are_generated_by(task, {name: digest_of(paths[name]) for name in others})
    except TaskError:
        return False


def _usual_libraries(task: Task) -> object:
    """Return the `libraries` in the family's defaults. A ZIP may not have other packages read."""
    folder = task.family.folder
    return read_fields(folder / "defaults.yaml").get("libraries", []) if folder else []


def _are_generated_by(task: Task, digests: dict[str, str]) -> bool:
    if not digests:
        return True
    # The pins that a ZIP carries cannot vouch for it.
    if task.is_from_a_zip:
        return False
    pins = task.generated_pins or (regenerate(task) if can_regenerate(task) else {})
    sources = {pin for database in task.databases for pin in database.pins.values()}
    return all(
        pins.get(name) == digest or (digest in sources and "/data/" in name)
        for name, digest in digests.items()
    )
