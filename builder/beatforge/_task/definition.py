"""The model of `task.yaml`. A family adds its own fields in a subclass."""

import re
from collections import Counter
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from beatforge._files import to_json
from beatforge._task.pins import ARRAYS


def _positive(number: object) -> object:
    if type(number) is not int or number < 1:
        raise ValueError(f"must be a positive whole number, not {number!r}")
    return number


def _path_part(text: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", text):
        raise ValueError(f"must be as in the database's URL, like mitdb or 1.0.0, not {text!r}")
    return text


PositiveNumber = Annotated[int, BeforeValidator(_positive)]


class Section(BaseModel):
    """A part of `task.yaml`. A misspelt field is an error, never a default."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True
    )


class LimitsSection(Section):
    submission_mb: PositiveNumber
    files: PositiveNumber
    seconds: PositiveNumber
    memory_mb: PositiveNumber
    disk_mb: PositiveNumber
    processes: PositiveNumber
    cores: PositiveNumber


class AgentRunSection(Section):
    """What is left out follows from the limits."""

    hours: PositiveNumber | None = None
    submissions: PositiveNumber | None = None
    cooldown_seconds: Annotated[int, Field(strict=True, ge=0)] | None = None
    auto_round_seconds: PositiveNumber | None = None
    work_cores: PositiveNumber | None = None
    work_memory_gib: PositiveNumber | None = None
    judge_cores: PositiveNumber | None = None
    judge_memory_gib: PositiveNumber | None = None


class DatabaseSection(Section):
    name: Annotated[str, AfterValidator(_path_part)]
    version: Annotated[str, AfterValidator(_path_part)]
    title: str
    doi: str
    licence: str
    credit: Annotated[str, BeforeValidator(lambda text: text or "")]


class TaskDefinition(Section):
    TEXT_FIELDS: ClassVar[tuple[str, ...]] = ()
    """Fields that are read as they were typed. To YAML, the name 010 is the number 8."""

    name: str
    family: str | None = None
    requirements: list[str] = []
    limits: LimitsSection
    runs: PositiveNumber = 1
    agent_run: AgentRunSection = AgentRunSection()
    oracle: str | None = None
    """The reference solution that ships in the ZIP, if any does."""
    max_zip_mb: PositiveNumber = 60
    libraries: list[str] = []
    databases: tuple[DatabaseSection, ...] = ()
    provenance: dict[str, Any] = {}

    @field_validator("databases")
    @classmethod
    def _each_has_its_own_pins(
        cls, databases: tuple[DatabaseSection, ...]
    ) -> tuple[DatabaseSection, ...]:
        for name, count in Counter(database.name for database in databases).items():
            if count > 1:
                raise ValueError(f"lists {name} twice. Keep one")
            if name == ARRAYS:
                raise ValueError(f"may not hold the name {ARRAYS}, which the arrays' pins have")
        return databases

    @field_validator("provenance")
    @classmethod
    def _fits_in_the_ledger(cls, facts: dict[str, Any]) -> dict[str, Any]:
        try:
            to_json(facts)
        except (TypeError, ValueError):
            raise ValueError("may hold only what JSON can. Put a date in quotes") from None
        return facts
