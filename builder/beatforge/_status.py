"""The outcome of a check, in `verify` and in `doctor`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

Status = Literal["pass", "warning", "fail", "blocked"]
"""The outcome of a check. Only `doctor` gives warnings."""


@dataclass(frozen=True)
class CheckOutcome:
    id: str
    """The ID of the requirement that was checked, such as R01. It is empty for `doctor`."""
    verdict: str
    """The verdict that the check counts for, such as `schema_sample`. It is empty for `doctor`."""
    name: str
    status: Status
    detail: str
    """The evidence for a pass, or the cause and the cure of a failure."""
    test: str = ""
    """What was tried, in a sentence. Empty for `doctor`."""


def outcome(name: str, status: Status, detail: str) -> CheckOutcome:
    return CheckOutcome("", "", name, status, detail)


def worst(statuses: Collection[Status]) -> Status:
    """Return the worst of some statuses. If there are none, nothing was checked: blocked."""
    if "fail" in statuses:
        return "fail"
    return "pass" if statuses and "blocked" not in statuses else "blocked"
