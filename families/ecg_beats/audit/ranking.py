"""Measures many runs for `rank`, on all cores."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from beatforge.plugin import AuditRequest, Measurement, Scores
from beatjudge import Limits

from .answers import Answers, Collector
from .data import AuditData, load_data
from .figures import assess, confusions
from .findings import Assessment
from .flags import reasons_for_run
from .statistics import by_patient_resampled
from .steps import steps_of


def measure(requests: Sequence[AuditRequest]) -> list[Measurement]:
    first = requests[0]
    data = load_data(first)
    paths = list(dict.fromkeys(each.path for request in requests for each in request.submissions))
    answers = _collect_all(
        Collector(data, first.checkpoints, first.progress), paths, data.job.limits
    )
    return [_measurement(request, answers, data) for request in requests]


def _workers(limits: Limits) -> int:
    """One solution for each core, as most use one, but only as many as the memory holds."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 1_000_000
    return max(1, min(cores or 1, memory_mb // limits.memory_mb))


def _collect_all(collector: Collector, paths: list[Path], limits: Limits) -> dict[Path, Answers]:
    collector.expect(len(paths))
    workers = min(_workers(limits), len(paths))
    with ThreadPoolExecutor(workers) as pool:
        try:
            answers = dict(zip(paths, pool.map(collector.collect, paths), strict=True))
        except BaseException:
            collector.switch.turn_off()
            raise
    # The time limit is meant for a solution that has its cores to itself.
    crowded = [path for path in paths if answers[path].ran_out_of_time and workers > 1]
    collector.expect(len(crowded))
    return answers | {path: collector.collect(path) for path in crowded}


def _measurement(
    request: AuditRequest, by_path: dict[Path, Answers], data: AuditData
) -> Measurement:
    answers = [by_path[each.path] for each in request.submissions]
    found = [
        assess(s.name, each, data) for s, each in zip(request.submissions, answers, strict=True)
    ]
    steps = steps_of(found, answers, data)
    return Measurement(
        scores=[_scores(*pair, data) for pair in zip(found, answers, strict=True)],
        reasons=reasons_for_run(found, steps) if request.run else found[-1].reasons,
        invalid=answers[-1].invalid,
        patients=len(data.sealed),
    )


def _scores(found: Assessment, answers: Answers, data: AuditData) -> Scores | None:
    if not (found.by_patient and found.sealed):
        return None
    return Scores(
        visible=found.score,
        visible_as_sealed=found.by_patient.visible,
        sealed=found.by_patient.sealed,
        resampled=by_patient_resampled(confusions(data.sealed, answers.sealed)),
        failed_records=len(found.sealed.failed_records),
    )
