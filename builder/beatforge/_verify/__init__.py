"""The three verdicts on a finished ZIP."""

from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from beatforge._errors import UserError
from beatforge._package import NOTICE
from beatforge._verify import delivery, schema
from beatforge._verify.model import Blocked, Check, Failed, Inspection, Verdict

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Outcome:
    id: str
    verdict: str
    name: str
    status: str
    detail: str


@dataclass(frozen=True)
class Verification:
    checks: list[Outcome]

    @property
    def verdicts(self) -> dict[str, str]:
        return {
            str(verdict): _worst([c.status for c in self.checks if c.verdict == verdict])
            for verdict in Verdict
        }

    @property
    def exit_status(self) -> int:
        return {"pass": 0, "fail": 1, "blocked": 3}[_worst(list(self.verdicts.values()))]

    def as_json(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "verdicts": self.verdicts,
            "checks": [asdict(check) for check in self.checks],
            "notice": NOTICE,
        }

    def as_text(self) -> str:
        lines = []
        for verdict in Verdict:
            checks = [check for check in self.checks if check.verdict == verdict]
            lines += [verdict, *(f"  {c.id} {c.status:<7} {c.detail}" for c in checks)]
        lines += ["", *(f"{verdict}: {status}" for verdict, status in self.verdicts.items())]
        return "\n".join([*lines, NOTICE])


def verify(path: Path) -> Verification:
    with ExitStack() as resources:
        zip_ = Inspection(path, resources)
        checks = sorted(_checks(zip_), key=lambda check: check.requirement)
        return Verification([run_check(check, zip_) for check in checks])


def _checks(zip_: Inspection) -> list[Check]:
    common = [*schema.CHECKS, *delivery.CHECKS]
    try:
        task = zip_.task
    except Blocked:
        return [check for check in common if check.requirement.startswith("R")] + [
            Check("R06", Verdict.COVERAGE, task_checks)
        ]
    own = task.module("checks").CHECKS if task.has_module("checks") else []
    checks = [c for c in (*common, *own) if c.requirement in task.requirements]
    unchecked = set(task.requirements) - {check.requirement for check in checks}
    if not any(check.verdict == Verdict.COVERAGE for check in checks):
        unchecked.add(task.requirements[-1])
    return checks + [Check(name, Verdict.COVERAGE, task_checks) for name in unchecked]


def task_checks(zip_: Inspection) -> str:
    """Stands in for checks that are not there, so that their absence is never a pass."""
    raise Blocked(f"{zip_.task.id} lists this requirement, but its checks.py has no check for it")


def run_check(check: Check, zip_: Inspection) -> Outcome:
    try:
        status, detail = "pass", check.run(zip_)
    except (Blocked, OSError) as error:
        status, detail = "blocked", str(error)
    except (Failed, UserError) as error:
        status, detail = "fail", str(error)
    except Exception as error:
        # A spoilt package can break any assumption that a check makes.
        status, detail = "fail", f"the package is malformed ({type(error).__name__}: {error})"
    printable = "".join(c if c.isprintable() else " " for c in detail)
    return Outcome(check.requirement, str(check.verdict), check.run.__name__, status, printable)


def _worst(statuses: list[str]) -> str:
    if "fail" in statuses:
        return "fail"
    return "pass" if set(statuses) == {"pass"} else "blocked"
