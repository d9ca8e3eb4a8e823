"""The ledger: where the data came from, and the digest of everything shipped.

Its types are dictionaries, as that is how a task's checks read it.
"""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from beatforge._files import sha256, to_json

FORMAT_VERSION = 1
LEDGER = "ledger.json"
PHYSIONET = "https://physionet.org/files"
NOTICE = "A local package is not an official EdgeBench task and qualifies for no leaderboard."
HARNESS = {
    "name": "sforge",
    "version": "1.1.0",
    "for_sforge_2": "beatforge export ZIP --format edgebench --out DIR",
}
Side = Literal["work", "judge"]
SIDES: tuple[Side, ...] = ("work", "judge")
Digests = dict[str, str]
Confirmation = Literal["physionet", "source"]
"""Whose list of checksums has a database's pins: PhysioNet's own, or one in the author's copy."""
FIRST_VERSION, USUAL_CATEGORY = "1.0.0", "Scientific Problems & ML"


class ArrayEntry(TypedDict):
    dtype: str
    shape: list[int]
    sha256: str


class DatabaseEntry(TypedDict):
    title: str
    version: str | float
    doi: str | None
    licence: str
    url: str | None
    files: Digests


class PayloadEntry(TypedDict):
    path: str
    files: Digests


class PayloadEntries(TypedDict):
    work: PayloadEntry
    judge: PayloadEntry


class About(TypedDict):
    """What a benchmark's reviewers are told of the task."""

    version: str
    category: str
    description: str
    known_issues: list[str]
    changes: dict[str, str]
    """What changed in the task, by the version that changed it."""


class OwnCheck(TypedDict):
    """A check in the task's own `checks.py`, which is in its folder and not in the ZIP."""

    id: str
    verdict: Literal["schema_sample", "coverage_sample", "final_delivery"]
    name: str
    test: str


class Versioned(TypedDict):
    format_version: Annotated[int, Field(strict=True)]


class KitLedger(Versioned):
    """The kit's part of the ledger. Nothing in it helps to find or recognise the Judge payload."""

    task_id: Annotated[str, Field(pattern=r"^\w+$")]
    databases: dict[str, DatabaseEntry]
    arrays: dict[str, ArrayEntry]
    files: Digests


class Ledger(KitLedger):
    notice: str
    harness: NotRequired[dict[str, str]]
    beatforge: NotRequired[str]
    """The version of beatforge that built the ZIP."""
    about: NotRequired[About]
    confirmed_by: NotRequired[dict[str, Confirmation | None]]
    """Whose list of checksums confirmed each database's pins, or None if nobody's did."""
    family: NotRequired[str | None]
    generated: NotRequired[Digests]
    """What the task's `prepare` step made besides `.npz` files, by the names of their pins."""
    own_checks: NotRequired[list[OwnCheck]]
    packages: list[str]
    extra_packages: NotRequired[list[str]]
    agent_run: NotRequired[dict[str, int]]
    sealed: NotRequired[dict[str, Any]]
    """Everything in the task's folder that decides what the sealed records hold."""
    provenance: dict[str, Any]
    payloads: PayloadEntries
    provenance_sha256: str


def provenance_digest(
    databases: dict[str, DatabaseEntry], arrays: dict[str, ArrayEntry], provenance: dict[str, Any]
) -> str:
    """Return one digest of the sources, the arrays and the facts about them."""
    return sha256(to_json([databases, arrays, provenance]))
