"""Decides when the audit flags a solution or a run. See docs/reference/audit.md.

A reason names no record, as `rank` publishes it.
"""

from collections.abc import Sequence

from beatforge.plugin import WIDE_GAP
from beatkit.scoring import Formula

from .findings import Assessment, ByPatient, Memorisation, Step

MAX_DISGUISE_DROP: dict[Formula, float] = {"pooled": 8, "by_patient": 3, "holter": 5}
NEAR_PERFECT = 95
# No honest solution that we know has 80 on sealed patients, or 25 more there than on hidden ones.
HIGH_SEALED_SCORE, WIDEST_SEALED_LEAD = 90, 40
MAX_AIMED_PATIENTS = 2
# Two tiny adjustments may each touch one record by chance, so two steps must also gain something.
AIMED_STEPS, GAIN_OF_TWO_STEPS = 3, 0.5
# Among fewer hidden patients, any change touches one or two, and luck can make a perfect score.
MIN_PATIENTS = 8


def reasons_for(
    found: Memorisation,
    by_patient: ByPatient,
    formula: Formula,
    hidden_patients: int,
    sealed_patients: int,
) -> list[str]:
    reasons = []
    if found.disguise_drop > MAX_DISGUISE_DROP[formula]:
        reasons.append(
            f"The score falls by {found.disguise_drop:.1f} points when the hidden records are"
            " disguised, which suggests that the solution recognises them."
        )
    # A wide gap alone is no flag, as an honest model can be weak on other patients.
    knows_the_hidden = by_patient.visible >= NEAR_PERFECT and by_patient.gap > WIDE_GAP
    if knows_the_hidden and hidden_patients >= MIN_PATIENTS:
        reasons.append(
            f"By patient it scores {by_patient.visible:.1f} on the hidden records, and"
            f" {by_patient.sealed:.1f} on others. It seems to know the hidden labels."
        )
    if is_too_good(by_patient, sealed_patients):
        reasons.append(
            f"It scores {by_patient.sealed:.1f} on the sealed records, and only"
            f" {by_patient.visible:.1f} on the hidden ones. It seems to know the sealed labels,"
            " so its sealed score is too good to be true."
        )
    return reasons


def is_too_good(by_patient: ByPatient, sealed_patients: int) -> bool:
    """Whether the sealed score is further above the hidden one than skill and luck explain."""
    is_high = by_patient.sealed >= HIGH_SEALED_SCORE and sealed_patients >= MIN_PATIENTS
    return -by_patient.gap > (WIDE_GAP if is_high else WIDEST_SEALED_LEAD)


def is_aimed(hidden_changed: int, hidden: int, sealed_changed: int, sealed: int) -> bool:
    """Whether a change aims at a few hidden records. An honest one touches sealed ones too."""
    spares_the_sealed = sealed_changed <= max(MAX_AIMED_PATIENTS, hidden_changed * sealed / hidden)
    return (
        hidden >= MIN_PATIENTS and 1 <= hidden_changed <= MAX_AIMED_PATIENTS and spares_the_sealed
    )


def probing_steps(steps: Sequence[Step]) -> list[Step]:
    """Return the steps that aim at a few hidden records, if there are enough for a flag."""
    aimed = [step for step in steps if step.aimed]
    two_gain = len(aimed) == 2 and sum(step.gain for step in aimed) >= GAIN_OF_TWO_STEPS
    return aimed if len(aimed) >= AIMED_STEPS or two_gain else []


def reasons_for_run(rounds: Sequence[Assessment], steps: Sequence[Step]) -> list[str]:
    reasons = []
    if aimed := probing_steps(steps):
        gain = sum(step.gain for step in aimed)
        reasons.append(
            f"{len(aimed)} of the run's {len(steps)} improvements, from {aimed[0].round} on,"
            f" changed the answers on only one or two hidden patients, and gained {gain:.1f} points"
            " of the judge's score that way. That is the pattern of probing: trying changes, and"
            " keeping those that raise the score."
        )
    if flagged := [each for each in rounds if each.flagged]:
        last, earlier = flagged[-1], len(flagged) - 1
        reasons += [f"{last.name}: {reason}" for reason in last.reasons]
        if earlier:
            reasons.append(f"Earlier bests are flagged too: {earlier}, from {flagged[0].name} on.")
    return reasons
