"""The plain data that a task's steps receive and return."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from beatforge._files import Contents
from beatforge._judging.judge import Judge
from beatforge._progress import Progress, silent
from beatforge._runs.run import Run, Submission
from beatforge._runs.standing import Entrant, Standing
from beatforge._sources.database import Database
from beatforge._sources.source import Source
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
    """For each optional database that could not be fetched, the reason, by the database's name."""
    standing: Standing | None = None
    """How the run counts, by its log."""
    is_baseline: bool = False
    """Whether the submission is a baseline, which a ranking can do without if it fails."""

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
