"""A task's own `checks.py`: the list `CHECKS`, and perhaps the function `secrets`."""

from collections.abc import Callable
from typing import Any, cast

from beatforge._errors import TaskError
from beatforge._package.ledger import OwnCheck
from beatforge._task.checks import Check, Requirement, Secrets, Verdict
from beatforge._task.inspection import Inspection
from beatforge._task.modules import holds_module
from beatforge._task.task import Task


def own_checks(task: Task) -> list[Check]:
    """Load the task's checks. One that would not run, or count for no verdict, is an error."""
    if not holds_module(task.folder, "checks"):
        if task.family.folder and (stray := sorted(task.folder.glob("[!.]*.py"))):
            raise TaskError(f"{stray[0]} would not run. A task's own checks belong in checks.py.")
        return []
    checks, file = vars(task.module("checks")).get("CHECKS"), checks_file(task)
    if not isinstance(checks, list | tuple) or not all(isinstance(c, Check) for c in checks):
        raise TaskError(f"{file} must define CHECKS, as a list of Check")
    for check in checks:
        if check.verdict not in list(Verdict):
            raise TaskError(
                f"{file}: the check {check.name} has the verdict {check.verdict!r}."
                f" Use one of {', '.join(Verdict)}."
            )
    return list(checks)


def checks_file(task: Task) -> str:
    return str(task.module("checks").__file__ or task.folder / "checks")


def own_secrets(inspection: Inspection) -> list[Secrets]:
    task = inspection.task
    found = [step(inspection)] if (step := _secrets_step(task)) else []
    if not all(isinstance(each, Secrets) for each in found):
        raise TaskError(f"secrets in {task.folder / 'checks.py'} must return a Secrets")
    return found


def ledger_entries(task: Task) -> list[OwnCheck]:
    """List the task's own checks, so that a reviewer without its folder learns what did not run."""
    rows = [(c.requirement, c.verdict, c.name, c.test) for c in own_checks(task)]
    if _secrets_step(task):
        test = "Searches the kit for what the task itself calls secret."
        rows.append((Requirement.NO_LEAK, Verdict.DELIVERY, "secrets", test))
    return [
        OwnCheck(id=str(requirement), verdict=cast(Any, str(verdict)), name=name, test=test)
        for requirement, verdict, name, test in rows
    ]


def _secrets_step(task: Task) -> Callable[[Inspection], Secrets] | None:
    names = vars(task.module("checks")) if holds_module(task.folder, "checks") else {}
    return names.get("secrets")
