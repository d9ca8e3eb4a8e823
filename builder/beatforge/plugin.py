"""What a task's or a family's folder may import from beatforge. See docs/adding-a-task.md."""

from beatcommon.intake import solution_digest
from beatcommon.intervals import interval, resample_counts
from beatcommon.scratch import scratch_folder, write_atomically
from beatforge._errors import PackageError, SourceError, TaskError, UserError
from beatforge._files import Files, read_tree, sha256, to_json
from beatforge._judging.judge import Judge
from beatforge._parallel import map_in_processes
from beatforge._progress import Progress
from beatforge._results.audit import AuditRequest
from beatforge._results.measurement import Measurement, Scores
from beatforge._results.outcome import AuditOutcome
from beatforge._results.run_report import RunReport, report_on
from beatforge._results.runs import Submission
from beatforge._sources.source import fetch
from beatforge._task.definition import DatabaseSection, Section, TaskDefinition
from beatforge._task.family import Family, Obtain, Prepared
from beatforge._task.pins import pin_command, pins_path, read_pins
from beatforge._task.task import Database, Task
from beatforge._text import printable
from beatforge._verify.check import Blocked, Check, Failed, Requirement, Verdict, require
from beatforge._verify.inspection import Inspection
from beatforge._verify.leaks import Secrets

__all__ = [
    "AuditOutcome",
    "AuditRequest",
    "Blocked",
    "Check",
    "Database",
    "DatabaseSection",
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
    "Requirement",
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
