"""The evaluator of every heartbeat task. It starts the solution's sandbox, and then scores it."""

from beatcommon.environment import WORKER_COMMAND
from beatjudge import Job, Result, Sandbox


def evaluate(job: Job) -> Result:
    with worker_sandbox(job, waits=False) as sandbox:
        # This import loads NumPy, which takes half as long as the sandbox needs to start.
        from .hidden_score import score_on_hidden_records

        return score_on_hidden_records(job, sandbox)


def worker_sandbox(job: Job, *, waits: bool = True) -> Sandbox:
    """Return the sandbox in which the kit's worker runs the solution."""
    job.require_files("predict.py")
    command = [*WORKER_COMMAND, "--discard-output"]
    return Sandbox(job, command, job.solution, python_path=[job.work], waits=waits)
