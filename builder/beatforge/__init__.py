"""Builds, verifies, judges, audits, ranks and exports EdgeBench task packages. See docs/library.md.

Code in a task's or a family's folder imports `beatforge.plugin`.
"""

from beatforge._errors import JudgeFault, PackageError, SourceError, TaskError, UserError
from beatforge._judging.judgement import Judgement
from beatforge._library import audit, build, export, judge, pin, rank, verify
from beatforge._package.outputs import Built, PinFile
from beatforge._progress import Progress
from beatforge._results.outcome import AuditOutcome
from beatforge._results.ranking import Ranking, Row
from beatforge._verify.report import CheckOutcome, Verification

__version__ = "0.2.0"
__all__ = [
    "AuditOutcome",
    "Built",
    "CheckOutcome",
    "JudgeFault",
    "Judgement",
    "PackageError",
    "PinFile",
    "Progress",
    "Ranking",
    "Row",
    "SourceError",
    "TaskError",
    "UserError",
    "Verification",
    "audit",
    "build",
    "export",
    "judge",
    "pin",
    "rank",
    "verify",
]
