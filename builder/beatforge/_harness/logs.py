"""The runs in a log folder, whichever harness wrote it."""

from pathlib import Path

from beatforge._errors import UserError
from beatforge._harness.harbor import job_logs
from beatforge._harness.sforge import run_logs
from beatforge._results.runs import Run


def runs_in(target: Path, task_id: str) -> list[Run]:
    """Empty if `target` is a submission and no log. A folder may hold both harnesses' logs."""
    runs: list[Run] = []
    refusals = []
    for harness in (job_logs, run_logs):
        try:
            runs += harness.runs_in(target, task_id)
        except UserError as refusal:
            refusals.append(refusal)
    if refusals and not runs:
        raise refusals[0]
    return runs
