"""The contract between the core and the code that makes a task.

A task's card is its table of measured baseline scores. Its sealed records are test data that ships
in no ZIP. docs/concepts.md defines the other words.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, ClassVar

from beatforge._errors import TaskError
from beatforge._evaluation import Evaluation
from beatforge._files import Files
from beatforge._judging.judge import Judge
from beatforge._package.card import Card, PatientScores
from beatforge._runs.outcomes import AuditOutcome, Measurement, Ranking
from beatforge._sources.database import Database
from beatforge._task.checks import Check, Requirement, Secrets
from beatforge._task.definition import TaskDefinition
from beatforge._task.steps import AuditRequest, EvaluationRequest, Obtain, Prepared, RankRequest
from beatforge._task.task import Task


class Family(ABC):
    """What tasks of one kind share. `families/<name>/family.py` has one, named `FAMILY`."""

    folder: Path | None = None
    """The family's folder, with `defaults.yaml` and every file that a task's folder lacks."""
    definition_model: ClassVar[type[TaskDefinition]]
    later_arrays: ClassVar[tuple[str, ...]] = ()
    """The arrays that later releases added to the `.npz` files. Older ZIPs and pins lack them."""
    sources_requirement: ClassVar[str] = Requirement.BOUNTY_SOURCES
    """The row of the report, such as R07, for the check of source files, if a task lists it."""

    what_the_score_measures: ClassVar[str] = "how well a solution does the task"
    """The words that describe the score in the first sentence of a ranking's page."""

    def variant_folder(self, task: Task) -> Path | None:
        """Return a folder for tasks whose solutions have another interface than the usual one.

        Its files take the place of those in `folder`, and none of the reference solutions in
        `folder` is used.
        """
        return None

    @abstractmethod
    def source_files(self, task: Task, database: Database, obtain: Obtain) -> None:
        """Call `obtain` for every file of the database that the task needs. `pin` uses this."""

    def examine(
        self, task: Task, sources: dict[str, Path], unconfirmed: Collection[str]
    ) -> Prepared | None:
        """Raise a UserError for source files that are unfit. `pin` calls this before it writes.

        `unconfirmed` names the databases that had no list of checksums. If this method reads all
        the data, it should return what the preparer would, which `pin` then need not run.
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

    def secrets(self, inspection: Any) -> list[Secrets]:
        """Return the test data that must not be in the kit, given the `Inspection` of a ZIP."""
        return []

    @abstractmethod
    def has_audit(self, task: Task) -> bool:
        """Whether `audit` can say anything of this task's submissions."""

    def audit_sources(self, task: Task) -> Sequence[Database]:
        """Return the databases that must be fetched before `audit` and `rank` can run."""
        return ()

    def sealed_facts(self, task: Task) -> dict[str, Any]:
        """Return JSON facts on the sealed records, such as their names, for the ZIP's ledger.

        `audit` and `rank` refuse a task folder whose facts are no longer those in the ZIP.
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
    def audit(self, request: AuditRequest) -> AuditOutcome:
        """Check whether a submission's or a run's score was earned, for `beatforge audit`."""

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
