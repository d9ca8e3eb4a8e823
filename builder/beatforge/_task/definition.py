"""`task.yaml`: its model, and reading it. A family adds its own fields in a subclass."""

import re
from collections import Counter
from collections.abc import Hashable
from pathlib import Path
from typing import Annotated, Any, ClassVar

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from beatforge._errors import TaskError
from beatforge._files import to_json
from beatforge._package.ledger import FIRST_VERSION, USUAL_CATEGORY
from beatforge._task.pins import ARRAYS, GENERATED

MAX_DEFINITION_BYTES = 1_000_000


def _positive(number: object) -> object:
    if type(number) is not int or number < 1:
        raise ValueError(f"must be a positive whole number, not {number!r}")
    return number


def _path_part(text: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", text):
        raise ValueError(f"must be as in the database's URL, like mitdb or 1.0.0, not {text!r}")
    return text


def _web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s<>@]+", text):
        raise ValueError("must be an http(s) address, with no spaces and no password")
    return text


def _import_package(name: str) -> str:
    if not name.isidentifier():
        raise ValueError(f"must be the name of a top-level import package, not {name!r}")
    return name


def _version(text: object) -> object:
    if not re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+", str(text)):
        raise ValueError(f"must be three numbers, like 1.0.0, not {text!r}")
    return text


PositiveNumber = Annotated[int, BeforeValidator(_positive)]
_Version = Annotated[str, BeforeValidator(_version)]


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
    """The `agent_run` part of `task.yaml`. An omitted field gets a default that fits the limits."""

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
    doi: str | None
    """The database's DOI. It must be stated, but is null for data that has none."""
    licence: str
    credit: Annotated[str, BeforeValidator(lambda text: text or "")]
    url: Annotated[str, AfterValidator(_web_address)] | None = None


class TaskDefinition(Section):
    TEXT_FIELDS: ClassVar[tuple[str, ...]] = ()
    """Fields that are read as they were typed, as to YAML the name 010 is a number.

    `databases.patients` is that field of each database.
    """
    ONLY_FOR_BUILDING: ClassVar[tuple[str, ...]] = ()
    """Fields that are left out of the definition in the ZIP."""

    name: str
    version: _Version = FIRST_VERSION
    category: str = USUAL_CATEGORY
    description: str | None = None
    known_issues: list[str] = []
    changes: dict[_Version, str] = {}
    family: str | None = None
    requirements: list[str] = []
    limits: LimitsSection
    runs: PositiveNumber = 1
    agent_run: AgentRunSection = AgentRunSection()
    oracle: str | None = None
    """The reference solution that ships in the ZIP, if any does."""
    max_zip_mb: PositiveNumber = 60
    libraries: list[Annotated[str, AfterValidator(_import_package)]] = []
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
            if name in (ARRAYS, GENERATED):
                raise ValueError(f"may not hold the name {name}, which another file of pins has")
        return databases

    @field_validator("provenance")
    @classmethod
    def _fits_in_the_ledger(cls, facts: dict[str, Any]) -> dict[str, Any]:
        try:
            to_json(facts)
        except (TypeError, ValueError):
            raise ValueError("may hold only what JSON can. Put a date in quotes") from None
        return facts


class _InDecimal(yaml.SafeLoader):
    """A YAML loader that reads 0600 and 0900 as decimal. PyYAML gives octal 384, and text."""

    def construct_yaml_int(self, node: yaml.ScalarNode) -> int:
        text = str(self.construct_scalar(node)).replace("_", "")
        return int(text) if text.lstrip("+-").isdecimal() else super().construct_yaml_int(node)


_InDecimal.add_constructor("tag:yaml.org,2002:int", _InDecimal.construct_yaml_int)
_InDecimal.add_implicit_resolver("tag:yaml.org,2002:int", re.compile("0[0-9]+$"), ["0"])


class _AsTyped(yaml.BaseLoader):
    """A YAML loader that keeps every value as text, and refuses a key that is repeated."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats {key.value!r}")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def not_a_definition(path: Path, cause: object) -> TaskError:
    return TaskError(f"{path} is not a task definition: {cause}. See docs/guides/author.md.")


def keep_field_as_string(place: list[str], read: Any, typed: Any) -> Any:
    """Return parsed YAML in which the field at `place` is a string, as it was typed.

    `read` is the usual parse, and `typed` has every value as a string. A null field stays null.
    """
    match read:
        case None:
            return None
        case list() if place:
            return [keep_field_as_string(place, *pair) for pair in zip(read, typed, strict=True)]
        case dict() if place and (name := place[0]) in read.keys() & typed.keys():
            return read | {name: keep_field_as_string(place[1:], read[name], typed[name])}
        case dict() if not place:
            return {
                key: keep_field_as_string([], read.get(key, text), text)
                for key, text in typed.items()
            }
    return read if place else typed


def read_fields(path: Path, *, as_typed: bool = False) -> dict[str, Any]:
    if path.stat().st_size > MAX_DEFINITION_BYTES:
        raise not_a_definition(path, f"it is larger than {MAX_DEFINITION_BYTES:,} bytes")
    try:
        with path.open("rb") as file:
            fields = yaml.load(file, _AsTyped if as_typed else _InDecimal)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise not_a_definition(path, " ".join(str(error).split())) from None
    if not isinstance(fields, dict):
        raise not_a_definition(path, "it must map names to values")
    return fields
