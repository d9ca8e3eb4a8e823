"""Gathers an audit's records: the hidden ones from the ZIP, and the others from the source."""

import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from beatforge.plugin import Judge, Task, content
from beatkit import holter
from beatkit._alterations import mixed
from beatkit.records import Signal, read_record

from ..records.de_chazal_split import one_tape_in_two_roles
from ..records.definition import definition_of
from ..records.encoding import encode_all, encode_noise
from ..records.noise import NOISE
from ..records.roles import Role
from ..records.wfdb_signals import read_samples
from .answers import AuditData, StoredRecord
from .shipped_records import hidden_records, judges_formula


def load_data(task: Task, judge: Judge, sources: Mapping[str, Path]) -> AuditData:
    definition = definition_of(task)
    hidden, formula = hidden_records(task, judge), judges_formula(judge)
    sealed = definition.in_role(Role.SEALED)
    pairs = zip(sealed, encode_all(sealed, sources), strict=True)
    tape = {each.role: each.name for each in one_tape_in_two_roles(definition.all_records) or ()}
    job = hidden[0].job
    noise = _sealed_noise(sources[NOISE.name]) if job.adds_noise else None
    return AuditData(
        formula=formula,
        visible=hidden,
        sealed=[
            StoredRecord.of(record.name, content(each.data), job, noise) for record, each in pairs
        ],
        seen_patient=tape.get(Role.HIDDEN) if Role.TRAIN in tape else None,
    )


def load_noise(folder: Path) -> Signal:
    """Read and mix the recordings that the audit's noise test adds to a signal."""
    recordings = (read_samples(folder / name) for name in holter.RECORDINGS)
    return mixed([each.counts.astype(np.float32) for each in recordings])


def _sealed_noise(folder: Path) -> holter.Noise:
    files = encode_noise(folder)[Role.SEALED].items()
    return holter.noise_of({Path(name).stem: read_record(io.BytesIO(data)) for name, data in files})
