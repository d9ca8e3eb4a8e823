"""The three roles that a record can have in a task."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, TypeGuard

from pydantic import BeforeValidator, Field, field_validator

from beatforge.plugin import DatabaseSection, Section

# These are de Chazal's classes, plus four beat symbols that MIT-BIH does not use: B, n, r and ?.
SYMBOLS = {"N": "NLRBejn", "S": "AaJS", "V": "VEr", "F": "F", "Q": "/fQ?"}
CLASS_OF_A_SYMBOL = {symbol: name for name, group in SYMBOLS.items() for symbol in group}
USUAL_CHANNELS = (0, 1)
"""The default channels. With these, a record of one lead gives that lead twice."""


class Role(StrEnum):
    TRAIN = "train"
    """Training records ship in the kit, with their labels."""
    HIDDEN = "hidden"
    """Hidden records ship in the Judge payload, and give the visible score."""
    SEALED = "sealed"
    """Sealed records ship in no payload. Only `audit` and `rank` run a solution on them."""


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


def _is_a_list_of_names(names: object) -> bool:
    return isinstance(names, list) and all(isinstance(name, str) for name in names)


def _lists_or_a_pattern(patients: object) -> object:
    if isinstance(patients, str):
        try:
            re.compile(patients)
        except (re.error, OverflowError) as error:
            raise ValueError(f"is no regular expression: {error}") from None
        return patients or None
    lists = {} if patients is None else patients
    if not (isinstance(lists, dict) and all(map(_is_a_list_of_names, lists.values()))):
        raise ValueError("must list each patient's records, like {p1: [a, b]}, or be a pattern")
    uses = Counter(str(name).lower() for names in lists.values() for name in names)
    if twice := [name for name, count in uses.items() if count > 1]:
        raise ValueError(f"lists record {twice[0]} twice. Give it one patient")
    return lists or None


def _no_decimal(version: object) -> object:
    if isinstance(version, float):
        raise ValueError("must be in quotes, or YAML reads 1.10 as 1.1")
    return version


class Excerpt(Section):
    """The part of each record that a task takes. Its fields are in minutes."""

    start: Annotated[float, Field(ge=0, lt=1e7)] = 0
    minutes: Annotated[float, Field(gt=0, lt=1e7)]


class EcgDatabase(DatabaseSection):
    _version_as_typed = field_validator("version", mode="before")(_no_decimal)

    channels: Annotated[tuple[int | str, int | str], BeforeValidator(_two_channels)] = (
        USUAL_CHANNELS
    )
    leads: Annotated[tuple[str, str] | None, BeforeValidator(_two_names)] = None
    """The names of the leads as a solution sees them, in place of those in the header."""
    annotator: Annotated[str, Field(pattern=r"^\w+$")] = "atr"
    """The extension of the files that hold the reference beats."""
    patients: Annotated[dict[str, list[str]] | str | None, BeforeValidator(_lists_or_a_pattern)] = (
        None
    )
    """Each patient's records, or a pattern that finds the patient in a record's name."""
    excerpt: Excerpt | None = None

    def patients_of(self, records: Iterable[str]) -> dict[str, str]:
        """Map each record that has a patient to `database/patient`, which is no record's name."""
        found: dict[str, str | None]
        if isinstance(pattern := self.patients, str):
            matches = {record: re.search(pattern, record) for record in records}
            found = {name: m[min(m.re.groups, 1)] for name, m in matches.items() if m}
        else:
            listed = {name.lower(): p for p, names in (pattern or {}).items() for name in names}
            found = {record: listed.get(record.lower()) for record in records}
        return {record: f"{self.name}/{patient}" for record, patient in found.items() if patient}


@dataclass(frozen=True)
class TaskRecord:
    database: EcgDatabase
    """The record's database, without its `patients`, which would be sent to every worker."""
    source_name: str
    """The record's name in its database."""
    name: str
    """The record's name in the task, which differs only if two databases use the same name."""
    role: Role
    patient: str | None = None
    """The record's patient, or None if it is that patient's only record."""

    def __str__(self) -> str:
        return f"record {self.source_name} of {self.database.name}"

    @property
    def header_file(self) -> str:
        return f"{self.source_name}.hea"

    @property
    def annotation_file(self) -> str:
        return f"{self.source_name}.{self.database.annotator}"

    @property
    def payload_file(self) -> str:
        return f"data/{self.name}.npz"
