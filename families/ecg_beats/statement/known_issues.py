"""What a reviewer should know of every heartbeat task. See docs/reference/audit.md."""

from ..records.definition import HeartbeatDefinition
from ..records.roles import Role

_PUBLIC_LABELS = """**The labels are public.** A model may remember the hidden records, and an agent
with a network could fetch them. The rules forbid both, but the judge cannot tell."""
_PROBING = """**The score can be probed.** Changes that are aimed at single hidden patients raise it
without any skill. So limit the submissions."""
_AUDIT = """**The audit does not see everything.** `beatforge audit` and `beatforge rank` score a
solution on sealed patients, who gave no feedback, and flag one that recognises hidden records.
They do not flag a model that was trained on the hidden labels, one that knows a record by the
shape of its beats, or probes that are bundled with general changes. The sealed records are public
too. A sealed score that is too good to be true is flagged, but a little remembering is not."""
_NO_AUDIT = """**There is no audit,** as the task has no sealed records."""
_TWO_SCALES = """**The two scores are on different scales.** The judge pools all beats, and counts
four classes. The sealed score weighs each patient alike, and counts two."""


def known_issues(definition: HeartbeatDefinition) -> list[str]:
    is_audited = bool(definition.in_role(Role.SEALED))
    issues = [_PUBLIC_LABELS, _PROBING, _AUDIT if is_audited else _NO_AUDIT]
    issues += [_TWO_SCALES] * (is_audited and definition.formula == "pooled")
    issues += definition.task_job.known_issues
    return [" ".join(issue.split()) for issue in issues]
