"""The audit's tables and intervals, for the submission that counts."""

from beatkit._alterations import SIGNAL_TO_NOISE_DB
from beatkit.scoring import LABELS, class_rates, record_f1
from beatkit.tally import Tally

from .answers import Answers, AuditData, failures, tally_of
from .assess import nsv_score
from .findings import Diagnostics, Ec57Rates, NoiseLevel, RecordRow, Tables
from .standard_tables import ec57


def diagnostics(answers: Answers, data: AuditData, noise_blocked: str | None) -> Diagnostics:
    visible = tally_of(data.visible, answers.visible, data.formula, by_condition=True)
    sealed = tally_of(data.sealed, answers.sealed, data.patient_formula, by_condition=True)
    nsv_ends = sealed.pooled_interval(nsv_score)
    with_nsv = {"nsv_interval": list(nsv_ends) if nsv_ends else None}
    return Diagnostics(
        labels=list(data.job.labels),
        terms={name: round(value, 4) for name, value in visible.score().terms.items()},
        score_without_202=_score_without_the_seen_patient(answers, data),
        ds2=_tables(visible, data),
        sealed=_tables(sealed, data).model_copy(update=with_nsv),
        noise=[
            NoiseLevel(
                snr_db=level,
                score=tally_of(data.visible, noisy, data.formula).score().score,
                failed_records=failures(data.visible, noisy),
            )
            for level, noisy in zip(SIGNAL_TO_NOISE_DB, answers.noisy, strict=False)
        ],
        noise_blocked=noise_blocked,
    )


def _score_without_the_seen_patient(answers: Answers, data: AuditData) -> float | None:
    pairs = zip(data.visible, answers.visible, strict=True)
    others = [pair for pair in pairs if pair[0].name != data.seen_patient]
    if not (data.seen_patient and others):
        return None
    records, given = zip(*others, strict=True)
    return tally_of(records, given, data.formula).score().score


def _tables(tally: Tally, data: AuditData) -> Tables:
    ends, patient_ends = tally.interval(), tally.interval(data.patient_formula)
    patient_terms = tally.score(data.patient_formula).terms
    tables = Tables(
        confusion=tally.pooled.tolist(),
        ec57={
            name: Ec57Rates(
                sensitivity=_percent(rates.sensitivity),
                positive_predictivity=_percent(rates.positive_predictivity),
            )
            for name, rates in ec57(tally.pooled).items()
        },
        records={
            name: RecordRow(
                mean_f1=round(record_f1(matrix) or 0, 4),
                f1=class_rates(matrix)[0].round(4).tolist(),
                beats=matrix[: len(LABELS)].sum(axis=1).tolist(),
            )
            for name, matrix in tally.by_record.items()
        },
        interval=list(ends) if ends else None,
        by_patient_interval=list(patient_ends) if patient_ends else None,
        by_patient_terms={name: round(value, 4) for name, value in patient_terms.items()},
    )
    conditions = {row["condition"]: row["score"] for row in tally.conditions()}
    return tables.model_copy(update={"conditions": conditions}) if conditions else tables


def _percent(rate: float | None) -> float | None:
    return None if rate is None else round(100 * rate, 1)
