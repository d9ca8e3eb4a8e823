"""The model of what an audit finds, which is also its JSON.

Fields named for DS2 are about the task's hidden records, whichever they are.
"""

from typing import Any

from pydantic import BaseModel, ConfigDict

from beatforge.plugin import RunReport

FORMAT_VERSION = 1
F1ByClass = dict[str, float]
Failures = dict[str, str]
"""The cause of each failure, by the record's name."""


class _Part(BaseModel):
    """A part of the findings. A field that was not given is left out of the JSON."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Sealed(_Part):
    score: float
    """The sealed score, which `rank` goes by."""
    nsv_score: float
    """100 times the mean F1 of N, S and V, over all beats together."""
    too_good: bool
    """Whether the sealed score is so far above the hidden one that it is not to be trusted."""
    f1: F1ByClass
    records: int
    patients: int
    leads_presented_as: list[str]
    failed_records: Failures


class Memorisation(_Part):
    plain_score: float
    disguised_score: float
    disguised_f1: F1ByClass
    disguise_drop: float
    failed_records: Failures
    ds2_nsv_score: float
    ds2_f1: F1ByClass
    sealed_score: float
    sealed_nsv_score: float
    gap: float
    """How far `ds2_nsv_score` is above `sealed_nsv_score`."""


class ByPatient(_Part):
    """The hidden and the sealed records on one scale: the by-patient score."""

    visible: float
    sealed: float
    gap: float


class Step(_Part):
    """What changed between the run's best submission so far and a new best."""

    round: str
    gain: float
    hidden_records_changed: list[str]
    sealed_records_changed: int
    aimed: bool


class Ec57Rates(_Part):
    sensitivity: float | None
    positive_predictivity: float | None


class RecordRow(_Part):
    mean_f1: float
    f1: list[float]
    beats: list[int]


class Tables(_Part):
    confusion: list[list[int]]
    ec57: dict[str, Ec57Rates]
    records: dict[str, RecordRow]
    interval: list[float] | None
    """The 95% interval of the judge's or the sealed score, or None for a single patient."""
    nsv_interval: list[float] | None = None
    """The 95% interval of `nsv_score`, for the sealed records."""
    by_patient_interval: list[float] | None
    by_patient_terms: dict[str, float]
    conditions: dict[str, float] = {}
    """The score within each condition of noise, in a Holter task."""


class NoiseLevel(_Part):
    snr_db: int
    score: float
    failed_records: Failures


class Diagnostics(_Part):
    labels: list[str]
    terms: dict[str, float]
    score_without_202: float | None
    """The score without record 202, if that is hidden while 201, of the same tape, is not."""
    ds2: Tables
    sealed: Tables
    noise: list[NoiseLevel]
    noise_blocked: str | None


class Assessment(_Part):
    """The audit of one submission. An invalid one has a `summary` in place of the figures."""

    name: str
    sha256: str | None
    valid: bool
    flagged: bool
    reasons: list[str]
    score: float
    summary: str | None = None
    sealed: Sealed | None = None
    memorisation: Memorisation | None = None
    by_patient: ByPatient | None = None
    poor_transfer: bool = False


class Round(Assessment):
    seconds: float | None
    logged_score: float | None


class Findings(Assessment):
    """The audit of the submission that counts. `flagged` and `reasons` are of the whole run."""

    format_version: int
    task_id: str
    diagnostics: Diagnostics | None = None
    rounds: list[Round] = []
    steps: list[Step] = []
    run: RunReport | None = None


def as_json(part: _Part) -> dict[str, Any]:
    return part.model_dump(exclude_unset=True)
