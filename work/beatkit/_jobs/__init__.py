"""The jobs that a task can give a solution.

To add one, write its class and list it here. docs/development.md says what else it may need.
"""

from collections.abc import Mapping
from typing import Any

from beatkit._jobs.classifying import Classifying
from beatkit._jobs.holter import Holter
from beatkit._jobs.job import RecordSize, TaskJob

__all__ = ["JOBS", "RecordSize", "TaskJob", "job_name_in"]

JOBS: dict[str, TaskJob] = {job.name: job for job in (Classifying(), Holter())}
"""Each job, by the name that `job` has in a `task.yaml`."""


def job_name_in(settings: Mapping[str, Any]) -> str:
    """Return the name of the job in a payload's `task.json`. Stored ZIPs have only a formula."""
    by_formula = Holter if settings.get("score") in Holter.formulas else Classifying
    return str(settings.get("job", by_formula.name))
