"""Which checks run on a package. Nothing in a task's folder can take one away."""

from collections.abc import Collection
from dataclasses import replace

from beatforge._harness.sforge import checks as sforge
from beatforge._task.checks import Blocked, Requirement, Verdict
from beatforge._task.inspection import Check, Inspection
from beatforge._task.task import Task
from beatforge._verify import delivery
from beatforge._verify.own_checks import own_checks

_SECONDS: dict[object, float] = {
    delivery.no_leak: 4,
    sforge.upstream_parser: 2,
    delivery.file_digests: 1,
}


def core_checks(
    claimed: Collection[str] = (), of_sources: str = Requirement.BOUNTY_SOURCES
) -> list[Check]:
    def ids(*particular: str, otherwise: str) -> list[str]:
        """Some checks serve a requirement that only one kind of task has."""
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
        Check(Requirement.PROVENANCE, Verdict.DELIVERY, delivery.provenance),
        Check(Requirement.PROVENANCE, Verdict.DELIVERY, delivery.file_digests),
        *(Check(each, Verdict.DELIVERY, delivery.source_pins) for each in sources),
        Check(Requirement.REPRODUCIBLE, Verdict.DELIVERY, delivery.array_pins),
        Check(Requirement.CLEAN_ZIP, Verdict.DELIVERY, delivery.whole_zip),
        Check(Requirement.CLEAN_ZIP, Verdict.DELIVERY, delivery.size),
        Check(Requirement.CLEAN_ZIP, Verdict.DELIVERY, delivery.clean),
    ]
    return [replace(check, seconds=_SECONDS.get(check.run, 0)) for check in checks]


def all_checks(task: Task) -> list[Check]:
    family = task.family.checks(task)
    claimed = {*task.requirements, *_requirements(family)}
    checks = [*core_checks(claimed, task.family.sources_requirement), *family]
    checks += own_checks(task, {*task.requirements, *_requirements(checks)})
    unchecked = set(task.requirements) - _requirements(checks)
    return checks + [Check(each, Verdict.COVERAGE, task_checks) for each in unchecked]


def _requirements(checks: list[Check]) -> set[str]:
    return {check.requirement for check in checks}


def task_checks(inspection: Inspection) -> str:
    """Stands in for checks that are not there, so that their absence is never a pass."""
    task = inspection.task
    raise Blocked(f"{task.id} lists this requirement, but its checks.py has no check for it")
