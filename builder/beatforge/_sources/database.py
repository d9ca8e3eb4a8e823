"""What a source is asked for."""

from dataclasses import dataclass

from pydantic import BaseModel

PHYSIONET = "https://physionet.org/files"
Pins = dict[str, str]
"""SHA-256 by name."""


@dataclass(frozen=True)
class Database:
    """One version of a PhysioNet database, and the SHA-256 of each file that a task needs."""

    name: str
    version: str
    title: str
    doi: str
    licence: str
    credit: str
    pins: Pins
    is_optional: bool = False
    """Without it, a part of an audit is blocked. No ranking uses it."""

    @classmethod
    def of(cls, section: BaseModel, pins: Pins) -> "Database":
        facts = {"name", "version", "title", "doi", "licence", "credit"}
        return cls(**section.model_dump(include=facts), pins=pins)

    @property
    def path(self) -> str:
        return f"{self.name}/{self.version}"

    @property
    def url(self) -> str:
        return f"{PHYSIONET}/{self.path}/"

    @property
    def attribution(self) -> str:
        return (
            f"Data from the {self.title} (doi:{self.doi}), under the {self.licence}. {self.credit}"
        )
