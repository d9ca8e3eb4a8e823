"""The jobs that a task can give a solution. To add one, write its class and list it here."""

from beatkit._jobs.classifying import Classifying
from beatkit._jobs.holter import Holter
from beatkit._jobs.job import RecordSize, TaskJob

__all__ = ["JOBS", "JOB_BY_FORMULA", "RecordSize", "TaskJob"]

JOBS: dict[str, TaskJob] = {job.name: job for job in (Classifying(), Holter())}
"""Each job, by the name that `job` has in a `task.yaml`."""
JOB_BY_FORMULA = {formula: job for job in JOBS.values() for formula in job.formulas}
"""The job that each formula scores. A kit's `task.json` names only the formula."""
