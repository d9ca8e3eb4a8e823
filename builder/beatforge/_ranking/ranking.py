"""Makes the usual ranking: has the family measure every entrant, and writes up the result."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

from beatforge._ranking import outputs
from beatforge._ranking.comparison import Sample, interval_of
from beatforge._ranking.ranked_runs import Entry, Rules, ranked_run
from beatforge._ranking.rows import row_name, rows_of
from beatforge._runs.outcomes import Baseline, Measurement, Ranking
from beatforge._runs.run import Submission
from beatforge._runs.standing import Entrant, content_of
from beatforge._task.steps import AuditRequest, RankRequest
from beatforge._version import __version__

_FEWEST_PATIENTS_FOR_95_PERCENT = 8


def usual_ranking(request: RankRequest, source: str | None) -> Ranking:
    entries, baselines = _measured(request, source)
    task, judge, starter = request.task, request.judge, request.baselines.get("starter")
    content = content_of(starter, judge.limits) if starter else None
    rules = Rules(judge.limits, judge.recommended_run, content)
    limits = [rules.hours_of(e.run) for e in request.entrants if e.run and e.run.rounds]
    hours = min(max(limits), rules.recommended.hours) if limits else None
    runs = [ranked_run(entry, row_name(entry, entries), rules, hours) for entry in entries]
    patients = next((entry.measurement.patients for entry in entries if entry.measurement), None)
    ranking = Ranking(
        task_id=task.id,
        task_name=task.name,
        patients=patients,
        rows=rows_of(list(zip(entries, runs, strict=True)), patients or 0, hours),
        runs=runs,
        baselines=baselines,
        hours=hours,
        zip_sha256=judge.package.digest(),
        versions=_versions(request.entrants),
        notes=_notes(patients, baselines, binds_its_records="sealed" in judge.package.ledger),
    )
    return replace(
        ranking,
        summary=outputs.as_text(ranking),
        html=outputs.as_html(ranking, task),
        csv=outputs.as_table(ranking),
    )


def _measured(request: RankRequest, source: str | None) -> tuple[list[Entry], list[Baseline]]:
    runnable = [each for each in request.entrants if each.submissions]
    baselines = request.baselines if runnable else {}
    shared = AuditRequest(
        *(request.task, request.judge, source, [], False, request.checkpoints, request.progress),
        sources=request.sources,
    )
    requests = [
        replace(
            shared, submissions=e.submissions, is_run=bool(e.run), run=e.run, standing=e.standing
        )
        for e in runnable
    ]
    requests += [
        replace(shared, submissions=[Submission(name, folder)], is_baseline=True)
        for name, folder in baselines.items()
    ]
    found = iter(request.task.family.measure(requests) if requests else [])
    entries = [Entry.of(e, next(found) if e.submissions else None) for e in request.entrants]
    return entries, [_baseline(name, next(found)) for name in baselines]


def _baseline(name: str, found: Measurement) -> Baseline:
    if not (scores := found.scores[-1]):
        return Baseline(name, None, None)
    sample = Sample([scores.sealed], scores.resampled, found.patients)
    return Baseline(name, scores.sealed, interval_of(sample))


def _notes(
    patients: int | None, baselines: Sequence[Baseline], *, binds_its_records: bool
) -> list[str]:
    notes = []
    if patients == 1:
        notes.append("One sealed patient is too few for an interval, so no rows are told apart.")
    elif patients and patients < _FEWEST_PATIENTS_FOR_95_PERCENT:
        notes.append(f"With only {patients} sealed patients, the intervals are too narrow.")
    notes += [
        f"The {each.name} does not run on this machine, so it has no line. `beatforge install ZIP`"
        " adds the task's packages."
        for each in baselines
        if each.sealed is None
    ]
    if not binds_its_records:
        notes.append("The ZIP is from an earlier beatforge, and does not bind its sealed records.")
    return notes


def _versions(entrants: Sequence[Entrant]) -> dict[str, str]:
    used = [entrant.run.settings for entrant in entrants if entrant.run]
    versions = {"beatforge": __version__}
    installed = f"{version('sforge')}, as installed beside beatforge"
    if sforge := {each.harness_version or installed for each in used if each.harness == "sforge"}:
        versions["sforge"] = " and ".join(sorted(sforge))
    if harbor := {e.harness_version or "of unknown version" for e in used if e.harness == "Harbor"}:
        versions["Harbor"] = " and ".join(sorted(harbor))
    return versions
