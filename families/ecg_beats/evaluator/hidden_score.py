"""Scores a solution's heartbeats on the hidden records."""

import json
from pathlib import Path

from beatjudge import InvalidSubmission, Job, Result, Sandbox
from beatkit._kit import Settings
from beatkit.detections import compare
from beatkit.protocol import SolutionFailed
from beatkit.records import Record, read_record
from beatkit.tally import Tally

from .feedback import result_of
from .session import hidden_record_files, largest_size, prefetched, trained_solution

DATABASES_FILE = "databases.json"
"""The file that names each hidden record's database, for a job that reports a score on each."""
# Once the solution has seen a hidden record, its error messages could leak that record's data.
_HIDDEN_FAILURE = (
    "the solution failed on a hidden record. It raised, exited or returned unusable labels;"
    " no more is told. Try `make check`."
)


def score_on_hidden_records(job: Job, sandbox: Sandbox) -> Result:
    settings = Settings.read(job.private)
    noise = settings.task_job.load_noise(job.private)

    def as_tested(path: Path) -> Record:
        return settings.task_job.present(read_record(path, path.stem), noise)

    databases = json.loads((job.private / DATABASES_FILE).read_bytes()) if noise else {}
    tally, files = Tally(settings.formula), hidden_record_files(job)
    records = prefetched(as_tested, files, largest_size(files))
    with trained_solution(job, sandbox) as client:
        for record in records:
            try:
                # The client sends no labels, and to `detect` not even the times of the beats.
                answer = client.answer(record.hidden())
            except SolutionFailed:
                # `stop` gives a fixed phrase if the solution passed a limit, and else None.
                cause = sandbox.stop() or _HIDDEN_FAILURE
                raise InvalidSubmission("hidden_records", cause) from None
            tally.add(str(record.name), record.patient, compare(record, answer), record.conditions)
    return result_of(tally, databases)
