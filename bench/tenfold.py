"""A task that has every record of the main one ten times."""

from pathlib import Path

import yaml

import beatforge
from beatforge._task.discovery import load_task

COPIES = 10


def write_tenfold_task(task_id: str, source: Path, out: Path) -> tuple[Path, Path]:
    """Return the pinned task's folder, and its source."""
    main = load_task(task_id)
    database, mirror, folder = main.databases[0], out / "source", out / "tasks" / task_id
    mirror.mkdir(parents=True)
    folder.mkdir(parents=True)
    # Copy 3 of record 100 is named 3100. A header names its own .dat, so copy 0 keeps its name.
    for name in database.pins:
        for copy in range(COPIES):
            (mirror / f"{copy or ''}{name}").symlink_to(source / database.path / name)
    written = yaml.safe_load(main.definition_path.read_bytes())
    records = {
        role: {
            database.name: [
                1000 * copy + name
                for copy in range(COPIES)
                for name in written["records"][role][database.name]
            ]
        }
        for role in ("train", "hidden")
    }
    definition = {key: written[key] for key in ("name", "family", "databases")}
    (folder / "task.yaml").write_text(yaml.safe_dump(definition | {"records": records}))
    beatforge.pin(folder, source=mirror)
    return folder, mirror
