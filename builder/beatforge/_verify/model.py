"""What a check is, and what it looks at."""

import json
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any

from beatforge._errors import UserError
from beatforge._files import Files, write_tree
from beatforge._judging import Judge, Judgement, open_judge
from beatforge._package import NewerFormat, Package
from beatforge._task import Task, load_task
from beatjudge import Result


class Verdict(StrEnum):
    SCHEMA = "schema_sample"
    COVERAGE = "coverage_sample"
    DELIVERY = "final_delivery"


class Failed(Exception):
    """The package does not meet the requirement."""


class Blocked(Exception):
    """The check could not run, so it neither passes nor fails."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failed(otherwise)


class Inspection:
    """A ZIP under verification. Each view of it is made once, when a check first asks."""

    def __init__(self, path: Path, resources: ExitStack) -> None:
        self.path = path
        self._resources = resources

    @cached_property
    def package(self) -> Package:
        try:
            return Package.open(self.path)
        except NewerFormat as error:
            raise Blocked(str(error)) from None
        except UserError:
            raise Blocked("the ZIP cannot be read (see R13)") from None

    @cached_property
    def task(self) -> Task:
        """The installed definition and pins, which the ZIP cannot vouch for by itself."""
        try:
            return load_task(self.package.task_id)
        except UserError as error:
            raise Blocked(str(error)) from None

    @property
    def ledger(self) -> dict[str, Any]:
        return self.package.ledger

    @cached_property
    def spec(self) -> dict[str, Any]:
        return dict(json.loads(self.package.read(self.package.spec_name)))

    @cached_property
    def payloads(self) -> dict[str, Files]:
        """The files of `work` and of `judge`."""
        return {side: dict(self.package.payload_files(side)) for side in ("work", "judge")}

    @cached_property
    def judge(self) -> Judge:
        try:
            return self._resources.enter_context(open_judge(self.package))
        except UserError:
            raise Blocked("a payload does not match the ledger, so its judge was not run") from None

    def judgement(self, submission: Files) -> Judgement:
        with tempfile.TemporaryDirectory(prefix="beatforge-") as scratch:
            write_tree(Path(scratch, "solution"), submission)
            judgement = self.judge.run(Path(scratch))
        if judgement.lacked_isolation:
            raise Blocked(judgement.result.summary.partition(" To run a solution")[0])
        return judgement

    def result(self, submission: Files) -> Result:
        """What the package's own judge makes of a submission of these files."""
        return self.judgement(submission).verdict()

    def require_accepted(self, submission: Files, what: str) -> None:
        result = self.result(submission)
        require(result.valid and result.score == 100, f"{what} got: {result.summary[:200]}")

    def require_invalid(self, submission: Files, rule: str, what: str) -> None:
        result = self.result(submission)
        refused = not result.valid and result.score == 0 and result.summary.startswith("INVALID:")
        named = [detail["name"] for detail in result.details] == [rule]
        require(refused and named, f"{what} got: {result.summary[:200]}")


@dataclass(frozen=True)
class Check:
    """`run` returns what it found, or raises Failed or Blocked."""

    requirement: str
    verdict: Verdict
    run: Callable[[Inspection], str]
