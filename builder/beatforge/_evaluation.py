"""What `evaluate` returns. A rate runs from 0 to 1, and is None where it would be 0 of 0."""

from dataclasses import asdict, dataclass, field

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Rates:
    sensitivity: float | None
    """The share of a class's beats that were given its label, which is also called recall."""
    positive_predictivity: float | None
    """The share of the answers of a class that are right, which is also called precision."""


@dataclass(frozen=True)
class ClassRow(Rates):
    f1: float | None
    beats: int
    """How many reference beats have the class, with the missed ones."""
    missed: int
    invented: int


@dataclass(frozen=True)
class Tables:
    """How the answers compare with the reference, in one record or in all."""

    confusion: list[list[int]]
    """The confusion matrix, with a row for each true class and a column for each answer.

    Both are in the order of `classes`.
    """
    classes: dict[str, ClassRow]
    missed: int
    """How many reference beats got no answer. They are not in `confusion`."""
    invented: int
    """How many answers have no reference beat. They are not in `confusion`."""


@dataclass(frozen=True)
class Evaluation(Tables):
    task_id: str
    score: float
    """The judge's score for these answers, from 0 to 100."""
    interval: tuple[float, float] | None
    """The score's 95% interval, or None if only one patient is hidden."""
    terms: dict[str, float]
    records: dict[str, Tables]
    ec57: dict[str, Rates]
    """The figures for SVEB and VEB by the standard ANSI/AAMI EC57."""
    published: dict[str, Rates] | None
    """The EC57 figures of the paper that the task's split comes from, if there is one."""
    notes: list[str]
    warnings: tuple[str, ...] = ()
    """The Python packages here that differ from those of the task's images, if a submission ran."""
    summary: str = field(default="", repr=False)
    html: str = field(default="", repr=False)
    csv: str = field(default="", repr=False)

    def as_json(self) -> dict[str, object]:
        left_out = ("warnings", "summary", "html", "csv")
        fields = {name: value for name, value in asdict(self).items() if name not in left_out}
        return {"format_version": FORMAT_VERSION} | fields
