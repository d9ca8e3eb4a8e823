"""The contract between the core and the code that makes a task."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from beatforge._errors import TaskError
from beatforge._evaluation import Evaluation
from beatforge._files import Contents, Files
from beatforge._judging.judge import Judge
from beatforge._package.card import Card, PatientScores
from beatforge._progress import Progress, silent
from beatforge._runs.entrants import Entrant
from beatforge._runs.outcomes import AuditOutcome, Measurement, Ranking
from beatforge._runs.run import Run, Submission
from beatforge._runs.standing import Standing
from beatforge._sources.database import Database
from beatforge._sources.source import Source
from beatforge._task.checks import Requirement, Secrets
from beatforge._task.definition import TaskDefinition

if TYPE_CHECKING:
    from beatforge._task.inspection import Check, Inspection
    from beatforge._task.task import Task

Obtain = Callable[[Collection[str]], Path]
"""A function that copies these files from the source, and returns the folder that has them."""


@dataclass(frozen=True)
class Prepared:
    """What a task's `prepare(task, sources)` makes of its verified source files."""

    work: Contents = field(default_factory=dict)
    """The Work payload's data. A large file may be given by its path in a source's folder."""
    judge: Contents = field(default_factory=dict)
    work_sources: Collection[str] = ()
    """The source files that the kit's own ledger may name: `100.dat`, or `mitdb/1.0.0/100.dat`."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Values for `prompt.md`."""
    settings: dict[str, Any] = field(default_factory=dict)
    """More fields for the `task.json` of both payloads."""
    notes: Sequence[str] = ()
    """What `beatforge pin` tells the task's author about the data."""
    warnings: Sequence[str] = ()
    """What `beatforge pin` and `beatforge package` warn the author of."""


@dataclass(frozen=True)
class AuditRequest:
    task: Task
    judge: Judge
    source: str | None
    submissions: list[Submission]
    """The submissions to audit. The last one is the one that counts."""
    is_run: bool
    checkpoints: Path
    """A folder, particular to this package, for results that a later audit can reuse."""
    progress: Progress = silent
    run: Run | None = None
    sources: dict[str, Path] = field(default_factory=dict)
    """The verified files of each of the family's `audit_sources`, by name."""
    missing: dict[str, str] = field(default_factory=dict)
    """Why an optional one of them could not be had, by name."""
    standing: Standing | None = None
    """How the run counts, by its log."""
    is_baseline: bool = False
    """Whether a ranking has it only for comparison, and can do without its scores."""

    def fetch(self, database: Database, folder: Path) -> None:
        """Fetch a database into a folder, with the caller's source, cache and progress."""
        Source(self.source, self.judge.cache, self.progress).fetch(database, folder)


@dataclass(frozen=True)
class RankRequest:
    """What a family needs to rank runs. The fields mean what they do in an AuditRequest."""

    task: Task
    judge: Judge
    entrants: list[Entrant]
    checkpoints: Path
    progress: Progress
    sources: dict[str, Path]
    """The folder of each database. There are none if no entrant has a submission to run."""
    baselines: dict[str, Path] = field(default_factory=dict)
    """The ZIP's own solutions, by name."""


@dataclass(frozen=True)
class EvaluationRequest:
    task: Task
    judge: Judge
    target: Path | Mapping[Any, Any]
    """A submission, a folder of annotation files, or each record's answer by its name."""
    annotator: str | None
    progress: Progress


