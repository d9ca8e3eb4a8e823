"""Scores a solution's heartbeats on the hidden records."""

import json
from pathlib import Path

from beatjudge import InvalidSubmission, Job, Result
from beatkit.holter import corrupt
from beatkit.protocol import SolutionFailed
from beatkit.records import Record, read_record
from beatkit.scoring import Formula

from .feedback import Tally
from .session import hidden_noise, hidden_record_files, prefetched, trained_solution

DATABASES_FILE = "databases.json"
"""Which database each hidden record is from, where the feedback tells them apart."""
# Once the solution has seen a hidden record, nothing that it chose may reach the result.
_HIDDEN_FAILURE = (
    "the solution failed on a hidden record. It raised, exited or returned unusable labels;"
    " no more is told. Try `make check`."
)


def evaluate(job: Job) -> Result:
    formula: Formula = json.loads((job.private / "task.json").read_bytes())["score"]
    noise = hidden_noise(job)

    def as_tested(path: Path) -> Record:
        record = read_record(path, path.stem)
        return corrupt(record, noise=noise) if noise else record

    databases = json.loads((job.private / DATABASES_FILE).read_bytes()) if noise else {}
    tally, files = Tally(formula, databases), hidden_record_files(job)
    records = prefetched(as_tested, files, max((path.stat().st_size for path in files), default=1))
    with trained_solution(job) as (sandbox, client):
        for record in records:
            try:
                answer = client.answer(record.hidden())
            except SolutionFailed:
                raise InvalidSubmission(
                    "hidden_records", sandbox.stop() or _HIDDEN_FAILURE
                ) from None
            tally.add(record, answer)
    return tally.result()
