"""The audit's tables and intervals, for the submission that counts."""

from collections.abc import Sequence

import numpy as np

from beatforge.plugin import interval, resample_counts
from beatkit._alterations import SIGNAL_TO_NOISE_DB
from beatkit.detections import condition_rows
from beatkit.holter import conditions_for
from beatkit.patients import per_patient
from beatkit.scoring import LABELS, Confusion, class_rates, labels_of, record_f1
from beatkit.statistics import score_interval

from .answers import Answers, AuditData, StoredAnswer, StoredRecord, confusions, failures
from .assess import nsv_score
from .findings import Diagnostics, Ec57Rates, NoiseLevel, RecordRow, Tables

_N, _S, _V, _F, _Q = range(len(LABELS))


def diagnostics(answers: Answers, data: AuditData, noise_blocked: str | None) -> Diagnostics:
    score = data.judges_score
    visible = confusions(data.visible, answers.visible)
    sealed = confusions(data.sealed, answers.sealed)
    pairs = zip(data.visible, answers.visible, strict=True)
    others = [pair for pair in pairs if pair[0].name != data.seen_patient]
    unseen = confusions([record for record, _ in others], [answer for _, answer in others])
    pooled_resamples = np.tensordot(resample_counts(len(sealed)), np.array(sealed), 1)
    nsv_resampled = np.array([nsv_score([matrix]) for matrix in pooled_resamples])
    return Diagnostics(
        labels=list(labels_of(data.formula)),
        terms={name: round(value, 4) for name, value in score(visible).terms.items()},
        score_without_202=score(unseen).score if data.seen_patient and unseen else None,
        ds2=_tables(data, data.visible, answers.visible, score_interval(visible, data.formula)),
        sealed=_tables(data, data.sealed, answers.sealed, interval(nsv_resampled, len(sealed))),
        noise=[
            NoiseLevel(
                snr_db=level,
                score=score(confusions(data.visible, noisy)).score,
                failed_records=failures(data.visible, noisy),
            )
            for level, noisy in zip(SIGNAL_TO_NOISE_DB, answers.noisy, strict=False)
        ],
        noise_blocked=noise_blocked,
    )


def _tables(
    data: AuditData,
    records: Sequence[StoredRecord],
    answers: Sequence[StoredAnswer],
    ends: tuple[float, float],
) -> Tables:
    pooled = np.sum(by_patient := confusions(records, answers), axis=0)
    pairs = sorted(zip(records, answers, strict=True), key=lambda pair: pair[0].name)
    by_record = {record.name: record.compared(answer).confusion() for record, answer in pairs}
    has_intervals = len(by_patient) > 1
    patient_ends = score_interval(by_patient, data.patient_formula)
    tables = Tables(
        confusion=pooled.tolist(),
        ec57=ec57(pooled),
        records={
            name: RecordRow(
                mean_f1=round(record_f1(matrix) or 0, 4),
                f1=class_rates(matrix)[0].round(4).tolist(),
                beats=matrix[: len(LABELS)].sum(axis=1).tolist(),
            )
            for name, matrix in by_record.items()
        },
        interval=list(ends) if has_intervals else None,
        by_patient_interval=list(patient_ends) if has_intervals else None,
        by_patient_terms={n: round(v, 4) for n, v in data.patient_score(by_patient).terms.items()},
    )
    if data.formula != "holter":
        return tables
    by_condition = [r.compared(a).by_condition(conditions_for(r.clean())) for r, a in pairs]
    rows = condition_rows(per_patient(by_condition, (record.patient for record, _ in pairs)))
    return tables.model_copy(update={"conditions": {r["condition"]: r["score"] for r in rows}})


def ec57(matrix: Confusion) -> dict[str, Ec57Rates]:
    """Percentages by AAMI EC57: F or Q called V is no false V, and Q called S is no false S."""

    def percent(part: int, whole: int) -> float | None:
        return round(100 * int(part) / int(whole), 1) if whole else None

    invented = [*range(len(LABELS), len(matrix))]
    return {
        name: Ec57Rates(
            sensitivity=percent(matrix[row, row], matrix[row].sum()),
            positive_predictivity=percent(matrix[row, row], matrix[counted + invented, row].sum()),
        )
        for name, row, counted in (("SVEB", _S, [_N, _S, _V, _F]), ("VEB", _V, [_N, _S, _V]))
    }
