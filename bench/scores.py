"""The scores of the reference solutions, and the audit's calibration."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import beatforge
from beatcommon.machine import solutions_at_once
from beatforge._task.discovery import load_task
from bench.tables import TableRow
from support import COHORT, ECG, calibration

TASKS = "docs/reference/tasks.md"
_RUNGS = [*calibration.LADDER, "cnn"]
_WHAT_IT_MEASURES = {
    "correlation": "Rank correlation",
    "distance": "Mean distance",
    "one patient": "The most that one",
    "one patient, to all-N": "The most that they",
    "132 probes": "The starter's gain",
    "360 probes": "Its gain",
}


def remembering(out: Path) -> Callable[[str, Callable[[], object]], object]:
    """Give the measurement its own cache, and return a function that makes each thing once."""
    os.environ["BEATFORGE_CACHE"] = str(out / "cache")
    made: dict[str, object] = {}

    def once(name: str, make: Callable[[], object]) -> object:
        return made[name] if name in made else made.setdefault(name, make())

    return once


def measure(source: Path, out: Path) -> Iterator[TableRow]:
    once = remembering(out)
    benches = {
        task: calibration.Bench(
            beatforge.build(task, source=source, out=out).zip, out, source, once
        )
        for task in (ECG, COHORT)
    }
    main, cohort = benches.values()
    main.solution("naive")

    def audit_gamed(name: str) -> Any:
        on = benches[calibration.GAMED[name][0]]
        return on.audit(on.gamed(name, out / name)[0])

    with ThreadPoolExecutor(solutions_at_once(load_task(ECG).limits)) as pool:
        honest = product([*calibration.HONEST, "cnn"], benches.values())
        list(pool.map(lambda pair: pair[1].honest(pair[0]), honest))
        gamed = dict(zip(calibration.GAMED, pool.map(audit_gamed, calibration.GAMED), strict=True))
    yield from _ladders(main, cohort)
    yield from _audits(main, cohort, gamed)
    yield from _what_the_scores_measure(main, cohort)


def _ladders(main: Any, cohort: Any) -> Iterator[TableRow]:
    for name in _RUNGS:
        for task, on in (("main", main), ("cohort", cohort)):
            found, details = on.honest(name), on.honest(name)["diagnostics"]
            cells = [
                f"**{found['score']:.2f}**",
                "{:.0f} to {:.0f}".format(*details["ds2"]["interval"]),
                *([f"{details['terms']['macro_f1']:.2f}"] if on is main else []),
                f"{found['by_patient']['sealed']:.1f}",
            ]
            yield TableRow(TASKS, f"The {task} task's references", name, cells)
    ec57 = main.honest("de_chazal")["diagnostics"]["ds2"]["ec57"]
    cells = [f"{rate:.1f}" for rates in ec57.values() for rate in rates.values()]
    yield TableRow(TASKS, "de Chazal's classifier beside the paper", "de_chazal", cells)


def _audits(main: Any, cohort: Any, gamed: dict[str, Any]) -> Iterator[TableRow]:
    in_the_audit = partial(TableRow, "docs/reference/audit.md")
    for name in calibration.HONEST:
        cells = []
        for found in (main.honest(name), cohort.honest(name)):
            figures = found["by_patient"]["gap"], found["memorisation"]["disguise_drop"]
            cells += [*(f"{each:z.1f}" for each in figures), calibration.finding(found)]
        yield in_the_audit("Honest solutions", name, cells)
    for name, found in gamed.items():
        scores = (
            found["score"],
            found["by_patient"]["sealed"],
            found["memorisation"]["disguise_drop"],
        )
        cells = [*(f"{each:.1f}" for each in scores), calibration.finding(found)]
        yield in_the_audit("Gamed solutions", name, cells)
    for limit, gains in calibration.gains_within_limits(main).items():
        yield in_the_audit("Submission limits", str(limit), [f"{gain:.1f}" for gain in gains])
    for name, percent in calibration.coverage_of_the_intervals(main).items():
        yield TableRow("docs/reference/ranking.md", "Coverage", name, [f"{percent:.1f}"])


def _what_the_scores_measure(main: Any, cohort: Any) -> Iterator[TableRow]:
    columns = [calibration.what_the_score_measures(on, cohort) for on in (main, cohort)]
    for key, start in _WHAT_IT_MEASURES.items():
        cells = [f"{column[key]:.{2 if key == 'correlation' else 1}f}" for column in columns]
        yield TableRow(TASKS, "What it measures", start, cells)
