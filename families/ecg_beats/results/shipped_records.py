"""Reads a ZIP's records, and refuses a ZIP whose judge would score them in another way."""

import json
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np

from beatforge.plugin import Judge, PackageError, Task, scratch_folder, sha256
from beatjudge import Job
from beatkit import Record, scoring
from beatkit._jobs import TaskJob, job_name_in
from beatkit.records import read_record, record_files

from ..evaluator.session import hidden_record_files
from ..records.definition import definition_of
from ..records.roles import Role
from .answers import StoredRecord

# These are the digests of each release's scoring.py. All give our scores, so none need be run.
_RELEASED_SCORING = {
    "2f49112d428af6dafb847dab1111950d834afc3544eec78a4f919210b71d9273",
    "16323fbafbf611dbfae247c58a0fb720cb8e3fc0d1f1669de9648ff03ece5ae8",
    "68117ee121a7bcfcf95ccb2bf63a1fd49b0b5160f7dfaa862bb9ed0e4d5f7996",
}
_PRINT_THE_SCORES = """
import json, sys
sys.path.insert(0, sys.argv[1])
import beatkit
scores = [beatkit.score(*arguments) for arguments in json.load(open("cases.json"))]
print(json.dumps([[each.score, *each.terms.values()] for each in scores]))
"""


def evaluator_job(judge: Judge) -> Job:
    """Return the job that the ZIP's evaluator would get, with no solution yet."""
    return Job(Path(), judge.work, judge.private, judge.limits, judge.mode, judge.hide)


def labelled_records(task: Task, judge: Judge, role: Role) -> list[Record]:
    """Return the training or the hidden records as a solution gets them, but with their labels."""
    if role == Role.TRAIN:
        records = [read_record(path, path.stem) for path in record_files(judge.work / "data")]
    else:
        records = [each.load() for each in hidden_records(task, judge)]
    return sorted(records, key=lambda record: str(record.name))


def hidden_records(task: Task, judge: Judge) -> list[StoredRecord]:
    """Return the hidden records, in the order in which the judge asks about them."""
    _require_the_tasks_records(task, judge)
    job = _job_as_built(task, judge)
    noise = job.load_noise(judge.private)
    return [
        StoredRecord.of(path.stem, path.read_bytes(), job, noise)
        for path in hidden_record_files(evaluator_job(judge))
    ]


def judges_formula(judge: Judge) -> scoring.Formula:
    formula: scoring.Formula = _settings(judge).get("score", "pooled")
    _require_our_formula(judge, formula)
    return formula


def _settings(judge: Judge) -> dict[str, Any]:
    return dict(json.loads((judge.private / "task.json").read_bytes()))


def _job_as_built(task: Task, judge: Judge) -> TaskJob:
    """Return the task's job as this ZIP's judge does it, which may be an earlier way."""
    job, settings = definition_of(task).task_job, _settings(judge)
    if job_name_in(settings) != job.name:
        raise PackageError(
            f"{judge.package.path} and {task.definition_path} differ in their job."
            " Use the task folder that built the ZIP."
        )
    if not (built := job.as_built(settings)):
        raise PackageError(
            f"{judge.package.path} corrupts its records in another way than this beatforge."
            " Use the beatforge that built it."
        )
    return built


def _require_the_tasks_records(task: Task, judge: Judge) -> None:
    """Refuse a ZIP whose records are not the task's, as it may train on one that is sealed."""
    for role, folder in ((Role.TRAIN, judge.work), (Role.HIDDEN, judge.private)):
        shipped = {path.stem for path in record_files(folder / "data")}
        if odd := sorted(shipped ^ {record.name for record in definition_of(task).in_role(role)}):
            raise PackageError(
                f"{judge.package.path} and records.{role} of {task.definition_path}"
                f" differ in record {odd[0]}. Use the task folder that built the ZIP."
            )


def _require_our_formula(judge: Judge, formula: scoring.Formula) -> None:
    """Refuse a ZIP whose judge scores in another way than this beatforge."""
    known = {*_RELEASED_SCORING, sha256(Path(scoring.__file__).read_bytes())}
    if sha256((judge.work / "beatkit/scoring.py").read_bytes()) in known:
        return
    # The first ZIPs have one formula, and no argument for it.
    made_up = _made_up_labels(scoring.labels_of(formula))
    cases = [labels if formula == "pooled" else (*labels, formula) for labels in made_up]
    with scratch_folder() as scratch:
        (scratch / "cases.json").write_text(json.dumps(cases))
        theirs = judge.run_python(["-c", _PRINT_THE_SCORES, str(judge.work)], scratch)
    if theirs.returncode:
        cause = theirs.stderr.strip().rpartition("\n")[2]
        raise PackageError(f"the package's beatkit cannot score ({cause}). Build it again.")
    ours = starmap(scoring.score, cases) if formula in scoring.FORMULAS else ()
    if json.loads(theirs.stdout) != [[each.score, *each.terms.values()] for each in ours]:
        raise PackageError(
            f"{judge.package.path} scores by another formula than this beatforge."
            " Use the beatforge that built it."
        )


def _made_up_labels(labels: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
    """Yield references and answers for 1 to 30 records, with some classes rare or missed."""
    random = np.random.default_rng(0)
    for records in range(1, 31):
        shares = random.dirichlet(np.ones(len(labels)), 2)
        yield tuple(random.choice(labels, (records, 60), p=p).tolist() for p in shares)
