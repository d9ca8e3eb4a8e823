"""The tutorial's pictures, from a run of its commands."""

from collections.abc import Iterator
from pathlib import Path

from beatforge._folders import PROJECT
from bench.tables import TableRow
from support import browser, tutorial

_PAGES = {"report": ("mitbih_ecg_cohort-work/report.html", 735), "ranking": ("ranking.html", 470)}


def measure(source: Path, out: Path) -> Iterator[TableRow]:
    # The judge runs a solution as another user, with the copy's own Python.
    out.chmod(0o755)
    print(tutorial.follow(out, source))
    for name, (page, height) in _PAGES.items():
        picture = PROJECT / f"docs/pictures/{name}.png"
        browser.rendered(
            out / "dist" / page, f"--screenshot={picture}", f"--window-size=900,{height}"
        )
    yield from ()
