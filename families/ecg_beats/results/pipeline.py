"""Load the records, collect the answers, assess them, and write an audit or a ranking."""

from collections.abc import Sequence
from dataclasses import replace

from beatforge.plugin import (
    AuditOutcome,
    AuditRequest,
    Measurement,
    Ranking,
    RankRequest,
    report_on,
)

from ..records.noise import NOISE
from . import audit_outputs, ranking_outputs
from .assess import assess
from .collect import Collector
from .data import load_data, load_noise
from .diagnostics import diagnostics
from .findings import FORMAT_VERSION, Findings, Round, as_json
from .ranking import measurement_of, ranking_of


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
    fields.update(flagged=bool(assessed.reasons), reasons=assessed.reasons)
    if last.valid:
        fields["diagnostics"] = diagnostics(answers[-1], data, no_noise)
    if request.run:
        fields["steps"] = assessed.steps
        fields["rounds"] = [
            Round(**as_json(found), seconds=each.seconds, logged_score=each.logged_score)
            for found, each in zip(assessments, submissions, strict=True)
        ]
        fields["run"] = report_on(request.run, {a.name: a.score for a in assessments}, judge.limits)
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
    paths = dict.fromkeys(each.path for entrant in runnable for each in entrant.submissions)
    answers = collector.side_by_side(list(paths))
    measurements = []
    for entrant in runnable:
        own = [answers[each.path] for each in entrant.submissions]
        assessed = assess(entrant.submissions, own, data, is_run=bool(entrant.run))
        measurements.append(measurement_of(assessed, data))
    return written_ranking(request, measurements)


def written_ranking(request: RankRequest, measurements: Sequence[Measurement]) -> Ranking:
    ranking = ranking_of(request.task, request.entrants, measurements, request.judge.limits)
    return replace(
        ranking,
        summary=ranking_outputs.as_text(ranking),
        html=ranking_outputs.as_html(ranking, request.task.attributions),
        csv=ranking_outputs.as_csv(ranking),
    )
