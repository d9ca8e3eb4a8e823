"""The three roles that a record can have in a task."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator

from beatforge.plugin import DatabaseSection

# de Chazal's classes, with the four beat symbols of WFDB that MIT-BIH does not use: B, n, r, ?.
SYMBOLS = {"N": "NLRBejn", "S": "AaJS", "V": "VEr", "F": "F", "Q": "/fQ?"}


class Role(StrEnum):
    TRAIN = "train"
    """In the kit, with labels."""
    HIDDEN = "hidden"
    """In the Judge payload. They give the visible score."""
    SEALED = "sealed"
    """In no payload. Only the audit runs a solution on them."""


PAYLOAD_OF = {Role.TRAIN: "work", Role.HIDDEN: "judge"}


def _two_channels(channels: object) -> object:
    def is_channel(channel: object) -> bool:
        return isinstance(channel, str) or (type(channel) is int and channel >= 0)

    if not (isinstance(channels, list) and len(channels) == 2 and all(map(is_channel, channels))):
        raise ValueError(f"must be two names, or two numbers counted from 0, not {channels!r}")
    return channels


def _two_names(leads: object) -> object:
    if not (isinstance(leads, list) and len(leads) == 2 and all(leads)):
        raise ValueError(f"must be two names, like [MLII, V1], not {leads!r}")
    return leads


def _no_decimal(version: object) -> object:
    if isinstance(version, float):
        raise ValueError("must be in quotes, or YAML reads 1.10 as 1.1")
    return version


class EcgDatabase(DatabaseSection):
    _version_as_typed = field_validator("version", mode="before")(_no_decimal)

    channels: Annotated[tuple[int | str, int | str], BeforeValidator(_two_channels)] = (0, 1)
    leads: Annotated[tuple[str, str] | None, BeforeValidator(_two_names)] = None
    """The names that a solution sees, in place of the header's."""
    annotator: Annotated[str, Field(pattern=r"^\w+$")] = "atr"
    """The extension of the files that hold the reference beats."""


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
    def header_file(self) -> str:
        return f"{self.source_name}.hea"

    @property
    def annotation_file(self) -> str:
        return f"{self.source_name}.{self.database.annotator}"

    @property
    def payload_file(self) -> str:
        return f"data/{self.name}.npz"
