"""Chooses the checks that run on a package. Nothing in a task's folder can remove a check."""

from collections.abc import Collection
from dataclasses import replace

from beatforge._errors import TaskError
from beatforge._harness.sforge import checks as sforge
from beatforge._package.ledger import OwnCheck
from beatforge._task.checks import Blocked, Check, Failed, Requirement, Verdict
from beatforge._task.inspection import Inspection
from beatforge._task.matching import NEEDS_THE_FOLDER
from beatforge._task.own_checks import checks_file, own_checks
from beatforge._task.task import Task
from beatforge._verify import delivery, isolation, origins, reproducibility

_SECONDS: dict[object, float] = {
    delivery.no_leak: 4,
    sforge.upstream_parser: 2,
    delivery.file_digests: 1,
}
# The core tries only a part of these, so a task that claims one needs a check of its own.
_PARTLY_CHECKED = {
    Requirement.CONTINUOUS_SCORE,
    Requirement.BOUNTY_RULES,
    Requirement.BOUNTY_SOURCES,
}
_CHECKED_BY_THE_CORE = set(Requirement) - _PARTLY_CHECKED


def core_checks(
    claimed: Collection[str] = (), of_sources: str = Requirement.BOUNTY_SOURCES
) -> list[Check]:
    def ids(*particular: str, otherwise: str) -> list[str]:
        """Return the `particular` requirements that the task claims, or else `otherwise`."""
        return [each for each in particular if each in claimed] or [otherwise]

    selection = ids(
        Requirement.CONTINUOUS_SCORE,
        Requirement.BOUNTY_RULES,
        otherwise=Requirement.COMPLETE_TASK_JSON,
    )
    sources = ids(of_sources, otherwise=Requirement.PROVENANCE)
    checks = [
        Check(Requirement.HARNESS_LOADS_THE_TASK, Verdict.SCHEMA, sforge.upstream_loader),
        Check(Requirement.COMPLETE_TASK_JSON, Verdict.SCHEMA, sforge.json_schema),
        Check(Requirement.HARNESS_READS_THE_RESULT, Verdict.SCHEMA, sforge.upstream_parser),
        Check(Requirement.PRIVATE_JUDGE, Verdict.SCHEMA, sforge.private_folder),
        *(Check(each, Verdict.SCHEMA, sforge.selection) for each in selection),
        Check(Requirement.NO_LEAK, Verdict.DELIVERY, delivery.no_leak),
        Check(Requirement.PROVENANCE, Verdict.DELIVERY, origins.provenance),
        Check(Requirement.PROVENANCE, Verdict.DELIVERY, delivery.file_digests),
        *(Check(each, Verdict.DELIVERY, origins.source_pins) for each in sources),
        Check(Requirement.REPRODUCIBLE, Verdict.DELIVERY, reproducibility.array_pins),
        Check(Requirement.REPRODUCIBLE, Verdict.DELIVERY, reproducibility.generated_files),
        Check(Requirement.CLEAN_ZIP, Verdict.DELIVERY, delivery.whole_zip),
        Check(Requirement.CLEAN_ZIP, Verdict.DELIVERY, delivery.size),
        Check(Requirement.CLEAN_ZIP, Verdict.DELIVERY, delivery.clean),
    ]
    return [replace(check, seconds=_SECONDS.get(check.run, 0)) for check in checks]


def all_checks(task: Task, listed_in_the_ledger: Collection[OwnCheck] = ()) -> list[Check]:
    """Return the core's, the family's and the task's own checks, and a failure for each gap.

    If the task's folder is not installed, its checks are those that the ledger lists, all blocked.
    """
    family = task.family.checks(task)
    claimed = {*task.requirements, *_requirements(family)}
    core = core_checks(claimed, task.family.sources_requirement)
    if task.is_from_a_zip:
        own = list(map(_not_installed, listed_in_the_ledger))
    else:
        own = _require_claimed(task, own_checks(task), claimed | _requirements(core))
    checks = [*core, *family, *own]
    if Requirement.PRIVATE_JUDGE not in _requirements(family):
        checks.append(isolation.check(has_own=Requirement.PRIVATE_JUDGE in _requirements(own)))
    particular = [*family, *own]
    unchecked = set(task.requirements) - _CHECKED_BY_THE_CORE - _requirements(particular)
    checks += [Check(each, Verdict.COVERAGE, claim_is_checked) for each in sorted(unchecked)]
    if not unchecked and not any(check.verdict == Verdict.COVERAGE for check in particular):
        checks.append(Check(Requirement.CONTINUOUS_SCORE, Verdict.COVERAGE, has_controls))
    return checks


def _requirements(checks: list[Check]) -> set[str]:
    return {check.requirement for check in checks}


def _require_claimed(task: Task, checks: list[Check], claimed: Collection[str]) -> list[Check]:
    for check in checks:
        if check.requirement not in claimed:
            raise TaskError(
                f"{checks_file(task)}: the check {check.name} would not run, as"
                f" {str(check.requirement)!r} is not among the requirements in"
                f" {task.definition_path}. Correct or list the ID."
            )
    return checks


def _not_installed(entry: OwnCheck) -> Check:
    def run(inspection: Inspection) -> str:
        raise Blocked(f"this check is in the task's own code. {NEEDS_THE_FOLDER}")

    run.__name__, run.__doc__ = entry["name"], entry["test"]
    return Check(entry["id"], Verdict(entry["verdict"]), run)


def claim_is_checked(inspection: Inspection) -> str:
    """Looks for a check of this requirement, which the task claims."""
    raise Failed(
        f"{inspection.task.id} lists this requirement, but its checks.py has no check for it."
        " Add one, or take the ID out of `requirements`"
    )


def has_controls(inspection: Inspection) -> str:
    """Looks for a check that tries control submissions on the judge."""
    raise Failed(
        f"{inspection.task.id} has no check for {Verdict.COVERAGE}. Add one to its checks.py, for"
        " R11 if the task has a score, or for B01 if it is a bounty"
    )
