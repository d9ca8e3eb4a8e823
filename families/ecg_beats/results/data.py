"""Reads the hidden records from the package, and the sealed ones and the noise from the source."""

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from beatforge.plugin import Judge, PackageError, Task
from beatjudge import Job
from beatkit import scoring
from beatkit._alterations import Signal, mixed
from beatkit.records import record_files

from ..evaluator.session import hidden_record_files
from ..records.de_chazal_split import hidden_half_of_a_training_tape
from ..records.definition import definition_of
from ..records.encoding import encode_all
from ..records.noise import RECORDINGS
from ..records.roles import Role
from ..records.wfdb_records import read_samples
from .answers import AuditData, StoredRecord

_PRINT_A_SCORE = "import json, sys, beatkit; print(beatkit.score(*json.load(sys.stdin)).score)"


def job_of(judge: Judge) -> Job:
    """With no solution yet."""
    return Job(Path(), judge.work, judge.private, judge.limits, judge.mode, judge.hide)


def load_data(task: Task, judge: Judge, sources: Mapping[str, Path]) -> AuditData:
    definition = definition_of(task)
    formula = json.loads((judge.private / "task.json").read_bytes()).get("score", "pooled")
    _require_the_tasks_records(task, judge)
    _require_our_formula(judge, formula)
    sealed = definition.in_role(Role.SEALED)
    pairs = zip(sealed, encode_all(sealed, sources), strict=True)
    seen = hidden_half_of_a_training_tape(definition.all_records)
    hidden = hidden_record_files(job_of(judge))
    return AuditData(
        title=definition.title(Role.HIDDEN),
        formula=formula,
        visible=[StoredRecord.of(path.stem, path.read_bytes()) for path in hidden],
        sealed=[StoredRecord.of(record.name, encoded.data) for record, encoded in pairs],
        seen_patient=seen.name if seen else None,
    )


def load_noise(folder: Path) -> Signal:
    return mixed([read_samples(folder / name).counts.astype(np.float32) for name in RECORDINGS])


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
    labels = np.random.default_rng(0).choice(scoring.LABELS, (2, 8, 60)).tolist()
    # The first ZIPs have one formula, and no argument for it.
    arguments = labels if formula == "pooled" else [*labels, formula]
    command = [sys.executable, "-EBc", _PRINT_A_SCORE]
    theirs = subprocess.run(
        command, cwd=judge.work, input=json.dumps(arguments), capture_output=True, text=True
    )
    if formula not in scoring.FORMULAS or theirs.stdout != f"{scoring.score(*arguments).score}\n":
        raise PackageError(
            f"{judge.package.path} scores by another formula than this beatforge."
            " Use the beatforge that built it."
        )
