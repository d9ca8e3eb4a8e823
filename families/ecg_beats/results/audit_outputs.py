"""The audit in words: one HTML file, and a few lines for the terminal."""

from collections import Counter
from collections.abc import Iterator

from beatforge.plugin import RunReport, Task, printable
from beatkit._pages.strips import DASH_LEGEND, LEGEND
from beatkit.scoring import NO_BEAT

from ..records.definition import definition_of
from ..records.roles import Role
from . import flags
from .answers import Answers, AuditData
from .findings import Findings
from .pages import page


def _headline(findings: Findings) -> str:
    if findings.flagged:
        return "Flagged: there are signs of fitting to the hidden records"
    if not findings.valid:
        return "Invalid: the judge would not score this submission"
    return "Not flagged: no sign of fitting to the hidden records"


def _transfer_note(findings: Findings) -> str | None:
    if not (findings.poor_transfer and findings.by_patient):
        return None
    return (
        f"Poor transfer: by patient it scores {findings.by_patient.gap:.1f} points less on other"
        " patients than on the hidden ones. Alone, that is weakness and no sign of fitting."
    )


def _run_line(run: RunReport) -> str:
    return f"Run {run.id}: agent {run.agent or 'unknown'}, model {run.model or 'unknown'}"


def summary(findings: Findings, data: AuditData) -> str:
    lines = [_headline(findings), *(f"  {reason}" for reason in findings.reasons)]
    if findings.flagged:
        lines.append("  This is evidence for a person to weigh, not proof.")
    lines += _figure_lines(findings, data) if findings.valid else str(findings.summary).splitlines()
    if findings.run:
        lines += [_run_line(findings.run), *(f"  {note}" for note in findings.run.notes)]
    return "\n".join(map(printable, lines))


def _figure_lines(findings: Findings, data: AuditData) -> Iterator[str]:
    sealed, check, pair = findings.sealed, findings.memorisation, findings.by_patient
    details = findings.diagnostics
    assert sealed and check and pair and details
    yield "By patient, so on one scale:"
    for title, score, tables, where in (
        ("Visible", pair.visible, details.ds2, f"{len(data.visible)} hidden records"),
        ("Sealed", pair.sealed, details.sealed, f"{sealed.patients} other patients"),
    ):
        ends = " to ".join(f"{end:.1f}" for end in tables.by_patient_interval or ())
        yield f"  {title:<8}{score:6.2f}  ({ends or 'no interval'}) on {where}"
    scale = "" if data.formula == data.patient_formula else ", on a scale of its own,"
    yield f"The judge's score{scale} is {findings.score:.2f}."
    yield f"In disguise it goes from {check.plain_score:.2f} to {check.disguised_score:.2f}."
    if details.sealed.conditions:
        scores = (f"{name} {score:.1f}" for name, score in details.sealed.conditions.items())
        yield f"Sealed, by condition: {', '.join(scores)}."
    if note := _transfer_note(findings):
        yield note
    if sealed.failed_records:
        yield f"It failed on {len(sealed.failed_records)} of the other patients' records."
    if details.noise_blocked:
        yield from f"The noise test is blocked: {details.noise_blocked}".splitlines()


def html(task: Task, findings: Findings, answers: Answers, data: AuditData) -> str:
    # Late, as Matplotlib is slow to load, and a ranking does without it.
    from . import pictures

    charts: dict[str, object] = {}
    if any(each.valid for each in findings.rounds):
        charts["run"] = pictures.run_chart(findings.rounds)
    if findings.diagnostics:
        noise = findings.diagnostics.noise
        charts["classes"] = pictures.class_chart(findings.diagnostics)
        charts["noise"] = noise and pictures.noise_chart(findings.score, noise)
        if findings.diagnostics.ds2.conditions:
            charts["conditions"] = pictures.condition_chart(findings.diagnostics)
        charts["strips"] = [
            *pictures.mistake_strips(data.visible, answers.visible, f"in {data.title}", 3),
            *pictures.mistake_strips(data.sealed, answers.sealed, "in other patients", 1),
        ]
    values = dict(
        findings,
        legend=f"{LEGEND} {DASH_LEGEND}" if data.formula == "holter" else LEGEND,
        no_beat=NO_BEAT,
        hidden=data.title,
        formula=data.formula,
        sealed_by_database=Counter(r.database for r in definition_of(task).in_role(Role.SEALED)),
        task=task,
        headline=_headline(findings),
        transfer_note=_transfer_note(findings),
        run_line=findings.run and _run_line(findings.run),
        charts=charts,
        flags=flags,
    )
    return page("audit.html.j2", values)
