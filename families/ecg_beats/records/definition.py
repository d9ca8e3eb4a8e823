"""The model of a heartbeat task's `task.yaml`."""

import re
from collections import Counter
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from beatforge.plugin import Section, Task, TaskDefinition
from beatkit._jobs import JOBS, TaskJob
from beatkit.scoring import Formula

from . import de_chazal_split
from .noise import NOISE, NOISE_FACTS
from .roles import EcgDatabase, Role, TaskRecord

_USUAL_JOB = "classify"
_FAMILYS_FOLDER = Path(__file__).parents[1]


class EcgRequirement(StrEnum):
    """The requirements that only heartbeat tasks have."""

    DE_CHAZAL_SPLIT = "R06"
    VERIFIED_ECG = "R07"
    DISJOINT_RECORDS = "R08"
    POOLED_FORMULA = "R09"


def _known_job(name: str) -> str:
    if name not in JOBS:
        raise ValueError(f"must be {' or '.join(JOBS)}, not {name!r}")
    return name


def _record_name(name: str) -> str:
    if not re.fullmatch(r"[\w-]+(/[\w-]+)*", name, re.ASCII):
        raise ValueError(f"must be a record's name, without an extension, not {name!r}")
    return name


NamesByDatabase = dict[str, list[Annotated[str, AfterValidator(_record_name)]]]
BeatCounts = dict[Literal["N", "S", "V", "F", "Q"], Annotated[int, Field(ge=0)]]


class RecordsSection(Section):
    train: NamesByDatabase
    hidden: NamesByDatabase
    sealed: Annotated[NamesByDatabase, BeforeValidator(lambda lists: lists or {})] = Field(
        default_factory=dict
    )

    @property
    def by_role(self) -> dict[Role, NamesByDatabase]:
        return {Role.TRAIN: self.train, Role.HIDDEN: self.hidden, Role.SEALED: self.sealed}


class Rung(Section):
    """A row of the statement's table of solutions. Its scores come from the task's card."""

    method: str
    # A stored task.yaml may state these scores. They never ship, as nothing ties them to the data.
    local: Annotated[float, Field(ge=0, le=100)] | None = None
    hidden: Annotated[float, Field(ge=0, le=100)] | None = None


