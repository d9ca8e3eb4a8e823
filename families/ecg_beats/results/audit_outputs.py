"""The audit as one HTML file, and as a few lines for the terminal."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from beatforge.plugin import Task, printable, render_page
from beatkit._pages import CLASS_KEY
from beatkit._pages.strips import legend
from beatkit.holter import CONDITIONS
from beatkit.scoring import NO_BEAT

from ..records.definition import definition_of
from ..records.roles import Role
from . import audit_words as words
from .answers import Answers, AuditData, count_patients
from .findings import Findings
from .pictures import mistake_strips, run_chart


def summary(findings: Findings, data: AuditData) -> str:
    reasons = [*findings.reasons, *words.aimed_steps(findings)]
    if findings.flagged:
        reasons.append("This is evidence for a person to weigh, not proof.")
    elif findings.valid:
        reasons.append(words.why_not_flagged(findings, data.formula, count_patients(data.visible)))
    lines = [
        words.headline(findings, count_patients(data.visible)),
        *(f"  {reason}" for reason in reasons),
    ]
    lines += _figure_lines(findings, data) if findings.valid else str(findings.summary).splitlines()
    if findings.run:
        notes = words.how_it_counts(findings.run), *findings.run.notes
        lines += [words.run_line(findings.run), *(f"  {note}" for note in notes)]
    return "\n".join(map(printable, lines))


def _figure_lines(findings: Findings, data: AuditData) -> Iterator[str]:
    sealed, pair, details = findings.sealed, findings.by_patient, findings.diagnostics
    assert sealed and pair and details
    doubt = words.why_there_is_no_score(findings)
    advice = f"Go by neither score, as {doubt}." if doubt else "Go by the sealed score."
    yield f"{advice} Both weigh each patient alike:"
    for title, score, tables, where in (
        ("Sealed", pair.sealed, details.sealed, f"{sealed.patients} patients who gave no feedback"),
        (
            "Hidden",
            pair.visible,
            details.ds2,
            f"the judge's {count_patients(data.visible)} patients",
        ),
    ):
        ends = " to ".join(f"{end:.1f}" for end in tables.by_patient_interval or ())
        yield f"  {title:<8}{score:6.2f}  ({ends or 'no interval'}) on {where}"
    if data.formula != data.patient_formula:
        yield f"The judge's score, on a scale of its own, is {findings.score:.2f}."
    if details.sealed.conditions:
        scores = (f"{name} {score:.1f}" for name, score in details.sealed.conditions.items())
        yield f"Sealed, by condition: {', '.join(scores)}."
    if findings.poor_transfer:
        yield words.carry_over(findings)
    if sealed.failed_records:
        yield f"It failed on {len(sealed.failed_records)} of the sealed records."
    if details.noise_blocked:
        yield from f"The noise test is blocked: {details.noise_blocked}".splitlines()


def html(task: Task, findings: Findings, answers: Answers, data: AuditData) -> str:
    strips: list[str] = []
    if findings.valid:
        strips += mistake_strips(
            data.visible, answers.visible, data.formula, "in hidden records", 3
        )
        strips += mistake_strips(
            data.sealed, answers.sealed, data.patient_formula, "in sealed records", 1
        )
    has_bests = any(each.valid for each in findings.rounds)
    values = dict(
        findings,
        findings=findings,
        words=words,
        task=task,
        formula=data.formula,
        hidden_patients=count_patients(data.visible),
        sealed_by_database=Counter(r.database for r in definition_of(task).in_role(Role.SEALED)),
        run_chart=run_chart(findings) if has_bests else None,
        strips=strips,
        job=data.job,
        legend=legend(data.job),
        class_key=CLASS_KEY,
        conditions=CONDITIONS,
        no_beat=NO_BEAT,
    )
    return render_page(Path(__file__).with_name("audit.html.j2"), values)
