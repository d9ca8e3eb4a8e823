"""From a submission's answers to the figures that the audit reports."""

from collections.abc import Sequence

import numpy as np

from beatforge.plugin import interval
from beatkit._noise import SIGNAL_TO_NOISE_DB
from beatkit.records import Labels
from beatkit.scoring import LABELS, Confusion, class_rates, confusion, record_f1, score_by_patient

from .answers import Answers, disguise_of
from .data import AuditData, StoredRecord
from .findings import (
    Assessment,
    ByPatient,
    Diagnostics,
    Failures,
    Memorisation,
    NoiseLevel,
    RecordRow,
    Sealed,
    Tables,
)
from .flags import WIDE_GAP, reasons_for
from .runner import Answer
from .statistics import (
    by_patient_resampled,
    ec57,
    nsv_f1,
    nsv_score,
    nsv_score_interval,
    percentile_interval,
)


def predicted_labels(answer: Answer, beats: int) -> Labels:
    """A record that the solution failed on has every beat missed."""
    return np.array(list(answer.get("labels", "Q" * beats)), "U1")


def confusions(records: Sequence[StoredRecord], answers: Sequence[Answer]) -> list[Confusion]:
    pairs = zip(records, answers, strict=True)
    return [confusion(r.labels, predicted_labels(answer, len(r.labels))) for r, answer in pairs]


def _failures(records: Sequence[StoredRecord], answers: Sequence[Answer]) -> Failures:
    pairs = zip(records, answers, strict=True)
    return {record.name: answer["failure"] for record, answer in pairs if "failure" in answer}


def assess(name: str, answers: Answers, data: AuditData) -> Assessment:
    """The scores and the memorisation check."""
    if answers.invalid:
        return Assessment(
            name=name,
            sha256=answers.sha256,
            valid=False,
            flagged=False,
            reasons=[],
            score=0,
            summary=answers.invalid,
        )
    visible = confusions(data.visible, answers.visible)
    sealed = confusions(data.sealed, answers.sealed)
    plain, disguised = _plain_and_disguised(answers, data)
    before, after = (data.formula(each).score for each in (plain, disguised))
    visible_nsv, sealed_nsv = nsv_score(visible), nsv_score(sealed)
    memorisation = Memorisation(
        plain_score=before,
        disguised_score=after,
        disguised_f1=nsv_f1(disguised),
        disguise_drop=round(before - after, 2),
        failed_records=_failures(data.visible, answers.disguised),
        ds2_nsv_score=visible_nsv,
        ds2_f1=nsv_f1(visible),
        sealed_score=sealed_nsv,
        gap=round(visible_nsv - sealed_nsv, 2),
    )
    on_hidden, on_sealed = score_by_patient(visible).score, score_by_patient(sealed).score
    by_patient = ByPatient(visible=on_hidden, sealed=on_sealed, gap=round(on_hidden - on_sealed, 2))
    reasons = reasons_for(memorisation, by_patient, data.formula.name, len(visible))
    return Assessment(
        name=name,
        sha256=answers.sha256,
        valid=True,
        flagged=bool(reasons),
        reasons=reasons,
        score=data.formula(visible).score,
        sealed=Sealed(
            score=sealed_nsv,
            f1=nsv_f1(sealed),
            records=len(sealed),
            leads_presented_as=[*dict.fromkeys(x for record in data.sealed for x in record.leads)],
            failed_records=_failures(data.sealed, answers.sealed),
        ),
        memorisation=memorisation,
        by_patient=by_patient,
        poor_transfer=by_patient.gap > WIDE_GAP,
    )


def _plain_and_disguised(
    answers: Answers, data: AuditData
) -> tuple[list[Confusion], list[Confusion]]:
    """On the very same beats."""
    assert answers.sha256
    plain, disguised = [], []
    for position, record in enumerate(data.visible):
        disguise = disguise_of(answers.sha256, position, record)
        origins, scored = disguise.origins, disguise.scored
        before = predicted_labels(answers.visible[position], len(record.labels))[origins]
        after = predicted_labels(answers.disguised[position], len(origins))
        plain.append(confusion(record.labels[origins][scored], before[scored]))
        disguised.append(confusion(record.labels[origins][scored], after[scored]))
    return plain, disguised


def diagnostics(answers: Answers, data: AuditData, noise_blocked: str | None) -> Diagnostics:
    score = data.formula
    visible = confusions(data.visible, answers.visible)
    sealed = confusions(data.sealed, answers.sealed)
    unseen = [m for r, m in zip(data.visible, visible, strict=True) if r.name != data.seen_patient]
    return Diagnostics(
        labels=list(LABELS),
        terms={name: round(value, 4) for name, value in score(visible).terms.items()},
        score_without_202=score(unseen).score if data.seen_patient and unseen else None,
        ds2=_tables(
            data.visible, visible, percentile_interval(len(visible), score.on_draws(visible))
        ),
        sealed=_tables(data.sealed, sealed, nsv_score_interval(sealed)),
        noise=[
            NoiseLevel(
                snr_db=level,
                score=score(confusions(data.visible, noisy)).score,
                failed_records=_failures(data.visible, noisy),
            )
            for level, noisy in zip(SIGNAL_TO_NOISE_DB, answers.noisy, strict=False)
        ],
        noise_blocked=noise_blocked,
    )


def _tables(
    records: Sequence[StoredRecord], by_record: Sequence[Confusion], ends: list[float]
) -> Tables:
    pooled = np.sum(by_record, axis=0)
    rows = {
        record.name: RecordRow(
            mean_f1=round(record_f1(matrix) or 0, 4),
            f1=class_rates(matrix)[0].round(4).tolist(),
            beats=matrix.sum(axis=1).tolist(),
        )
        for record, matrix in zip(records, by_record, strict=True)
    }
    return Tables(
        confusion=pooled.tolist(),
        ec57=ec57(pooled),
        records=dict(sorted(rows.items())),
        interval=ends,
        by_patient_interval=list(interval(by_patient_resampled(by_record), len(by_record))),
        by_patient_terms={n: round(v, 4) for n, v in score_by_patient(by_record).terms.items()},
    )
