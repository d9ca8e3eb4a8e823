"""When the figures are worth a person's attention. docs/audit.md has the calibration."""

from typing import Any

MAX_DISGUISE_DROP = 8
MAX_GAP = 25
# A near-perfect DS2 result leaves little room for a wide gap, so compare the errors too.
MAX_ERROR_RATIO, MIN_GAP_FOR_RATIO = 2.5, 8
MAX_LONE_CLIMB = 12

Findings = dict[str, Any]


def reasons_for(memorisation: Findings) -> list[str]:
    drop, gap = memorisation["disguise_drop"], memorisation["gap"]
    on_ds2, sealed = memorisation["ds2_nsv_score"], memorisation["sealed_score"]
    reasons = []
    if drop > MAX_DISGUISE_DROP:
        reasons.append(
            f"The score falls by {drop:.1f} points when the DS2 records are disguised, which"
            " suggests that the solution recognises them."
        )
    compared = (
        f"The mean F1 of N, S and V is {on_ds2:.1f} on DS2 and {sealed:.1f} on other patients"
    )
    if gap > MAX_GAP:
        reasons.append(f"{compared}, a wider gap than a change of patients usually makes.")
    elif gap > MIN_GAP_FOR_RATIO and 100 - sealed > MAX_ERROR_RATIO * (100 - on_ds2):
        reasons.append(f"{compared}: DS2 is much nearer to perfect than its skill explains.")
    return reasons


def reasons_for_run(rounds: list[Findings]) -> list[str]:
    """Each round's own reasons, and a climb on DS2 that other patients do not share."""
    reasons = [f"{r['name']}: {reason}" for r in rounds for reason in r["reasons"]]
    scored = [r for r in rounds if r["valid"]]
    for earlier in scored[:-1]:
        before, after = earlier["memorisation"], scored[-1]["memorisation"]
        climb = after["ds2_nsv_score"] - before["ds2_nsv_score"]
        shared = after["sealed_score"] - before["sealed_score"]
        if climb > MAX_LONE_CLIMB and shared < climb / 4:
            lone_climb = (
                f"From {earlier['name']} to {scored[-1]['name']} the mean F1 of N, S and V rose by"
                f" {climb:.1f} on DS2, and changed by {shared:+.1f} on other patients."
            )
            return [lone_climb, *reasons]
    return reasons
