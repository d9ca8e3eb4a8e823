"""How often `rank` tells two simulated models apart. It needs no records."""

from collections.abc import Iterator
from pathlib import Path

from bench.tables import TableRow
from support.rankings import lead_found_8_times_in_10, percent_told_apart


def measure(source: Path, out: Path) -> Iterator[TableRow]:
    for runs in (2, 3, 5):
        cells = []
        for by_patient in (0, 15):
            cells.append(f"{percent_told_apart(0, runs, by_patient, trials=10_000):.1f}")
            cells.append(f"{lead_found_8_times_in_10(runs, by_patient):.1f}")
        yield TableRow("docs/reference/ranking.md", "How often it errs", str(runs), cells)
