"""What an audit's figures mean, in the sentences that its page and the terminal share."""

from collections.abc import Iterator

from beatforge.plugin import RunReport
from beatkit.scoring import Formula

from .findings import ByPatient, Findings
from .flags import MAX_DISGUISE_DROP, MIN_PATIENTS, WIDE_GAP, probing_steps, reasons_for_run

_HARDLY_ANY_SKILL = 5


def headline(findings: Findings) -> str:
    if findings.flagged and findings.run and not reasons_for_run(findings.rounds, findings.steps):
        return "Flagged: the run could have looked up the hidden labels"
    if findings.flagged:
        return "Flagged: there are signs of fitting to the hidden records"
    if not findings.valid:
        return "Invalid: the judge would not score this submission"
    if findings.poor_transfer:
        return "Not flagged, but it does far worse on sealed patients"
    return "Not flagged: no sign of fitting to the hidden records"


def why_not_flagged(findings: Findings, formula: Formula, hidden_patients: int) -> str:
    assert findings.memorisation
    drop, limit = findings.memorisation.disguise_drop, MAX_DISGUISE_DROP[formula]
    change = f"loses {drop:.1f} points" if round(drop, 1) > 0 else "loses nothing"
    reason = (
        f"When the hidden records are disguised, it {change}. A loss of more than {limit:g} would"
        " suggest that it recognises them."
    )
    if not findings.steps:
        return reason
    if hidden_patients < MIN_PATIENTS:
        return f"{reason} There are too few hidden patients to look for probing."
    aimed = sum(step.aimed for step in findings.steps)
    return (
        f"{reason} Of the run's {len(findings.steps)} improvements, {aimed or 'none'} changed the"
        " answers for only one or two hidden patients while sparing the sealed ones."
    ) + " That is too little for a flag." * bool(aimed)


def aimed_steps(findings: Findings) -> Iterator[str]:
    """They name records, so they are not among the reasons, which `rank` publishes."""
    for step in probing_steps(findings.steps):
        names, others = step.hidden_records_changed, step.sealed_records_changed
        yield (
            f"Submission {step.round} gained {step.gain:.2f} points by changing its answers on"
            f" hidden record{'s' * (len(names) > 1)} {' and '.join(names)}. It changed no other"
            f" hidden record, and {others or 'none'} of the sealed ones."
        )


def carry_over(pair: ByPatient, *, is_flagged: bool = False) -> str:
    """The answer to: does the skill carry over?"""
    scores = f"{pair.sealed:.1f} on the sealed patients, and {pair.visible:.1f} on the hidden ones"
    if pair.gap > WIDE_GAP:
        return (
            f"Poor transfer: it scores {scores}. It may be weak on other patients, or it may have"
            " been trained on the hidden records. The audit cannot tell the two apart."
        )
    if pair.sealed < _HARDLY_ANY_SKILL:
        return f"No, hardly any does: it scores {scores}."
    if is_flagged:
        return f"As far as its sealed score shows, which fitting cannot raise. It scores {scores}."
    if pair.gap < -WIDE_GAP:
        return f"Yes. It scores {scores}, so the sealed patients suit it better."
    if pair.sealed < pair.visible / 2:
        return f"Only in part: it scores {scores}."
    return f"Yes. It scores {scores}. A gap of up to {WIDE_GAP} points is usual."


def course_of_the_run(findings: Findings) -> str:
    scored = [(each.score, each.by_patient.sealed) for each in findings.rounds if each.by_patient]
    if len(scored) < 2:
        return ""
    (judged_first, sealed_first), (judged_last, sealed_last) = scored[0], scored[-1]
    return (
        f"Over the run, the judge's score went from {judged_first:.1f} to {judged_last:.1f}, and"
        f" the sealed score from {sealed_first:.1f} to {sealed_last:.1f}."
    )


def run_line(run: RunReport) -> str:
    return f"Run {run.id}: agent {run.agent or 'unknown'}, model {run.model or 'unknown'}"
