"""What a task's or a family's folder may import from beatforge. See docs/guides/author.md."""

from beatcommon.intake import solution_digest
from beatcommon.intervals import interval, resample_counts
from beatcommon.scratch import scratch_folder, write_atomically
from beatforge._errors import PackageError, SourceError, TaskError, UserError
from beatforge._evaluation import ClassRow, Evaluation, Rates, Tables
from beatforge._files import Files, content, read_tree, sha256, to_json, write_tree
from beatforge._judging.judge import Judge
from beatforge._package.agent_run import AgentRun
from beatforge._package.card import UNTOUCHED, Card, PatientScores, Resampled
from beatforge._package.ledger import NOTICE
from beatforge._package.reader import MAX_UNPACKED_BYTES
from beatforge._parallel import map_in_processes
from beatforge._progress import Progress
from beatforge._runs.outcomes import (
    WIDE_GAP,
    AtHours,
    AuditOutcome,
    Baseline,
    Best,
    Counted,
    Measurement,
    RankedRun,
    Ranking,
    Row,
    RowStatus,
    RunSettings,
    Scores,
)
from beatforge._runs.report import RunReport, report_on
from beatforge._runs.run import Contestant, Run, Submission, Usage
from beatforge._runs.standing import INTERNET, Entrant, Standing, reasons_in_the_log
from beatforge._sources.database import Database
from beatforge._sources.source import fetch
from beatforge._task.checks import Blocked, Check, Failed, Requirement, Secrets, Verdict, require
from beatforge._task.definition import DatabaseSection, Section, TaskDefinition
from beatforge._task.family import Family
from beatforge._task.inspection import Inspection
from beatforge._task.pins import pin_command, pins_path, read_pins
from beatforge._task.steps import (
    AuditRequest,
    EvaluationRequest,
    Obtain,
    Prepared,
    RankRequest,
)
from beatforge._task.task import Task
from beatforge._templates import render_page
from beatforge._text import as_csv, printable
from beatforge._verify.fragments import fingerprints_of

__all__ = [
    "INTERNET",
    "MAX_UNPACKED_BYTES",
    "NOTICE",
    "UNTOUCHED",
    "WIDE_GAP",
    "AgentRun",
    "AtHours",
    "AuditOutcome",
    "AuditRequest",
    "Baseline",
    "Best",
    "Blocked",
    "Card",
    "Check",
    "ClassRow",
    "Contestant",
    "Counted",
    "Database",
    "DatabaseSection",
    "Entrant",
    "Evaluation",
    "EvaluationRequest",
    "Failed",
    "Family",
    "Files",
    "Inspection",
    "Judge",
    "Measurement",
    "Obtain",
    "PackageError",
    "PatientScores",
    "Prepared",
    "Progress",
    "RankRequest",
    "RankedRun",
    "Ranking",
    "Rates",
    "Requirement",
    "Resampled",
    "Row",
    "RowStatus",
    "Run",
    "RunReport",
    "RunSettings",
    "Scores",
    "Secrets",
    "Section",
    "SourceError",
    "Standing",
    "Submission",
    "Tables",
    "Task",
    "TaskDefinition",
    "TaskError",
    "Usage",
    "UserError",
    "Verdict",
    "as_csv",
    "content",
    "fetch",
    "fingerprints_of",
    "interval",
    "map_in_processes",
    "pin_command",
    "pins_path",
    "printable",
    "read_pins",
    "read_tree",
    "reasons_in_the_log",
    "render_page",
    "report_on",
    "require",
    "resample_counts",
    "scratch_folder",
    "sha256",
    "solution_digest",
    "to_json",
    "write_atomically",
    "write_tree",
]
