"""The audit in words: one HTML file, and a few lines for the terminal."""

from collections import Counter
from pathlib import Path

import jinja2

from beatforge.plugin import Task

from ..definition import definition_of
from ..roles import Role
from . import flags, pictures
from .answers import Answers
from .data import AuditData
from .findings import Findings

_REASONS_SHOWN = 3


def _headline(findings: Findings) -> str:
    if findings.flagged:
        return "Flagged: there are signs of fitting to the hidden records"
    if not findings.valid:
        return "Invalid: the judge would not score this submission"
    return "Not flagged: no sign of fitting to the hidden records"


def _shown_reasons(findings: Findings) -> list[str]:
    reasons = findings.reasons
    if len(reasons) <= _REASONS_SHOWN + 1:
        return reasons
    # A run's first and last reasons tell most: when it began, and how the winner stands.
    skipped = f"({len(reasons) - _REASONS_SHOWN} more reasons lie between these; see --json.)"
    return [*reasons[: _REASONS_SHOWN - 1], skipped, reasons[-1]]


def summary(findings: Findings, hidden: str) -> str:
    lines = [_headline(findings), *(f"  {reason}" for reason in _shown_reasons(findings))]
    if findings.flagged:
        lines.append("  This is evidence for a person to weigh, not proof.")
    sealed, check, details = findings.sealed, findings.memorisation, findings.diagnostics
    if not (sealed and check and details):
        return "\n".join([*lines, str(findings.summary)])
    lines += [
        f"Visible score  {findings.score:6.2f}  (disguised: {check.disguised_score:.2f})",
        f"Sealed score   {sealed.score:6.2f}  (the same on {hidden}: {check.ds2_nsv_score:.2f})",
    ]
    if sealed.failed_records:
        lines.append(f"It failed on {len(sealed.failed_records)} of the other patients' records.")
    if details.noise_blocked:
        lines.append(f"The noise test is blocked: {details.noise_blocked}")
    return "\n".join(lines)


def _sources(task: Task) -> dict[str, object]:
    used = (*task.databases, *task.audit_databases)
    return {
        "sealed_by_database": Counter(r.database for r in definition_of(task).in_role(Role.SEALED)),
        "credited": list({database.name: database for database in used}.values()),
    }


def html(task: Task, findings: Findings, answers: Answers, data: AuditData) -> str:
    charts: dict[str, object] = {}
    if any(each.valid for each in findings.rounds):
        charts["run"] = pictures.run_chart(findings.rounds)
    if findings.sealed and findings.memorisation and findings.diagnostics:
        noise = findings.diagnostics.noise
        charts["classes"] = pictures.class_chart(findings.memorisation, findings.sealed, data.title)
        charts["noise"] = noise and pictures.noise_chart(findings.score, noise)
        charts["strips"] = [
            *pictures.mistake_strips(data.visible, answers.visible, f"in {data.title}", 3),
            *pictures.mistake_strips(data.sealed, answers.sealed, "in other patients", 1),
        ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    return environment.get_template("report.html.j2").render(
        dict(findings),
        hidden=data.title,
        **_sources(task),
        task=task,
        headline=_headline(findings),
        shown_reasons=_shown_reasons(findings),
        charts=charts,
        flags=flags,
    )
