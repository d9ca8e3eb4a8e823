"""Reads the ZIP's files that are needed to run its task. An earlier ZIP may lack any of them."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from beatcommon.packages import EXTRA_REQUIREMENTS, REQUIREMENTS
from beatforge._files import Files
from beatforge._package.agent_run import AgentRun
from beatforge._package.ledger import FIRST_VERSION, USUAL_CATEGORY, About
from beatforge._package.reader import Package
from beatjudge import Limits

REFERENCE = "reference/"
"""A solution that shows what the task allows. It is in no payload."""
NO_REFERENCE = "this ZIP holds no reference solution. Set `oracle` in task.yaml, and build it again"
ONE_JUDGEMENT_STATEMENT = "statement-for-one-judgement.md"
"""The statement for a harness that judges only once. It is absent if the kit's README fits."""


@dataclass(frozen=True)
class Terms:
    limits: Limits
    seconds_for_a_round: int
    agent_run: AgentRun

    @classmethod
    def of(cls, package: Package) -> "Terms":
        limits = Limits(**json.loads(package.kit_without_data["task.json"])["limits"])
        return cls(limits, _seconds_for_a_round(package), recommended_run(package, limits))


def recommended_run(package: Package, limits: Limits) -> AgentRun:
    usual = asdict(AgentRun.usual(limits, _seconds_for_a_round(package)))
    stated = package.ledger.get("agent_run", {})
    return AgentRun(**{name: stated.get(name, value) for name, value in usual.items()})


def _seconds_for_a_round(package: Package) -> int:
    return int(task_json(package)["judge"]["eval_timeout"])


def task_json(package: Package) -> dict[str, Any]:
    return dict(json.loads(package.read(package.spec_name)))


def optional_file(package: Package, name: str) -> bytes:
    return package.read(name) if name in package.ledger["files"] else b""


def about(package: Package) -> About:
    return package.ledger.get("about") or About(
        version=FIRST_VERSION,
        category=USUAL_CATEGORY,
        description=task_json(package)["name"],
        known_issues=[
            "The ZIP is from an earlier beatforge, which did not record the task's issues."
        ],
        changes={},
    )


def starter(package: Package) -> Files:
    return _below("solution/", package.kit_without_data)


def requirements(package: Package) -> str:
    """Return the kit's two lists of Python packages as one text."""
    files = package.kit_without_data
    return "\n".join(files.get(name, b"").decode() for name in (REQUIREMENTS, EXTRA_REQUIREMENTS))


def reference_solution(package: Package) -> Files:
    names = [name for name in package.ledger["files"] if name.startswith(REFERENCE)]
    return _below(REFERENCE, {name: package.read(name) for name in names})


def _below(folder: str, files: Files) -> Files:
    return {n.removeprefix(folder): data for n, data in files.items() if n.startswith(folder)}
