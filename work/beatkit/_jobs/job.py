"""What a task asks of a solution. The kit, the judge and the audit all go by this one type."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from beatkit._alterations import Alteration
from beatkit.detections import Answer
from beatkit.holter import Noise
from beatkit.records import Record
from beatkit.scoring import Formula, labels_of


class RecordSize(NamedTuple):
    """All that must be known of a record to tell whether an answer for it is valid."""

    samples: int
    beats: int

    @classmethod
    def of(cls, record: Record) -> "RecordSize":
        return cls(len(record.signal), len(record.beats))


class TaskJob(ABC):
    """What a solution must do, and how records reach it: by default, as they were recorded."""

    name: str
    """The value of `job` in a `task.yaml`, and the name of the job's folder in the family.

    `classify` has no such folder, as its files are the family's own.
    """
    function: str
    """The function that a solution must define."""
    answer_noun: str
    """What messages call the things that a solution returns, such as `labels`."""
    formulas: tuple[Formula, ...]
    """The formulas that can score this job. All have the same labels. The first is the default."""
    finds_beats: bool
    """Whether a solution must find the beats itself, and so can miss or invent them."""
    conditions: tuple[str, ...] = ()
    """The names of the conditions in `beatkit.holter` that the records are put in, if any."""
    example: str
    """The folder in `reference/` of the solution that ships in the kit's `examples/`."""
    trivial_solution: str
    """The folder in `reference/` of a solution that ignores the signal, such as `all_n`."""
    trivial_title: str
    """What messages call the `trivial_solution`."""
    unaltered_title: str
    """The title of the first row of `make stress`, in which the records are not altered."""
    known_issues: tuple[str, ...] = ()
    """Paragraphs of Markdown that warn a reviewer of every task with this job."""

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels of the rows and columns of this job's confusion matrices."""
        return labels_of(self.formulas[0])

    @property
    def adds_noise(self) -> bool:
        return bool(self.conditions)

    def settings(self) -> dict[str, Any]:
        """Return what a new ZIP's `task.json` must record of the job, besides its name."""
        return {}

    def as_built(self, settings: Mapping[str, Any]) -> "TaskJob | None":
        """Return the version of this job that a stored ZIP was built with.

        `settings` is that ZIP's `task.json`. None means a version that this beatforge lacks.
        """
        return self

    def load_noise(self, payload: Path) -> Noise | None:
        """Load the noise that an unpacked payload has for its records."""
        return None

    def present(self, record: Record, noise: Noise | None) -> Record:
        """Return a record as a solution is tested on it, but still with its labels."""
        return record

    def conditions_for(self, record: Record) -> tuple[str, ...]:
        """Return the conditions that `present` gives a record, without making the noise."""
        return ()

    @abstractmethod
    def checked(self, given: Any, size: RecordSize) -> Answer:
        """Turn an answer given to `beatforge.evaluate` into arrays, or raise ValueError."""

    @abstractmethod
    def to_reply(self, returned: object, size: RecordSize, earlier: RecordSize | None) -> object:
        """Turn what `function` returned into JSON's types, or raise BrokenInterface.

        This runs in the solution's process. `earlier` is the record before, for a better message.
        """

    @abstractmethod
    def from_reply(self, sent: object, size: RecordSize) -> Answer:
        """Undo `to_reply`, or raise ValueError. A solution can forge a reply, so check it again."""

    @abstractmethod
    def no_answer(self, beats: int) -> Answer:
        """Return the answer for a record that a solution failed on, which misses every beat."""

    @abstractmethod
    def trivial_answer(self, record: Record) -> Answer:
        """Return what `trivial_solution` answers."""

    @abstractmethod
    def perfect_answer(self, record: Record) -> Answer:
        """Return a record's true labels as an answer, or raise ValueError if that is invalid."""

    @abstractmethod
    def stress_cases(self) -> dict[str, Alteration]:
        """Return, by name, the noise that `make stress` tries to see how robust a solution is."""
