"""The task card: what a task's own solutions score, so that a reviewer can tell its worth."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from beatforge._errors import UserError
from beatforge._files import digests, sha256, to_json
from beatforge._package.ledger import (
    PHYSIONET,
    SIDES,
    ArrayEntry,
    DatabaseEntry,
    Digests,
    provenance_digest,
)
from beatforge._package.operator_files import Terms, reference_solution, starter
from beatforge._package.reader import Package
from beatforge._templates import TEMPLATES, render
from beatforge._validation import validated
from beatjudge import Limits

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

CARD = "card.json"
"""The name of the card's file, in a task's folder and in its ZIP."""
FORMAT_VERSION: Literal[1] = 1
EMPTY, UNTOUCHED = "empty submission", "untouched workspace"
"""The card's names for an empty submission and for the untouched starter."""
_MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class Resampled:
    score: float
    resampled: NDArray[np.float64]
    """The score in each resample of the patients, which must be the same for all solutions."""
    patients: int


@dataclass(frozen=True)
class PatientScores:
    hidden: Resampled
    sealed: Resampled


@dataclass(frozen=True)
class Rung:
    name: str
    is_reference: bool
    valid: bool
    score: float
    seconds: float
    """How long one judging of the solution took."""
    sealed: float | None
    step: tuple[float, float] | None
    """The paired 95% interval of this solution's lead over the one with the next lower score."""
    sealed_step: tuple[float, float] | None
    local: float | None = None
    """The kit's score for this solution on data that it has not learnt from, if there is one."""


@dataclass(frozen=True)
class Repeats:
    name: str
    scores: list[float]
    spread: float
    """The difference between the highest and the lowest score of the repeats."""


@dataclass(frozen=True)
class Card:
    format_version: Literal[1]
    task_id: str
    version: str
    subject_sha256: str
    cores: int
    """How many cores the machine that measured the card had."""
    hidden_patients: int | None
    sealed_patients: int | None
    rungs: list[Rung]
    best_reference: str | None
    untouched_share: float | None
    """The untouched workspace's score, as a share of the best reference's."""
    repeats: list[Repeats]
    known_issues: list[str]

    @classmethod
    def parse(cls, data: bytes, name: object) -> Card:
        try:
            if len(data) > _MAX_BYTES:
                raise ValueError(f"it is larger than {_MAX_BYTES:,} bytes")
            return validated(cls, json.loads(data))
        except (ValueError, RecursionError) as error:
            raise UserError(
                f"{name} is not a task card: {error}. Use the {CARD} that"
                " `beatforge ladder ZIP --card` writes."
            ) from None

    @classmethod
    def read(cls, path: Path) -> Card:
        with (path / CARD if path.is_dir() else path).open("rb") as file:
            return cls.parse(file.read(_MAX_BYTES + 1), path)

    def as_json(self) -> bytes:
        return to_json(asdict(self))

    def as_markdown(self) -> str:
        return render(TEMPLATES / "card.md.j2", card=self, known_issues=self.known_issues)


def subject_digest(package: Package) -> str:
    """Return the digest of all that the scores of this ZIP's card would depend on."""
    payloads = package.ledger["payloads"]
    return Subject(
        task_id=package.task_id,
        version=package.version,
        databases=package.ledger["databases"],
        arrays=package.ledger["arrays"],
        provenance=package.ledger["provenance"],
        files={f"{side}/{n}": d for side in SIDES for n, d in payloads[side]["files"].items()},
        generated={} if package.ledger.get("family") else package.ledger.get("generated", {}),
        limits=Terms.of(package).limits,
        starter=digests(starter(package)),
        reference=digests(reference_solution(package)),
    ).digest


def is_other_data(name: str) -> bool:
    """Whether a payload's file, such as `work/data/a.csv`, is data that has no array's digest."""
    return name.partition("/")[2].startswith("data/") and not name.endswith(".npz")


@dataclass(frozen=True)
class Subject:
    """What a card was measured on. The task's version stands for the judge's code."""

    task_id: str
    version: str
    databases: dict[str, DatabaseEntry]
    arrays: dict[str, ArrayEntry]
    provenance: dict[str, Any]
    files: Digests
    """The payloads' files. Only those for which `is_other_data` holds count."""
    generated: Digests
    """The digests of what the task's own `prepare` step made. A family's task has none."""
    limits: Limits
    starter: Digests
    reference: Digests

    @property
    def digest(self) -> str:
        # No score depends on an address. Stored cards were made with this one for each database.
        databases: dict[str, DatabaseEntry] = {
            name: {**entry, "url": f"{PHYSIONET}/{name}/{entry['version']}/"}
            for name, entry in self.databases.items()
        }
        data = provenance_digest(databases, self.arrays, self.provenance)
        other_data = {name: digest for name, digest in self.files.items() if is_other_data(name)}
        rest = other_data | self.generated, asdict(self.limits), self.starter, self.reference
        return sha256(to_json([self.task_id, self.version, data, *rest]))
