"""Writes figures into the docs' tables. The words in a table stay the docs' own."""

import re
from dataclasses import dataclass
from pathlib import Path

from beatcommon.scratch import write_atomically


@dataclass(frozen=True)
class TableRow:
    page: str
    heading: str
    """The heading above the table that has this row."""
    start: str
    """The start of the row's first cell, without backticks. A cell that equals it is preferred."""
    cells: list[str]
    """The new values of the row's last cells."""


def write_row(project: Path, row: TableRow) -> None:
    path = project / row.page
    above, heading, below = path.read_text("utf-8").partition(f"# {row.heading}\n")
    table = re.search(r"(?m)(^\|.*\n)+", below)
    lines = table[0].splitlines()[2:] if table else []
    for line in sorted(lines, key=lambda line: f"| {row.start} |" not in line.replace("`", "")):
        cells = line.removeprefix("| ").removesuffix(" |").split(" | ")
        if cells[0].replace("`", "").startswith(row.start) and len(cells) > len(row.cells):
            changed = f"| {' | '.join([*cells[: -len(row.cells)], *row.cells])} |"
            write_atomically(path, (above + heading + below.replace(line, changed, 1)).encode())
            return
    raise SystemExit(f"{row.page} needs a row for {row.start!r} below {row.heading!r}. Add it.")
