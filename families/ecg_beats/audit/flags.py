"""When the figures are worth a person's attention. docs/audit.md has the calibration."""

from collections.abc import Sequence

from .findings import Assessment, Memorisation

MAX_DISGUISE_DROP = 8
MAX_GAP = 25
# A near-perfect DS2 result leaves little room for a wide gap, so compare the errors too.
MAX_ERROR_RATIO, MIN_GAP_FOR_RATIO = 2.5, 8
MAX_LONE_CLIMB = 12


def reasons_for(found: Memorisation, hidden: str) -> list[str]:
    visible, sealed = found.ds2_nsv_score, found.sealed_score
    reasons = []
    if found.disguise_drop > MAX_DISGUISE_DROP:
        reasons.append(
            f"The score falls by {found.disguise_drop:.1f} points when {hidden} is disguised, which"
            " suggests that the solution recognises its records."
        )
    compared = (
        f"The mean F1 of N, S and V is {visible:.1f} on {hidden} and {sealed:.1f} on other patients"
    )
    if found.gap > MAX_GAP:
        reasons.append(f"{compared}, a wider gap than a change of patients usually makes.")
    elif found.gap > MIN_GAP_FOR_RATIO and 100 - sealed > MAX_ERROR_RATIO * (100 - visible):
        reasons.append(f"{compared}: {hidden} is much nearer to perfect than its skill explains.")
    return reasons


def reasons_for_run(rounds: Sequence[Assessment], hidden: str) -> list[str]:
    """Each round's own reasons, and a climb that other patients do not share."""
    reasons = [f"{each.name}: {reason}" for each in rounds for reason in each.reasons]
    scored = [(each.name, each.memorisation) for each in rounds if each.memorisation]
    for earlier, before in scored[:-1]:
        last, after = scored[-1]
        climb = after.ds2_nsv_score - before.ds2_nsv_score
        shared = after.sealed_score - before.sealed_score
        if climb > MAX_LONE_CLIMB and shared < climb / 4:
            lone_climb = (
                f"From {earlier} to {last} the mean F1 of N, S and V rose by {climb:.1f} on"
                f" {hidden}, and changed by {shared:+.1f} on other patients."
            )
            return [lone_climb, *reasons]
    return reasons
