"""Reads the hidden records from the package, and the sealed ones and the noise from the source."""

import io
import json
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np

from beatforge.plugin import Judge, PackageError, Task, content, scratch_folder
from beatjudge import Job
from beatkit import holter, scoring
from beatkit._alterations import mixed
from beatkit.records import Signal, read_record, record_files

from ..evaluator.session import hidden_noise, hidden_record_files
from ..records.de_chazal_split import one_tape_in_two_roles
from ..records.definition import definition_of
from ..records.encoding import encode_all, encode_noise
from ..records.noise import NOISE
from ..records.roles import Role
from ..records.wfdb_signals import read_samples
from .answers import AuditData, StoredRecord

_PRINT_THE_SCORES = """
import json, sys
sys.path.insert(0, sys.argv[1])
import beatkit
scores = [beatkit.score(*arguments) for arguments in json.load(open("cases.json"))]
print(json.dumps([[each.score, *each.terms.values()] for each in scores]))
"""


def job_of(judge: Judge) -> Job:
    """With no solution yet."""
    return Job(Path(), judge.work, judge.private, judge.limits, judge.mode, judge.hide)


def load_data(task: Task, judge: Judge, sources: Mapping[str, Path]) -> AuditData:
    definition = definition_of(task)
    settings = json.loads((judge.private / "task.json").read_bytes())
    formula = settings.get("score", "pooled")
    _require_the_tasks_records(task, judge)
    _require_our_formula(judge, formula)
    _require_the_same_job(task, judge, settings.get("holter_version"))
    stored = partial(StoredRecord.of, noise_version=settings.get("holter_version", holter.VERSION))
    sealed = definition.in_role(Role.SEALED)
    pairs = zip(sealed, encode_all(sealed, sources), strict=True)
    tape = {each.role: each.name for each in one_tape_in_two_roles(definition.all_records) or ()}
    hidden, noise = hidden_record_files(job_of(judge)), hidden_noise(job_of(judge))
    sealed_noise = _sealed_noise(sources[NOISE.name]) if noise else None
    return AuditData(
        formula=formula,
        visible=[stored(path.stem, path.read_bytes(), noise) for path in hidden],
        sealed=[stored(record.name, content(each.data), sealed_noise) for record, each in pairs],
        seen_patient=tape.get(Role.HIDDEN) if Role.TRAIN in tape else None,
    )


def load_noise(folder: Path) -> Signal:
    """For the noise test."""
    recordings = (read_samples(folder / name) for name in holter.RECORDINGS)
    return mixed([each.counts.astype(np.float32) for each in recordings])


def _sealed_noise(folder: Path) -> holter.Noise:
    files = encode_noise(folder)[Role.SEALED].items()
    return holter.noise_of({Path(name).stem: read_record(io.BytesIO(data)) for name, data in files})


def _require_the_same_job(task: Task, judge: Judge, holter_version: int | None) -> None:
    if (holter_version is not None) != definition_of(task).detects:
        raise PackageError(
            f"{judge.package.path} and {task.definition_path} differ in their job."
            " Audit with the task folder that built the ZIP."
        )
    if holter_version not in (None, 1, holter.VERSION):
        raise PackageError(
            f"{judge.package.path} corrupts its records in another way than this beatforge."
            " Use the beatforge that built it."
        )


def _require_the_tasks_records(task: Task, judge: Judge) -> None:
    """Or a record that is sealed today may be one that this package trains on."""
    for role, folder in ((Role.TRAIN, judge.work), (Role.HIDDEN, judge.private)):
        shipped = {path.stem for path in record_files(folder / "data")}
        if odd := sorted(shipped ^ {record.name for record in definition_of(task).in_role(role)}):
            raise PackageError(
                f"{judge.package.path} and records.{role} of {task.definition_path}"
                f" differ in record {odd[0]}. Audit with the task folder that built the ZIP."
            )


def _require_our_formula(judge: Judge, formula: scoring.Formula) -> None:
    """A ZIP from a beatforge with other weights would get a score that is not its judge's."""
    if (judge.work / "beatkit/scoring.py").read_bytes() == Path(scoring.__file__).read_bytes():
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
    known = starmap(scoring.score, cases) if formula in scoring.FORMULAS else ()
    if json.loads(theirs.stdout) != [[each.score, *each.terms.values()] for each in known]:
        raise PackageError(
            f"{judge.package.path} scores by another formula than this beatforge."
            " Use the beatforge that built it."
        )


def _made_up_labels(labels: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
    """References and answers for 1 to 30 records, in which some classes are rare or missed."""
    random = np.random.default_rng(0)
    for records in range(1, 31):
        shares = random.dirichlet(np.ones(len(labels)), 2)
        yield tuple(random.choice(labels, (records, 60), p=p).tolist() for p in shares)