class Family(ABC):
    """What tasks of one kind share. `families/<name>/family.py` has one, named `FAMILY`."""

    folder: Path | None = None
    """The family's folder, with `defaults.yaml` and every file that a task's folder lacks."""
    definition_model: ClassVar[type[TaskDefinition]]
    later_arrays: ClassVar[tuple[str, ...]] = ()
    """Names of arrays that earlier releases did not ship. A ZIP or pins may lack them."""
    sources_requirement: ClassVar[str] = Requirement.BOUNTY_SOURCES
    """The requirement under which the check of the source files' pins is reported, if claimed."""

    what_the_score_measures: ClassVar[str] = "how well a solution does the task"
    """The words that describe the score in the first sentence of a ranking's page."""

    def variant_folder(self, task: Task) -> Path | None:
        """Return a folder for tasks whose solutions have another interface than the usual one.

        Its files take the place of those in `folder`, and none of the references in `folder` is
        used.
        """
        return None

    @abstractmethod
    def source_files(self, task: Task, database: Database, obtain: Obtain) -> None:
        """Call `obtain` for every file of the database that the task needs. `pin` uses this."""

    def examine(
        self, task: Task, sources: dict[str, Path], unconfirmed: Collection[str]
    ) -> Prepared | None:
        """Refuse source files that are unfit for the task. `pin` calls this before it writes.

        `unconfirmed` names the databases that had no list of checksums. If this method reads all
        the data, it should return what the preparer would, which then does not run.
        """
        return None

    def complete(self, task: Task) -> Task:
        """Return the task with everything filled in that follows from its definition and pins."""
        return task

    def kit_examples(self, task: Task) -> Files:
        """Return more of the family's code for the kit, by the paths that it has there."""
        return {}

    @abstractmethod
    def preparer(self, task: Task) -> Callable[[Task, dict[str, Path]], Prepared]:
        """Return the function that turns source files into the payloads' data.

        Getting it is a step of its own, so that its slow imports can run while sources are fetched.
        """

    def checks(self, task: Task) -> list[Check]:
        """Return the family's checks.

        They run beside the core's and those in a task's `checks.py`.
        """
        return []

    def secrets(self, inspection: Inspection) -> list[Secrets]:
        return []

    @abstractmethod
    def has_audit(self, task: Task) -> bool: ...

    def audit_sources(self, task: Task) -> Sequence[Database]:
        """Return the databases that must be fetched before `audit` and `rank` can run."""
        return ()

    def sealed_facts(self, task: Task) -> dict[str, Any]:
        """Return JSON facts on the sealed records.

        `audit` and `rank` refuse a task if one changes.
        """
        return {}

    def known_issues(self, task: Task) -> list[str]:
        """Return paragraphs of Markdown for the card, which follow those in the `task.yaml`."""
        return []

    def patient_scores(self, request: RankRequest) -> dict[str, PatientScores]:
        """Return, for the card, the scores of each valid solution in `request.baselines`."""
        return {}

    def facts_from_card(self, task: Task, card: Card | None) -> dict[str, Any]:
        """Return more values for `prompt.md`.

        `card` is None unless it was measured on this task.
        """
        return {}

    def local_score(self, judge: Judge, solution: Path) -> float | None:
        """Return the score that the kit gives a solution, for the card, or None if it has none."""
        return None

    def records(self, task: Task, judge: Judge, role: str) -> list[Any]:
        """Return the ZIP's records of the role `train` or `hidden`, for `beatforge.records`."""
        raise TaskError(f"{task.id} has no labelled records. Its data is in the kit.")

    def evaluate(self, request: EvaluationRequest) -> Evaluation:
        """Compare answers with the labels of the hidden records, for `beatforge evaluate`."""
        raise TaskError(
            f"{request.task.id} has no labelled records to make tables of. Use `beatforge judge`."
        )

    @abstractmethod
    def audit(self, request: AuditRequest) -> AuditOutcome: ...

    def rank(self, request: RankRequest) -> Ranking | None:
        """Return a ranking of the family's own, or None for the usual one, made with `measure`."""
        return None

    def measure(self, requests: Sequence[AuditRequest]) -> list[Measurement]:
        """Run each request's submissions on the sealed records, and return their scores.

        All the requests have the same task, judge and sources.
        """
        raise TaskError(
            f"{requests[0].task.id} cannot be ranked, as it has no family with sealed records."
            " Use `beatforge audit`."
        )
