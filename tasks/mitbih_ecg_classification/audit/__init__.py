"""The sealed audit: what a solution does on records that never gave it feedback."""

from dataclasses import replace

from tqdm import tqdm

from beatforge.plugin import AuditOutcome, AuditRequest
from beatjudge import Job

from ..evaluator.session import hidden_record_files
from . import report
from .answers import collect, record_count
from .data import load_data
from .findings import diagnostics, verdict
from .flags import reasons_for_run

FORMAT_VERSION = 1


def audit(request: AuditRequest) -> AuditOutcome:
    judge, last = request.judge, request.submissions[-1]
    job = Job(last.path, judge.work, judge.private, judge.limits, judge.mode, judge.hide)
    data = load_data(request.task, hidden_record_files(job), request.source)
    # Only the submission that counts gets the noise test, which would double the time.
    plan = [(s, data if s is last else replace(data, noise=None)) for s in request.submissions]
    checkpoints = request.checkpoints if request.is_run else None
    rounds = []
    with tqdm(total=sum(record_count(d) for _, d in plan), unit="record", disable=None) as bar:
        for number, (submission, records) in enumerate(plan, 1):
            bar.set_description(f"submission {number} of {len(plan)}")
            done = bar.n + record_count(records)
            answers = collect(submission.path, job, records, checkpoints, bar.update)
            bar.update(done - bar.n)
            rounds.append(verdict(submission.name, answers, records))

    findings = {"format_version": FORMAT_VERSION, "task_id": request.task.id, **rounds[-1]}
    if findings["valid"]:
        findings["diagnostics"] = diagnostics(answers, data)
    if request.is_run:
        reasons = reasons_for_run(rounds)
        findings |= {
            "flagged": bool(reasons),
            "reasons": reasons,
            "rounds": [
                found | {"seconds": submission.seconds, "logged_score": submission.logged_score}
                for found, submission in zip(rounds, request.submissions, strict=True)
            ],
        }
    html = report.html(request.task, findings, answers, data)
    return AuditOutcome(findings, report.summary(findings), html)