class HeartbeatDefinition(TaskDefinition):
    TEXT_FIELDS = ("records", "databases.patients", "databases.excerpt")
    ONLY_FOR_BUILDING = ("ladder",)

    job: Annotated[str, AfterValidator(_known_job)] = _USUAL_JOB
    """What a solution does: label beats that are marked, or find and label them in noise."""
    score: Literal["pooled", "by_patient"] = "pooled"
    databases: tuple[EcgDatabase, ...]
    records: RecordsSection
    beats: dict[Literal["train", "hidden"], BeatCounts] = Field(default_factory=dict)
    """The counts that `verify` must find, where they are known from elsewhere."""
    starter_at_least: Annotated[float, Field(ge=0, le=100)] = 0
    ladder: dict[str, Rung] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _with_what_the_job_implies(cls, fields: dict[str, Any]) -> dict[str, Any]:
        job, listed = JOBS.get(str(fields.get("job"))), fields.get("databases")
        if not (job and job.adds_noise and isinstance(listed, list)):
            return fields
        has_noise = any(
            isinstance(each, dict) and each.get("name") == NOISE.name for each in listed
        )
        databases = listed if has_noise else [*listed, NOISE_FACTS]
        return {"score": "by_patient"} | fields | {"databases": databases}

    @property
    def task_job(self) -> TaskJob:
        return JOBS[self.job]

    @property
    def formula(self) -> Formula:
        """The formula that `score` names, unless the job has one of its own."""
        formulas = self.task_job.formulas
        return self.score if self.score in formulas else formulas[0]

    @cached_property
    def all_records(self) -> list[TaskRecord]:
        databases = {db.name: db.model_copy(update={"patients": None}) for db in self.databases}
        listed = [
            (databases[database], name, role)
            for role, lists in self.records.by_role.items()
            for database, names in lists.items()
            for name in names
        ]
        uses = Counter(_file_name(name).lower() for _, name, _ in listed)

        def in_the_task(database: EcgDatabase, name: str) -> str:
            is_shared = uses[_file_name(name).lower()] > 1
            return _file_name(f"{database.name}/{name}" if is_shared else name)

        patients = {
            each.name: each.patients_of(name for db, name, _ in listed if db.name == each.name)
            for each in self.databases
        }
        return [
            TaskRecord(db, name, in_the_task(db, name), role, patients[db.name].get(name))
            for db, name, role in listed
        ]

    def in_role(self, role: Role) -> list[TaskRecord]:
        return [record for record in self.all_records if record.role == role]

    @property
    def claims_de_chazal_split(self) -> bool:
        return EcgRequirement.DE_CHAZAL_SPLIT in self.requirements

    def title(self, role: Role) -> str:
        """Return what messages call the records of this role, such as DS1."""
        if self.claims_de_chazal_split and role in de_chazal_split.TITLES:
            return de_chazal_split.TITLES[role]
        return "the training set" if role == Role.TRAIN else f"the {role} set"

    def ledger_facts(self) -> dict[str, Any]:
        if self.claims_de_chazal_split:
            facts = de_chazal_split.ledger_facts(self.records.by_role, self.beats)
        else:
            facts = self.model_dump(
                include={"records", "score", *(["beats"] if self.beats else [])}
            )
        return facts | ({} if self.job == _USUAL_JOB else {"job": self.job}) | self.provenance

    @model_validator(mode="after")
    def _is_one_task(self) -> Self:
        self._require_known_databases()
        self._require_one_role_each()
        self._require_one_role_for_each_patient()
        if derived := sorted(self.provenance.keys() & {"records", "beats", "score"}):
            raise ValueError(
                f"provenance.{derived[0]} comes from the field {derived[0]}: remove it"
            )
        if self.score == "pooled" and self.formula != "pooled":
            raise ValueError(f"the job {self.job} cannot have the pooled score: remove score")
        if EcgRequirement.POOLED_FORMULA in self.requirements and self.score != "pooled":
            raise ValueError(f"score is {self.score}, but requirements claims the pooled one (R09)")
        if self.claims_de_chazal_split and (
            problem := de_chazal_split.problem_in(self.records.train, self.records.hidden)
        ):
            raise ValueError(f"in records, {problem}. Restore the lists, or do not claim R06")
        return self

    def _require_known_databases(self) -> None:
        known = [database.name for database in self.databases]
        for role, lists in self.records.by_role.items():
            if role != Role.SEALED and not any(lists.values()):
                raise ValueError(f"records.{role} must list at least one record")
            if unknown := [name for name in lists if name not in known]:
                raise ValueError(
                    f"records.{role} names {unknown[0]}, but databases has only {', '.join(known)}"
                )

    def _require_one_role_each(self) -> None:
        # Names are compared without letter case, as a source's files are, and as most desktops do.
        seen: dict[str, TaskRecord] = {}
        for record in self.all_records:
            first = seen.setdefault(record.name.lower(), record)
            if first is record:
                continue
            if str(first).lower() != str(record).lower():
                raise ValueError(f"in records, {first} and {record} would both be {record.name}")
            where = "twice in" if first.role == record.role else f"in both {first.role} and"
            raise ValueError(f"in records, {record} is {where} {record.role}. Give it one place")

    def _require_one_role_for_each_patient(self) -> None:
        seen: dict[str, TaskRecord] = {}
        for record in self.all_records:
            first = seen.setdefault(record.patient or record.name, record)
            if first.role != record.role:
                raise ValueError(
                    f"in records, the patient {record.patient} is in both {first.role} ({first})"
                    f" and {record.role} ({record}). Give each patient one role"
                )


def _file_name(name: str) -> str:
    return name.replace("/", "-")


def folder_of(job: TaskJob) -> Path:
    """Return the folder with a job's starter, statement and references."""
    return _FAMILYS_FOLDER if job.name == _USUAL_JOB else _FAMILYS_FOLDER / job.name


def definition_of(task: Task) -> HeartbeatDefinition:
    assert isinstance(task.definition, HeartbeatDefinition)
    return task.definition
