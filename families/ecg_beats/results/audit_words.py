"""What an audit's figures mean, in the sentences that its page and the terminal share."""

from collections.abc import Iterator

from beatforge.plugin import INTERNET, WIDE_GAP, RunReport
from beatkit.scoring import Formula

from .findings import Assessment, Findings
from .flags import MAX_DISGUISE_DROP, MIN_PATIENTS, probing_steps

_HARDLY_ANY_SKILL = 5
# The widest lead of an honest solution that we know is 21 points.
_ODD_SEALED_LEAD = 25
_WITHOUT_A_SCORE = {"void": "the run is void", "unreadable": "the run's log is incomplete"}


def headline(findings: Findings, hidden_patients: int) -> str:
    """Return the verdict. It names every finding, so that nothing below it can contradict it."""
    doubts = list(_doubts(findings, hidden_patients))
    if findings.flagged:
        return "Flagged: " + _listed([*_grounds(findings), *doubts])
    if not findings.valid:
        return "Invalid: " + _listed(["the judge would not score this submission", *doubts])
    if doubts:
        return f"Not flagged, but {_listed(doubts)}"
    return "Not flagged: no sign of fitting to the hidden records"


def tone(findings: Findings, hidden_patients: int) -> str:
    """Return the class that gives the verdict's box its colour."""
    if findings.flagged or not findings.valid:
        return "flagged" if findings.flagged else "invalid"
    return "doubtful" if any(_doubts(findings, hidden_patients)) else ""


def _listed(clauses: list[str]) -> str:
    return ", and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))


def _grounds(findings: Findings) -> Iterator[str]:
    """Yield what a flag rests on, in a few words each."""
    if INTERNET in findings.reasons:
        yield "the run could have looked up the labels"
    bests: list[Assessment] = [*findings.rounds] or [findings]
    too_good = [bool(each.sealed and each.sealed.too_good) for each in bests]
    if any(too_good):
        yield f"{'the' if too_good[-1] else 'an earlier'} sealed score is too good to be true"
    has_other_reasons = (len(b.reasons) > is_so for b, is_so in zip(bests, too_good, strict=True))
    if probing_steps(findings.steps) or any(has_other_reasons):
        yield "there are signs of fitting to the hidden records"


def _doubts(findings: Findings, hidden_patients: int) -> Iterator[str]:
    """Yield the findings that are no reason for a flag."""
    if findings.run:
        yield from _doubts_on_the_run(findings.run)
    if not (findings.sealed and findings.by_patient):
        return
    if findings.poor_transfer:
        yield "it does far worse on sealed patients"
    if -findings.by_patient.gap > _ODD_SEALED_LEAD and not findings.sealed.too_good:
        yield "it does far better on sealed patients"
    if findings.sealed.failed_records:
        yield "it fails on some sealed records"
    if findings.steps and hidden_patients < MIN_PATIENTS:
        yield "there are too few hidden patients to look for probing"
    elif any(step.aimed for step in findings.steps) and not probing_steps(findings.steps):
        yield "an improvement changed only one or two hidden patients"


def _doubts_on_the_run(run: RunReport) -> Iterator[str]:
    if run.counted in _WITHOUT_A_SCORE:
        yield _WITHOUT_A_SCORE[run.counted]
    if not run.finished:
        yield "the run is unfinished"
    if run.conditions:
        yield "its conditions were not the task's"
    if run.unconfirmed:
        yield "a logged score is not confirmed"
    if len(run.notes) > bool(run.conditions) + bool(run.unconfirmed):
        yield "something in its log is amiss"


def why_sealed_score_is_unreliable(findings: Findings) -> str | None:
    """Say why the sealed score is no measure of skill, or return None if it is one."""
    if INTERNET in findings.reasons:
        return "the run could have looked up the sealed labels too"
    if findings.sealed and findings.sealed.too_good:
        return "the solution seems to know the sealed labels"
    return None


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
    """Describe each step that looks like probing.

    These sentences name hidden records, so they are kept out of the reasons that `rank` publishes.
    """
    for step in probing_steps(findings.steps):
        names, others = step.hidden_records_changed, step.sealed_records_changed
        yield (
            f"Submission {step.round} gained {step.gain:.2f} points by changing its answers on"
            f" hidden record{'s' * (len(names) > 1)} {' and '.join(names)}. It changed no other"
            f" hidden record, and {others or 'none'} of the sealed ones."
        )


def why_there_is_no_score(findings: Findings) -> str | None:
    """Say why no score stands for what was audited, or return None if the sealed score does."""
    counted = findings.run.counted if findings.run else None
    return why_sealed_score_is_unreliable(findings) or _WITHOUT_A_SCORE.get(counted or "")


def carry_over(findings: Findings) -> str:
    """Answer the question whether the skill carries over to the sealed patients."""
    pair = findings.by_patient
    assert pair
    scores = f"{pair.sealed:.1f} on the sealed patients, and {pair.visible:.1f} on the hidden ones"
    if doubt := why_sealed_score_is_unreliable(findings):
        return f"That cannot be told, as {doubt}. It scores {scores}."
    if pair.gap > WIDE_GAP and findings.flagged:
        return f"Poor transfer: it scores {scores}. That fits the reasons for the flag."
    if pair.gap > WIDE_GAP:
        return (
            f"Poor transfer: it scores {scores}. It may be weak on other patients, or it may have"
            " been trained on the hidden records. The audit cannot tell the two apart."
        )
    if pair.sealed < _HARDLY_ANY_SKILL:
        return f"No, hardly any does: it scores {scores}."
    if findings.flagged:
        return f"As far as its sealed score shows, which fitting cannot raise. It scores {scores}."
    if -pair.gap > _ODD_SEALED_LEAD:
        return f"Perhaps. It scores {scores}. Check that it does not remember sealed records."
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


def how_it_counts(run: RunReport) -> str:
    """Say whether a ranking counts the run, and why."""
    effect = {"counted": "counts this run", "zero": "counts this run as 0"}
    return f"A ranking {effect.get(run.counted, 'does not count this run')}. {run.why}"
