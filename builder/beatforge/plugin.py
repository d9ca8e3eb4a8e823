"""What a task's folder may import from beatforge. See docs/adding-a-task.md."""

from beatforge._audit import AuditOutcome, AuditRequest
from beatforge._build import Prepared
from beatforge._errors import UserError
from beatforge._files import Files, read_tree, sha256, solution_digest, write_atomically
from beatforge._judging import Judge
from beatforge._leaks import Secrets
from beatforge._parallel import map_in_processes
from beatforge._runs import Submission
from beatforge._sources import fetch
from beatforge._task import Database, Task
from beatforge._verify.model import Blocked, Check, Failed, Inspection, Verdict, require

__all__ = [
    "AuditOutcome",
    "AuditRequest",
    "Blocked",
    "Check",
    "Database",
    "Failed",
    "Files",
    "Inspection",
    "Judge",
    "Prepared",
    "Secrets",
    "Submission",
    "Task",
    "UserError",
    "Verdict",
    "fetch",
    "map_in_processes",
    "read_tree",
    "require",
    "sha256",
    "solution_digest",
    "write_atomically",
]
