"""The audit in words: one HTML file, and a few lines for the terminal."""

from pathlib import Path

import jinja2

from beatforge.plugin import Task

from . import flags, pictures
from .answers import Answers
from .data import AuditData
from .flags import Findings

_REASONS_SHOWN = 3


def _headline(findings: Findings) -> str:
    if findings["flagged"]:
        return "Flagged: there are signs of fitting to the hidden records"
    if not findings["valid"]:
        return "Invalid: the judge would not score this submission"
    return "Not flagged: no sign of fitting to the hidden records"


def _shown_reasons(findings: Findings) -> list[str]:
    reasons: list[str] = findings["reasons"]
    if len(reasons) <= _REASONS_SHOWN + 1:
        return reasons
    # A run's first and last reasons tell most: when it began, and how the winner stands.
    skipped = f"({len(reasons) - _REASONS_SHOWN} more reasons lie between these; see --json.)"
    return [*reasons[: _REASONS_SHOWN - 1], skipped, reasons[-1]]


def summary(findings: Findings) -> str:
    lines = [_headline(findings), *(f"  {reason}" for reason in _shown_reasons(findings))]
    if findings["flagged"]:
        lines.append("  This is evidence for a person to weigh, not proof.")
    if not findings["valid"]:
        return "\n".join([*lines, findings["summary"]])
    sealed, check = findings["sealed"], findings["memorisation"]
    lines += [
        f"Visible score  {findings['score']:6.2f}  (disguised: {check['disguised_score']:.2f})",
        f"Sealed score   {sealed['score']:6.2f}  (the same on DS2: {check['ds2_nsv_score']:.2f})",
    ]
    if sealed["failed_records"]:
        lines.append(
            f"It failed on {len(sealed['failed_records'])} of the other patients' records."
        )
    if findings["diagnostics"]["noise_blocked"]:
        lines.append(f"The noise test is blocked: {findings['diagnostics']['noise_blocked']}")
    return "\n".join(lines)


def html(task: Task, findings: Findings, answers: Answers, data: AuditData) -> str:
    charts: dict[str, object] = {}
    if any(r["valid"] for r in findings.get("rounds", [])):
        charts["run"] = pictures.run_chart(findings["rounds"])
    if findings["valid"]:
        charts["classes"] = pictures.class_chart(findings)
        charts["noise"] = findings["diagnostics"]["noise"] and pictures.noise_chart(findings)
        charts["strips"] = [
            *pictures.mistake_strips(data.visible, answers.visible, "in DS2", 3),
            *pictures.mistake_strips(data.sealed, answers.sealed, "in other patients", 1),
        ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    return environment.get_template("report.html.j2").render(
        findings,
        task=task,
        headline=_headline(findings),
        shown_reasons=_shown_reasons(findings),
        charts=charts,
        flags=flags,
    )
