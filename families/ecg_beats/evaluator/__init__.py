"""Scores a solution's heartbeats on the hidden records."""

import json
from pathlib import Path

from beatjudge import InvalidSubmission, Job, Result
from beatkit._kit import Settings
from beatkit.detections import compare
from beatkit.protocol import SolutionFailed
from beatkit.records import Record, read_record
from beatkit.tally import Tally

from .feedback import result_of
from .session import hidden_record_files, prefetched, trained_solution

DATABASES_FILE = "databases.json"
"""Which database each hidden record is from, where the feedback tells them apart."""
# Once the solution has seen a hidden record, nothing that it chose may reach the result.
_HIDDEN_FAILURE = (
    "the solution failed on a hidden record. It raised, exited or returned unusable labels;"
    " no more is told. Try `make check`."
)


def evaluate(job: Job) -> Result:
    settings = Settings.read(job.private)
    noise = settings.job.load_noise(job.private)

    def as_tested(path: Path) -> Record:
        return settings.job.present(read_record(path, path.stem), noise)

    databases = json.loads((job.private / DATABASES_FILE).read_bytes()) if noise else {}
    tally, files = Tally(settings.formula), hidden_record_files(job)
    records = prefetched(as_tested, files, max((path.stat().st_size for path in files), default=1))
    with trained_solution(job) as (sandbox, client):
        for record in records:
            try:
                answer = client.answer(record.hidden())
            except SolutionFailed:
                raise InvalidSubmission(
                    "hidden_records", sandbox.stop() or _HIDDEN_FAILURE
                ) from None
            tally.add(str(record.name), record.patient, compare(record, answer), record.conditions)
    return result_of(tally, databases)
