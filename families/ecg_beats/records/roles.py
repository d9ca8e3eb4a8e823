"""The three roles that a record can have in a task."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Annotated, TypeGuard

from pydantic import BeforeValidator, Field, field_validator

from beatforge.plugin import DatabaseSection, Section

# de Chazal's classes, with the four beat symbols of WFDB that MIT-BIH does not use: B, n, r, ?.
SYMBOLS = {"N": "NLRBejn", "S": "AaJS", "V": "VEr", "F": "F", "Q": "/fQ?"}
USUAL_CHANNELS = (0, 1)
"""With these, a record of one lead gives that lead twice."""


class Role(StrEnum):
    TRAIN = "train"
    """In the kit, with labels."""
    HIDDEN = "hidden"
    """In the Judge payload. They give the visible score."""
    SEALED = "sealed"
    """In no payload. Only the audit runs a solution on them."""


PAYLOAD_OF = {Role.TRAIN: "work", Role.HIDDEN: "judge"}


def _is_one_or_two(values: object) -> TypeGuard[list[object]]:
    return isinstance(values, list) and len(values) in (1, 2)


def _two_channels(channels: object) -> object:
    def is_channel(channel: object) -> bool:
        return isinstance(channel, str) or (type(channel) is int and channel >= 0)

    if not (_is_one_or_two(channels) and all(map(is_channel, channels))):
        raise ValueError(f"must be one or two names, or numbers counted from 0, not {channels!r}")
    return channels[0], channels[-1]


def _two_names(leads: object) -> object:
    if not (_is_one_or_two(leads) and all(leads)):
        raise ValueError(f"must be one or two names, like [MLII, V1], not {leads!r}")
    return leads[0], leads[-1]


def _lists_or_a_pattern(patients: object) -> object:
    if isinstance(patients, str):
        try:
            re.compile(patients)
        except re.error as error:
            raise ValueError(f"is no regular expression: {error}") from None
        return patients
    lists = {} if patients is None else patients
    if not (isinstance(lists, dict) and all(isinstance(names, list) for names in lists.values())):
        raise ValueError("must list each patient's records, like {p1: [a, b]}, or be a pattern")
    uses = Counter(str(name).lower() for names in lists.values() for name in names)
    if twice := [name for name, count in uses.items() if count > 1]:
        raise ValueError(f"lists record {twice[0]} twice. Give it one patient")
    return lists


def _no_decimal(version: object) -> object:
    if isinstance(version, float):
        raise ValueError("must be in quotes, or YAML reads 1.10 as 1.1")
    return version


class Excerpt(Section):
    """The part of each record that a task takes. Both are in minutes."""

    start: Annotated[float, Field(ge=0, lt=1e7, strict=True)] = 0
    minutes: Annotated[float, Field(gt=0, lt=1e7, strict=True)]


class EcgDatabase(DatabaseSection):
    _version_as_typed = field_validator("version", mode="before")(_no_decimal)

    channels: Annotated[tuple[int | str, int | str], BeforeValidator(_two_channels)] = (
        USUAL_CHANNELS
    )
    leads: Annotated[tuple[str, str] | None, BeforeValidator(_two_names)] = None
    """The names that a solution sees, in place of the header's."""
    annotator: Annotated[str, Field(pattern=r"^\w+$")] = "atr"
    """The extension of the files that hold the reference beats."""
    patients: Annotated[dict[str, list[str]] | str, BeforeValidator(_lists_or_a_pattern)] = Field(
        default_factory=dict
    )
    """Each patient's records, or a pattern that finds the patient in a record's name."""
    excerpt: Excerpt | None = None

    def patient_of(self, record: str) -> str | None:
        if not isinstance(self.patients, str):
            return self._patients_by_record.get(record.lower())
        found = re.search(self.patients, record) if self.patients else None
        return (found and found[min(found.re.groups, 1)]) or None

    @cached_property
    def _patients_by_record(self) -> dict[str, str]:
        lists = self.patients.items() if isinstance(self.patients, dict) else ()
        return {name.lower(): patient for patient, names in lists for name in names}

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True)
class TaskRecord:
    database: EcgDatabase
    source_name: str
    """As the database calls it."""
    name: str
    """In the task: the same, unless another database of the task uses it too."""
    role: Role

    def __str__(self) -> str:
        return f"record {self.source_name} of {self.database.name}"

    @property
    def patient(self) -> str | None:
        """None for a patient of its own. No record's name has a slash."""
        patient = self.database.patient_of(self.source_name)
        return None if patient is None else f"{self.database.name}/{patient}"

    @property
    def header_file(self) -> str:
        return f"{self.source_name}.hea"

    @property
    def annotation_file(self) -> str:
        return f"{self.source_name}.{self.database.annotator}"

    @property
    def payload_file(self) -> str:
        return f"data/{self.name}.npz"
