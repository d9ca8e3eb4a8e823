"""The sealed audit: what a solution does on records that never gave it feedback."""

from dataclasses import replace
from itertools import count

from beatforge.plugin import AuditOutcome, AuditRequest
from beatjudge import Job

from .data import load_data
from .findings import FORMAT_VERSION, Findings, Round, given
from .flags import reasons_for_run


def audit(request: AuditRequest) -> AuditOutcome:
    judge, last = request.judge, request.submissions[-1]
    job = Job(last.path, judge.work, judge.private, judge.limits, judge.mode, judge.hide)
    data = load_data(request, job)
    # Not before: SciPy and Matplotlib take seconds to load, and a wrong source should not wait.
    from . import report
    from .answers import collect, record_count
    from .figures import assess, diagnostics

    # Only the submission that counts gets the noise test, which would double the time.
    plan = [(s, data if s is last else replace(data, noise=None)) for s in request.submissions]
    checkpoints = request.checkpoints if request.is_run else None
    total, done, assessments = sum(record_count(records) for _, records in plan), 0, []
    for submission, records in plan:
        ticks = (request.progress("records", number, total) for number in count(done + 1))
        answers = collect(submission.path, job, records, checkpoints, ticks.__next__)
        done += record_count(records)
        request.progress("records", done, total)
        assessments.append(assess(submission.name, answers, records))

    fields = given(assessments[-1])
    if assessments[-1].valid:
        fields["diagnostics"] = diagnostics(answers, data)
    if request.is_run:
        reasons = reasons_for_run(assessments, data.title)
        rounds = [
            Round.model_validate(
                given(found) | {"seconds": s.seconds, "logged_score": s.logged_score}
            )
            for found, s in zip(assessments, request.submissions, strict=True)
        ]
        fields |= {"flagged": bool(reasons), "reasons": reasons, "rounds": rounds}
    findings = Findings(format_version=FORMAT_VERSION, task_id=request.task.id, **fields)
    html = report.html(request.task, findings, answers, data)
    return AuditOutcome(given(findings), report.summary(findings, data.title), html)
