"""A check, with its requirement, its verdict, how it fails, and what is secret."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain
from typing import Any


class Verdict(StrEnum):
    SCHEMA = "schema_sample"
    COVERAGE = "coverage_sample"
    DELIVERY = "final_delivery"


class Requirement(StrEnum):
    """The IDs of docs/reference/package.md. A family or a task may have others of its own."""

    HARNESS_LOADS_THE_TASK = "R01"
    NO_LEAK = "R02"
    COMPLETE_TASK_JSON = "R03"
    HARNESS_READS_THE_RESULT = "R04"
    PROVENANCE = "R05"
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


@dataclass(frozen=True)
class Check:
    """One test of a ZIP.

    `run` gets an `Inspection`, and returns what it found or raises Failed or Blocked. The first
    paragraph of its docstring says in the report which test was made.
    """

    requirement: str
    verdict: Verdict
    run: Callable[[Any], str]
    seconds: float | None = field(default=None, compare=False)
    """Roughly how long the check takes. If this is set, it runs in a thread beside others."""

    @property
    def name(self) -> str:
        return str(getattr(self.run, "__name__", "unnamed"))

    @property
    def test(self) -> str:
        words = (self.run.__doc__ or "").partition("\n\n")[0].split()
        return " ".join(words) or f"Runs the task's check {self.name}."


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failed(otherwise)


def require_same(found: Mapping[str, object], wanted: Mapping[str, object], authority: str) -> None:
    """Fail on the first name whose value in the package is not the one that `authority` has."""
    for name in sorted({*found, *wanted}):
        require(name in found, f"{name} is in {authority} but not in the package")
        require(name in wanted, f"{name} is not in {authority}")
        require(found[name] == wanted[name], f"{name} does not match {authority}")


@dataclass
class Secrets:
    """What must not be in a Work payload. Each entry starts with the words that report it."""

    whole: list[tuple[str, bytes]] = field(default_factory=list)
    """Labelled secrets that count as found only if they are there in full."""
    fragments: list[tuple[str, bytes]] = field(default_factory=list)
    """Secrets like those in `whole`, but many and short. Each has at least 64 bytes."""
    texts: list[tuple[str, bytes]] = field(default_factory=list)
    """Labelled texts that count as found if most of their long lines are in one file."""
    digests: dict[str, str] = field(default_factory=dict)
    """Secret files: the SHA-256 of each, with the words that report it when it is found."""
    views: Callable[[bytes], Iterable[bytes]] = lambda data: ()
    """Other readings of a file to search as well, such as its numbers in binary."""
    fingerprints: list[tuple[str, bytes]] = field(default_factory=list)
    """Secrets that the ZIP itself may not hold, in the form that `fingerprints_of` gives."""

    def __or__(self, other: "Secrets") -> "Secrets":
        return Secrets(
            self.whole + other.whole,
            self.fragments + other.fragments,
            self.texts + other.texts,
            self.digests | other.digests,
            lambda data: chain(self.views(data), other.views(data)),
            self.fingerprints + other.fingerprints,
        )
