"""What a check is: the requirement that it serves, and the verdict that it counts towards."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from beatforge._verify.inspection import Inspection


class Verdict(StrEnum):
    SCHEMA = "schema_sample"
    COVERAGE = "coverage_sample"
    DELIVERY = "final_delivery"


class Requirement(StrEnum):
    """The IDs of docs/package.md. A task may have others of its own."""

    HARNESS_LOADS_THE_TASK = "R01"
    NO_LEAK = "R02"
    COMPLETE_TASK_JSON = "R03"
    HARNESS_READS_THE_RESULT = "R04"
    PROVENANCE = "R05"
    DE_CHAZAL_SPLIT = "R06"
    VERIFIED_ECG = "R07"
    DISJOINT_RECORDS = "R08"
    POOLED_FORMULA = "R09"
    PRIVATE_JUDGE = "R10"
    CONTINUOUS_SCORE = "R11"
    REPRODUCIBLE = "R12"
    CLEAN_ZIP = "R13"
    BOUNTY_RULES = "B01"
    BOUNTY_SOURCES = "B02"


class Failed(Exception):
    """The package does not meet the requirement."""


class Blocked(Exception):
    """The check could not run, so it neither passes nor fails."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failed(otherwise)


@dataclass(frozen=True)
class Check:
    """`run` returns what it found, or raises Failed or Blocked."""

    requirement: str
    verdict: Verdict
    run: Callable[[Inspection], str]
    seconds: float | None = field(default=None, compare=False)
    """Roughly what it takes. A check that says so runs in a thread, beside others like it."""

    @property
    def name(self) -> str:
        return str(getattr(self.run, "__name__", "unnamed"))
