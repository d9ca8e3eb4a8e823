"""A task's own `checks.py`: the list `CHECKS`, and perhaps the function `secrets`."""

from collections.abc import Collection

from beatforge._errors import TaskError
from beatforge._task.checks import Secrets, Verdict
from beatforge._task.inspection import Check, Inspection
from beatforge._task.modules import holds_module
from beatforge._task.task import Task


def own_checks(task: Task, requirements: Collection[str]) -> list[Check]:
    """A check that would not run, or would count towards no verdict, is an error."""
    if not holds_module(task.folder, "checks"):
        if task.family.folder and (stray := sorted(task.folder.glob("[!.]*.py"))):
            raise TaskError(f"{stray[0]} would not run. A task's own checks belong in checks.py.")
        return []
    module = task.module("checks")
    checks, file = vars(module).get("CHECKS"), module.__file__ or task.folder / "checks"
    if not isinstance(checks, list | tuple) or not all(isinstance(c, Check) for c in checks):
        raise TaskError(f"{file} must define CHECKS, as a list of Check")
    for check in checks:
        if check.requirement not in requirements:
            raise TaskError(
                f"{file}: the check {check.name} would not run, as {str(check.requirement)!r} is"
                f" not among the requirements in {task.definition_path}. Correct or list the ID."
            )
        if check.verdict not in list(Verdict):
            raise TaskError(
                f"{file}: the check {check.name} has the verdict {check.verdict!r}."
                f" Use one of {', '.join(Verdict)}."
            )
    return list(checks)


def own_secrets(inspection: Inspection) -> list[Secrets]:
    task = inspection.task
    names = vars(task.module("checks")) if holds_module(task.folder, "checks") else {}
    found = [names["secrets"](inspection)] if "secrets" in names else []
    if not all(isinstance(each, Secrets) for each in found):
        raise TaskError(f"secrets in {task.folder / 'checks.py'} must return a Secrets")
    return found
