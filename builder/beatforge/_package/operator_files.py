"""What running a task takes from its ZIP. An earlier ZIP may lack any part of it."""

import json
from dataclasses import asdict, dataclass

from beatcommon.packages import EXTRA_REQUIREMENTS, REQUIREMENTS
from beatforge._files import Files
from beatforge._package.ledger import Side
from beatforge._package.reader import Package
from beatforge._task.agent_run import AgentRun, harness_seconds
from beatjudge import Limits

REFERENCE = "reference/"
"""A solution that shows what the task allows. It is in no payload."""
NO_REFERENCE = "this ZIP holds no reference solution. Set `oracle` in task.yaml, and build it again"
ONE_JUDGEMENT_STATEMENT = "statement-for-one-judgement.md"
"""For a harness that judges once, at the end. Absent if the kit's README fits that too."""


@dataclass(frozen=True)
class Terms:
    limits: Limits
    seconds_for_a_round: int
    agent_run: AgentRun

    @classmethod
    def of(cls, package: Package) -> "Terms":
        settings = json.loads(_files(package, "judge", "task.json")["task.json"])
        limits, seconds = Limits(**settings["limits"]), harness_seconds(settings["judge_seconds"])
        usual, stated = asdict(AgentRun.usual(limits, seconds)), package.ledger.get("agent_run", {})
        run = AgentRun(**{name: stated.get(name, value) for name, value in usual.items()})
        return cls(limits, seconds, run)


def starter(package: Package) -> Files:
    return _below("solution/", _files(package, "work", "solution/"))


def requirements(package: Package) -> str:
    """Both lists of Python packages."""
    files = _files(package, "work", "requirements")
    return "\n".join(files.get(name, b"").decode() for name in (REQUIREMENTS, EXTRA_REQUIREMENTS))


def reference_solution(package: Package) -> Files:
    names = [name for name in package.ledger["files"] if name.startswith(REFERENCE)]
    return _below(REFERENCE, {name: package.read(name) for name in names})


def _files(package: Package, side: Side, prefix: str) -> Files:
    return {name: data for name, data in package.payload_files(side) if name.startswith(prefix)}


def _below(folder: str, files: Files) -> Files:
    return {name.removeprefix(folder): data for name, data in files.items()}
