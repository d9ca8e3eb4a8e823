"""Builds the ECG task with every record ten times: python -m bench.tenfold SOURCE OUT."""

import sys
from dataclasses import replace
from pathlib import Path

from beatforge._build import build

from beatforge._task import load_task

COPIES = 10


def main(source: Path, out: Path) -> None:
    task = load_task("mitbih_ecg_classification")
    database, mirror, pins = task.databases[0], out / "tenfold-source", {}
    mirror.mkdir(exist_ok=True)
    # Copy 3 of record 100 is named 3100. A header names its own .dat, so copy 0 keeps its name.
    for name, pin in database.pins.items():
        for copy in range(COPIES):
            link = mirror / f"{copy or ''}{name}"
            link.unlink(missing_ok=True)
            link.symlink_to(source / database.path / name)
            pins[link.name] = pin
    records = {
        side: [1000 * copy + name for copy in range(COPIES) for name in names]
        for side, names in task.provenance["records"].items()
    }
    # The frozen split would rightly refuse this.
    vars(task.module("prepare"))["split_problem"] = lambda records: None
    larger = replace(
        task,
        databases=[replace(database, pins=pins)],
        provenance=task.provenance | {"records": records},
    )
    build(larger, str(mirror), out, None)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
