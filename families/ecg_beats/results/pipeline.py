"""Load the records, collect the answers, assess them, and write an audit or a ranking."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import beatforge
from beatforge.plugin import (
    AuditOutcome,
    AuditRequest,
    Baseline,
    Entrant,
    Measurement,
    PatientScores,
    Ranking,
    RankRequest,
    Resampled,
    Submission,
    content_of,
    reasons_in_the_log,
    report_on,
)
from beatjudge import JudgeError
from beatkit.tally import Tally

from ..records.noise import NOISE
from . import audit_outputs, ranking_outputs
from .answers import AuditData, tally_of
from .assess import assess
from .collect import Collector
from .comparison import Sample, interval_of
from .data import load_data, load_noise
from .diagnostics import diagnostics
from .findings import FORMAT_VERSION, Findings, Round, as_json
from .ranked_runs import Terms, measurement_of
from .ranking import ranking_of


def audit(request: AuditRequest) -> AuditOutcome:
    task, judge, submissions = request.task, request.judge, request.submissions
    data, no_noise = load_data(task, judge, request.sources), request.missing.get(NOISE.name)
    # A Holter task's conditions are its noise test.
    is_tested_in_noise = not no_noise and data.formula != "holter"
    noise = load_noise(request.sources[NOISE.name]) if is_tested_in_noise else None
    collector = Collector(judge, data, request.checkpoints, request.progress)
    answers = collector.one_by_one([each.path for each in submissions], noise)
    assessed = assess(submissions, answers, data, is_run=request.is_run)
    *_, last = assessments = assessed.assessments
    fields = as_json(last)
    reasons = reasons_in_the_log(request.run) + assessed.reasons
    fields.update(flagged=bool(reasons), reasons=reasons)
    if last.valid:
        fields["diagnostics"] = diagnostics(answers[-1], data, no_noise)
    if request.run:
        fields["steps"] = assessed.steps
        fields["rounds"] = [
            Round(**as_json(found), seconds=each.seconds, logged_score=each.logged_score)
            for found, each in zip(assessments, submissions, strict=True)
        ]
        rescored = {each.name: each.score for each in assessments}
        fields["run"] = report_on(request.run, rescored, judge.limits, judge.recommended_run)
    findings = Findings(format_version=FORMAT_VERSION, task_id=task.id, **fields)
    return AuditOutcome(
        as_json(findings),
        audit_outputs.summary(findings, data),
        audit_outputs.html(task, findings, answers[-1], data),
        findings.by_patient.sealed if findings.by_patient else None,
    )


def rank(request: RankRequest) -> Ranking:
    if not (runnable := [entrant for entrant in request.entrants if entrant.submissions]):
        return written_ranking(request, [])
    data = load_data(request.task, request.judge, request.sources)
    collector = Collector(request.judge, data, request.checkpoints, request.progress)
    measurements = _measured(runnable, collector, data)
    baselines = [_baseline(*each, collector, data) for each in request.baselines.items()]
    return written_ranking(request, measurements, baselines)


def patient_scores(request: RankRequest) -> dict[str, PatientScores]:
    data = load_data(request.task, request.judge, request.sources)
    collector = Collector(request.judge, data, request.checkpoints, request.progress)
    answers = collector.side_by_side(list(request.baselines.values()))
    return {
        name: PatientScores(
            _resampled(tally_of(data.visible, answers[path].visible, data.formula)),
            _resampled(tally_of(data.sealed, answers[path].sealed, data.patient_formula)),
        )
        for name, path in request.baselines.items()
        if not answers[path].invalid
    }


def _resampled(tally: Tally) -> Resampled:
    return Resampled(tally.score().score, tally.resampled(), len(tally.by_patient))


def _measured(
    entrants: Sequence[Entrant], collector: Collector, data: AuditData
) -> list[Measurement]:
    paths = dict.fromkeys(each.path for entrant in entrants for each in entrant.submissions)
    answers = collector.side_by_side(list(paths))
    measurements = []
    for entrant in entrants:
        own = [answers[each.path] for each in entrant.submissions]
        assessed = assess(entrant.submissions, own, data, is_run=bool(entrant.run))
        measurements.append(measurement_of(assessed, data))
    return measurements


def _baseline(name: str, folder: Path, collector: Collector, data: AuditData) -> Baseline:
    # A reference may need a package that none of the ranked solutions does.
    with suppress(JudgeError):
        (found,) = _measured([Entrant(folder, name, [Submission(name, folder)])], collector, data)
        if scores := found.scores[-1]:
            sample = Sample([scores.sealed], scores.resampled, found.patients)
            return Baseline(name, scores.sealed, interval_of(sample))
    return Baseline(name, None, None)


def written_ranking(
    request: RankRequest, measurements: Sequence[Measurement], baselines: Sequence[Baseline] = ()
) -> Ranking:
    task, judge, starter = request.task, request.judge, request.baselines.get("starter")
    content = content_of(starter, judge.limits) if starter else None
    terms = Terms(judge.limits, judge.recommended_run, content)
    ranking = ranking_of(task, request.entrants, measurements, terms)
    notes = [
        f"The {each.name} does not run on this machine, so it has no line. `beatforge install ZIP`"
        " adds the task's packages."
        for each in baselines
        if each.sealed is None
    ]
    if "sealed" not in judge.package.ledger:
        notes.append("The ZIP is from an earlier beatforge, and does not bind its sealed records.")
    ranking = replace(
        ranking,
        baselines=list(baselines),
        zip_sha256=judge.package.digest(),
        versions=_versions(request.entrants),
        notes=ranking.notes + notes,
    )
    return replace(
        ranking,
        summary=ranking_outputs.as_text(ranking),
        html=ranking_outputs.as_html(ranking, task.attributions),
        csv=ranking_outputs.as_csv(ranking),
    )


def _versions(entrants: Sequence[Entrant]) -> dict[str, str]:
    used = [entrant.run.settings for entrant in entrants if entrant.run]
    versions = {"beatforge": beatforge.__version__}
    installed = f"{version('sforge')}, as installed beside beatforge"
    if sforge := {each.harness_version or installed for each in used if each.harness == "sforge"}:
        versions["sforge"] = " and ".join(sorted(sforge))
    if harbor := {e.harness_version or "of unknown version" for e in used if e.harness == "Harbor"}:
        versions["Harbor"] = " and ".join(sorted(harbor))
    return versions
