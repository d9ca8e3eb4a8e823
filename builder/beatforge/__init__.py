"""Builds, verifies, judges, evaluates, audits, ranks and exports EdgeBench task packages.

See docs/reference/library.md. Code in a task's or a family's folder imports `beatforge.plugin`.
"""

from beatforge._building.outputs import Built, PinFile
from beatforge._errors import PackageError, SourceError, TaskError, UserError
from beatforge._evaluation import Evaluation
from beatforge._judging.judgement import JudgeFault, Judgement
from beatforge._library import audit, build, evaluate, export, judge, pin, rank, records, verify
from beatforge._progress import Progress
from beatforge._runs.outcomes import AuditOutcome, Ranking, Row
from beatforge._status import CheckOutcome
from beatforge._verify.report import Verification
from beatforge._version import __version__

__all__ = [
    "AuditOutcome",
    "Built",
    "CheckOutcome",
    "Evaluation",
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
    "__version__",
    "audit",
    "build",
    "evaluate",
    "export",
    "judge",
    "pin",
    "rank",
    "records",
    "verify",
]
