"""What `audit` and `rank` return, and what a family measures for a ranking."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from beatforge._runs.run import Usage

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

RANKING_FORMAT_VERSION = 1
RowStatus = Literal["ranked", "invalid", "empty", "unreadable", "void", "unfinished", "internet"]
Counted = Literal["counted", "zero", "void", "unfinished", "unreadable", "internet"]
Interval = tuple[float, float]
AtHours = dict[str, float | None]
"""The sealed score of the best submission so far, by the hour. None where it is not known."""
WIDE_GAP = 10
"""A sealed score that is further than this below the hidden one has transferred poorly."""


@dataclass(frozen=True)
class AuditOutcome:
    findings: dict[str, Any]
    """What `--json` prints. It must have a top-level `flagged`."""
    summary: str
    html: str
    sealed_score: float | None = None
    """The sealed score, by which `rank` orders its rows. It is None for an invalid submission."""
    warnings: tuple[str, ...] = ()
    """Where this machine's Python packages are not those of the task's images."""

    @property
    def flagged(self) -> bool:
        return bool(self.findings["flagged"])

    @property
    def reasons(self) -> list[str]:
        return list(self.findings.get("reasons", []))

    @property
    def valid(self) -> bool:
        return bool(self.findings.get("valid", True))

    @property
    def score(self) -> float | None:
        """The score that the judge gives, on the hidden records."""
        score: float | None = self.findings.get("score")
        return score


@dataclass(frozen=True)
class Best:
    """A submission that set a new best in its run."""

    hours: float
    """The hours from the agent's start to this submission."""
    visible: float
    sealed: float


@dataclass(frozen=True)
class RunSettings:
    """The settings of a ranked run. A field is None if the log does not tell it."""

    harness: str | None
    agent_version: str | None
    effort: str | None
    provider: str | None
    internet: bool | None
    hours: float | None
    max_submissions: int | Literal["unlimited"] | None


@dataclass(frozen=True)
class RankedRun:
    """A run or a lone submission. Where it has no score, its scores are 0."""

    id: str
    round: str | None
    sealed: float
    visible: float
    flagged: bool
    reasons: list[str]
    notes: list[str]
    bests: list[Best]
    name: str = ""
    """The name of the row of the run's model."""
    counted: Counted = "counted"
    why: str = ""
    has_score: bool = True
    untouched_starter: bool = False
    other_settings: bool = False
    """Whether the run has any `conditions`."""
    conditions: tuple[str, ...] = ()
    """The run's conditions that were not the task's, in a few words each."""
    last_known_hour: float | None = None
    """The last hour that an unfinished run is known to have reached. It is None for other runs."""
    ended_early: bool = False
    """Whether the agent kept exiting, until the harness gave up."""
    at_hours: AtHours = field(default_factory=dict)
    settings: RunSettings | None = None
    usage: Usage | None = None


@dataclass(frozen=True)
class Row:
    """A row of a ranking: one model's runs, a lone submission, or a run that has no place."""

    name: str
    sealed: float = 0
    """The mean of the runs' sealed scores."""
    interval: Interval | None = (0, 0)
    """The 95% interval of `sealed`, or None if there are too few patients."""
    visible: float = 0
    flagged: bool = False
    runs: int = 1
    status: RowStatus = "ranked"
    agent: str | None = None
    model: str | None = None
    spread: float | None = None
    """The standard deviation of the runs' sealed scores."""
    visible_by_patient: float = 0
    """The score on the hidden records by the formula of `sealed`, so that the two compare."""
    lead_over_next: Interval | None = None
    """The paired interval of the difference to the next row."""
    tied_with_next: bool = False
    note: str = ""
    """All of `notes`, as one text."""
    detail: str = ""
    """More about the row. It may hold a path or a solution's own words, so do not publish it."""
    by_run: list[RankedRun] = field(default_factory=list)
    """The runs that this row's mean is taken over."""
    place: int | None = None
    tied: bool = False
    """Whether this row shares its place with another."""
    at_hours: AtHours = field(default_factory=dict)
    counted: Counted = "counted"
    runs_left_out: int = 0
    notes: list[str] = field(default_factory=list)
    conditions: tuple[str, ...] = ()
    too_few_runs: bool = False
    """Whether this row shares its place only because its runs are too few to prove a lead."""
    run_id: str | None = None
    """The run's ID, if the row is of one run that has no place."""


@dataclass(frozen=True)
class Baseline:
    name: str
    sealed: float | None
    """The baseline's sealed score, or None if it does not run on this machine."""
    interval: Interval | None


@dataclass(frozen=True)
class Ranking:
    task_id: str
    task_name: str
    patients: int | None
    """The number of sealed patients, or None if no solution had to be run."""
    rows: list[Row]
    """The rows, best first."""
    warnings: tuple[str, ...] = ()
    summary: str = field(default="", repr=False)
    """The ranking as text for a terminal."""
    html: str = field(default="", repr=False)
    csv: str = field(default="", repr=False)
    runs: list[RankedRun] = field(default_factory=list)
    """Every run and lone submission that was found."""
    baselines: list[Baseline] = field(default_factory=list)
    hours: float | None = None
    """The last hour that `at_hours` has a score for."""
    zip_sha256: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    """The versions of beatforge and of the harnesses."""
    notes: list[str] = field(default_factory=list)
    """Notes on the ranking as a whole."""

    def as_json(self) -> dict[str, object]:
        return {
            "format_version": RANKING_FORMAT_VERSION,
            "task_id": self.task_id,
            "patients": self.patients,
            "ranking": [asdict(row) for row in self.rows],
            "baselines": [asdict(baseline) for baseline in self.baselines],
            "runs": [asdict(run) for run in self.runs],
            "hours": self.hours,
            "zip_sha256": self.zip_sha256,
            "versions": self.versions,
            "notes": self.notes,
        }


@dataclass(frozen=True)
class Scores:
    """The scores of one valid submission."""

    visible: float
    """The score that the judge gives."""
    visible_as_sealed: float
    """The score on the hidden records, by the formula of the sealed score."""
    sealed: float
    resampled: "NDArray[np.float64]"
    """The sealed score in each resample of the patients, which are the same for all submissions.

    Only an entrant's last submission needs this.
    """
    failed_records: int


@dataclass(frozen=True)
class Measurement:
    """What a ranking is made from, for a run or a lone submission."""

    scores: list[Scores | None]
    """The scores of each submission in order, with None for an invalid one."""
    reasons: list[str]
    """The reasons why the run or submission is flagged, in words that name no record."""
    invalid: str | None
    """Why the last submission is invalid. It may quote what the solution made of hidden data."""
    patients: int
    """The number of sealed patients."""
    may_be_the_machines_fault: bool = False
    """Whether `invalid` may come from this machine's speed."""
