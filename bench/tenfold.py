"""A task that has every training and hidden record of another ten times."""

from itertools import product
from pathlib import Path

import yaml

import beatforge
from beatforge._task.discovery import load_task

# The copies are not the published files, so their databases may not have the published names.
_PREFIX = "copied_"


def write_tenfold_task(
    task_id: str, source: Path, out: Path, copies: int = 10
) -> tuple[Path, Path]:
    """Return the pinned task's folder, and its source."""
    task = load_task(task_id)
    mirror, folder = out / "source", out / "tasks" / task_id
    folder.mkdir(parents=True)
    # Copy 3 of record 100 is named 3100. A header names its own .dat, so copy 0 keeps its name.
    for database in task.databases:
        (links := mirror / f"{_PREFIX}{database.path}").mkdir(parents=True)
        for name, copy in product(database.pins, range(copies)):
            (links / f"{copy or ''}{name}").symlink_to(source / database.path / name)
    written = yaml.safe_load(task.definition_path.read_bytes())
    records = {
        role: {
            _PREFIX + database: [1000 * copy + name for copy in range(copies) for name in names]
            for database, names in written["records"][role].items()
        }
        for role in ("train", "hidden")
    }
    used = {name for by_database in records.values() for name in by_database}
    renamed = (each | {"name": _PREFIX + each["name"]} for each in written["databases"])
    definition = {
        "name": written["name"],
        "family": written["family"],
        "databases": [each for each in renamed if each["name"] in used],
        "records": records,
    }
    (folder / "task.yaml").write_text(yaml.safe_dump(definition))
    beatforge.pin(folder, source=mirror)
    return folder, mirror
