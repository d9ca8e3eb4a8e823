"""What a task's or a family's folder may import from beatforge. See docs/adding-a-task.md."""

from beatcommon.intake import solution_digest
from beatcommon.intervals import interval, resample_counts
from beatcommon.scratch import scratch_folder, write_atomically
from beatforge._errors import PackageError, SourceError, TaskError, UserError
from beatforge._files import Files, read_tree, sha256, to_json
from beatforge._judging.judge import Judge
from beatforge._package.ledger import NOTICE
from beatforge._parallel import map_in_processes
from beatforge._progress import Progress
from beatforge._released import Requirement
from beatforge._runs.entrants import Entrant
from beatforge._runs.outcomes import (
    AuditOutcome,
    Best,
    Measurement,
    RankedRun,
    Ranking,
    Row,
    RowStatus,
    Scores,
)
from beatforge._runs.run import RunReport, Submission, report_on
from beatforge._sources.database import Database
from beatforge._sources.source import fetch
from beatforge._task.checks import Blocked, Failed, Secrets, Verdict, require
from beatforge._task.definition import DatabaseSection, Section, TaskDefinition
from beatforge._task.family import AuditRequest, Family, Obtain, Prepared, RankRequest
from beatforge._task.inspection import Check, Inspection
from beatforge._task.pins import pin_command, pins_path, read_pins
from beatforge._task.task import Task
from beatforge._text import printable
from beatforge._verify.fragments import fingerprints_of

__all__ = [
    "NOTICE",
    "AuditOutcome",
    "AuditRequest",
    "Best",
    "Blocked",
    "Check",
    "Database",
    "DatabaseSection",
    "Entrant",
    "Failed",
    "Family",
    "Files",
    "Inspection",
    "Judge",
    "Measurement",
    "Obtain",
    "PackageError",
    "Prepared",
    "Progress",
    "RankRequest",
    "RankedRun",
    "Ranking",
    "Requirement",
    "Row",
    "RowStatus",
    "RunReport",
    "Scores",
    "Secrets",
    "Section",
    "SourceError",
    "Submission",
    "Task",
    "TaskDefinition",
    "TaskError",
    "UserError",
    "Verdict",
    "fetch",
    "fingerprints_of",
    "interval",
    "map_in_processes",
    "pin_command",
    "pins_path",
    "printable",
    "read_pins",
    "read_tree",
    "report_on",
    "require",
    "resample_counts",
    "scratch_folder",
    "sha256",
    "solution_digest",
    "to_json",
    "write_atomically",
]
