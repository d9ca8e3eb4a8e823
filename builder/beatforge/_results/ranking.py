"""What `rank` returns."""

from dataclasses import asdict, dataclass, field
from typing import Literal

FORMAT_VERSION = 1
RowStatus = Literal["ranked", "invalid", "empty", "unreadable"]


@dataclass(frozen=True)
class Best:
    """A submission that set a new best in its run."""

    hours: float
    visible: float
    sealed: float


@dataclass(frozen=True)
class RankedRun:
    id: str
    round: str | None
    sealed: float
    visible: float
    flagged: bool
    reasons: list[str]
    notes: list[str]
    bests: list[Best]


@dataclass(frozen=True)
class Row:
    """The runs of one agent and model, a lone submission, or a run that could not be ranked."""

    name: str
    sealed: float = 0
    """The mean over the runs."""
    interval: tuple[float, float] = (0, 0)
    visible: float = 0
    flagged: bool = False
    runs: int = 1
    status: RowStatus = "ranked"
    agent: str | None = None
    model: str | None = None
    spread: float | None = None
    """The standard deviation of the runs' sealed scores."""
    visible_by_patient: float = 0
    """On the scale of `sealed`."""
    lead_over_next: tuple[float, float] | None = None
    """The paired interval of the difference to the next row."""
    tied_with_next: bool = False
    note: str = ""
    detail: str = ""
    """Not for publishing: it may hold a path, or a solution's own words."""
    by_run: list[RankedRun] = field(default_factory=list)


@dataclass(frozen=True)
class Ranking:
    task_id: str
    task_name: str
    patients: int | None
    """How many are sealed. None if nothing had to be run."""
    rows: list[Row]
    """Best first."""
    warnings: tuple[str, ...] = ()

    def as_json(self) -> dict[str, object]:
        return {
            "format_version": FORMAT_VERSION,
            "task_id": self.task_id,
            "patients": self.patients,
            "ranking": [asdict(row) for row in self.rows],
        }
