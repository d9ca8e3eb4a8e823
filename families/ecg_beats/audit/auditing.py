"""The audit of one submission, or of a run's best ones."""

from beatforge.plugin import AuditOutcome, AuditRequest, report_on

from .data import load_data, load_noise
from .findings import FORMAT_VERSION, Findings, Round, given
from .flags import reasons_for_run


def audit(request: AuditRequest) -> AuditOutcome:
    data = load_data(request)
    noise, noise_blocked = load_noise(request)
    # Not before: SciPy and Matplotlib take seconds to load, and a wrong source should not wait.
    from . import report
    from .answers import Collector
    from .figures import assess, diagnostics
    from .steps import steps_of

    *earlier, last = submissions = request.submissions
    collector = Collector(data, request.checkpoints, request.progress)
    collector.expect(len(submissions), noisy=noise is not None)
    # Only the submission that counts gets the noise test, which would double the time.
    answers = [*(collector.collect(s.path) for s in earlier), collector.collect(last.path, noise)]
    assessments = [assess(s.name, each, data) for s, each in zip(submissions, answers, strict=True)]

    fields = given(assessments[-1])
    if assessments[-1].valid:
        fields["diagnostics"] = diagnostics(answers[-1], data, noise_blocked)
    if request.run:
        steps = steps_of(assessments, answers, data)
        reasons = reasons_for_run(assessments, steps)
        fields |= {
            "flagged": bool(reasons),
            "reasons": reasons,
            "steps": steps,
            "rounds": [
                Round(**given(found), seconds=each.seconds, logged_score=each.logged_score)
                for found, each in zip(assessments, submissions, strict=True)
            ],
            "run": report_on(request.run, {a.name: a.score for a in assessments}, data.job.limits),
        }
    findings = Findings(format_version=FORMAT_VERSION, task_id=request.task.id, **fields)
    return AuditOutcome(
        given(findings),
        report.summary(findings, data),
        report.html(request.task, findings, answers[-1], data),
        findings.by_patient.sealed if findings.by_patient else None,
    )
