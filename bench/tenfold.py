"""A task that has every training and hidden record of another ten times."""

from itertools import product
from pathlib import Path

import yaml

import beatforge
from beatforge._task.discovery import load_task

COPIES = 10


def write_tenfold_task(task_id: str, source: Path, out: Path) -> tuple[Path, Path]:
    """Return the pinned task's folder, and its source."""
    task = load_task(task_id)
    mirror, folder = out / "source", out / "tasks" / task_id
    folder.mkdir(parents=True)
    # Copy 3 of record 100 is named 3100. A header names its own .dat, so copy 0 keeps its name.
    for database in task.databases:
        (mirror / database.path).mkdir(parents=True)
        for name, copy in product(database.pins, range(COPIES)):
            link = mirror / database.path / f"{copy or ''}{name}"
            link.symlink_to(source / database.path / name)
    written = yaml.safe_load(task.definition_path.read_bytes())
    records = {
        role: {
            database: [1000 * copy + name for copy in range(COPIES) for name in names]
            for database, names in written["records"][role].items()
        }
        for role in ("train", "hidden")
    }
    definition = {key: written[key] for key in ("name", "family", "databases")}
    (folder / "task.yaml").write_text(yaml.safe_dump(definition | {"records": records}))
    beatforge.pin(folder, source=mirror)
    return folder, mirror
