"""What a task asks of a solution. The kit, the judge and the audit all go by this one type."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from beatkit._alterations import Alteration
from beatkit.detections import Answer
from beatkit.holter import Noise
from beatkit.records import Record
from beatkit.scoring import Formula, labels_of

Function = Literal["predict", "detect"]


class TaskJob(ABC):
    """A kind of task. By default, a solution gets each record as it was recorded."""

    name: str
    """The value of `job` in a `task.yaml`. A folder of this name in the family has its files."""
    function: Function
    """The function that a solution must define."""
    answers: str
    """What that function returns, in one word."""
    formulas: tuple[Formula, ...]
    """The formulas that can score it."""
    finds_beats: bool
    """Whether a solution must find the beats itself, and so can miss or invent them."""
    conditions: tuple[str, ...] = ()
    """The conditions of recorded noise that the records are put in, if any."""
    example: str
    """The reference solution that ships in the kit's `examples/`."""
    effortless: tuple[str, str]
    """What messages call a solution that makes no effort, and the reference that is one."""
    unstressed: str
    """What `make stress` calls the records before it alters them."""
    known_issues: tuple[str, ...] = ()
    """Paragraphs of Markdown for the card of every task with this job."""

    @property
    def labels(self) -> tuple[str, ...]:
        """The rows and the columns of its confusion matrices."""
        return labels_of(self.formulas[0])

    @property
    def adds_noise(self) -> bool:
        return bool(self.conditions)

    def settings(self) -> dict[str, Any]:
        """Return what a new ZIP's `task.json` must record of the job."""
        return {}

    def as_built(self, settings: Mapping[str, Any]) -> "TaskJob | None":
        """Return the job as a ZIP with this `task.json` does it, or None if that is unknown."""
        return self

    def load_noise(self, payload: Path) -> Noise | None:
        """Load the noise that an unpacked payload has for its records."""
        return None

    def present(self, record: Record, noise: Noise | None) -> Record:
        """Return a record as a solution is tested on it, but still with its labels."""
        return record

    def conditions_for(self, record: Record) -> tuple[str, ...] | None:
        """Return the conditions that `present` gives a record, without making the noise."""
        return None

    @abstractmethod
    def checked(self, returned: Any, record: Record) -> Answer:
        """Convert a caller's answer for a record, or raise ValueError if it is invalid."""

    @abstractmethod
    def no_answer(self, beats: int) -> Answer:
        """Return the answer for a record that a solution failed on, which misses every beat."""

    @abstractmethod
    def effortless_answer(self, record: Record) -> Answer:
        """Return what the `effortless` solution answers."""

    @abstractmethod
    def perfect_answer(self, record: Record) -> Answer:
        """Return a record's reference as an answer, or raise ValueError if it would be invalid."""

    @abstractmethod
    def stress_cases(self) -> dict[str, Alteration]:
        """Return the cases of noise that `make stress` tries, by their names."""
