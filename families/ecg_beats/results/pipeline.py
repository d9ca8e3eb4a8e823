"""Loads the records, collects the answers and assesses them: for an audit, a ranking or a card."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from beatforge.plugin import (
    AuditOutcome,
    AuditRequest,
    Measurement,
    PatientScores,
    RankRequest,
    Resampled,
    Scores,
    reasons_in_the_log,
    report_on,
)
from beatjudge import JudgeError
from beatkit.tally import Tally

from ..records.noise import NOISE
from .answers import AuditData, count_patients, tally_of
from .assess import RunAssessment, assess
from .collect import Collector
from .data import load_data, load_noise
from .findings import FORMAT_VERSION, Assessment, Findings, Round, as_json


def audit(request: AuditRequest) -> AuditOutcome:
    # These imports are late, as a ranking needs neither.
    from . import audit_outputs
    from .diagnostics import diagnostics

    task, judge, submissions = request.task, request.judge, request.submissions
    data, no_noise = load_data(task, judge, request.sources), request.missing.get(NOISE.name)
    # Where the job adds noise, its conditions are the noise test.
    is_tested_in_noise = not (no_noise or data.job.adds_noise)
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
    if request.run and request.standing:
        fields["steps"] = assessed.steps
        fields["rounds"] = [
            Round(**as_json(found), seconds=each.seconds, logged_score=each.logged_score)
            for found, each in zip(assessments, submissions, strict=True)
        ]
        standing = request.standing.after_the_rerun(measurement_of(assessed, data))
        rescored = {each.name: each.score for each in assessments}
        fields["run"] = report_on(request.run, standing, rescored, judge.limits)
    findings = Findings(format_version=FORMAT_VERSION, task_id=task.id, **fields)
    return AuditOutcome(
        as_json(findings),
        audit_outputs.summary(findings, data),
        audit_outputs.html(task, findings, answers[-1], data),
        findings.by_patient.sealed if findings.by_patient else None,
    )


def measure(requests: Sequence[AuditRequest]) -> list[Measurement]:
    first = requests[0]
    data = load_data(first.task, first.judge, first.sources)
    collector = Collector(first.judge, data, first.checkpoints, first.progress)
    ranked = (each.path for r in requests if not r.is_baseline for each in r.submissions)
    answers = collector.side_by_side(list(dict.fromkeys(ranked)))

    def measured(request: AuditRequest) -> Measurement:
        paths = [each.path for each in request.submissions]
        try:
            own = (
                collector.one_by_one(paths) if request.is_baseline else [answers[p] for p in paths]
            )
        except JudgeError as error:
            # A reference may need a package that none of the ranked solutions does.
            return Measurement([None], [], str(error), count_patients(data.sealed))
        return measurement_of(assess(request.submissions, own, data, is_run=request.is_run), data)

    return list(map(measured, requests))


def measurement_of(assessed: RunAssessment, data: AuditData) -> Measurement:
    answers, scores = assessed.last_answers, list(map(_scores, assessed.assessments))
    if last := scores[-1]:
        resampled = tally_of(data.sealed, answers.sealed, data.patient_formula).resampled()
        scores[-1] = replace(last, resampled=resampled)
    patients = count_patients(data.sealed)
    return Measurement(scores, assessed.reasons, answers.invalid, patients, answers.ran_out_of_time)


def _scores(found: Assessment) -> Scores | None:
    if not (found.by_patient and found.sealed):
        return None
    return Scores(
        visible=found.score,
        visible_as_sealed=found.by_patient.visible,
        sealed=found.by_patient.sealed,
        resampled=np.empty(0),
        failed_records=len(found.sealed.failed_records),
    )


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
