"""The Holter task's ladder, its ablations, and the calibration of its audit."""

from collections.abc import Iterator
from pathlib import Path

import beatforge
from bench.scores import remembering
from bench.tables import TableRow
from support import HOLTER
from support.calibration import finding
from support.holter_calibration import ABLATIONS, GAMED, HONEST, HolterBench

PAGE = "docs/reference/tasks.md"


def measure(source: Path, out: Path) -> Iterator[TableRow]:
    package = beatforge.build(HOLTER, source=source, out=out).zip
    on = HolterBench(package, out, source, remembering(out))
    for name in HONEST:
        found, hidden = on.honest(name), on.honest(name)["diagnostics"]["ds2"]
        cells = [
            f"**{found['score']:.2f}**",
            "{:.0f} to {:.0f}".format(*hidden["interval"]),
            *(f"{hidden['conditions'][each]:.0f}" for each in ("clean", "heavy_motion")),
            f"{found['by_patient']['sealed']:.1f}",
        ]
        yield TableRow(PAGE, "The Holter task's references", name, cells)
    for name in ABLATIONS:
        score, points, (low, high) = on.worth(name)
        cells = [f"{score:.1f}", f"{points:.1f}", f"{low:.1f} to {high:.1f}"]
        yield TableRow(PAGE, "What each mechanism is worth", name, cells)
    audits = {name: on.honest(name) for name in HONEST[1:]}
    audits |= {name: on.audit(on.gamed(name, out / name)[0]) for name in GAMED}
    for name, found in audits.items():
        figures = found["score"], found["memorisation"]["disguise_drop"]
        cells = [*(f"{each:z.1f}" for each in figures), finding(found)]
        yield TableRow("docs/reference/audit.md", "On the Holter task", name, cells)
    for name, figures in on.collecting().items():
        cells = [f"{x:z.1f}" for x in figures]
        yield TableRow(PAGE, "Collecting the noise gains nothing", name, cells)
